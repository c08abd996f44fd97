"""From cells to typed rows in the daily table's columns and units."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl

from heatward.arrays import Floats
from heatward.errors import HeatwardError
from heatward.tables.dates import to_dates
from heatward.tables.numbers import EMPTY, to_numbers
from heatward.tables.text import Cells
from heatward.weather.columns import Column, match_columns
from heatward.weather.quality import blank_missing_codes
from heatward.weather.record import MEASUREMENTS, TEMPERATURES
from heatward.weather.units import CELSIUS, Conversion, convert, find_unit, squeezed

log = logging.getLogger(__name__)
_PADDING = " \t\r\n\0\xa0\u200b\u3000\ufeff"
_UNIT_IN_CELL = r"^\s*([-+−–]?[\d.,]*\d)\s*([^\d\s.,].*)$"


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself."""

    units: str | None = None
    date_order: str | None = None
    encoding: str | None = None

    def temperature_unit(self) -> Conversion | None:
        unit = find_unit("tmax", self.units) if self.units else None
        if self.units and unit is None:
            raise HeatwardError(f"--units {self.units!r} is not known. Use C, F, K or tenths.")
        return unit


def to_rows(cells: Cells, source: str, default_site: str, options: ReadOptions) -> pl.DataFrame:
    """Rows with `site`, `day`, `line`, the measurements, and whatever describes the place."""
    columns = match_columns(cells.header)
    table = pl.DataFrame(
        {name: cells.columns[column.position] for name, column in columns.items()}
    ).with_columns(line=cells.lines)
    if {"year", "month"} <= columns.keys() and squeezed(columns["date"].title) == "day":
        table = table.with_columns(date=pl.concat_str("year", "month", "date", separator="-"))
    table, undated = _split_undated(table, columns["date"])
    problems = (
        undated.select("site", "problem").drop_nulls()
        if {"site", "problem"} <= columns.keys()
        else None
    )
    if table.is_empty():
        raise HeatwardError("has a header but no rows with a date.")

    parsed = {
        name: _measurement(table, undated, name, columns[name], source)
        for name in MEASUREMENTS
        if name in columns
    }
    units = _settle_units({name: unit for name, (_, unit) in parsed.items()}, options)
    typed: dict[str, pl.Series | Floats] = {
        "site": _sites(table, default_site),
        "day": to_dates(table["date"], table["line"], options.date_order).to_physical(),
        "line": table["line"].cast(pl.Int64),
        **{name: convert(values, units[name]) for name, (values, _) in parsed.items()},
        **{name: to_numbers(table[name]) for name in ("lat", "lon") if name in columns},
        **{
            name: _text(table[name])
            for name in ("timezone", "country", "simulated")
            if name in columns
        },
    }
    rows = pl.DataFrame(typed).with_columns(
        source=pl.lit(source), converted=pl.lit(units["tmax"] != CELSIUS)
    )
    return rows if problems is None else pl.concat([rows, problems], how="diagonal_relaxed")


def _text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars(_PADDING).replace("", None)


def _split_undated(table: pl.DataFrame, column: Column) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Set aside empty rows, repeated headers, unit rows and footers."""
    date = table["date"]
    dated = date.is_not_null()
    if date.dtype == pl.String:
        alone = table.select(pl.all_horizontal(pl.exclude("date", "line").is_null())).to_series()
        dated = date.str.contains(r"\d").fill_null(False) & ~(
            alone & date.str.contains(r"\p{L}{2}")
        )
    undated = table.filter(~dated)
    if undated.is_empty():
        return table, undated
    lost = undated.filter(
        _text(undated["date"]).is_null() & to_numbers(undated["tmax"]).is_finite()
    )
    if "site" in table.columns:
        lost = lost.filter(
            ~pl.col("site")
            .cast(pl.String)
            .str.contains(r"(?i)total|average|mean|sum")
            .fill_null(False)
        )
    if len(lost):
        raise HeatwardError(
            f"line {lost['line'][0]} has a temperature but nothing in {column.title!r}. "
            "Add its date or delete the row."
        )
    return table.filter(dated), undated


def _sites(table: pl.DataFrame, default: str) -> pl.Series:
    sites = _text(table["site"]) if "site" in table.columns else pl.Series([], dtype=pl.String)
    if sites.null_count() == len(sites):
        return pl.repeat(default, len(table), eager=True)
    # Spreadsheets often name a site once, above its rows.
    sites = sites.forward_fill()
    if sites.null_count():
        raise HeatwardError(f"line {table['line'][0]} has no site, but others do. Name its site.")
    return sites


def _measurement(
    table: pl.DataFrame, undated: pl.DataFrame, name: str, column: Column, source: str
) -> tuple[Floats, Conversion | None]:
    """A column's numbers, and the unit given in its header, under it, or in its cells."""
    cells = table[name]
    numbers = to_numbers(cells)
    units = {column.unit}
    if cells.dtype == pl.String:
        units |= {find_unit(name, text) for text in undated[name].drop_nulls().unique()[:50]}
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        number, suffix = cells.str.extract_groups(_UNIT_IN_CELL).struct.unnest().get_columns()
        named = {
            text: unit
            for text in suffix.drop_nulls().unique()[:50]
            if (unit := find_unit(name, text))
        }
        units |= set(named.values())
        numbers = numbers.fill_null(
            to_numbers(number).set(~suffix.is_in(list(named)).fill_null(False), None)
        )
        unread = table.filter(numbers.is_null() & ~cells.str.contains(EMPTY))
        if len(unread):
            example = f"line {unread['line'][0]}: {unread[name][0][:40]!r}"
            if len(unread) > numbers.count():
                raise HeatwardError(
                    f"{example} in {column.title!r} is not a number, nor is most of that column. "
                    "Correct or remove it."
                )
            log.warning(
                "%s: blanked %d unreadable %s values (%s).", source, len(unread), name, example
            )
    units.discard(None)
    if len(units) > 1:
        raise HeatwardError(f"the column {column.title!r} mixes units. Convert it to one.")
    values, codes = blank_missing_codes(name, numbers.to_numpy().astype(np.float64))
    if codes:
        log.warning("%s: blanked %d missing-value codes in %s.", source, codes, name)
    return values, next(iter(units), None)


def _settle_units(
    named: dict[str, Conversion | None], options: ReadOptions
) -> dict[str, Conversion]:
    """Temperatures that name no unit take --units, else the unit that the others name."""
    given = options.temperature_unit()
    stated = {named.get(name) for name in TEMPERATURES} - {None}
    if given and named["tmax"] not in (None, given):
        raise HeatwardError(
            f"names another unit for tmax than --units {options.units}. Drop --units."
        )
    unnamed = [name for name in TEMPERATURES if name in named and named[name] is None]
    if unnamed and not given and len(stated) > 1:
        raise HeatwardError(
            f"mixes temperature units and names none for {unnamed[0]}. Give --units."
        )
    default = given or next(iter(stated), None) or CELSIUS
    return {
        name: unit or (default if name in TEMPERATURES else (0, 1)) for name, unit in named.items()
    }
