"""Files hold a grid time by time, and a forecast needs it cell by cell: turn it over on disk.

Each block is read once and written once, so time grows with the grid and memory does not.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, about
from heatward.grid.layout import AXES, Block, Layout
from heatward.storage import replacing
from heatward.weather.formats import cf


@dataclass(frozen=True)
class Staged:
    """`block`, as an array [lat, lon, time] in the file `values`. Its times are in `times`."""

    block: Block
    variable: str
    values: Path
    times: Path


def plan_staging(
    layout: Layout, first: np.datetime64, last: np.datetime64, folder: Path
) -> tuple[list[Staged], np.ndarray]:
    """The blocks from `first` to `last`, and all their times in order."""
    ours = {name: variable for variable, name in layout.names.items()}
    steps = [((own.times >= first) & (own.times <= last)).sum() for own in layout.stored]
    size = layout.cells * sum(
        int(n) * own.bytes_per_value for n, own in zip(steps, layout.stored, strict=True)
    )
    if size > (free := shutil.disk_usage(folder).free):
        raise HeatwardError(
            f"This grid needs {size / 1e9:,.1f} GB of scratch space, and {folder.parent} has "
            f"{free / 1e9:,.1f}. Free some, or give --scratch FOLDER."
        )
    staged: list[Staged] = []
    for number, stored in enumerate(layout.stored):
        np.save(times := folder / f"times{number}.npy", stored.times)
        for block in layout.blocks(stored, first, last):
            staged.append(
                Staged(block, ours[stored.name], folder / f"block{len(staged)}.npy", times)
            )
    return staged, layout.times[(layout.times >= first) & (layout.times <= last)]


def stage(staged: Staged) -> None:
    block = staged.block
    with about(block.file.name), cf.reading_netcdf(), cf.open_dataset(block.file) as data:
        box = data[block.name].variable.isel(dict(zip(AXES, block.box, strict=True))).load()
        # Final and preliminary ERA5 lie along one more axis, each missing where the other is not.
        values = box.transpose(..., *AXES).values
        values = values.astype(np.result_type(values, np.float32), copy=False)
        while values.ndim > len(AXES):
            values = np.fmax.reduce(values) if len(values) > 1 else values[0]
    with replacing(staged.values, durable=False) as draft:
        np.save(draft, np.ascontiguousarray(values))


def read_cells(
    blocks: Sequence[Staged], rows: Ints, columns: Ints, times: np.ndarray
) -> dict[str, Floats]:
    """Each variable as [cell, time]. Where files overlap, the later one counts."""
    series: dict[str, Floats] = {}
    for staged in blocks:
        lat, lon, time = staged.block.box
        cells = np.flatnonzero(
            (rows >= lat.start) & (rows < lat.stop) & (columns >= lon.start) & (columns < lon.stop)
        )
        if not len(cells):
            continue
        values = np.load(staged.values, mmap_mode="r")[
            rows[cells] - lat.start, columns[cells] - lon.start
        ]
        own_times = np.load(staged.times, mmap_mode="r")[time]
        wanted = (own_times >= times[0]) & (own_times <= times[-1])
        if staged.variable not in series:
            series[staged.variable] = np.full((len(rows), len(times)), np.nan, values.dtype)
        place = np.ix_(cells, np.searchsorted(times, own_times[wanted]))
        values = values[:, wanted]
        series[staged.variable][place] = np.where(
            np.isnan(values), series[staged.variable][place], values
        )
    return series
