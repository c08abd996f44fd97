"""A health file's columns as dates, counts, exposure and controls."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, about
from heatward.tables.files import open_sheet
from heatward.tables.numbers import EMPTY, to_numbers
from heatward.tables.sheet import Sheet, squeezed
from heatward.tables.times import DAY, to_stamps
from heatward.weather.columns import column_meaning
from heatward.weather.fields import read_field, settle_units
from heatward.weather.formats.base import joined_time
from heatward.weather.options import ReadOptions
from heatward.weather.quality import MISSING_CODES, POSSIBLE, check_reading, missing_codes
from heatward.weather.table import Field
from heatward.weather.units import CELSIUS, convert, find_unit

log = logging.getLogger(__name__)
INDICES = ("tmean", "tmax", "stress", "heat_index")
REGION_TITLES = (
    *("region", "regionname", "prefecture", "city", "cityname", "county", "district"),
    *("province", "state", "site", "station", "地区", "城市", "省份", "区县"),
)
MAX_CATEGORIES = 30
HIGHEST_INDEX_C = 70
_TRUE, _FALSE = ["true", "yes", "y", "是"], ["false", "no", "n", "否"]


@dataclass(frozen=True)
class Columns:
    """`holidays` is a column, or a file with a date column."""

    outcomes: Sequence[str]
    exposure: str | None
    date: str | None
    region: str | None
    holidays: str | None
    covariates: Sequence[str]


@dataclass(frozen=True)
class HealthTable:
    """One entry for each dated row. `controls` are [row, column]."""

    lines: Ints
    days: Ints
    regions: pl.Series
    counts: dict[str, Floats]
    exposure: Floats | None
    controls: Floats
    simulated: bool


def index_named(title: str) -> str | None:
    """The daily index that a column's name makes plain. A bare "temp" does not."""
    meaning = column_meaning(title)
    if meaning and meaning[0] in INDICES:
        return meaning[0]
    return next((index for index in INDICES if squeezed(title) == squeezed(index)), None)


def read_table(
    source: Any, columns: Columns, index: str | None, options: ReadOptions
) -> HealthTable:
    holiday_file = (
        columns.holidays if columns.holidays and Path(columns.holidays).is_file() else None
    )
    controls = [*columns.covariates, *filter(None, [None if holiday_file else columns.holidays])]

    def has_date(header: list[str]) -> bool:
        return _date_title(header, columns.date) is not None

    def is_header(header: list[str]) -> bool:
        """Not a title such as "Deaths by day"."""
        titles = {squeezed(title) for title in header}
        plain_date = squeezed(_date_title(header, columns.date) or "day") != "day"
        return (plain_date or "year" in titles) and squeezed(columns.outcomes[0]) in titles

    sheet = open_sheet(source, is_header, options.encoding) or open_sheet(
        source, has_date, options.encoding
    )
    if sheet is None or not _date_title(sheet.header, columns.date):
        raise HeatwardError(f"has no header with {columns.date or 'a date'}. Give --date COLUMN.")
    rows, days = _dates(sheet, columns.date, options)
    lines = rows + sheet.first_line

    def cells(title: str) -> pl.Series:
        return _column(sheet, title).gather(rows)

    counts = {title: _counts(cells(title), lines) for title in columns.outcomes}
    by_control = [_control(cells(title), title == columns.holidays) for title in controls]
    if holiday_file:
        by_control.append(np.isin(days, _holidays(Path(holiday_file), options))[:, None] * 1.0)
    region = columns.region or next((title for title in REGION_TITLES if title in sheet), None)
    exposure = columns.exposure and _exposure(sheet, columns.exposure, rows, index, options)
    return HealthTable(
        lines,
        days,
        _regions(cells(region), lines) if region else pl.repeat("", len(rows), eager=True),
        counts,
        exposure if isinstance(exposure, np.ndarray) else None,
        np.hstack([np.empty((len(rows), 0)), *by_control]),
        "simulated" in sheet and sheet.text("simulated").str.contains("(?i)^(true|yes|1)$").any(),
    )


def _column(sheet: Sheet, title: str) -> pl.Series:
    """A title may be followed by its unit, as in "tmean (°C)"."""
    found = [n for n, own in enumerate(sheet.header) if own == title] or [
        n
        for n, own in enumerate(sheet.header)
        if squeezed(own) == squeezed(title)
        or (
            squeezed(own).startswith(squeezed(title))
            and find_unit("tmax", squeezed(own).removeprefix(squeezed(title)))
        )
    ]
    if len(found) != 1:
        raise HeatwardError(
            f"has {len(found) or 'no'} columns named {title!r}. It has: "
            f"{', '.join(sheet.header[:30])}."
        )
    return sheet.columns[found[0]].alias(sheet.header[found[0]])


def _date_title(header: Sequence[str], chosen: str | None) -> str | None:
    if len(header) < 2:
        return None
    if chosen:
        return next((title for title in header if squeezed(title) == squeezed(chosen)), None)
    ranked = [(m[1], title) for title in header if (m := column_meaning(title)) and m[0] == "date"]
    return min(ranked)[1] if ranked else None


