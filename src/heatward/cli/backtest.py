import logging
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError, needs_extra
from heatward.weather.options import ReadOptions

log = logging.getLogger(__name__)


@o.spreads_work
@o.reads_weather
def backtest(
    sources: o.Sources,
    start: Annotated[str, typer.Option("--from", metavar="DATE", help="First day to test.")],
    scheme: o.Scheme = None,
    forecasts: o.Forecasts = None,
    reference: o.Reference = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME,...", help=f"One or more of: {o.MODEL_NAMES}.")
    ] = None,
    report: o.Report = None,
    compare: o.Compare = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every warning as CSV.")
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
    """Replay the past and score the warnings against baselines."""
    import heatward
    from heatward.cli.display import print_scores
    from heatward.risk.scheme_files import find_scheme
    from heatward.tables.output import write_csv
    from heatward.texts import Texts
    from heatward.weather.forecast_files import load_forecasts
    from heatward.weather.sources import load_weather

    text = Texts(lang)
    o.check_outputs([predictions, daily], [*sources, forecasts])
    if report:
        with needs_extra("plots"):
            from heatward.verify.report.report import write_report
    chosen, others = (
        find_scheme(scheme or "local"),
        [find_scheme(name) for name in o.listed(compare)],
    )
    if others and not (report and chosen.calibrated):
        raise HeatwardError("--compare needs --report, and a --scheme that calibrate wrote.")
    weather = load_weather(sources, reading)
    run = partial(
        heatward.backtest,
        weather,
        start,
        reference=reference,
        forecasts=load_forecasts(forecasts, weather.places, reading) if forecasts else None,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
        weights=weights,
    )
    result = run(model=model or "auto", scheme=chosen, daily=bool(daily or (report and forecasts)))
    compared = [run(model=result.models[0], scheme=other) for other in others]
    if predictions:
        write_csv(result.predictions, predictions)
    if daily:
        write_csv(result.daily, daily)
    print_scores(result, output_format, text)
    if report:
        log.info("Report: %s", write_report(result, report, text.lang, seed, compared))
