"""Dates as people spell them. Day and month are never guessed."""

import datetime as dt

import polars as pl

from heatward.errors import HeatwardError, check_choice

ORDERS = {"ymd": "%Y %m %d", "dmy": "%d %m %Y", "mdy": "%m %d %Y"}
EARLIEST_YEAR = 1750
SPREADSHEET_EPOCH = dt.date(1899, 12, 30)
_CLOCK = r"(?i)[T,\s]\s*\d{1,2}:\d\d.*$"
_WEEKDAY = r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(星期|周)."


def to_dates(cells: pl.Series, lines: pl.Series, order: str | None = None) -> pl.Series:
    """Parse a column with no empty cells; `order` (ymd, dmy or mdy) settles ambiguous ones."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    cells = cells.cast(pl.String)
    dates = _with_format(cells, "%Y-%m-%d")
    if dates.null_count() == 0:
        return dates
    words = (
        cells.str.normalize("NFKC")
        .str.replace(_CLOCK, "")
        .str.replace(_WEEKDAY, "")
        .str.replace(r"^\s*(\d{5}|\d{8})[.,]0+\s*$", "${1}")
        .str.replace(r"(?i)(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(r"(?i)\bsept\b", "sep")
        .str.replace_all(r"[^0-9A-Za-z]+", " ")
        .str.strip_chars()
    )
    if words.str.contains(r"^\d{5}$").all():
        return words.cast(pl.Int32).cast(pl.Date) + (SPREADSHEET_EPOCH - dt.date(1970, 1, 1))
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
    return _only_reading(whole, cells)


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


def _only_reading(readings: dict[str, pl.Series], cells: pl.Series) -> pl.Series:
    """With two-digit years several orders may parse; only one gives over 12 days in a row."""
    runs = {
        name: (dates.unique().sort().diff() == dt.timedelta(1)).sum()
        for name, dates in readings.items()
    }
    first, *others = sorted(readings, key=runs.__getitem__, reverse=True)
    for other in others:
        differing = (readings[first] != readings[other]).arg_true()
        if len(differing) and runs[first] < 12 + 2 * runs[other]:
            row = differing[0]
            raise HeatwardError(
                f"the date {cells[row]!r} could be {readings[first][row]} or "
                f"{readings[other][row]}. Give --date-order {first} or --date-order {other}."
            )
    return readings[first]
