"""From parts to one record for each site. A bad site does not stop the others."""

import logging
from collections import Counter
from typing import Any

import numpy as np

from heatward.arrays import Floats, Ints, constant
from heatward.errors import HeatwardError
from heatward.tables.numbers import to_number
from heatward.tables.times import DAY
from heatward.weather.days import check_span, to_date, yesterday
from heatward.weather.options import ReadOptions
from heatward.weather.parts import Part
from heatward.weather.quality import check_reading, clean
from heatward.weather.readings import local_seconds, to_days, within_days
from heatward.weather.record import STORED, Place, Provenance, Record, Weather
from heatward.weather.units import CELSIUS, DEGREES

log = logging.getLogger(__name__)


def to_weather(parts: list[Part], problems: dict[str, str], options: ReadOptions) -> Weather:
    by_site: dict[str, list[Part]] = {}
    site_at: dict[tuple[Any, Any], str] = {}
    for part in parts:
        site = part.site
        if not part.named and part.place.keys() >= {"lat", "lon"}:  # several downloads of one point
            site = site_at.setdefault((part.place["lat"], part.place["lon"]), site)
        by_site.setdefault(site, []).append(part)
    check_span(sum(map(_days_spanned, by_site.values())), sum(len(part.lines) for part in parts))
    records, provenance, problems = {}, {}, dict(problems)
    for site, own in by_site.items():
        if site in problems:
            continue
        try:
            records[site], provenance[site] = build_record(site, own, options)
        except HeatwardError as error:
            problems[site] = (
                f"{', '.join(list(dict.fromkeys(part.source for part in own))[:3])}: {error}"
            )
            continue
        if dropped := provenance[site].dropped:
            log.warning(
                "%s: %s.", site, "; ".join(f"{count} {what}" for what, count in dropped.items())
            )
    if not records:
        raise HeatwardError(next(iter(problems.values()), "Name at least one weather file."))
    return Weather(records, problems, provenance)


def _days_spanned(parts: list[Part]) -> int:
    """Days that have not come are never stored, so a mistyped 9024 does not count."""
    first = min(int(part.stamps.seconds.min()) for part in parts) // DAY
    last = max(int(part.stamps.seconds.max()) for part in parts) // DAY
    return max(min(last, yesterday()) - first, 0)


def build_record(site: str, parts: list[Part], options: ReadOptions) -> tuple[Record, Provenance]:
    place, dropped = place_of(parts, options), sum((part.dropped for part in parts), Counter[str]())
    last_complete = yesterday(place.timezone)
    hourly, layers = [], []
    for part in (
        sorted(parts, key=lambda part: part.stamps.seconds.max())
        if parts[0].table.revisable
        else parts
    ):
        check_reading(
            part.values, converted=any(part.units.get(name, CELSIUS) != CELSIUS for name in DEGREES)
        )
        if within_days(part.stamps) or ("temp" in part.values and "tmax" not in part.values):
            hourly.append(part)
        else:
            layers.append(
                (part.stamps.seconds // DAY, part.values, part.lines, part.table.revisable)
            )
    if hourly:
        days, daily = _from_readings(hourly, place, dropped)
        # A shift to local time leaves a stub of a day at either end.
        whole = (
            np.flatnonzero(np.isfinite(daily["tmax"]) | np.isfinite(daily["tmin"]))
            if "tmax" in daily
            else np.zeros(0, int)
        )
        kept = slice(whole[0], whole[-1] + 1) if len(whole) else slice(None)
        days, daily = days[kept], {name: values[kept] for name, values in daily.items()}
        layers.append((days, daily, days, True))  # a provider's own daily values come first

    first, last = (
        min(int(layer[0].min()) for layer in layers),
        max(int(layer[0].max()) for layer in layers),
    )
    if first > last_complete:
        raise HeatwardError(f"has no day up to {to_date(last_complete)}. Check its dates.")
    length, given = (
        min(last, last_complete) - first + 1,
        {name for own in layers for name in own[1]},
    )
    columns = {
        name: np.full(length, np.nan) if name in given else constant(np.nan, length)
        for name in STORED
    }
    record = Record(site, first, columns, place)
    for days, values, lines, yields in layers:
        ended = days <= last_complete
        dropped["rows for days that have not ended left out"] += int((~ended).sum())
        for name in values.keys() & STORED:
            _lay(record, name, days[ended], values[name][ended], lines[ended], yields)
    dropped += clean(record.values)
    if np.isnan(record["tmax"]).all():
        cause = (
            "No day has readings through its afternoon."
            if hourly
            else "Check that column and its unit."
        )
        raise HeatwardError(f"{site} has no usable tmax. {cause}")
    within = set(hourly)
    formats = [part.table.format + ", readings within days" * (part in within) for part in parts]
    converted = sorted(set().union(*(part.conversions for part in parts)))
    return record, Provenance(list(dict.fromkeys(formats)), converted, dict(+dropped))


def _from_readings(
    parts: list[Part], place: Place, dropped: Counter[str]
) -> tuple[Ints, dict[str, Floats]]:
    tables = []
    for part in parts:
        readings = {
            name: values
            for name, values in part.values.items()
            if name not in ("tmax", "tmin", "tmean")
        }
        # Some stations give only each step's maximum.
        if "temp" not in readings and "tmax" in part.values:
            readings["temp"] = part.values["tmax"]
        tables.append((local_seconds(part.stamps, place), readings))
    if len(tables) == 1:
        return to_days(*tables[0], dropped)
    names = dict.fromkeys(name for _, readings in tables for name in readings)
    joined = {
        name: np.concatenate(
            [readings.get(name, np.full(len(seconds), np.nan)) for seconds, readings in tables]
        )
        for name in names
    }
    return to_days(np.concatenate([seconds for seconds, _ in tables]), joined, dropped)


def _lay(record: Record, name: str, days: Ints, given: Floats, lines: Ints, yields: bool) -> None:
    """Write values in. A day that already has another is an error, unless these yield."""
    column, position = record[name], days - record.first
    free = np.isnan(column[position]) & ~np.isnan(given)
    column[position[free]] = given[free]
    clashes = np.flatnonzero(~np.isnan(given) & (column[position] != given))
    if len(clashes) and not yields:
        row = clashes[0]
        raise HeatwardError(
            f"line {lines[row]}: {record.site} has two values of {name} for {to_date(days[row])} "
            f"({given[row]:g} and {column[position[row]]:g}). Keep one row a day for each site."
        )


def place_of(parts: list[Part], options: ReadOptions) -> Place:
    given = {
        name: str(value).strip() for part in reversed(parts) for name, value in part.place.items()
    }
    lat, lon = (
        to_number(given.get(name, ""), limit) for name, limit in (("lat", 90), ("lon", 360))
    )
    return Place(
        lat,
        lon - 360 if lon and lon > 180 else lon,
        options.timezone or given.get("timezone") or None,
        given.get("country") or None,
        given.get("simulated", "").lower() in {"true", "yes", "1"},
        given.get("provider") or None,
    )
