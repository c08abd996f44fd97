import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.weather.options import ReadOptions

log = logging.getLogger(__name__)


@o.spreads_work
@o.reads_weather
def train(
    sources: o.Sources,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="File to write.")],
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Last day to learn from.")
    ] = None,
    scheme: o.Scheme = None,
    forecasts: o.Forecasts = None,
    reference: o.Reference = None,
    model: o.Model = None,
    curves: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the loss curves as CSV.")
    ] = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    checkpoint: o.Checkpoint = None,
    weights: o.Weights = None,
    *,
    reading: ReadOptions,
) -> None:
    """Train a model and save it for warn --load.

    An interrupted run resumes when the same command is given again.
    """
    from heatward.forecast.forecaster import Forecaster
    from heatward.tables.output import write_csv
    from heatward.weather.days import to_date
    from heatward.weather.forecast_files import load_forecasts
    from heatward.weather.sources import load_weather

    o.check_outputs([output, curves], [*sources, forecasts])
    beside = output.with_name(f"{output.name}.checkpoints")
    forecaster = Forecaster(
        model or "auto",
        scheme or "local",
        seed=seed,
        device=device,
        checkpoint=checkpoint or beside,
        weights=weights,
    )
    weather = load_weather(sources, reading)
    runs = load_forecasts(forecasts, weather.places, reading) if forecasts else None
    forecaster.fit(weather, until, reference=reference, forecasts=runs)
    forecaster.save(output)
    if checkpoint is None and beside.is_dir():
        for finished in beside.glob("*.checkpoint"):
            finished.unlink()
        with suppress(OSError):  # someone has put other files there
            beside.rmdir()
    if curves:
        write_csv(forecaster.curves, curves)
    engine = forecaster.engine
    for cause in engine.refusals.values():
        log.warning("Left out: %s", cause)
    log.info(
        "Saved %s: %s, trained to %s; sites: %d.",
        output,
        forecaster.model,
        to_date(engine.trained_to),
        len(engine.sites),
    )
