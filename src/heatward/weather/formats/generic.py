"""Our own daily table, and any table whose header says what its columns are."""

import re

import polars as pl

from heatward.tables.numbers import to_numbers
from heatward.tables.sheet import Sheet, squeezed
from heatward.weather.columns import match_columns
from heatward.weather.formats.base import joined_time
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import UNITS, find_unit

PLACE_COLUMNS = (
    "site",
    "lat",
    "lon",
    "timezone",
    "country",
    "simulated",
    "provider",
    "problem",
    "issued",
)
_BOTH_EXTREMES = (
    r"^\D*?(-?\d+(?:[.,]\d+)?)\s*([°℃℉CF]*)\s*[/~～至–-]\s*\D*?(-?\d+(?:[.,]\d+)?)\s*([°℃℉CF]*)\s*$"
)


def read(sheet: Sheet, options: ReadOptions) -> Table:
    columns = match_columns(sheet.header, options.columns)
    cells = {
        name: sheet.columns[column.position].alias(column.title) for name, column in columns.items()
    }
    fields = {
        name: Field(cells[name], column.unit) for name, column in columns.items() if name in UNITS
    }
    if "temp" in fields and "tmax" not in fields:
        fields = _both_extremes(fields["temp"], fields) or fields

    when, title = cells["date"], squeezed(columns["date"].title)
    if {"year", "month"} <= cells.keys() and (title in ("day", "日") or "year" in options.columns):
        when = joined_time(
            cells["year"], cells["month"], when, cells.get("hour"), cells.get("minute")
        )
    elif "hour" in cells and not when.dtype.is_temporal():
        hour = (
            cells["hour"]
            .cast(pl.String)
            .str.strip_chars()
            .str.replace(r"^(\d\d?)(\.0)?$", "${1}:00")
        )
        when = (
            when.cast(pl.String) + " " + hour
            if not when.cast(pl.String).str.contains(":").any()
            else when
        )
    elif clock := next(
        (
            name
            for name in ("time", "time utc", "时间")
            if name in sheet and squeezed(name) != title
        ),
        None,
    ):
        # A spreadsheet gives a bare date a midnight, and a bare time a date.
        time = sheet.text(clock).str.extract(r"(\d?\d:\d\d.*)")
        when = when.cast(pl.String).str.replace(r" 00:00:00(\.0+)?$", "") + (" " + time).fill_null(
            ""
        )
        title += squeezed(clock)
    return Table(
        "table",
        when,
        fields,
        {name: cells[name] for name in PLACE_COLUMNS if name in cells},
        sheet.first_line,
        utc_offset=0 if re.search("utc|gmt", title) else None,
        filled=cells["filled"].cast(pl.String).str.to_lowercase().is_in(["true", "1", "1.0"])
        if "filled" in cells
        else None,
    )


def _both_extremes(field: Field, fields: dict[str, Field]) -> dict[str, Field] | None:
    """Weather-history sites write a day's temperatures in one cell, as in "35℃ / 27℃"."""
    if (
        field.cells.dtype != pl.String
        or not field.cells.head(50).str.contains(_BOTH_EXTREMES).any()
    ):
        return None
    one, _, other, suffix = (
        field.cells.str.extract_groups(_BOTH_EXTREMES).struct.unnest().get_columns()
    )
    pair = pl.DataFrame({"one": to_numbers(one), "other": to_numbers(other)})
    unit = field.unit or find_unit("temp", suffix.drop_nulls()[0])
    others = {name: field for name, field in fields.items() if name != "temp"}
    return others | {
        "tmax": Field(pair.max_horizontal(), unit),
        "tmin": Field(pair.min_horizontal(), unit),
    }
