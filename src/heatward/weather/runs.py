"""One site's numerical forecasts, a run for each day of issue."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints

MAX_LEAD = 45
FORECAST_VARIABLES = ("tmax", "tmin", "tmean", "dewpoint", "rh", "wind")


@dataclass(frozen=True)
class Runs:
    """`values[name][run, lead]` are ensemble means, or the `spread` of tmax. Lead 0 is `issued`."""

    source: str
    issued: Ints
    values: dict[str, Floats]

    @classmethod
    def from_rows(cls, source: str, rows: pl.DataFrame) -> Self:
        """`rows` has `issued` and `day` as day numbers, one row for each member."""
        names = [name for name in FORECAST_VARIABLES if name in rows.columns]
        rows = (
            rows.fill_nan(None)
            .with_columns(lead=pl.col("day") - pl.col("issued"))
            .filter(pl.col("lead").is_between(0, MAX_LEAD))
        )
        means = rows.group_by("issued", "lead").agg(
            pl.col(names).mean().round(6), spread=pl.col("tmax").std().round(6)
        )
        issued, run = np.unique(means["issued"].to_numpy(), return_inverse=True)
        values = {
            name: np.full((len(issued), MAX_LEAD + 1), np.nan)
            for name in (*FORECAST_VARIABLES, "spread")
        }
        for name in (*names, "spread"):
            values[name][run, means["lead"].to_numpy()] = means[name].to_numpy()
        return cls(source, issued.astype(np.int64), values)

    def between(self, first: int, last: int) -> "Runs":
        kept = (self.issued >= first) & (self.issued <= last)
        return Runs(
            self.source,
            self.issued[kept],
            {name: table[kept] for name, table in self.values.items()},
        )

    def updated_by(self, newer: "Runs") -> "Runs":
        """Where both have a value, the newer one's counts."""
        issued = np.union1d(self.issued, newer.issued)
        values = {name: np.full((len(issued), MAX_LEAD + 1), np.nan) for name in self.values}
        for runs in (self, newer):
            rows = np.searchsorted(issued, runs.issued)
            for name, table in values.items():
                table[rows] = np.where(np.isnan(runs.values[name]), table[rows], runs.values[name])
        return Runs(newer.source, issued, values)
