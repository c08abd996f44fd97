"""The forecasts that can be scored, beside what then happened."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.forecast.engine import SiteForecast
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS, UNKNOWN, daily_levels, horizon_levels
from heatward.risk.schemes import HUMID_INDICES


@dataclass(frozen=True)
class Cases:
    """One site and horizon. An `unknown` forecast is scored as the usual chance and a miss."""

    as_of: Ints
    observed: Ints
    issued: Ints
    chances: Floats
    usual: Floats
    unanswered: int


def measured_levels(history: History) -> Ints:
    """Daily levels. Estimated humidity may feed a forecast, but is never the truth."""
    thresholds = history.site.thresholds
    estimated = (history.record["humidity_estimated"] == 1) & (thresholds.index in HUMID_INDICES)
    return daily_levels(np.where(estimated, np.nan, history.variable), thresholds)


def cases_by_horizon(forecast: SiteForecast) -> list[Cases]:
    history, prediction = forecast.history, forecast.prediction
    outcomes = horizon_levels(measured_levels(history))[forecast.as_of - history.record.first]
    usual = history.usual(forecast.as_of)
    cases = []
    for horizon in range(len(HORIZONS)):
        rows = np.flatnonzero((outcomes[:, horizon] != UNKNOWN) & np.isfinite(usual[:, horizon, 0]))
        issued = prediction.levels[rows, horizon]
        answered = issued != UNKNOWN
        chances = np.where(
            answered[:, None], prediction.chances[rows, horizon], usual[rows, horizon]
        )
        cases.append(
            Cases(
                forecast.as_of[rows],
                outcomes[rows, horizon],
                issued * answered,
                chances,
                usual[rows, horizon],
                int((~answered).sum()),
            )
        )
    return cases
