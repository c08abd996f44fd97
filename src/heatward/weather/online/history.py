"""A place's record: the reanalysis archive, and the latest days from the forecast models."""

import logging
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heatward.errors import HeatwardError, UnavailableError
from heatward.progress import track
from heatward.weather.days import to_date, to_day, years_before, yesterday
from heatward.weather.formats.open_meteo import response_table
from heatward.weather.online.cache import Entry
from heatward.weather.online.places import Found, find_place
from heatward.weather.online.settings import Online
from heatward.weather.options import ReadOptions
from heatward.weather.parts import split_table
from heatward.weather.record import MEASUREMENTS, Record, Weather
from heatward.weather.sites import build_record

log = logging.getLogger(__name__)
# The default archive blends in another model from 2017 on, which would shift the climate.
ARCHIVE_MODEL = "era5_seamless"
ARCHIVE_START = to_day("1940-01-02")
# Hours in GMT: the service's own days keep today's offset through every daylight-saving change.
REQUEST = {
    "hourly": "temperature_2m,dew_point_2m,pressure_msl,wind_speed_10m,precipitation",
    "timezone": "GMT",
    "wind_speed_unit": "ms",
}
YEARS, CHUNK_DAYS = 30, 365
REVISED_DAYS = 92  # ERA5's preliminary values are replaced within three months
RECENT_DAYS, FEWEST_OVERLAP_DAYS = 40, 7
FRESH_SECONDS = 3 * 3600


@dataclass(frozen=True)
class Download:
    """Archive days up to `settled` are final. `checked_at` is 0 until it is all here."""

    archive: Record
    settled: int
    recent: Record | None = None
    checked_at: float = 0


def fetch_weather(query: str, until: int | None = None) -> Weather:
    """The 30 years before `until` and every day since. Only what the cache lacks is asked for."""
    online = Online.from_environment()
    found = find_place(query, online)
    place, last = found.place, yesterday(found.place.timezone)
    first = max(years_before(min(until or last, last) + 1, YEARS), ARCHIVE_START)
    entry = Entry.of(online, "archive", f"{place.lat},{place.lon} {place.timezone} {ARCHIVE_MODEL}")
    download = entry.load(Download)
    if download is None or not _is_fresh(download, first, last):
        try:
            with entry.locked():
                download = _update(entry, found, online, first, last)
        except UnavailableError as error:
            download = entry.load(Download)
            if download is None or not download.checked_at or download.archive.first > first:
                raise
            log.warning("%s Going on with the days downloaded before.", error)
    record = replace(close_gap(download.archive, download.recent), site=found.name, place=place)
    return Weather({found.name: record.between(first, min(record.last, last))})


def _is_fresh(download: Download, first: int, last: int) -> bool:
    week = close_gap(download.archive, download.recent).between(last - 6, last)
    young = 0 <= time.time() - download.checked_at < FRESH_SECONDS
    return young and download.archive.first <= first and bool(np.isfinite(week["tmax"]).all())


def _update(entry: Entry, found: Found, online: Online, first: int, last: int) -> Download:
    """Saves after each request, so that a stopped download resumes."""
    download = entry.load(Download) or Download(
        Record.empty(found.name, first, first, found.place), first - 1
    )
    if _is_fresh(download, first, last):
        return download
    earlier = [
        (max(end - CHUNK_DAYS + 1, first), end)
        for end in range(download.archive.first - 1, first - 1, -CHUNK_DAYS)
    ]
    later = [
        (start, min(start + CHUNK_DAYS - 1, last))
        for start in range(download.settled + 1, last + 1, CHUNK_DAYS)
    ]
    today_utc = yesterday("UTC") + 1
    for start, end in track(earlier + later, f"Downloading {found.name}"):
        # A local day lies within the UTC days on either side of it.
        span = {
            "start_date": to_date(start - 1).isoformat(),
            "end_date": to_date(min(end + 1, today_utc)).isoformat(),
        }
        days = _days(online, found, "archive", start, end, models=ARCHIVE_MODEL, **span)
        if end < last - REVISED_DAYS and np.isnan(days["tmax"]).all():
            raise UnavailableError(
                f"Open-Meteo's archive sent no temperatures for {to_date(start).year}. Try again "
                "later."
            )
        settled = max(download.settled, min(end, last - REVISED_DAYS))
        download = replace(download, archive=download.archive.overlaid_by(days), settled=settled)
        entry.save(download)
    entry.save(download := replace(download, checked_at=download.checked_at or 1))
    recent = _days(
        online,
        found,
        "forecast",
        last - RECENT_DAYS + 2,
        last,
        past_days=RECENT_DAYS,
        forecast_days=1,
    )
    entry.save(download := replace(download, recent=recent, checked_at=time.time()))
    return download


def _days(
    online: Online, found: Found, api: str, first: int, last: int, **parameters: Any
) -> Record:
    from heatward.weather.online.client import get, unusable

    answer = get(
        online, api, latitude=found.place.lat, longitude=found.place.lon, **REQUEST, **parameters
    )
    options = ReadOptions(timezone=found.place.timezone)
    try:
        if not any(value is not None for value in answer["hourly"]["temperature_2m"]):
            return Record.empty(found.name, first, last, found.place)
        parts = split_table(response_table(answer), api, found.name, options)[0]
        return build_record(found.name, parts, options)[0].between(first, last)
    except (HeatwardError, KeyError, TypeError, AttributeError) as error:
        raise unusable(api, error) from None


def close_gap(archive: Record, recent: Record | None) -> Record:
    """Add the days after the archive's last, less the sources' mean difference, and mark them."""
    end = archive.last_observed(archive.last)
    if recent is None or end is None or recent.last <= end:
        return archive
    overlap, late = recent.between(recent.first, end), recent.between(end + 1, recent.last)
    values = {"filled": np.where(np.isnan(late["tmax"]), np.nan, 1)}
    for name in MEASUREMENTS:
        difference = archive.between(overlap.first, end)[name] - overlap[name]
        difference = difference[np.isfinite(difference)]
        corrected = len(difference) >= FEWEST_OVERLAP_DAYS and name not in ("precip", "wind")
        values[name] = (late[name] + (difference.mean() if corrected else 0)).round(2)
    return archive.until(end).overlaid_by(replace(late, values=values))
