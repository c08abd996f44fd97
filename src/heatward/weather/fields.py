"""A column's cells as numbers, and the unit that they are in."""

import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.numbers import EMPTY, to_numbers
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field
from heatward.weather.units import (
    CELSIUS,
    DEGREES,
    SAME,
    Conversion,
    chosen_unit,
    find_unit,
)

_UNIT_IN_CELL = r"^\s*([-+−–]?[\d.,]*\d)\s*([^\d\s.,].*)$"


def read_field(
    name: str, field: Field, dated: pl.Series, first_line: int
) -> tuple[pl.Series, Conversion | None, pl.Series | None]:
    """Numbers; the unit named in the header, under it or in the cells; and unreadable cells."""
    cells, numbers = field.cells, to_numbers(field.cells)
    units, unread = {field.unit}, None
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        units |= {find_unit(name, text) for text in cells.filter(~dated).drop_nulls().unique()[:50]}
        number, suffix = cells.str.extract_groups(_UNIT_IN_CELL).struct.unnest().get_columns()
        suffixes = {text: find_unit(name, text) for text in suffix.drop_nulls().unique()[:50]}
        known = [text for text, unit in suffixes.items() if unit or text.strip() in ("°", "度")]
        units |= set(suffixes.values())
        numbers = numbers.fill_null(
            to_numbers(number).set(~suffix.is_in(known).fill_null(False), None)
        )
        unread = dated & numbers.is_null() & ~cells.str.contains(EMPTY)
        if name in DEGREES and unread.sum() > numbers.count():
            row = unread.arg_true()[0]
            raise HeatwardError(
                f"line {first_line + row}: {cells[row][:40]!r} in {cells.name!r} is not a number, "
                "nor is most of that column. Correct or remove it."
            )
    units.discard(None)
    if len(units) > 1:
        raise HeatwardError(f"the column {cells.name!r} mixes units. Convert it to one.")
    return numbers, next(iter(units), None), unread


def settle_units(
    named: dict[str, Conversion | None], options: ReadOptions
) -> dict[str, Conversion]:
    """Temperatures that name no unit take --units, else the unit that the others name."""
    given = chosen_unit(options)
    stated = {named.get(name) for name in DEGREES} - {None}
    if given and (named.get("tmax") or named.get("temp")) not in (None, given):
        raise HeatwardError(
            f"has its temperatures in another unit than --units {options.units}. Drop --units."
        )
    unnamed = [name for name in DEGREES if name in named and named[name] is None]
    if unnamed and not given and len(stated) > 1:
        raise HeatwardError(
            f"mixes temperature units and names none for {unnamed[0]}. Give --units."
        )
    default = given or next(iter(stated), None) or CELSIUS
    return {name: unit or (default if name in DEGREES else SAME) for name, unit in named.items()}
