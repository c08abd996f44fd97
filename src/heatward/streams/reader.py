"""A labelled stream from a file or standard input, one block at a time."""

import codecs
import csv
import gzip
import io
import logging
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats
from heatward.errors import HeatwardError
from heatward.streams.layout import Layout, read_layout
from heatward.tables.numbers import EMPTY, to_numbers
from heatward.tables.text import decode

log = logging.getLogger(__name__)
MAX_LINE = 1_000_000
MAX_BLOCK_CELLS = 20_000_000
MAX_CATEGORIES = 1000
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Block:
    """`labels` is null where a row has none; `rows` is NaN where a value is missing."""

    features: list[str]
    rows: Floats
    labels: pl.Series


def read_blocks(
    path: Path, label: str, size: int, ignore: Sequence[str] = (), encoding: str | None = None
) -> Iterator[Block]:
    """The path `-` is standard input."""
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        with _lines(path, encoding) as lines:
            layout = read_layout(lines, label)
            if size * len(layout.columns) > MAX_BLOCK_CELLS:
                raise HeatwardError(
                    f"a block may hold {MAX_BLOCK_CELLS:,} cells. Give a smaller --block."
                )
            rows, columns = _without_units(_rows(lines, layout)), None
            while block := list(islice(rows, size)):
                columns = columns or _Columns(layout, label, ignore, block)
                yield columns.convert(block)
            if columns is None:
                raise HeatwardError("has a header but no rows.")
    except HeatwardError as error:
        raise HeatwardError(f"{name}: {error}") from None
    except UnicodeError as error:
        raise HeatwardError(
            f"{name}: is not all in one encoding ({error}). Give --encoding."
        ) from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise HeatwardError(f"{name}: cannot be read ({error}). Check the file.") from None


@contextmanager
def _lines(path: Path, encoding: str | None) -> Iterator[Iterator[str]]:
    with open(
        sys.stdin.fileno() if str(path) == "-" else path, "rb", 2**16, closefd=str(path) != "-"
    ) as file:
        source: Any = file
        if source.peek(2)[:2] == b"\x1f\x8b":
            source = io.BufferedReader(gzip.GzipFile(fileobj=file), 2**16)
        start = source.peek(2**16)
        found = decode(
            start[: start.rfind(b"\n") + 1 or None].removesuffix(b"\n"), encoding
        ).encoding
        codec = "utf-8-sig" if codecs.lookup(found).name == "utf-8" else found
        yield _bounded(io.TextIOWrapper(source, codec))


def _bounded(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise HeatwardError(
                f"has a line of over {MAX_LINE:,} characters. Check that it is CSV or ARFF."
            )
        yield line


def _rows(lines: Iterator[str], layout: Layout) -> Iterator[Row]:
    if layout.arff:
        lines = ("" if line.startswith("%") else line.replace('"', "'") for line in lines)
    reader = csv.reader(
        lines,
        delimiter=layout.separator,
        quotechar="'" if layout.arff else '"',
        skipinitialspace=True,
        strict=False,
    )
    width = len(layout.columns)
    for cells in reader:
        number = layout.head_lines + reader.line_num
        if not "".join(cells).strip(" \t\x1a\0") or (
            cells[0].strip() == layout.columns[0] and [c.strip() for c in cells] == layout.columns
        ):
            continue
        if layout.arff and cells[0].startswith("{"):
            raise HeatwardError(f"line {number} is sparse ARFF. Save it as dense ARFF or CSV.")
        # A row may leave out its last cell when that is empty, as a missing label often is.
        if len(cells) < width - 1 or "".join(cells[width:]).strip():
            raise HeatwardError(
                f"line {number} has {len(cells)} cells, but the header has {width}. Correct or "
                "delete it."
            )
        yield number, cells if len(cells) == width else [*cells, ""][:width]


def _without_units(rows: Iterator[Row]) -> Iterator[Row]:
    """A first row with words where the second has numbers names the columns' units."""
    start = list(islice(rows, 2))
    if len(start) == 2:
        first, second = (pl.Series(cells) for _, cells in start)
        words = ~first.str.contains(EMPTY) & to_numbers(second).is_not_null()
        if words.any() and to_numbers(first).is_null().all():
            del start[0]
    return chain(start, rows)


class _Columns:
    """What the first block shows each column to be: a number, a category, or of no use."""

    def __init__(self, layout: Layout, label: str, ignore: Sequence[str], first: list[Row]) -> None:
        self.names, self.label = layout.columns, layout.position(label)
        left_out = {self.label, *map(layout.position, ignore)}
        self.positions: list[int] = []
        self.categories: dict[int, dict[str, int]] = {}
        self.warned = False
        for position, name in enumerate(self.names):
            if position in left_out or not name:
                continue
            cells = pl.Series([cells[position] for _, cells in first])
            filled = cells.filter(~cells.str.contains(EMPTY))
            if position in layout.nominal or to_numbers(filled).null_count() > len(filled) / 2:
                dated = filled.str.contains(r"\d[-/.:]\d+[-/.:]\d|\d:\d\d").any()
                if position not in layout.nominal and (
                    dated or filled.n_unique() > max(len(filled) / 2, 10)
                ):
                    log.warning("Leaving out the column %r: it holds times or free text.", name)
                    continue
                self.categories[position] = {}
            self.positions.append(position)
        if not self.positions:
            raise HeatwardError("has no column of numbers or categories to learn from.")

    def convert(self, block: list[Row]) -> Block:
        cells = pl.Series([cells[position] for _, cells in block for position in self.positions])
        numbers = to_numbers(cells)
        rows = numbers.to_numpy().reshape(len(block), -1).copy()
        unread = np.isinf(rows)
        if numbers.null_count():
            unread |= (
                (numbers.is_null() & ~cells.str.contains(EMPTY)).to_numpy().reshape(rows.shape)
            )
        for position, codes in self.categories.items():
            column = self.positions.index(position)
            rows[:, column] = [_code(cells[position].strip(), codes) for _, cells in block]
            unread[:, column] = False
        if unread.any():
            row, column = np.argwhere(unread)[0]
            line, position = block[row][0], self.positions[column]
            if not self.warned:
                log.warning(
                    "Cells that are not numbers count as missing, from line %d: %r in %r.",
                    line,
                    block[row][1][position][:40],
                    self.names[position],
                )
            rows[unread], self.warned = np.nan, True
        labels = pl.Series([cells[self.label].strip() for _, cells in block]).str.replace(
            r"^(-?\d+)[.,]0+$", "${1}"
        )
        labels = labels.set(labels.is_in(["", "?", "NaN", "nan"]), None)
        return Block([self.names[position] for position in self.positions], rows, labels)


def _code(category: str, codes: dict[str, int]) -> float:
    if category in ("", "?") or (category not in codes and len(codes) >= MAX_CATEGORIES):
        return np.nan
    return codes.setdefault(category, len(codes))
