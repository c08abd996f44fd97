"""Dates that may carry a time of day and an offset from UTC."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from heatward.arrays import Ints
from heatward.errors import HeatwardError
from heatward.tables.dates import to_dates
from heatward.tables.numbers import to_numbers

DAY = 86_400
SPREADSHEET_1970 = 25_569
_STAMP = (
    r"(?i)^(?P<date>.*?)(?:[T,\s]\s*(?P<before>上午|下午)?\s*(?P<hour>[0-9]{1,2}):(?P<minute>[0-9][0-9])(?::(?P<second>[0-9][0-9])(?:[.,][0-9]+)?)?"
    r"\s*(?P<after>[ap]\.?m\.?|上午|下午)?\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>[0-9][0-9]?):?(?P<minutes>[0-9][0-9])?)?\s*[a-z]{0,5})?\s*$"
)


@dataclass(frozen=True)
class Stamps:
    """Seconds from 1970 on the clock as written, and its offset from UTC if that is stated."""

    seconds: Ints
    utc_offset: Ints | int | None = None


def to_stamps(cells: pl.Series, lines: Ints, order: str | None = None) -> Stamps:
    """Parse a column with no empty cells."""
    if isinstance(cells.dtype, pl.Datetime):
        wall = cells.dt.replace_time_zone(None) if cells.dtype.time_zone else cells
        seconds = (
            wall.to_physical().to_numpy()
            // {"ms": 10**3, "us": 10**6, "ns": 10**9}[cells.dtype.time_unit]
        )
        return Stamps(
            seconds, seconds - cells.dt.epoch("s").to_numpy() if cells.dtype.time_zone else None
        )
    if cells.dtype == pl.Date:
        return Stamps(cells.to_physical().to_numpy().astype(np.int64) * DAY)
    cells = cells.cast(pl.String)
    if ":" not in cells[0] and not cells.str.contains(":", literal=True).any():
        return _without_clock(cells, lines, order)
    for pattern, offset in (
        ("%Y-%m-%dT%H:%M:%SZ", 0),
        ("%Y-%m-%dT%H:%M:%S", None),
        ("%Y-%m-%d %H:%M:%S", None),
        ("%Y-%m-%dT%H:%M", None),
    ):
        if (
            cells.head(1).str.contains(r"^\d{4}-").all()
            and cells.head(1).str.to_datetime(pattern, strict=False).count()
        ):
            parsed = pl.first().str.to_datetime(pattern, strict=False, cache=False).dt.epoch("s")
            standard = cells.to_frame().lazy().select(parsed).collect(engine="streaming")
            if not standard.to_series().null_count():
                return Stamps(standard.to_series().to_numpy(), offset)
    return _spelled_out(cells, lines, order)


def _without_clock(cells: pl.Series, lines: Ints, order: str | None) -> Stamps:
    """A spreadsheet may have turned dates into its day numbers, or 20240731 into 2.0240731E+07."""
    if to_numbers(cells.head(1)).count() and not (numbers := to_numbers(cells)).null_count():
        if numbers.is_between(10_000, 99_999).all():
            return Stamps(((numbers - SPREADSHEET_1970) * DAY).round().cast(pl.Int64).to_numpy())
        cells = numbers.cast(pl.Int64, strict=False).cast(pl.String).fill_null(cells)
    return Stamps(to_dates(cells, lines, order).to_physical().to_numpy().astype(np.int64) * DAY)


def _spelled_out(cells: pl.Series, lines: Ints, order: str | None) -> Stamps:
    parts = cells.str.extract_groups(_STAMP).struct.unnest()
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Int64).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.coalesce("before", "after").str.to_lowercase()
    hour = (
        pl.when(half.is_null())
        .then(hour)
        .otherwise(hour % 12 + 12 * half.str.contains("p|下").cast(pl.Int64))
    )
    parts = parts.select(
        date=pl.when(pl.col("date").str.contains(":").not_()).then("date"),
        clock=3600 * hour + 60 * minute + second,
        offset=pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (3600 * hours + 60 * minutes),
        stated=pl.coalesce("utc", "sign").is_not_null(),
    )
    wrong = (
        parts["date"].is_null() | (parts["clock"] > DAY) | (parts["stated"] != parts["stated"][0])
    )
    if wrong.any():
        row = wrong.arg_true()[0]
        raise HeatwardError(
            f"line {lines[row]}: {cells[row][:40]!r} is not a time like the others. Write it as "
            "2024-07-31 15:00."
        )
    firsts = parts["date"].arg_unique().to_numpy()
    names = parts["date"].gather(firsts)
    dates = to_dates(
        names, lines[firsts], order, unbroken=len(names) < len(cells) / 3
    ).to_physical()
    days = parts["date"].replace_strict(names, dates).to_numpy().astype(np.int64)
    return Stamps(
        days * DAY + parts["clock"].to_numpy(),
        parts["offset"].to_numpy() if parts["stated"][0] else None,
    )
