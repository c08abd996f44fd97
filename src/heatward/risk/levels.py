"""Observed levels of days and horizons. Gaps give UNKNOWN, never 0."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heatward.arrays import Floats, Ints, shifted, trailing
from heatward.risk.thresholds import Thresholds

UNKNOWN = -1
LEVELS = 4


class Horizon(NamedTuple):
    name: str
    first: int
    last: int

    @property
    def days(self) -> slice:
        """Its place in an array that starts at day 1."""
        return slice(self.first - 1, self.last)


HORIZONS = (Horizon("short", 1, 3), Horizon("medium", 4, 7), Horizon("long", 8, 30))
LAST_DAY = HORIZONS[-1].last


def in_runs(reached: NDArray[Any], days: int) -> NDArray[Any]:
    """Keep only days within a run of `days` along the last axis. Works on booleans or bit sets."""
    run_ends = trailing(np.bitwise_and, reached, days, 0)
    return trailing(np.bitwise_or, run_ends[..., ::-1], days, 0)[..., ::-1]


def daily_levels(variable: Floats, thresholds: Thresholds) -> Ints:
    """A day is UNKNOWN if it is missing, or if a missing day could have raised it from 0."""
    margin = max(thresholds.run_days) - 1  # days beyond the record count as missing
    index = np.pad(thresholds.index_of(variable), margin, constant_values=np.nan)
    levels, possible = np.zeros(len(index), np.int8), np.isnan(index)
    for level, (start, days) in enumerate(
        zip(thresholds.values, thresholds.run_days, strict=True), 1
    ):
        levels[in_runs(index >= start, days)] = level
        possible |= in_runs(~(index < start), days)
    levels[possible & (levels == 0)] = UNKNOWN
    return levels[margin : len(levels) - margin]


def horizon_levels(daily: Ints) -> Ints:
    """For each as-of day and horizon, the highest level; UNKNOWN unless every day is known."""
    worst = np.where(daily == UNKNOWN, LEVELS, daily).astype(np.int8)
    levels = np.stack(
        [
            shifted(trailing(np.maximum, worst, h.last - h.first + 1, LEVELS), -h.last, LEVELS)
            for h in HORIZONS
        ],
        axis=1,
    )
    return np.where(levels == LEVELS, UNKNOWN, levels)


def spells(daily: Ints) -> list[tuple[int, int]]:
    """First and last position of each unbroken run of days at level 1 or worse."""
    edges = np.flatnonzero(np.diff(daily > 0, prepend=False, append=False))
    return [(int(start), int(stop) - 1) for start, stop in edges.reshape(-1, 2)]
