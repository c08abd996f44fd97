"""One model trained on a set of sites. Warnings and backtests both run through it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from heatward.arrays import Ints
from heatward.errors import HeatwardError
from heatward.forecast.models import make_model
from heatward.forecast.models.auto import Auto
from heatward.forecast.models.base import Model, Prediction, Settings
from heatward.forecast.numerical.fusion import with_guidance
from heatward.forecast.site import History, Site, fit_site
from heatward.risk.levels import UNKNOWN
from heatward.risk.schemes import Scheme
from heatward.storage import rebuild
from heatward.weather.record import Record, Weather
from heatward.weather.runs import Runs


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
        model.fit(training.histories)
        sites = {history.name: history.site for history in training.histories}
        return cls(model_name, model, training.scheme, sites, training.refusals)

    @property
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

    def forecast(self, history: History, as_of: Ints) -> SiteForecast:
        """Whatever the model, stale data without a fresh forecast give UNKNOWN and no chances."""
        lags = history.lags(as_of)
        usable = lags != UNKNOWN
        if history.guidance:
            usable |= history.guidance.stands_alone(as_of).any(axis=1)
        rows = np.flatnonzero(usable)
        parts = [(rows, self.model.predict(history, as_of[rows], lags[rows]))] if len(rows) else []
        made = Prediction.assembled(len(as_of), parts)
        levels = np.where(np.isnan(made.chances).any(axis=2), UNKNOWN, made.levels)
        chances = np.where(levels[..., None] == UNKNOWN, np.nan, made.chances)
        return SiteForecast(history, as_of, lags, replace(made, chances=chances, levels=levels))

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
