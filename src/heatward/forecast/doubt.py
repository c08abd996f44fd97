"""Where a model may warn but must not clear. Arrays are [row, horizon]."""

import numpy as np

from heatward.arrays import Bools, Ints
from heatward.forecast.climate import MAX_ANOMALY, Climate
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS

COLD_DAYS = 5
HEAT_IS_USUAL = 0.05


def beyond_experience(history: History, climate: Climate, origins: Ints) -> Bools:
    """The regression sees only a clipped value of weather so far from the usual.

    Such heat may well go on. Days of such cold in the warm season are more likely a wrong unit,
    or a thermometer indoors.
    """
    thresholds, record = history.site.thresholds, history.record
    days = np.maximum(origins[:, None] - np.arange(COLD_DAYS), record.first)
    values = history.variable[days - record.first]
    anomalies = climate.anomaly(thresholds.variable, days, values)
    doubtful = np.zeros((len(origins), len(HORIZONS)), bool)
    doubtful[:, 0] = (values[:, 0] >= thresholds.heat_starts_c) & (anomalies[:, 0] > MAX_ANOMALY)
    if (cold := np.fmax.reduce(anomalies, axis=1) < -MAX_ANOMALY).any():
        doubtful |= cold[:, None] & (history.usual(origins)[..., 0] > HEAT_IS_USUAL)
    return doubtful


def partly_blind(blind: Bools, alone: Bools, longest_run: int) -> Bools:
    """A spell that starts on a horizon's last day depends on later days too."""
    return np.column_stack(
        [
            blind[:, horizon.days].any(axis=1)
            | (alone & blind[:, horizon.last : horizon.last + longest_run - 1].any(axis=1))
            for horizon in HORIZONS
        ]
    )
