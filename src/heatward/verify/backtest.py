"""Replay the past day by day, through the same engine as `warn`."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Ints
from heatward.errors import HeatwardError
from heatward.forecast.engine import Engine, SiteForecast, Training
from heatward.forecast.frames import daily_frame, predictions_frame, unknown_rows
from heatward.forecast.models import find_model, require_daily
from heatward.forecast.models.base import Settings
from heatward.forecast.site import History
from heatward.progress import track
from heatward.risk.levels import HORIZONS
from heatward.risk.schemes import Scheme, find_scheme
from heatward.storage import PathLike
from heatward.verify.cases import cases_by_horizon
from heatward.verify.scores import confusion, macro_f1, ranked_probability_scores, skill
from heatward.weather.days import DateLike, to_date, to_day
from heatward.weather.sources import Source, load_weather

log = logging.getLogger(__name__)
BASELINES = ("climatology", "persistence")


@dataclass(frozen=True)
class Backtest:
    """`forecasts` is by model, baselines last; `refused` has the days of the sites without any."""

    model: str
    scheme: Scheme
    start: int
    forecasts: dict[str, list[SiteForecast]]
    refused: dict[str, Ints]

    @property
    def predictions(self) -> pl.DataFrame:
        made = [
            (f.history.name, f.as_of, f.prediction.chances, f.prediction.levels)
            for f in self.forecasts[self.model]
        ]
        made += [(site, days, *unknown_rows(len(days))) for site, days in self.refused.items()]
        return predictions_frame(*map(list, zip(*made, strict=True)))

    @property
    def daily(self) -> pl.DataFrame:
        return daily_frame(self.forecasts[self.model])

    @cached_property
    def site_scores(self) -> pl.DataFrame:
        """One row for each model, site and horizon."""
        rows: list[dict[str, Any]] = []
        for model, forecasts in self.forecasts.items():
            for forecast in forecasts:
                for horizon, cases in zip(HORIZONS, cases_by_horizon(forecast), strict=True):
                    counts = confusion(cases.issued, cases.observed)
                    own, usual = (
                        ranked_probability_scores(c, cases.observed)
                        for c in (cases.chances, cases.usual)
                    )
                    rows.append(
                        {
                            "model": model,
                            "site": forecast.history.name,
                            "horizon": horizon.name,
                            "rpss": skill(own, usual),
                            "macro_f1": macro_f1(counts),
                            "days": len(cases.observed),
                            "unanswered": cases.unanswered,
                            **{
                                f"observed{level}": int(n)
                                for level, n in enumerate(counts.sum(axis=1))
                            },
                        }
                    )
        return pl.DataFrame(rows).fill_nan(None)

    @property
    def scores(self) -> pl.DataFrame:
        """One row for each model and horizon: scores averaged over sites, counts summed."""
        by_horizon = self.site_scores.group_by("model", "horizon", maintain_order=True)
        return by_horizon.agg(pl.col(pl.Float64).mean(), pl.col(pl.Int64).sum())


def backtest(
    weather: Source,
    start: DateLike,
    *,
    model: str = "auto",
    scheme: Scheme | PathLike = "local",
    daily: bool = False,
    seed: int = 0,
    device: str = "auto",
) -> Backtest:
    """Train on the days before `start`, then warn as of the last of them and each day after."""
    settings, first = Settings(seed, device, daily), to_day(start) - 1
    find_model(model)
    if daily:
        require_daily(model)
    weather = load_weather(weather)
    last = max(record.last for record in weather.records.values())
    if last <= first:
        raise HeatwardError(
            f"The data end on {to_date(last)}, so nothing from {start} can be tested. Give an "
            "earlier --from."
        )
    training = Training.prepare(weather, find_scheme(scheme), first).require_a_site()
    for cause in training.refusals.values():
        log.warning("No warnings, only 'unknown': %s", cause)
    histories = [
        History.of(
            past.site, weather.records[past.name].until(max(weather.records[past.name].last, first))
        )
        for past in training.histories
    ]
    forecasts = {}
    for name in dict.fromkeys([model, *BASELINES]):
        engine = Engine.train(training, name, settings)
        forecasts[name] = [
            engine.forecast(history, np.arange(first, history.record.last + 1))
            for history in track(histories, f"Replaying {name}")
        ]
    refused: dict[str, Ints] = {site: np.arange(first, last + 1) for site in training.refusals}
    return Backtest(model, training.scheme, first + 1, forecasts, refused)
