"""From a table's cells to numbers in our units, one part for each site."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError
from heatward.tables.numbers import to_numbers
from heatward.tables.times import Stamps, to_stamps
from heatward.weather.fields import read_field, settle_units
from heatward.weather.options import ReadOptions
from heatward.weather.quality import missing_codes
from heatward.weather.table import Table
from heatward.weather.units import (
    SAME,
    Conversion,
    convert,
    unit_name,
)

_PADDING = " \t\r\n\0\xa0\u200b\u3000\ufeff"
MAX_NAME_LENGTH = 200
Rows = slice | Ints


@dataclass(frozen=True, eq=False)
class Part:
    """One site's rows of one table. `named` is false where the site is only the file's name."""

    site: str
    named: bool
    source: str
    table: Table
    stamps: Stamps
    lines: Ints
    values: dict[str, Floats]
    units: dict[str, Conversion]
    place: dict[str, Any]
    dropped: Counter[str]

    @property
    def conversions(self) -> set[str]:
        return {
            f"{name} from {unit_name(name, unit)}"
            for name, unit in self.units.items()
            if unit != SAME
        }


def split_table(
    table: Table, source: str, default_site: str, options: ReadOptions
) -> tuple[list[Part], dict[str, str]]:
    """The parts, and the sites that an earlier reading marked as having a problem."""
    dated = _dated(table)
    kept: Rows = slice(None) if dated.all() else dated.arg_true().to_numpy()
    lines = np.arange(table.first_line, table.first_line + len(dated), dtype=np.int32)
    if not dated.any():
        raise HeatwardError("has a header but no rows with a date.")
    numbers, named, blanked = {}, {}, {}
    for name, field in table.fields.items():
        numbers[name], named[name], unread = read_field(name, field, dated, table.first_line)
        blanked[name] = {"unreadable": unread, "provider-rejected": field.rejected}
    units = settle_units(named, options)
    stamps = to_stamps(table.when[kept], lines[kept], options.date_order)
    offset = table.utc_offset if stamps.utc_offset is None else stamps.utc_offset

    columns = {name: column[kept].to_numpy() for name, column in numbers.items()}
    masks = {
        (name, why): mask.fill_null(False)[kept].to_numpy()
        for name, causes in blanked.items()
        for why, mask in causes.items()
        if mask is not None
    }
    filled = None if table.filled is None else table.filled.fill_null(False)[kept].to_numpy()
    place = {
        name: value[kept] if isinstance(value, pl.Series) else value
        for name, value in table.place.items()
    }
    lines, parts = lines[kept], []
    for site, rows in _sites(place.pop("site", None), len(lines), lines[0]):
        values, dropped = {}, Counter[str]()
        for name, column in columns.items():
            own = column[rows]
            causes = {
                f"{why} {name} values blanked": mask[rows]
                for (of, why), mask in masks.items()
                if of == name
            }
            causes[f"missing-value codes in {name} blanked"] = missing_codes(name, own, units[name])
            for what, mask in causes.items():
                if mask.any():
                    own = np.where(mask, np.nan, own)
                    dropped[what] += int(mask.sum())
            values[name] = convert(own, units[name])
        if filled is not None:
            values["filled"] = filled[rows].astype(float)
        own_stamps = Stamps(
            stamps.seconds[rows], offset[rows] if isinstance(offset, np.ndarray) else offset
        )
        described = {
            name: found
            for name, value in place.items()
            if (found := _first(value, rows)) is not None
        }
        parts.append(
            Part(
                options.site or site or default_site,
                bool(options.site or site),
                source,
                table,
                own_stamps,
                lines[rows],
                values,
                units,
                described,
                dropped,
            )
        )
    return parts, _problems(table)


def _text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars(_PADDING).replace("", None)


def _first(value: Any, rows: Rows) -> Any:
    if not isinstance(value, pl.Series):
        return value
    known = value[rows].drop_nulls()
    return known[0] if len(known) else None


def _problems(table: Table) -> dict[str, str]:
    if not {"site", "problem"} <= table.place.keys():
        return {}
    marked = pl.DataFrame({name: _text(table.place[name]) for name in ("site", "problem")})
    return dict(marked.drop_nulls().rows())


def _dated(table: Table) -> pl.Series:
    """False for empty rows, repeated headers, unit rows and footers."""
    when, dated = table.when, table.when.is_not_null()
    if when.dtype == pl.String:
        dated = when.str.contains(r"\d").fill_null(False)
        empty = (
            pl.DataFrame({name: field.cells.is_null() for name, field in table.fields.items()})
            .select(pl.all_horizontal(pl.all()))
            .to_series()
        )
        if empty.any():
            dated &= ~(empty & when.str.contains(r"\p{L}{2}").fill_null(False))
        dated &= ~when.str.contains(r"^\D*-\D*-").fill_null(
            False
        )  # a header, joined from its parts
    heat = table.fields.get("tmax") or table.fields.get("temp")
    if heat and not dated.all():
        lost = _text(when).is_null() & to_numbers(heat.cells).is_finite()
        if isinstance(site := table.place.get("site"), pl.Series):
            lost &= ~_text(site).str.contains(r"(?i)total|average|mean|sum|合计|平均").fill_null(
                False
            )
        if lost.any():
            raise HeatwardError(
                f"line {table.first_line + lost.arg_true()[0]} has a temperature but no date. Add "
                "its date or delete the row."
            )
    return dated


def _sites(
    site: pl.Series | str | None, count: int, first_line: int
) -> Iterator[tuple[str | None, Rows]]:
    if not isinstance(site, pl.Series):
        yield site, slice(count)
        return
    runs = site.rle().struct.unnest()
    names = _text(runs["value"]).str.replace(r"^(\d+)\.0$", "${1}")
    if (names.str.len_chars() > MAX_NAME_LENGTH).any():
        raise HeatwardError(
            f"has a site name of over {MAX_NAME_LENGTH} characters. Check that column."
        )
    if names.count() and names[0] is None:
        raise HeatwardError(f"line {first_line} has no site, but others do. Name its site.")
    names, lengths = (
        names.forward_fill(),
        runs["len"].to_numpy(),
    )  # spreadsheets often name a site only once
    distinct = names.unique(maintain_order=True)
    if len(distinct) == len(names):
        stops = np.cumsum(lengths).tolist()
        yield from (
            (name, slice(start, stop))
            for name, start, stop in zip(names, [0, *stops], stops, strict=False)
        )
        return
    if len(distinct) == 1:
        yield distinct[0], slice(count)
        return
    codes = names.cast(pl.Enum(distinct)).to_physical().to_numpy().repeat(lengths)
    order = np.argsort(codes, kind="stable")
    yield from zip(distinct, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True)
