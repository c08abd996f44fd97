"""A file's bytes as text, and that text as cells."""

import csv
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import polars as pl

from heatward.errors import HeatwardError

MAX_BYTES = 2**30
MAX_TITLE_LINES = 200
MAX_COLUMNS = 2000
SEPARATORS = ",;\t| "
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


@dataclass(frozen=True)
class Cells:
    """A table under its header as written. `lines` numbers the rows, for messages."""

    header: Sequence[str]
    columns: Sequence[pl.Series]
    lines: pl.Series


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            content = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise HeatwardError(
            f"cannot be read ({error}). Check the file, or copy it again."
        ) from None
    if len(content) > MAX_BYTES:
        raise HeatwardError(f"holds over {MAX_BYTES >> 30} GiB of text. Split it by site.")
    text = str(decode(content, encoding))
    return io.StringIO(text, newline=None).read() if b"\r" in content else text


def decode(content: bytes, encoding: str | None) -> charset_normalizer.CharsetMatch:
    candidates = [encoding] if encoding else ENCODINGS
    readings = charset_normalizer.from_bytes(content, cp_isolation=candidates, threshold=1.0)
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None:
        raise HeatwardError(
            f"is not text in {', '.join(candidates)}. Save it as UTF-8 CSV, or give --encoding."
        )
    return text


def find_header(
    lines: Iterable[str], is_header: Callable[[list[str]], bool]
) -> tuple[int, list[str], str] | None:
    """Number, cells and separator of the first line that `is_header` accepts."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            header = split_line(line[:100_000], separator)
            if len(header) <= MAX_COLUMNS and is_header(header):
                return number, header, separator
    return None


def split_cells(text: str, is_header: Callable[[list[str]], bool]) -> Cells | None:
    found = find_header(io.StringIO(text[:1_000_000]), is_header)
    return _cells_below(text, *found) if found else None


def split_line(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _cells_below(text: str, header_line: int, header: list[str], separator: str) -> Cells:
    if separator == " ":
        lines = pl.Series(text.split("\n")).str.strip_chars().str.replace_all(" +", " ")
        text = lines.str.join("\n").item()
    last_line = text[text.rfind("\n") + 1 :]
    if 0 < len(split_line(last_line[:100_000], separator)) < len(header):
        # A file cut off mid-row could end in "3" where the station wrote "39.5".
        text = text.removesuffix(last_line)
    try:
        table = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            skip_lines=header_line,
            schema={str(position): pl.String for position in range(len(header) + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0][:200]
        raise HeatwardError(f"is not valid CSV ({cause}). Check its quotation marks.") from None
    *columns, surplus = table.get_columns()
    lines = pl.int_range(header_line + 1, header_line + 1 + table.height, eager=True)
    overlong = lines.filter(surplus.str.contains(r"\d"))
    if len(overlong):
        raise HeatwardError(
            f"line {overlong[0]} has more cells than the header, so its values may be in the "
            "wrong columns. If commas mark decimals, separate the cells with semicolons."
        )
    return Cells(header, columns, lines)
