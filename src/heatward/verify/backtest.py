"""Replay the past day by day, through the same engine as `warn`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from heatward.arrays import Ints
from heatward.errors import HeatwardError, WeightsUnavailableError
from heatward.forecast.engine import Engine, SiteForecast, Training
from heatward.forecast.frames import curves_frame, daily_frame, predictions_frame
from heatward.forecast.models import make_model, require_daily
from heatward.forecast.models.base import Model, Prediction, Settings
from heatward.forecast.notes import scheme_notes
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS
from heatward.risk.scheme_files import find_scheme
from heatward.risk.schemes import Scheme
from heatward.storage import PathLike
from heatward.texts import Texts
from heatward.verify.cases import Cases, case_scores, cases_by_horizon
from heatward.weather.days import DateLike, to_date, to_day
from heatward.weather.forecast_files import ForecastSource, load_forecasts
from heatward.weather.sources import Source, load_reference, load_weather

log = logging.getLogger(__name__)
BASELINES = ("climatology", "persistence")


@dataclass(frozen=True)
class Replay:
    """One model's forecasts; `refused` has the days of the sites without any."""

    model: Model
    forecasts: list[SiteForecast]
    refused: dict[str, Ints]

    @cached_property
    def cases(self) -> dict[str, list[Cases]]:
        return {forecast.history.name: cases_by_horizon(forecast) for forecast in self.forecasts}

    @property
    def predictions(self) -> pl.DataFrame:
        made = [(f.history.name, f.as_of, f.prediction) for f in self.forecasts]
        made += [
            (site, days, Prediction.assembled(len(days), [])) for site, days in self.refused.items()
        ]
        return predictions_frame(made)


@dataclass(frozen=True)
class Backtest:
    """`replays` has the `models` asked for, then the baselines."""

    models: list[str]
    scheme: Scheme
    start: int
    replays: dict[str, Replay]

    @property
    def histories(self) -> list[History]:
        return [forecast.history for forecast in self.replays[BASELINES[0]].forecasts]

    def _by_model(self, table: Callable[[Replay], pl.DataFrame]) -> pl.DataFrame:
        """With several models, a last column says whose each row is."""
        if len(self.models) == 1:
            return table(self.replays[self.models[0]])
        return pl.concat(
            (table(self.replays[name]).with_columns(model=pl.lit(name)) for name in self.models),
            how="diagonal",
        ).select(pl.exclude("model"), "model")

    @property
    def predictions(self) -> pl.DataFrame:
        return self._by_model(lambda replay: replay.predictions)

    @property
    def daily(self) -> pl.DataFrame:
        return self._by_model(lambda replay: daily_frame(replay.forecasts))

    @property
    def curves(self) -> pl.DataFrame:
        return curves_frame({name: replay.model.curves() for name, replay in self.replays.items()})

    @cached_property
    def site_scores(self) -> pl.DataFrame:
        """One row for each model, site and horizon."""
        rows = [
            {"model": model, "site": site, "horizon": horizon.name, **case_scores(cases)}
            for model, replay in self.replays.items()
            for site, by_horizon in replay.cases.items()
            for horizon, cases in zip(HORIZONS, by_horizon, strict=True)
        ]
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
    model: str | Sequence[str] = "auto",
    scheme: Scheme | PathLike = "local",
    reference: Source | None = None,
    forecasts: ForecastSource = None,
    daily: bool = False,
    seed: int = 0,
    device: str = "auto",
    checkpoint: PathLike | None = None,
    weights: PathLike | None = None,
) -> Backtest:
    """Train on the days before `start`, then warn as of the last of them and each day after.

    `model` may name several, in a list or with commas.
    """
    settings, first = Settings.of(seed, device, daily, checkpoint, weights), to_day(start) - 1
    models = _available(model.split(",") if isinstance(model, str) else model, settings)
    weather = load_weather(weather)
    if forecasts is not None:
        for name in models:
            require_daily(name)
    runs = {} if forecasts is None else load_forecasts(forecasts, weather.places)
    last = max(record.last for record in weather.records.values())
    if last <= first:
        raise HeatwardError(
            f"The data end on {to_date(last)}, so nothing from {start} can be tested. Give an "
            "earlier --from."
        )
    lender = None if reference is None else load_reference(reference, to_date(first))
    training = Training.prepare(weather, find_scheme(scheme), first, lender).require_a_site()
    histories = {
        past.name: History.of(past.site, record.until(max(record.last, first)))
        for past in training.histories
        for record in [weather.records[past.name]]
    }
    replays: dict[str, Replay] = {}
    causes: dict[str, str] = {}
    baselines = {name: make_model(name, settings) for name in BASELINES if name not in models}
    for name, untrained in (models | baselines).items():
        engine = Engine.train(training, name, untrained)
        guided = engine.guided([histories[site] for site in engine.sites], runs, first)
        jobs = [(history, np.arange(first, history.record.last + 1)) for history in guided]
        made = engine.forecast_all(jobs, f"Replaying {name}")
        replays[name] = Replay(
            engine.model, made, dict.fromkeys(engine.refusals, np.arange(first, last + 1))
        )
        causes |= engine.refusals
    for cause in causes.values():
        log.warning("No warnings, only 'unknown': %s", cause)
    for note in scheme_notes(training.scheme, first, Texts("en")):
        log.warning("%s", note)
    return Backtest(list(models), training.scheme, first + 1, replays)


def _available(names: Sequence[str], settings: Settings) -> dict[str, Model]:
    """Every name is checked before any work. Weights that cannot be had do not stop the others."""
    models, failure = {}, HeatwardError("Name at least one model.")
    for name in filter(None, map(str.strip, names)):
        if settings.daily:
            require_daily(name)
        try:
            models[name] = make_model(name, settings)
        except WeightsUnavailableError as error:
            failure = error
            if len(names) > 1:
                log.warning("Going on without %s. %s", name, error)
    if not models:
        raise failure
    return models
