"""The forecasts that can be scored, beside what then happened."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.forecast.engine import SiteForecast
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS, UNKNOWN, daily_levels, horizon_levels
from heatward.risk.schemes import HUMID_INDICES
from heatward.verify.scores import confusion, macro_f1, ranked_probability_scores, skill


@dataclass(frozen=True)
class Cases:
    """One site and horizon. An `unknown` forecast is scored as the usual chance and a miss."""

    as_of: Ints
    observed: Ints
    issued: Ints
    chances: Floats
    usual: Floats
    unanswered: int

    def errors(self) -> tuple[Floats, Floats]:
        """Each day's ranked probability score, and that of the usual chances."""
        return ranked_probability_scores(self.chances, self.observed), ranked_probability_scores(
            self.usual, self.observed
        )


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


def case_scores(cases: Cases) -> dict[str, float]:
    counts = confusion(cases.issued, cases.observed)
    return {
        "rpss": skill(*cases.errors()),
        "macro_f1": macro_f1(counts),
        "macro_f1_of_four": macro_f1(counts, all_levels=True),
        "accuracy": float(counts.trace() / counts.sum()) if counts.any() else np.nan,
        "days": len(cases.observed),
        "unanswered": cases.unanswered,
        **{f"observed{level}": int(days) for level, days in enumerate(counts.sum(axis=1))},
    }
