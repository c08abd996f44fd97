"""Calendar days, counted from 1970-01-01."""

import datetime as dt
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import polars as pl

from heatward.arrays import Ints
from heatward.errors import HeatwardError

DateLike = str | dt.date
EPOCH = dt.date(1970, 1, 1)
DAYS_PER_YEAR = 365.2425
SLOTS = 365
MAX_SITE_DAYS, EMPTY_SITE_DAYS = 200_000_000, 5_000_000


def to_day(date: DateLike) -> int:
    if isinstance(date, str):
        try:
            date = dt.date.fromisoformat(date.strip())
        except ValueError:
            raise HeatwardError(f"{date!r} is not a date. Write it as 2024-07-31.") from None
    return date.toordinal() - EPOCH.toordinal()


def to_date(day: int) -> dt.date:
    return EPOCH + dt.timedelta(int(day))


def date_column(days: Ints) -> pl.Series:
    return pl.Series(days.astype(np.int32)).cast(pl.Date)


def zone(timezone: str | None) -> ZoneInfo | None:
    """None stands for the machine's."""
    try:
        return ZoneInfo(timezone) if timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HeatwardError(
            f"the time zone {timezone!r} is not known. Use a name like Asia/Shanghai."
        ) from None


def yesterday(timezone: str | None = None) -> int:
    """The last complete day in a time zone, or in the machine's."""
    return to_day(dt.datetime.now(zone(timezone)).date()) - 1


def years_before(day: int, years: int) -> int:
    date = to_date(day)
    first_of_month = date.replace(year=max(date.year - years, 1), day=1)
    return to_day(first_of_month) + date.day - 1


def season_slot(days: Ints) -> Ints:
    """Position in the solar year, 0 to 364. Leap years do not shift it."""
    years = days / DAYS_PER_YEAR
    return ((years - np.floor(years)) * SLOTS).astype(np.intp)


def day_of_year(days: Ints) -> Ints:
    """0 on 1 January, up to 365."""
    return days - days.astype("datetime64[D]").astype("datetime64[Y]").astype("datetime64[D]").view(
        np.int64
    )


def check_span(days: int, rows: int) -> None:
    """Every day between a site's first and last takes memory, whether it has a row or not."""
    if days > MAX_SITE_DAYS:
        raise HeatwardError(
            f"The records span over {MAX_SITE_DAYS:,} site-days. Split them by site."
        )
    if days > EMPTY_SITE_DAYS + 50 * rows:
        raise HeatwardError(
            f"{rows:,} rows span {days:,} days, nearly all gaps. Check their years."
        )
