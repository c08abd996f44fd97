"""Dates as people spell them. Day and month are never guessed."""

import datetime as dt

import polars as pl

from heatward.arrays import Ints
from heatward.errors import HeatwardError, check_choice

ORDERS = {"ymd": "%Y %m %d", "dmy": "%d %m %Y", "mdy": "%m %d %Y"}
EARLIEST_YEAR = 1750
_WEEKDAY = r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(星期|周)."


def to_dates(
    cells: pl.Series, lines: Ints, order: str | None = None, *, unbroken: bool = False
) -> pl.Series:
    """Parse a column with no empty cells; `order` (ymd, dmy or mdy) settles ambiguous ones.

    With `unbroken`, the dates are those of a logger that ran day after day.
    """
    dates = _with_format(cells, "%Y-%m-%d")
    if dates.null_count() == 0:
        return dates
    words = (
        cells.str.normalize("NFKC")
        .str.replace(_WEEKDAY, "")
        .str.replace(r"(?i)(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(r"(?i)\bsept\b", "sep")
        .str.replace_all(r"[^0-9A-Za-z]+", " ")
        .str.strip_chars()
    )
    for unambiguous in ("%Y %m %d", "%Y%m%d", "%d %B %Y", "%B %d %Y", "%d%B%Y", "%Y %B %d"):
        dates = dates.fill_null(_with_format(words, unambiguous))
    if dates.null_count() == 0:
        return dates

    orders = [check_choice("--date-order", order.lower(), ORDERS)] if order else list(ORDERS)
    readings = {name: dates.fill_null(_in_order(words, ORDERS[name])) for name in orders}
    best = min(readings.values(), key=pl.Series.null_count)
    if best.null_count():
        row = best.is_null().arg_true()[0]
        raise HeatwardError(
            f"line {lines[row]}: {cells[row][:40]!r} is not a date like the others. "
            "Write dates as 2024-07-31, or check --date-order."
        )
    whole = {name: reading for name, reading in readings.items() if not reading.null_count()}
    return _only_reading(whole, cells, 1 if unbroken else 12)


def _with_format(cells: pl.Series, pattern: str) -> pl.Series:
    dates = cells.str.to_date(pattern, strict=False, cache=False)
    return dates.set((dates < dt.date(EARLIEST_YEAR, 1, 1)).fill_null(False), None)


def _in_order(words: pl.Series, pattern: str) -> pl.Series:
    short = pattern.replace("%Y", "%y")
    dates = _with_format(words, short).fill_null(_with_format(words, short.replace("%m", "%B")))
    # Observations are not from the future, so a two-digit year like 55 means 1955.
    too_late = (dates.dt.year() > dt.date.today().year + 1).fill_null(False)
    dates = dates.dt.offset_by("-100y").zip_with(too_late, dates)
    return dates.fill_null(_with_format(words, pattern))


def _only_reading(readings: dict[str, pl.Series], cells: pl.Series, run: int) -> pl.Series:
    """With two-digit years several orders may parse; only one gives a long run of days."""
    runs = {
        name: (dates.unique().sort().diff() == dt.timedelta(1)).sum()
        for name, dates in readings.items()
    }
    first, *others = sorted(readings, key=runs.__getitem__, reverse=True)
    for other in others:
        differing = (readings[first] != readings[other]).arg_true()
        if len(differing) and runs[first] < run + 2 * runs[other]:
            row = differing[0]
            raise HeatwardError(
                f"the date {cells[row]!r} could be {readings[first][row]} or "
                f"{readings[other][row]}. Give --date-order {first} or --date-order {other}."
            )
    return readings[first]
