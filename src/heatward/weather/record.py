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
# `filled` is 1 on days whose values come from a weather model in place of the usual source.
STORED = (*MEASUREMENTS, "filled")
OPEN_METEO = "open-meteo"  # a provider, whose terms ask for credit beside its data


@dataclass(frozen=True)
class Place:
    lat: float | None = None
    lon: float | None = None
    timezone: str | None = None
    country: str | None = None
    simulated: bool = False
    provider: str | None = None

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

    @classmethod
    def empty(cls, site: str, first: int, last: int, place: Place) -> Self:
        return cls(site, first, {name: np.full(last - first + 1, np.nan) for name in STORED}, place)

    @classmethod
    def of_days(cls, site: str, days: Ints, values: Mapping[str, Floats], place: Place) -> Self:
        """From values on some days, in any order."""
        record = cls.empty(site, int(days.min()), int(days.max()), place)
        for name, column in values.items():
            record[name][days - record.first] = column
        return record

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

    def overlaid_by(self, newer: "Record") -> Self:
        """Its values replace these; its gaps do not."""
        first, last = min(self.first, newer.first), max(self.last, newer.last)
        old, new = self.between(first, last), newer.between(first, last)
        return replace(
            old,
            values={
                name: np.where(np.isnan(new[name]), old[name], new[name]) for name in old.values
            },
        )

    def last_observed(self, until: int) -> int | None:
        observed = np.flatnonzero(np.isfinite(self["tmax"][: max(until - self.first + 1, 0)]))
        return self.first + int(observed[-1]) if len(observed) else None


@dataclass(frozen=True)
class Provenance:
    """The formats a site was read from, the units converted, and counts of what was dropped."""

    formats: list[str]
    converted: list[str]
    dropped: dict[str, int]


@dataclass(frozen=True)
class Weather:
    """The sites that could be read, and the reason for each that could not."""

    records: Mapping[str, Record]
    problems: Mapping[str, str] = field(default_factory=dict)
    provenance: Mapping[str, Provenance] = field(default_factory=dict)

    @property
    def places(self) -> dict[str, Place]:
        return {name: record.place for name, record in self.records.items()}

    def to_frame(self) -> pl.DataFrame:
        """The daily table. A site that could not be read keeps one row, with its `problem`."""
        records = list(self.records.values())
        owner = np.arange(len(records)).repeat([len(record) for record in records])
        columns: dict[str, pl.Series | Floats] = {
            "site": pl.Series(list(self.records)).gather(owner),
            "date": date_column(np.concatenate([record.days for record in records])),
            **{name: np.concatenate([record[name] for record in records]) for name in MEASUREMENTS},
        }
        if (filled := np.concatenate([record["filled"] for record in records]) == 1).any():
            columns["filled"] = pl.Series(filled)
        for name, default in vars(Place()).items():
            described = [getattr(record.place, name) for record in records]
            if any(value is not default for value in described):
                columns[name] = pl.Series(described, strict=False).gather(owner)
        table = pl.DataFrame(columns, nan_to_null=True)
        if not self.problems:
            return table
        unread = pl.DataFrame(
            {"site": list(self.problems), "problem": list(self.problems.values())}
        )
        return pl.concat([table, unread], how="diagonal")
