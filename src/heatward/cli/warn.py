from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError

SOME_LEVEL_UNKNOWN = 3


def warn(
    sources: o.Sources,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Replay this day; by default yesterday.")
    ] = None,
    scheme: o.Scheme = None,
    model: o.Model = None,
    load: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Use a model saved by train.")
    ] = None,
    daily: o.Daily = None,
    output_format: o.Format = o.OutputFormat.TABLE,
    lang: o.Lang = None,
    units: o.Units = None,
    date_order: o.DateOrder = None,
    encoding: o.Encoding = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    checkpoint: o.Checkpoint = None,
    weights: o.Weights = None,
) -> None:
    """Warn of heat at each site. Exits with 3 if any level is unknown."""
    from heatward.cli.display import print_warnings
    from heatward.forecast.forecaster import Forecaster
    from heatward.forecast.models import require_daily
    from heatward.risk.schemes import find_scheme
    from heatward.tables.output import write_csv
    from heatward.texts import Texts
    from heatward.weather.sources import load_weather
    from heatward.weather.table import ReadOptions

    text = Texts(lang)
    o.check_outputs([daily], [*sources, load])
    if load:
        forecaster = Forecaster.load(load, device=device, weights=weights)
        if (model or forecaster.model) != forecaster.model or find_scheme(
            scheme or forecaster.scheme
        ) != forecaster.scheme:
            raise HeatwardError(
                f"{load} holds the model {forecaster.model} with the scheme "
                f"{forecaster.scheme.name}, "
                "and serves no other. Train again, or drop --load."
            )
    else:
        forecaster = Forecaster(
            model or "auto",
            scheme or "local",
            seed=seed,
            device=device,
            checkpoint=checkpoint,
            weights=weights,
        )
    if daily:
        require_daily(forecaster.model)
    weather = load_weather(sources, ReadOptions(units, date_order, encoding))
    if not load:
        forecaster.fit(weather, until=as_of)
    bulletin = forecaster.bulletin(weather, as_of, lang=text.lang)
    if daily:
        write_csv(bulletin.daily, daily)
    print_warnings(bulletin.warnings, output_format, text)
    if bulletin.warnings["level"].null_count():
        raise typer.Exit(SOME_LEVEL_UNKNOWN)
