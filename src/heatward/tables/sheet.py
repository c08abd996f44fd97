"""A table under its header as written, from text, a workbook, Parquet or a frame."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.archives import unpacking

MAX_TITLE_LINES = 200
MAX_COLUMNS = 2000
EMPTY_CELLS = 20_000_000
MAX_CELLS = 400_000_000


@lru_cache(4096)
def squeezed(text: str) -> str:
    """Lower case, without spaces, punctuation or degree signs."""
    plain = unicodedata.normalize("NFKC", text.replace("º", "")).casefold()
    return re.sub(r"[^\w%]|_", "", plain)


@dataclass(frozen=True)
class Sheet:
    """`first_line` numbers the first row, for messages; `title` is what stood above the header."""

    header: Sequence[str]
    columns: Sequence[pl.Series]
    first_line: int = 1
    title: str = ""

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {
            squeezed(name): position for position, name in reversed(list(enumerate(self.header)))
        }

    def __contains__(self, name: str) -> bool:
        return squeezed(name) in self._positions

    def __getitem__(self, name: str) -> pl.Series:
        return self.columns[self._positions[squeezed(name)]].alias(name)

    def get(self, name: str) -> pl.Series | None:
        return self[name] if squeezed(name) in self._positions else None

    def text(self, name: str) -> pl.Series:
        return self[name].cast(pl.String).str.strip_chars()


def worksheet_texts(content: bytes) -> dict[str, bytes]:
    """Each worksheet as CSV, so that whatever reads a file also reads it from a workbook."""
    import fastexcel

    if content.startswith(b"PK"):
        _check_extent(content)
    try:
        book = fastexcel.read_excel(content)
        tables = {
            name: pl.DataFrame(book.load_sheet(name, header_row=None, dtypes="string"))
            for name in book.sheet_names
        }
        return {
            name: table.write_csv(include_header=False).encode()
            for name, table in tables.items()
            if table.width
        }
    except fastexcel.FastExcelError as error:
        raise HeatwardError(
            f"is a damaged or protected workbook ({str(error)[:100]}). Save it again, or as CSV."
        ) from None


def check_filled(rows: int, columns: int, size: int) -> None:
    """Readers make room for every cell, so a table of `size` bytes cannot be nearly all holes."""
    if rows * columns > EMPTY_CELLS + 4 * size:
        raise HeatwardError(
            f"spans {rows:,} rows and {columns:,} columns, nearly all of empty cells. Delete the "
            "empty rows and any stray cell."
        )


def _check_extent(workbook: bytes) -> None:
    refusal = "is a damaged workbook ({error}). Save it again, or as CSV."
    with unpacking(refusal), zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                xml = pl.Series([archive.read(name).decode(errors="replace")])
                rows = xml.str.extract_all(r'<row r="[0-9]{1,9}').explode().drop_nulls()
                wide = xml.str.extract_all(r' r="[A-Z]{2,3}').explode().drop_nulls().unique()
                letters = (reversed(own[4:].encode()) for own in wide)
                columns = (sum((c - 64) * 26**n for n, c in enumerate(own)) for own in letters)
                last_row = max(rows.str.slice(8).cast(pl.Int64), default=0)
                check_filled(last_row, max(columns, default=1), xml.str.len_bytes()[0] // 4)


def parquet_sheet(content: bytes) -> Sheet:
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > MAX_CELLS:
            raise HeatwardError(f"holds over {MAX_CELLS:,} cells. Split it by site.")
        return frame_sheet(scan)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise HeatwardError(
            f"is a damaged Parquet file ({str(error)[:100]}). Copy it again."
        ) from None


def frame_sheet(frame: Any) -> Sheet:
    """`frame` may be pandas', though pandas is not a dependency."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return Sheet(frame.columns, frame.get_columns())
    if not hasattr(frame, "reset_index"):
        raise HeatwardError(
            f"is a {type(frame).__name__}. Pass a path, or a pandas or polars frame."
        )
    if frame.index.dtype.kind == "M" and frame.index.name is None:
        frame = frame.rename_axis("date")
    frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
    return Sheet(
        [str(name) for name in frame.columns], [_from_pandas(column) for _, column in frame.items()]
    )


def _from_pandas(column: Any) -> pl.Series:
    """`pl.from_pandas` would need pyarrow for text and dates."""
    if column.dtype.kind == "M" and hasattr(column.dt, "tz") and column.dt.tz is None:
        return pl.Series(column.to_numpy("datetime64[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")), nan_to_null=True)
    return pl.Series(
        column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String
    )
