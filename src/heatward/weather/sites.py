"""From typed rows to one record per site. A bad site does not stop the others."""

import logging

import numpy as np
import polars as pl

from heatward.errors import HeatwardError
from heatward.weather.days import to_date, yesterday
from heatward.weather.quality import check_reading, clean
from heatward.weather.record import MEASUREMENTS, Place, Record, Weather

log = logging.getLogger(__name__)
MAX_SITE_DAYS = 200_000_000


def to_weather(tables: list[pl.DataFrame], problems: dict[str, str]) -> Weather:
    parts: dict[str, list[pl.DataFrame]] = {}
    for table in tables:
        for (site,), rows in table.partition_by("site", as_dict=True).items():
            parts.setdefault(site, []).append(rows)
    records, problems, site_days = {}, dict(problems), 0
    for site, pieces in parts.items():
        rows = pl.concat(pieces, how="diagonal_relaxed")
        if "problem" in rows.columns and rows["problem"].count():
            problems[site] = rows["problem"].drop_nulls()[0]
        if site in problems:
            continue
        try:
            records[site] = _record(site, rows)
        except HeatwardError as error:
            problems[site] = f"{', '.join(rows['source'].unique(maintain_order=True)[:3])}: {error}"
            continue
        if (site_days := site_days + len(records[site])) > MAX_SITE_DAYS:
            raise HeatwardError(
                f"The records span over {MAX_SITE_DAYS:,} site-days. Split them by site."
            )
    if not records:
        raise HeatwardError(next(iter(problems.values()), "Name at least one weather file."))
    return Weather(records, problems)


def _record(site: str, rows: pl.DataFrame) -> Record:
    place = _place(rows)
    last_complete = yesterday(place.timezone)
    unfinished = (rows["day"] > last_complete).sum()
    if unfinished == len(rows):
        raise HeatwardError(f"has no day up to {to_date(last_complete)}. Check its dates.")
    if unfinished:
        log.warning("%s: left out %d rows for days that have not ended.", site, unfinished)
        rows = rows.filter(pl.col("day") <= last_complete)
    days = rows["day"].to_numpy()
    first = int(days.min())
    position = days - first
    values = {name: np.full(position.max() + 1, np.nan) for name in MEASUREMENTS}
    for name in (name for name in MEASUREMENTS if name in rows.columns):
        given = rows[name].to_numpy()
        known = ~np.isnan(given)
        values[name][position[known]] = given[known]
        clashes = np.flatnonzero(known & (values[name][position] != given))
        if len(clashes):
            row = int(clashes[0])
            raise HeatwardError(
                f"line {rows['line'][row]}: {site} has two values of {name} for "
                f"{to_date(days[row])} "
                f"({given[row]:g} and {values[name][position[row]]:g}). Keep one row a day for "
                "each site."
            )
    check_reading(values, converted=rows["converted"].any())
    if done := clean(values):
        log.warning("%s: %s.", site, "; ".join(f"{count} {what}" for what, count in done.items()))
    if np.isnan(values["tmax"]).all():
        raise HeatwardError(f"{site} has no usable tmax. Check that column and its unit.")
    return Record(site, first, values, place)


def _place(rows: pl.DataFrame) -> Place:
    given = {
        name: rows[name].drop_nulls()[0]
        for name in ("lat", "lon", "timezone", "country", "simulated")
        if name in rows.columns and rows[name].count()
    }
    simulated = given.pop("simulated", "").lower() in {"true", "yes", "1"}
    return Place(**given, simulated=simulated)
