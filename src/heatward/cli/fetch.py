from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o


def fetch(
    place: Annotated[str, typer.Argument(help="A name, as in Wuhan or 'Paris, US', or LAT,LON.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the daily table here, not to standard output.",
        ),
    ] = None,
) -> None:
    """Download a place's last 30 years from Open-Meteo."""
    from heatward.cli.terminal import print_data
    from heatward.tables.output import write_csv
    from heatward.weather.sources import fetch

    o.check_outputs([output], [])
    table = fetch(place)
    if output:
        write_csv(table, output)
    else:
        print_data(table, o.OutputFormat.CSV)
