"""The two kinds of reader, and what several providers' readers share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.archives import Member
from heatward.tables.sheet import Sheet, squeezed
from heatward.tables.text import SEPARATORS, head_lines, sheet_below, split_line
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import Conversion


class NotWeatherError(HeatwardError):
    """The file holds no weather that we know. Inside an archive, such files are passed over."""


@dataclass(frozen=True)
class SheetFormat:
    """Told by its header, whether it comes as CSV, a workbook, Parquet or a frame."""

    recognises: Callable[[list[str]], bool]
    read: Callable[[Sheet, ReadOptions], Table]


@dataclass(frozen=True)
class FileFormat:
    """Told by the start of its text, which has no header."""

    recognises: Callable[[str], object]
    read: Callable[[Member, ReadOptions], Iterable[Table]]


def has_titles(*alternatives: str) -> Callable[[list[str]], bool]:
    """Accepts a header with all the space-separated titles of any one alternative."""
    wanted = [set(map(squeezed, titles.split())) for titles in alternatives]
    return lambda header: any(titles <= set(map(squeezed, header)) for titles in wanted)


def pick(sheet: Sheet, columns: Mapping[str, tuple[str, Conversion | None]]) -> dict[str, Field]:
    """`columns` maps the provider's titles to our names and their units. The first present wins."""
    present = [(title, ours, unit) for title, (ours, unit) in columns.items() if title in sheet]
    return {ours: Field(sheet[title], unit) for title, ours, unit in reversed(present)}


def flagged(sheet: Sheet, fields: dict[str, Field], suffix: str, pattern: str) -> dict[str, Field]:
    """Rejects a value where the column of its title plus `suffix` matches `pattern`."""
    return fields | {
        ours: replace(field, rejected=sheet.text(flags).str.contains(pattern))
        for ours, field in fields.items()
        if (flags := field.cells.name + suffix) in sheet
    }


def described(sheet: Sheet, **titles: str) -> dict[str, object]:
    return {ours: sheet[title] for ours, title in titles.items() if title in sheet}


def joined_time(
    year: pl.Series,
    month: pl.Series,
    day: pl.Series,
    hour: pl.Series | None = None,
    minute: pl.Series | None = None,
) -> pl.Series:
    def digits(part: pl.Series) -> pl.Series:
        return part.cast(pl.String).str.strip_chars().str.replace(r"[.,]0+$", "").str.zfill(2)

    date = digits(year) + "-" + digits(month) + "-" + digits(day)
    return (
        date
        if hour is None
        else date + "T" + digits(hour) + ":" + ("00" if minute is None else digits(minute))
    )


def headerless_sheet(text: bytes) -> Sheet:
    """Columns named by their position from 0, split as the first line is."""
    first = next(line for line in head_lines(text) if line.strip())
    separator = max(SEPARATORS[::-1], key=lambda separator: len(split_line(first, separator)))
    return sheet_below(
        text.lstrip(b"\r\n"),
        0,
        [str(n) for n in range(len(split_line(first, separator)))],
        separator,
    )
