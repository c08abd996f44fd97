"""Result tables as CSV."""

import gzip
from pathlib import Path

import polars as pl

from heatward.storage import PathLike, replacing


def to_csv(table: pl.DataFrame, *, header: bool = True) -> str:
    """CSV in which a name like "=cmd()" stays text when a spreadsheet opens it."""
    guarded = table.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'${1}"))
    return guarded.write_csv(include_header=header)


def write_csv(table: pl.DataFrame, path: PathLike) -> None:
    content = to_csv(table).encode()
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(content) if Path(path).suffix == ".gz" else content)
