"""Everything that can be given as weather: files, and pandas or polars frames."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from heatward.errors import HeatwardError
from heatward.progress import track
from heatward.storage import PathLike
from heatward.tables.text import Cells, read_text, split_cells
from heatward.weather.columns import is_header
from heatward.weather.record import Weather
from heatward.weather.sites import to_weather
from heatward.weather.table import ReadOptions, to_rows

# Any: a pandas frame, which is accepted without pandas being a dependency.
Source = Weather | pl.DataFrame | PathLike | Sequence[PathLike] | Any
_NO_HEADER = "has no header that names both a date and a tmax column"


def read(
    source: Source,
    *,
    units: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Read one or more files, or a frame, into the daily table.

    `units` (C, F, K or tenths), `date_order` (dmy, mdy or ymd) and `encoding` settle what the
    file does not say. What was blanked is logged to the "heatward" logger.
    """
    return load_weather(source, ReadOptions(units, date_order, encoding)).to_frame()


def load_weather(source: Source, options: ReadOptions | None = None) -> Weather:
    options = options or ReadOptions()
    options.temperature_unit()
    if isinstance(source, Weather):
        return source
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Sequence):
        return _from_files([Path(path) for path in source], options)
    try:
        return to_weather([to_rows(_frame_cells(source), "the table", "site", options)], {})
    except HeatwardError as error:
        raise HeatwardError(f"The table: {str(error).removeprefix('the table: ')}") from None


def _from_files(paths: list[Path], options: ReadOptions) -> Weather:
    for path in paths:
        if not path.exists():
            raise HeatwardError(f"{path}: no such file. Check the path.")
    tables, problems = [], {}
    for path in track(paths, "Reading"):
        site = Path(path.name.removesuffix(".gz")).stem
        try:
            tables.append(to_rows(_file_cells(path, options), str(path), site, options))
        except HeatwardError as error:
            problems[site] = f"{path}: {error}"
    return to_weather(tables, problems)


def _file_cells(path: Path, options: ReadOptions) -> Cells:
    text = read_text(path, options.encoding)
    if not text or text.isspace():
        raise HeatwardError("is empty. Export or download it again.")
    cells = split_cells(text, is_header)
    if cells is None:
        start = text[:2000].strip().partition("\n")[0][:80]
        raise HeatwardError(f"{_NO_HEADER} (it starts {start!r}). Name them date and tmax.")
    return cells


def _frame_cells(frame: Any) -> Cells:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        header, columns = frame.columns, frame.get_columns()
    elif hasattr(frame, "reset_index"):
        if frame.index.dtype.kind == "M" and frame.index.name is None:
            frame = frame.rename_axis("date")
        frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
        header = [str(name) for name in frame.columns]
        columns = [_from_pandas(column) for _, column in frame.items()]
    else:
        raise HeatwardError(
            f"is a {type(frame).__name__}. Pass a path, or a pandas or polars frame."
        )
    if not is_header(header):
        raise HeatwardError(f"{_NO_HEADER} (it has {', '.join(header[:20])}).")
    return Cells(header, columns, pl.int_range(1, len(frame) + 1, eager=True))


def _from_pandas(column: Any) -> pl.Series:
    """`pl.from_pandas` would need pyarrow for text and dates."""
    if column.dtype.kind == "M" and hasattr(column.dt, "tz_localize"):
        return pl.Series(column.dt.tz_localize(None).to_numpy("datetime64[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")), nan_to_null=True)
    return pl.Series(
        column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String
    )
