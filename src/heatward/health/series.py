"""One region's consecutive days of counts and exposure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.forecast.seasons import days_from_seen, nearby_sum
from heatward.weather.days import DAYS_PER_YEAR, SLOTS, season_slot
from heatward.weather.record import Record

SUMMER_DAYS = 122
# A record that never has this many dates in a row covers a season, not the year.
OFF_SEASON_DAYS = 60


@dataclass(frozen=True)
class Series:
    """NaN is a gap. `listed` marks the days that have a row in the health file.

    `controls` are [day, column]. `weather` is the joined record, if there is one.
    """

    region: str
    days: Ints
    listed: Bools
    counts: Floats
    exposure: Floats
    controls: Floats
    weather: Record | None = None

    @cached_property
    def observed(self) -> Bools:
        return np.isfinite(self.counts + self.exposure)

    @cached_property
    def exposures(self) -> Floats:
        """Those of the listed days, from which percentiles come."""
        return self.exposure[self.listed & np.isfinite(self.exposure)]

    @cached_property
    def seasons(self) -> Ints | None:
        """The season that each day belongs to, if the record covers only part of the year."""
        seen = np.bincount(season_slot(self.days[self.observed]), minlength=SLOTS) > 0
        distance = days_from_seen(seen)
        if 2 * distance.max() < OFF_SEASON_DAYS:
            return None
        return ((self.days - distance.argmax()) // DAYS_PER_YEAR).astype(int)

    @cached_property
    def summer(self) -> Bools:
        """Observed days on the region's warmest 122 dates."""
        slots = season_slot(self.days)
        days = np.bincount(slots[self.observed], minlength=SLOTS)
        total = np.bincount(slots[self.observed], self.exposure[self.observed], SLOTS)
        usual = np.where(
            days > 0, nearby_sum(1.0 * total, 10.0) / nearby_sum(1.0 * days, 10.0), -np.inf
        )
        return self.observed & (usual >= np.sort(usual)[-SUMMER_DAYS])[slots]

    @property
    def years(self) -> float:
        if self.seasons is not None:
            return len(np.unique(self.seasons[self.observed]))
        return float(self.observed.sum() / DAYS_PER_YEAR)
