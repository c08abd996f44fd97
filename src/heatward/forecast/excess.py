"""The extra cases that a forecast implies, under a calibrated scheme. This is an estimate."""

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.forecast.outlook import Outlook
from heatward.forecast.paths import Paths
from heatward.forecast.regression import KNOT_CHANCES, NORMAL_KNOTS
from heatward.risk.levels import HORIZONS, LAST_DAY

EXCESS_COLUMNS = ("excess_per_day", "excess_low", "excess_high")
PATHS, ORIGINS_AT_ONCE = 256, 64
_Z95 = 1.96


def excess_of(variable: Floats, curve: Floats, row: int = 1) -> Floats:
    """Beyond the hottest day on record the curve is held level, never extended."""
    return np.interp(variable, curve[0], curve[row])


def expected_excess(paths: Paths, outlook: Outlook, lags: Ints, curve: Floats) -> Floats:
    """[origin, horizon, part]: the mean a day, and 95 % limits for weather and curve together."""
    excess = np.zeros((len(lags), len(HORIZONS), len(EXCESS_COLUMNS)))
    chances = paths.ranks()[:: paths.count // PATHS]
    # Each path has its own error of the curve, in halves of the curve's interval.
    doubt = (
        np.interp(np.arange(PATHS) * 97 % PATHS + 0.5, KNOT_CHANCES * PATHS, NORMAL_KNOTS) / _Z95
    )
    possible = np.flatnonzero(outlook.chance_of_reaching(curve[0, 0]).max(axis=1) > 1 / PATHS)
    for first in range(0, len(possible), ORIGINS_AT_ONCE):
        rows = possible[first : first + ORIGINS_AT_ONCE]
        days = lags[rows, None] + np.arange(LAST_DAY)
        values = np.take_along_axis(outlook[rows].quantile(chances), days[None], axis=2)
        by_day = [excess_of(values, curve, row) for row in (1, 2, 3)]
        for number, horizon in enumerate(HORIZONS):
            middle, low, high = (own[..., horizon.days].mean(axis=2) for own in by_day)
            drawn = (
                middle + np.where(doubt[:, None] < 0, middle - low, high - middle) * doubt[:, None]
            )
            limits = np.quantile(drawn, [0.025, 0.975], axis=0)
            mean = middle.mean(axis=0)
            excess[rows, number] = np.c_[mean, np.fmin(limits[0], mean), np.fmax(limits[1], mean)]
    return excess
