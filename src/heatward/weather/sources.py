"""Everything that can be given as weather: files, folders, and pandas or polars frames."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from heatward.errors import HeatwardError, about
from heatward.progress import track
from heatward.storage import PathLike
from heatward.tables.archives import Member, unpack
from heatward.tables.sheet import frame_sheet
from heatward.texts import Texts
from heatward.weather.days import DateLike, to_day, yesterday
from heatward.weather.formats import read_members, read_sheet
from heatward.weather.options import ReadOptions
from heatward.weather.parts import Part, split_table
from heatward.weather.record import Record, Weather
from heatward.weather.runs import Runs
from heatward.weather.sites import to_weather
from heatward.weather.units import chosen_unit

log = logging.getLogger(__name__)
# Any: a pandas frame, which is accepted without pandas being a dependency.
Source = Weather | pl.DataFrame | PathLike | Sequence[PathLike] | Any


def read(
    source: Source,
    *,
    units: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    site: str | None = None,
    point: tuple[float, float] | None = None,
) -> pl.DataFrame:
    """Read one or more files of any supported format, or a frame, into the daily table.

    The options settle what a file does not say, as the command's do. What was blanked is logged
    to the "heatward" logger.
    """
    options = ReadOptions(units, date_order, encoding, columns or {}, timezone, site, point)
    return load_weather(source, options).to_frame()


def fetch(place: str) -> pl.DataFrame:
    """The daily table of a place's last 30 years, from Open-Meteo. Give a name or "lat,lon"."""
    return load_place(place).to_frame()


def load_place(place: str, until: DateLike | None = None) -> Weather:
    from heatward.weather.online.history import fetch_weather

    weather = fetch_weather(place, None if until is None else to_day(until))
    log.warning("%s", Texts("en")("note.open-meteo"))
    return weather


def place_forecasts(weather: Weather, *, refresh: bool = True) -> dict[str, Runs]:
    """Open-Meteo's runs for fetched places. Without `refresh`, only those already kept."""
    from heatward.weather.online.forecasts import fetch_runs

    return {
        site: runs
        for site, record in weather.records.items()
        if (runs := fetch_runs(record.place, refresh=refresh))
    }


def load_reference(reference: Source, until: DateLike | None = None) -> Record:
    """One site, from a file, a frame or the name of a place."""
    # A mistyped path must not be sent to a geocoder.
    is_place = (
        isinstance(reference, str)
        and not Path(reference).exists()
        and not re.search(r"[/\\]|\.[A-Za-z]\w{1,6}$", reference)
    )
    weather = load_place(str(reference), until) if is_place else load_weather(reference)
    if len(weather.records) != 1:
        raise HeatwardError(f"The reference holds {len(weather.records)} sites. Give one.")
    return next(iter(weather.records.values()))


def load_weather(
    source: Source, options: ReadOptions | None = None, unnamed: str = "site"
) -> Weather:
    """Rows of a frame or an upload that name no site are those of `unnamed`."""
    options = options or ReadOptions()
    chosen_unit(options)
    yesterday(options.timezone)
    if isinstance(source, Weather):
        return source
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Sequence):
        return _from_files(files_in([Path(path) for path in source]), options)
    if isinstance(source, Member):
        return _from_files([source], options, unnamed)
    with about("The table"):
        parts, problems = split_table(
            read_sheet(frame_sheet(source), options), "The table", unnamed, options
        )
    return to_weather(parts, problems, options)


def files_in(paths: list[Path]) -> list[Path]:
    """Files stand for themselves, and folders for the files in them."""
    files = []
    for path in paths:
        if not path.exists():
            raise HeatwardError(f"{path}: no such file. Check the path.")
        files += (
            sorted(file for file in path.glob("[!.]*") if file.is_file())
            if path.is_dir()
            else [path]
        )
    return files


def _from_files(
    files: Sequence[Path | Member], options: ReadOptions, unnamed: str | None = None
) -> Weather:
    parts: list[Part] = []
    problems = {}
    for path in track(files, "Reading"):
        stem = unnamed or Member(path.name, b"").stem
        try:
            split = [
                split_table(table, str(path), unnamed or name or stem, options)
                for name, table in read_members(unpack(path), options)
            ]
        except HeatwardError as error:
            problems[options.site or stem] = f"{path}: {error}"
            continue
        for own_parts, marked in split:
            parts += own_parts
            problems |= marked
    return to_weather(parts, problems, options)
