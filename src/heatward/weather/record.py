"""One site's days as arrays, and a set of sites."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.weather.days import date_column

TEMPERATURES = ("tmax", "tmin", "tmean", "dewpoint")
MEASUREMENTS = (*TEMPERATURES, "rh", "wind", "pressure", "precip")


@dataclass(frozen=True)
class Place:
    lat: float | None = None
    lon: float | None = None
    timezone: str | None = None
    country: str | None = None
    simulated: bool = False

    @property
    def in_china(self) -> bool:
        if self.country:
            return self.country.casefold() in {"cn", "chn", "china", "prc", "中国"}
        return self.timezone in {"Asia/Shanghai", "Asia/Urumqi", "Asia/Chongqing", "PRC"}


@dataclass(frozen=True)
class Record:
    """Consecutive days from day `first`, one array per variable; NaN is a gap."""

    site: str
    first: int
    values: dict[str, Floats]
    place: Place = field(default_factory=Place)

    def __getitem__(self, variable: str) -> Floats:
        return self.values[variable]

    def __len__(self) -> int:
        return len(self.values["tmax"])

    @property
    def last(self) -> int:
        return self.first + len(self) - 1

    @property
    def days(self) -> Ints:
        return np.arange(self.first, self.last + 1)

    def between(self, first: int, last: int) -> Self:
        """Exactly these days, with gaps where the record has none."""
        start, stop = first - self.first, max(last + 1, first) - self.first
        if start >= 0 and stop <= len(self):
            return replace(
                self, first=first, values={k: v[start:stop] for k, v in self.values.items()}
            )
        values = {name: np.full(stop - start, np.nan) for name in self.values}
        low, high = max(start, 0), min(stop, len(self))
        if low < high:
            for name, column in values.items():
                column[low - start : high - start] = self[name][low:high]
        return replace(self, first=first, values=values)

    def until(self, last: int) -> Self:
        return self.between(min(self.first, last), last)

    def preceded_by(self, earlier: "Record") -> Self:
        """Add the days of `earlier` that lie before this record."""
        extra = min(self.first - earlier.first, len(earlier))
        if extra <= 0:
            return self
        joined = self.between(earlier.first, self.last)
        for name, column in joined.values.items():
            column[:extra] = earlier[name][:extra]
        return joined

    def last_observed(self, until: int) -> int | None:
        observed = np.flatnonzero(np.isfinite(self["tmax"][: max(until - self.first + 1, 0)]))
        return self.first + int(observed[-1]) if len(observed) else None

    def to_frame(self) -> pl.DataFrame:
        described = {
            name: pl.lit(value)
            for name, value in vars(self.place).items()
            if value not in (None, False) or isinstance(value, float)
        }
        columns = {name: self[name] for name in MEASUREMENTS}
        table = pl.DataFrame({"date": date_column(self.days), **columns}, nan_to_null=True)
        return table.select(pl.lit(self.site).alias("site"), pl.all(), **described)


@dataclass(frozen=True)
class Weather:
    """The sites that could be read, and the reason for each that could not."""

    records: Mapping[str, Record]
    problems: Mapping[str, str] = field(default_factory=dict)

    def to_frame(self) -> pl.DataFrame:
        """The daily table. A site that could not be read keeps one row, with its `problem`."""
        parts = [record.to_frame() for record in self.records.values()]
        if self.problems:
            parts.append(
                pl.DataFrame({"site": list(self.problems), "problem": list(self.problems.values())})
            )
        return pl.concat(parts, how="diagonal_relaxed")
