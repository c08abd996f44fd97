"""One model trained on a set of sites. Warnings and backtests both run through it."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, starmap
from typing import Any, Self, TypeVar

import numpy as np

from heatward.arrays import Ints
from heatward.errors import HeatwardError
from heatward.forecast.models import make_model
from heatward.forecast.models.auto import Auto
from heatward.forecast.models.base import Model, Prediction, Settings
from heatward.forecast.numerical.fusion import with_guidance
from heatward.forecast.site import History, Site, fit_site
from heatward.progress import track
from heatward.risk.levels import UNKNOWN
from heatward.risk.schemes import Scheme
from heatward.storage import rebuild
from heatward.weather.record import Record, Weather
from heatward.weather.runs import Runs
from heatward.workers import spread, will_spread

T = TypeVar("T")
Job = tuple[History, Ints]  # a site, and the days to forecast from
SITES_PER_TASK = 20
# Rough costs, which only decide whether workers are worth starting.
SECONDS_PER_TRAINING_DAY, SECONDS_PER_SITE, SECONDS_PER_AS_OF = 2e-6, 1e-3, 3e-5


@dataclass(frozen=True)
class Training:
    """The sites' reference years, which several models can share, and the sites refused."""

    scheme: Scheme
    histories: list[History]
    refusals: dict[str, str]

    @classmethod
    def prepare(
        cls, weather: Weather, scheme: Scheme, until: int, reference: Record | None = None
    ) -> Self:
        histories, refusals = [], dict(weather.problems)
        for name, record in weather.records.items():
            try:
                histories.append(fit_site(record, scheme, until, reference))
            except HeatwardError as error:
                refusals[name] = f"{name}: {error}"
        return cls(scheme, histories, refusals)

    def require_a_site(self) -> Self:
        if not self.histories:
            raise HeatwardError(next(iter(self.refusals.values())))
        return self


@dataclass(frozen=True)
class SiteForecast:
    """`lags` is UNKNOWN on days with too little recent data to forecast from."""

    history: History
    as_of: Ints
    lags: Ints
    prediction: Prediction


@dataclass(frozen=True)
class Engine:
    model_name: str
    model: Model
    scheme: Scheme
    sites: dict[str, Site]
    refusals: dict[str, str]

    @classmethod
    def train(cls, training: Training, model_name: str, model: Model) -> Self:
        refused = {
            past.name: f"{past.name}: {cause}"
            for past in training.histories
            if (cause := model.refusal(past))
        }
        if refused:
            served = [past for past in training.histories if past.name not in refused]
            training = Training(
                training.scheme, served, refused | training.refusals
            ).require_a_site()
        seconds = SECONDS_PER_TRAINING_DAY * sum(len(past.record) for past in training.histories)
        if model.sites_apart and will_spread(seconds):
            tasks = ((model, part) for part in _in_parts(training.histories))
            states = track(spread(_train_part, tasks, seconds), "Training")
            model.state = {site: own for state in states for site, own in state.items()}
        else:
            model.fit(training.histories)
        sites = {history.name: history.site for history in training.histories}
        return cls(model_name, model, training.scheme, sites, training.refusals)

    @cached_property
    def trained_to(self) -> int:
        return max(site.trained_to for site in self.sites.values())

    def history(self, record: Record, last: int) -> History:
        return History.of(self.sites[record.site], record.until(last))

    def guided(
        self, histories: list[History], runs: Mapping[str, Runs], first: int
    ) -> list[History]:
        """The histories, with what numerical forecasts add for each as_of from `first` on."""
        return (
            with_guidance(self.model, histories, runs, first)
            if runs and isinstance(self.model, Auto)
            else histories
        )

    def forecast_all(
        self, jobs: Sequence[Job], label: str, *, levels: bool = True
    ) -> list[SiteForecast]:
        seconds = sum(SECONDS_PER_SITE + SECONDS_PER_AS_OF * len(as_of) for _, as_of in jobs)
        if not (self.model.sites_apart and levels and will_spread(seconds)):
            return [self.forecast(*job, levels=levels) for job in track(jobs, label)]
        tasks = (
            (self._only([history.name for history, _ in part]), part) for part in _in_parts(jobs)
        )
        made = chain.from_iterable(track(spread(_forecast_part, tasks, seconds), label))
        return [SiteForecast(*job, *own) for job, own in zip(jobs, made, strict=True)]

    def _only(self, sites: list[str]) -> Self:
        self.model.settle(sites)
        model = make_model(self.model_name, self.model.settings)
        model.state = {site: self.model.state[site] for site in self.model.state.keys() & sites}
        return replace(self, model=model, sites={}, refusals={})

    def forecast(self, history: History, as_of: Ints, *, levels: bool = True) -> SiteForecast:
        """Whatever the model, stale data without a fresh forecast give UNKNOWN and no chances."""
        lags = history.lags(as_of)
        usable = lags != UNKNOWN
        if history.guidance:
            usable |= history.guidance.stands_alone(as_of).any(axis=1)
        rows = np.flatnonzero(usable)
        predict = self.model.predict
        if isinstance(self.model, Auto):
            predict = partial(self.model.predict, levels=levels)
        parts = [(rows, predict(history, as_of[rows], lags[rows]))] if len(rows) else []
        made = Prediction.assembled(len(as_of), parts)
        issued = np.where(np.isnan(made.chances).any(axis=2), UNKNOWN, made.levels)
        chances = np.where(issued[..., None] == UNKNOWN, np.nan, made.chances)
        return SiteForecast(history, as_of, lags, replace(made, chances=chances, levels=issued))

    def to_saved(self) -> dict[str, Any]:
        return {
            "model": self.model_name,
            "settings": {"seed": self.model.settings.seed, "daily": self.model.settings.daily},
            "state": self.model.to_saved(),
            "scheme": self.scheme,
            "sites": self.sites,
            "refusals": self.refusals,
        }

    @classmethod
    def from_saved(cls, saved: dict[str, Any], here: Settings) -> Self:
        """`here` says which device and folders this machine uses."""
        model = make_model(saved["model"], replace(here, **saved["settings"]))
        model.restore(saved["state"])
        sites = rebuild(dict[str, Site], saved["sites"])
        return cls(
            saved["model"], model, rebuild(Scheme, saved["scheme"]), sites, saved["refusals"]
        )


def _in_parts(items: Sequence[T]) -> Iterator[Sequence[T]]:
    size = max(min(SITES_PER_TASK, len(items) // 8), 1)
    return (items[start : start + size] for start in range(0, len(items), size))


def _train_part(task: tuple[Model, Sequence[History]]) -> dict[str, Any]:
    model, histories = task
    model = copy(model)  # a worker's threads may share one
    model.fit(histories)
    return model.to_saved()


def _forecast_part(task: tuple[Engine, Sequence[Job]]) -> list[tuple[Ints, Prediction]]:
    engine, jobs = task
    return [(made.lags, made.prediction) for made in starmap(engine.forecast, jobs)]
