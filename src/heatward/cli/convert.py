from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.weather.options import ReadOptions


@o.reads_weather
def convert(
    sources: o.Sources,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The daily table, as CSV.")
    ],
    output_format: o.Format = o.OutputFormat.TABLE,
    *,
    reading: ReadOptions,
) -> None:
    """Write any supported input as the daily table, with a summary.

    Exits with 3 if some site could not be read.
    """
    from heatward.cli.terminal import print_summary
    from heatward.tables.output import write_csv
    from heatward.weather.sources import load_weather
    from heatward.weather.summary import summarise, with_hindsight

    o.check_outputs([output], [*sources])
    weather = with_hindsight(load_weather(sources, reading))
    write_csv(weather.to_frame(), output)
    print_summary(summarise(weather), output_format)
    if weather.problems:
        raise typer.Exit(o.SOME_UNKNOWN)
