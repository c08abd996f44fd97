"""The two forecasts that any model must beat."""

from collections.abc import Sequence

import numpy as np

from heatward.arrays import Ints, trailing
from heatward.forecast.decision import Decision, fit_decision
from heatward.forecast.models.base import Model, Prediction
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS, LEVELS


class Climatology(Model):
    """The usual chance for the date, through cut-offs fitted like any other model's."""

    sites_apart = True
    state_type = dict[str, Decision]

    def fit(self, histories: Sequence[History]) -> None:
        self.state = {
            history.name: fit_decision(
                history.usual(history.record.days), history.outcomes, calibrate=False
            )
            for history in histories
        }

    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        chances = history.usual(as_of)
        return Prediction(chances, self.state[history.name].level(chances))


class Persistence(Model):
    """The level of the last observed day, with certainty, for every horizon."""

    sites_apart = True
    state_type = dict[str, str]

    def fit(self, histories: Sequence[History]) -> None:
        self.state = {}

    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        thresholds = history.site.thresholds
        index = thresholds.index_of(history.variable)
        levels = np.zeros(len(index), int)
        for level, (start, run) in enumerate(
            zip(thresholds.values, thresholds.run_days, strict=True), 1
        ):
            levels[trailing(np.logical_and, ~(index < start), run, False)] = level
        certain = np.where(np.isnan(index)[:, None], np.nan, np.eye(LEVELS)[levels])
        latest = certain[as_of - lags - history.record.first]
        return Prediction.likeliest(np.repeat(latest[:, None], len(HORIZONS), axis=1))
