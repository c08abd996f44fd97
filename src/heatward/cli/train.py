import logging
from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o

log = logging.getLogger(__name__)


def train(
    sources: o.Sources,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="File to write.")],
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Last day to learn from.")
    ] = None,
    scheme: o.Scheme = None,
    model: o.Model = None,
    units: o.Units = None,
    date_order: o.DateOrder = None,
    encoding: o.Encoding = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
) -> None:
    """Train a model and save it for warn --load."""
    from heatward.forecast.forecaster import Forecaster
    from heatward.weather.days import to_date
    from heatward.weather.sources import load_weather
    from heatward.weather.table import ReadOptions

    o.check_outputs([output], [*sources])
    forecaster = Forecaster(model or "auto", scheme or "local", seed=seed, device=device)
    forecaster.fit(load_weather(sources, ReadOptions(units, date_order, encoding)), until)
    forecaster.save(output)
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
