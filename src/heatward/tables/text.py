"""Bytes as text, and that text as a sheet of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

import charset_normalizer
import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.sheet import EMPTY_CELLS, MAX_COLUMNS, MAX_TITLE_LINES, Sheet, check_filled

SEPARATORS = ",;\t| "
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
HEAD_BYTES = 1_000_000
PARSE_ON_READING_BYTES = 4_000_000


def decode(content: bytes, encoding: str | None) -> charset_normalizer.CharsetMatch:
    candidates = [encoding] if encoding else ENCODINGS
    readings = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=1.0)
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None:
        raise HeatwardError(
            f"is not text in {', '.join(candidates)}. Save it as UTF-8 CSV, or give --encoding."
        )
    return text


def to_utf8(content: bytes, encoding: str | None = None) -> bytes:
    """UTF-8 whose lines end in a line feed, with or without a carriage return before it."""
    if encoding or not content.isascii() or b"\0" in content[:4]:
        content = str(decode(content, encoding)).encode()
    return content if b"\n" in content[:HEAD_BYTES] else content.replace(b"\r", b"\n")


def head_lines(text: bytes) -> list[str]:
    return io.StringIO(text[:HEAD_BYTES].decode(errors="ignore"), newline="\n").readlines()[
        : MAX_TITLE_LINES + 1
    ]


def find_header(
    lines: Iterable[str], is_header: Callable[[list[str]], object]
) -> tuple[int, list[str], str] | None:
    """Number, cells and separator of the first line that `is_header` accepts."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            header = split_line(line, separator)
            if len(header) <= MAX_COLUMNS and is_header(header):
                return number, header, separator
    return None


def split_line(line: str, separator: str) -> list[str]:
    one_line = line[:100_000].strip("\r\n ").replace("\r", " ")
    return [
        cell.strip()
        for cell in next(csv.reader([one_line], delimiter=separator, skipinitialspace=True), [])
    ]


def text_sheet(text: bytes, is_header: Callable[[list[str]], object]) -> Sheet | None:
    """The table under the first line that `is_header` accepts."""
    head = head_lines(text)
    if (found := find_header(head, is_header)) is None:
        return None
    number, header, separator = found
    return sheet_below(text, number, header, separator, "".join(head[: number - 1]))


def sheet_below(
    text: bytes, header_line: int, header: list[str], separator: str, title: str = ""
) -> Sheet:
    if separator == " ":
        lines = (
            pl.Series(text.split(b"\n"))
            .cast(pl.String)
            .str.strip_chars()
            .str.replace_all(r"[ \t]+", " ")
        )
        text = lines.str.join("\n").item().encode()
    if len(text) * len(header) > EMPTY_CELLS and len(header) > 20:
        check_filled(text.count(b"\n"), len(header), len(text))
    text = _without_cut_row(text, separator, len(header))

    def read(source: bytes, kinds: list[pl.DataType]) -> pl.DataFrame:
        return pl.read_csv(
            source,
            has_header=False,
            separator=separator,
            skip_lines=header_line,
            schema={str(position): kind for position, kind in enumerate(kinds)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )

    as_text: list[pl.DataType] = [pl.String()] * (len(header) + 1)
    table = None
    try:
        if len(text) > PARSE_ON_READING_BYTES:
            # Parsing while reading is several times faster, but stops at the first untidy cell.
            with suppress(pl.exceptions.PolarsError):
                sample = read(text[: text.rfind(b"\n", 0, 200_000)], as_text)
                table = read(text, [*map(_tidy_kind, sample.get_columns()[:-1]), pl.String()])
        table = read(text, as_text) if table is None else table
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0][:200]
        raise HeatwardError(f"is not valid CSV ({cause}). Check its quotation marks.") from None
    *columns, surplus = table.get_columns()
    if surplus.count() and len(overlong := surplus.str.contains(r"\d").arg_true()):
        raise HeatwardError(
            f"line {header_line + 1 + overlong[0]} has more cells than the header, so its values "
            "may be in the "
            "wrong columns. If commas mark decimals, separate the cells with semicolons."
        )
    return Sheet(header, columns, header_line + 1, title)


def _without_cut_row(text: bytes, separator: str, width: int) -> bytes:
    """A file cut off in its last row could end in "3" where the station wrote "39.5"."""
    *before, last = text[-20_000:].decode(errors="ignore").split("\n")[-11:]
    cells = split_line(last, separator)
    endings = [line.strip().rpartition(separator)[2] for line in before]
    lost_digits = (
        len(endings) == 10
        and all(re.fullmatch(r"-?\d\d+([.,]\d+)?", ending) for ending in endings)
        and any(not ending.lstrip("-").isdigit() for ending in endings)
        and re.fullmatch(r"-?\d", last.strip().rpartition(separator)[2])
    )
    return text[: text.rfind(b"\n") + 1] if cells and (len(cells) < width or lost_digits) else text


def _tidy_kind(cells: pl.Series) -> pl.DataType:
    """Whole numbers stay text: they may be names with leading zeros, or dates."""
    numbers = (
        cells.str.contains(r"^-?\d+(\.\d+)?$").all() and cells.str.contains(".", literal=True).any()
    )
    return pl.Float64() if numbers else pl.String()
