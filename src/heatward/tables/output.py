"""Result tables as CSV."""

import gzip
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from heatward.storage import PathLike, replacing


def to_csv(table: pl.DataFrame, *, header: bool = True) -> str:
    """CSV in which a name like "=cmd()" stays text when a spreadsheet opens it."""
    text = pl.col(pl.String)
    formula = text.str.contains(r"^[=+\-@\t\r]") & ~text.str.contains(r"^[+-][\d.]+$")
    guarded = table.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())
    return guarded.write_csv(include_header=header)


@contextmanager
def csv_writer(path: PathLike) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Write a table in parts. The file appears only if all goes well."""
    opener = gzip.open if Path(path).suffix == ".gz" else open
    with replacing(path) as draft, opener(draft, "wb") as file:
        started = False

        def write(part: pl.DataFrame) -> None:
            nonlocal started
            file.write(to_csv(part, header=not started).encode())
            file.flush()
            started = True

        yield write


def write_csv(table: pl.DataFrame, path: PathLike) -> None:
    with csv_writer(path) as write:
        write(table)
