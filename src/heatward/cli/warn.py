from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError
from heatward.weather.options import ReadOptions


@o.spreads_work
@o.reads_weather
def warn(
    sources: Annotated[list[Path] | None, o.SOURCES] = None,
    place: Annotated[
        str | None,
        typer.Option(metavar="NAME|LAT,LON", help="Download this place from Open-Meteo."),
    ] = None,
    as_of: o.AsOf = None,
    scheme: o.Scheme = None,
    forecasts: o.Forecasts = None,
    issued: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="When a forecast file without that column was issued."),
    ] = None,
    history_only: Annotated[
        bool, typer.Option("--history-only", help="With --place, fetch no forecasts.")
    ] = False,
    reference: o.Reference = None,
    model: o.Model = None,
    load: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Use a model saved by train.")
    ] = None,
    daily: o.Daily = None,
    output_format: o.Format = o.OutputFormat.TABLE,
    lang: o.Lang = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    checkpoint: o.Checkpoint = None,
    weights: o.Weights = None,
    *,
    reading: ReadOptions,
) -> None:
    """Warn of heat at each site. Exits with 3 if any level is unknown."""
    from heatward.cli.display import print_warnings
    from heatward.forecast.forecaster import Forecaster
    from heatward.forecast.models import find_model, require_daily
    from heatward.risk.scheme_files import find_scheme
    from heatward.tables.output import write_csv
    from heatward.texts import Texts
    from heatward.weather.forecast_files import load_forecasts
    from heatward.weather.sources import load_place, load_weather, place_forecasts

    text = Texts(lang)
    if bool(sources) == bool(place):
        raise HeatwardError(
            "Give either weather files or --place, as in: heatward warn --place Wuhan"
        )
    if load and reference:
        raise HeatwardError(
            "--reference is for training, so it cannot go with --load. Give it to train."
        )
    o.check_outputs([daily], [*(sources or []), load, forecasts])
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
    if daily or forecasts:
        require_daily(forecaster.model)
    weather = load_place(place, as_of) if place else load_weather(sources, reading)
    runs = load_forecasts(forecasts, weather.places, reading, issued) if forecasts else None
    if place and not (forecasts or history_only) and find_model(forecaster.model).gives_daily:
        runs = place_forecasts(weather, refresh=as_of is None)
    if not load:
        forecaster.fit(weather, as_of, reference=reference)
    bulletin = forecaster.bulletin(weather, as_of, forecasts=runs, lang=text.lang)
    if daily:
        write_csv(bulletin.daily, daily)
    print_warnings(bulletin.warnings, output_format, text)
    if bulletin.warnings["level"].null_count():
        raise typer.Exit(o.SOME_UNKNOWN)
