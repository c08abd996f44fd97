"""What corrected forecasts add to a site's outlook."""

from dataclasses import dataclass, replace

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.forecast.outlook import Outlook
from heatward.forecast.regression import LEAD, LEADS, NORMAL_KNOTS, SHAPED_LEADS, Errors

FRESH_DAYS = 1
DAILY_FADE = 0.65


@dataclass(frozen=True)
class Guidance:
    """Arrays are [as_of - first, day - 1]. `shift` is in °C, NaN on days that no run reaches.

    `variance` is the share of the history's that is left; `age` the run's, in days before the
    morning after as_of; `trusted` marks days whose forecast has kept its weight.
    """

    source: str
    first: int
    shift: dict[str, Floats]
    variance: dict[str, Floats]
    raw_tmax: Floats
    age: Ints
    trusted: Bools

    def reaches(self, as_of: Ints) -> Bools:
        return np.isfinite(self.raw_tmax[as_of - self.first])

    def stands_alone(self, as_of: Ints) -> Bools:
        """The days that could be warned of with no recent observation."""
        rows = as_of - self.first
        return self.reaches(as_of) & self.trusted[rows] & (self.age[rows] <= FRESH_DAYS)

    def fuse(self, outlook: Outlook, lags: Ints) -> Outlook:
        rows = outlook.origins + lags - self.first
        shift, variance = self.shift[outlook.variable][rows], self.variance[outlook.variable][rows]
        # Past the last day that a run reaches, its effect fades as an anomaly does.
        last = np.maximum.accumulate(np.where(np.isfinite(shift), LEAD - 1, -LEADS), axis=1)
        left = np.where(last < 0, 0, DAILY_FADE ** (LEAD - 1 - last))
        shift = np.nan_to_num(np.take_along_axis(shift, last.clip(0), axis=1)) * left
        variance = 1 - (1 - np.take_along_axis(variance, last.clip(0), axis=1)) * left**2
        day = (LEAD - 1 - lags[:, None]).clip(0)
        shift, variance = (np.take_along_axis(array, day, axis=1) for array in (shift, variance))
        mean, spread = in_degrees(outlook)
        mean, spread = mean + shift, spread * np.sqrt(variance)
        low, centre, high = (
            outlook.climate.score(outlook.variable, outlook.days, mean + side * spread)
            for side in (-1, 0, 1)
        )
        return replace(
            outlook, centre=centre, scale=(high - low) / 2, errors=fused_errors(outlook.errors)
        )


def in_degrees(outlook: Outlook) -> tuple[Floats, Floats]:
    """Median and spread, in °C."""
    low, middle, high = (
        outlook.climate.value(outlook.variable, outlook.days, outlook.centre + side * outlook.scale)
        for side in (-1, 0, 1)
    )
    return middle, (high - low) / 2


def fused_errors(errors: Errors) -> Errors:
    """A forecast sees spells coming, so what it misses on one day says less about the next."""
    looseness = np.cumsum(np.interp(LEAD, [1, 7, 12], [0.3, 0.2, 0]))
    correlation = errors.correlation * np.exp(-np.abs(looseness[:, None] - looseness))
    return Errors(correlation, np.tile(NORMAL_KNOTS, (SHAPED_LEADS, 1)))
