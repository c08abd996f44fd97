"""Numerical forecasts from our table, or as Open-Meteo downloads them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heatward.errors import HeatwardError, about
from heatward.tables.archives import Member, unpack
from heatward.tables.numbers import to_number
from heatward.tables.sheet import frame_sheet
from heatward.tables.times import DAY, to_stamps
from heatward.weather.days import DateLike, to_date, to_day
from heatward.weather.formats import read_members, read_sheet
from heatward.weather.options import ReadOptions
from heatward.weather.parts import Part, split_table
from heatward.weather.quality import POSSIBLE, check_reading
from heatward.weather.readings import local_seconds, to_days, within_days
from heatward.weather.record import Place
from heatward.weather.runs import FORECAST_VARIABLES, Runs
from heatward.weather.sites import place_of
from heatward.weather.table import Field, Table

log = logging.getLogger(__name__)
FARTHEST_DEGREES = 1.5
# A path, a pandas or polars frame, or runs by site.
ForecastSource = Any


def load_forecasts(
    source: ForecastSource,
    sites: Mapping[str, Place],
    options: ReadOptions | None = None,
    issued: DateLike | None = None,
    *,
    only_known_sites: bool = False,
) -> dict[str, Runs]:
    """Runs by site. A file may leave out a lone site's name, or with `issued` its date."""
    if isinstance(source, Mapping):
        return dict(source)
    # The station's --units F would turn a hot forecast in °C into a cold one.
    options = replace(options or ReadOptions(), columns={}, units=None, site=None)
    source = Path(source) if isinstance(source, str | os.PathLike) else source
    is_file = isinstance(source, Path | Member)
    name = source.name if is_file else "the forecast table"
    with about(source if is_file else name):
        tables = (
            [table for _, table in read_members(unpack(source), options)]
            if is_file
            else [read_sheet(frame_sheet(source), options)]
        )
        by_site: dict[str, list[pl.DataFrame]] = {}
        for table in tables:
            for site, rows in forecast_rows(
                table, options, None if issued is None else to_day(issued)
            ):
                if not site and len(sites) != 1:
                    raise HeatwardError(
                        "names no site, and the weather has several. Add a site column."
                    )
                if not site:
                    _check_distance(table, next(iter(sites.values())))
                by_site.setdefault(site or next(iter(sites)), []).append(rows)
        others = [site for site in by_site if site not in sites]
        if len(others) == len(by_site) or (others and only_known_sites):
            raise HeatwardError(
                f"is for {', '.join(others[:5])}, but the weather is for "
                f"{', '.join(list(sites)[:5])}. Use the same names."
            )
    return {
        site: Runs.from_rows(name, pl.concat(rows, how="diagonal"))
        for site, rows in by_site.items()
        if site in sites
    }


def _check_distance(table: Table, place: Place) -> None:
    lat, lon = (to_number(table.place.get(name), 360) for name in ("lat", "lon"))
    if place.lat is not None and place.lon is not None and lat is not None and lon is not None:
        east = ((lon - place.lon + 180) % 360 - 180) * np.cos(np.radians(place.lat))
        if np.hypot(lat - place.lat, east) > FARTHEST_DEGREES:
            raise HeatwardError(
                f"is for {lat},{lon}, far from the site at {place.lat},{place.lon}. Download the "
                "site's own."
            )


def forecast_rows(
    table: Table, options: ReadOptions, issued: int | None
) -> Iterator[tuple[str, pl.DataFrame]]:
    """By site: `issued`, `day` and the weather, with a row for each member."""
    if "issued" not in table.place and table.format != "Open-Meteo" and issued is None:
        raise HeatwardError(
            "has no issued column. Add one, or give the day of issue with --issued."
        )
    earlier = {
        name: fields for name, fields in table.variants.items() if name.startswith("previous")
    }
    # Beside earlier runs, the plain column is the latest analysis and no forecast.
    for variant, fields in (earlier or {"": table.fields} | table.variants).items():
        if "issued" in table.place:
            fields = fields | {"issued": Field(_issue_times(table, options))}
        for part in (
            split_table(replace(table, fields=fields), "", "", options)[0]
            if fields.keys() & {"tmax", "temp"}
            else ()
        ):
            rows = _days(part, options)
            if earlier:
                rows = rows.with_columns(issued=pl.col("day") - int(re.sub(r"\D", "", variant)))
            elif "issued" in rows.columns:
                day = (pl.col("issued") // DAY).cast(pl.Int64)
                rows = rows.filter(
                    pl.col("issued") == pl.col("issued").max().over(day, "day")
                ).with_columns(issued=day)
            else:
                if issued is None:
                    issued = int(part.stamps.seconds.min() // DAY)
                    log.warning(
                        "The forecast is taken as issued on its first day, %s. If it was not, "
                        "give --issued.",
                        to_date(issued),
                    )
                rows = rows.with_columns(issued=pl.lit(issued, pl.Int64))
            yield part.site, rows


def _issue_times(table: Table, options: ReadOptions) -> pl.Series:
    cells = table.place["issued"]
    given = cells.cast(pl.String).str.contains(r"\d").fill_null(False)
    if (undated := ~given & table.when.cast(pl.String).str.contains(r"^\s*\d")).any():
        raise HeatwardError(
            f"line {table.first_line + undated.arg_true()[0]} does not say when it was issued. "
            "Add that."
        )
    rows, seconds = given.arg_true().to_numpy(), np.full(len(cells), np.nan)
    if len(rows):
        seconds[rows] = to_stamps(
            cells.gather(rows), rows + table.first_line, options.date_order
        ).seconds
    return pl.Series(seconds)


def _days(part: Part, options: ReadOptions) -> pl.DataFrame:
    check_reading(
        part.values,
        converted=bool(part.conversions),
        remedy="Name their unit in the header, as in tmax (°F).",
    )
    days, values = part.stamps.seconds // DAY, part.values
    if "tmax" not in values:
        if "issued" in values or not within_days(part.stamps):
            raise HeatwardError("has no tmax column. Give each day's highest temperature.")
        days, values = to_days(
            local_seconds(part.stamps, place_of([part], options)), values, Counter()
        )
    columns = {"day": days} | ({"issued": values["issued"]} if "issued" in values else {})
    for name in values.keys() & FORECAST_VARIABLES:
        lowest, highest = POSSIBLE[name]
        column = values[name] * (
            100 if name == "rh" and np.fmax.reduce(values[name]) <= 1.05 else 1
        )
        columns[name] = np.where((column < lowest) | (column > highest), np.nan, column)
    return pl.DataFrame(columns)
