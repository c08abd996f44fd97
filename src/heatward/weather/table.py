"""What every format's reader returns: its columns under our names, still as they were written."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from heatward.weather.units import Conversion


@dataclass(frozen=True)
class Field:
    """`rejected` marks the cells that failed the provider's own checks."""

    cells: pl.Series
    unit: Conversion | None = None
    rejected: pl.Series | None = None


@dataclass(frozen=True)
class Table:
    """`fields` may hold the daily table's measurements, or `temp` for readings within a day.

    `when` are dates or times, and `utc_offset` their clock's, where None is the site's own.
    `place` holds cells or single values under `site`, `lat`, `timezone` and the like.
    `variants` are a forecast's ensemble members or earlier runs, which stand in further columns.
    With `revisable`, where two files disagree the one that ends first, the checked one, wins.
    """

    format: str
    when: pl.Series
    fields: dict[str, Field]
    place: dict[str, Any] = field(default_factory=dict)
    first_line: int = 1
    utc_offset: int | None = None
    filled: pl.Series | None = None
    revisable: bool = False
    variants: dict[str, dict[str, Field]] = field(default_factory=dict)