def _dates(sheet: Sheet, chosen: str | None, options: ReadOptions) -> tuple[Ints, Ints]:
    """The rows that have a date, and their days. Empty rows, totals and footers have none."""
    title = _date_title(sheet.header, chosen) or sheet.header[0]
    when = sheet[title]
    for year, month, day in (("year", "month", "day"), ("年", "月", "日")):
        if squeezed(title) == day and year in sheet and month in sheet:
            when = joined_time(sheet[year], sheet[month], when)
    words = when.cast(pl.String)
    dated = words.str.contains(r"^\d")
    if not dated.all():
        dated |= words.str.contains(r"\d") & ~words.str.contains(r"^\s*#|(\p{L}{2,}\W+){3}")
    rows = dated.fill_null(False).arg_true().to_numpy().astype(int)
    if not len(rows):
        raise HeatwardError("has a header but no rows with a date.")
    return rows, to_stamps(
        when.gather(rows), rows + sheet.first_line, options.date_order
    ).seconds // DAY


def _holidays(path: Path, options: ReadOptions) -> Ints:
    with about(f"--holidays {path.name}"):
        sheet = open_sheet(path, lambda header: _date_title([*header, ""], None), options.encoding)
        if sheet is None:
            raise HeatwardError("has no header with a date column. Add the line: date")
        return _dates(sheet, _date_title([*sheet.header, ""], None), options)[1]


def _counts(cells: pl.Series, lines: Ints) -> Floats:
    """A hidden count such as "<5" is refused: leaving out only small ones would bias the fit."""
    numbers = to_numbers(cells)
    unread = pl.repeat(False, len(cells), eager=True)
    if cells.dtype == pl.String:
        # Among whole numbers, 1,234 and 1.234 are both over a thousand.
        grouped = cells.str.contains(r"^\s*[1-9]\d{0,2}([,.]\d{3})+\s*$").fill_null(False)
        if (numbers.filter(~grouped) % 1 == 0).all():
            numbers = to_numbers(cells.str.replace_all("[,.]", "")).zip_with(grouped, numbers)
        unread = numbers.is_null() & ~cells.str.contains(EMPTY).fill_null(True)
    counts = numbers.to_numpy()
    counts = np.where(
        np.isin(counts, [code for code in MISSING_CODES if not 0 < code < 99_999]), np.nan, counts
    )
    if len(wrong := np.flatnonzero(unread.to_numpy() | (counts < 0) | (counts > 1e8))):
        raise HeatwardError(
            f"line {lines[wrong[0]]}: {str(cells[int(wrong[0])])[:40]!r} in {cells.name!r} is not "
            "a "
            "count. Give the number, or leave the cell empty."
        )
    return counts


def _exposure(
    sheet: Sheet, title: str, rows: Ints, index: str | None, options: ReadOptions
) -> Floats:
    cells = _column(sheet, title)
    ending = cells.name.replace("_", " ").replace("(", " ").replace("[", " ").split()[1:]
    meaning = column_meaning(cells.name)
    in_title = meaning[2] if meaning else find_unit("tmax", ending[-1]) if ending else None
    dated = pl.Series(np.isin(np.arange(len(cells)), rows))
    numbers, named, unread = read_field("tmax", Field(cells, in_title), dated, sheet.first_line)
    unit, values = settle_units({"tmax": named}, options)["tmax"], numbers.to_numpy()[rows]
    coded = missing_codes("tmax", values, unit)
    values = convert(np.where(coded, np.nan, values), unit)
    check_reading({"tmax": values}, converted=unit != CELSIUS)
    lowest, highest = POSSIBLE.get(index or "tmax", (-90, HIGHEST_INDEX_C))
    impossible = (values < lowest) | (values > highest)
    if blanked := int(coded.sum() + impossible.sum() + (0 if unread is None else unread.sum())):
        log.warning("%d impossible or unreadable values of %s blanked.", blanked, cells.name)
    return np.where(impossible, np.nan, values)


def _control(cells: pl.Series, is_holiday: bool) -> Floats:
    """A number enters as it is, and words as categories. A holiday column may be left blank."""
    words = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    words = words.set(words.str.contains(EMPTY).fill_null(False), None)
    numbers = to_numbers(words.replace(_TRUE, "1").replace(_FALSE, "0"))
    if is_holiday:
        return (words.is_not_null() & (numbers != 0).fill_null(True)).to_numpy()[:, None] * 1.0
    if numbers.count() >= words.count() / 2:
        values = numbers.to_numpy()
        values = np.where(np.isin(values, MISSING_CODES) | np.isinf(values), np.nan, values)
        if np.isnan(values).all():
            raise HeatwardError(f"the covariate {cells.name!r} is empty. Leave it out.")
        return (values - np.nanmean(values))[:, None]
    categories = words.drop_nulls().unique().sort()
    if len(categories) > MAX_CATEGORIES:
        raise HeatwardError(
            f"the covariate {cells.name!r} has over {MAX_CATEGORIES} categories. Group them."
        )
    codes = words.cast(pl.Enum(categories)).to_physical().cast(pl.Float64).to_numpy()[:, None]
    return np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(categories)))


def _regions(cells: pl.Series, lines: Ints) -> pl.Series:
    """Spreadsheets often name a region only once, and people vary its capitals and stops."""
    names = (
        cells.cast(pl.String)
        .str.normalize("NFKC")
        .str.strip_chars()
        .replace("", None)
        .forward_fill()
    )
    if names.null_count():
        raise HeatwardError(f"line {lines[0]} has no {cells.name}. Name its region.")
    name = pl.first()
    return (
        names.to_frame()
        .select(name.first().over(name.str.to_lowercase().str.replace_all(r"\W", "")))
        .to_series()
    )
