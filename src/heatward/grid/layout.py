"""What a grid's files hold, and the blocks in which they are cheapest to read."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from heatward.arrays import Floats
from heatward.errors import HeatwardError, about
from heatward.tables.archives import unpacking
from heatward.weather.formats import cf

AXES = ("lat", "lon", "time")
MAX_CELLS = 10_000_000
MAX_FILES = 5000
VALUES_PER_BLOCK = 4_000_000
MAX_VALUES_PER_STORED_CHUNK = 2**28
# NetCDF is mostly compressed already, so a ZIP that grows more than this is no download.
MOST_UNPACKED = 20


@dataclass(frozen=True)
class Block:
    """A box of one variable in one file, by position along AXES."""

    file: Path
    name: str
    box: tuple[slice, ...]


@dataclass(frozen=True)
class Stored:
    """One variable in one file. `chunk` is the shape along AXES that must be read at once."""

    file: Path
    name: str
    times: np.ndarray
    chunk: tuple[int, ...]
    bytes_per_value: int


@dataclass(frozen=True)
class Layout:
    """`names` and `units` are by our name for each variable."""

    lat: Floats
    lon: Floats
    names: dict[str, str]
    units: dict[str, str]
    stored: list[Stored]
    simulated: bool

    @property
    def cells(self) -> int:
        return len(self.lat) * len(self.lon)

    @cached_property
    def times(self) -> np.ndarray:
        """Of all files, in order."""
        return np.unique(np.concatenate([stored.times for stored in self.stored]))

    def blocks(self, stored: Stored, first: np.datetime64, last: np.datetime64) -> Iterator[Block]:
        """Whole stored chunks, so that none is unpacked twice, and as long in time as they fit."""
        within = np.flatnonzero((stored.times >= first) & (stored.times <= last))
        if not len(within):
            return
        starts, stops = (0, 0, int(within[0])), (len(self.lat), len(self.lon), int(within[-1]) + 1)
        lengths = [stop - start for start, stop in zip(starts, stops, strict=True)]
        shape = [min(pair) for pair in zip(stored.chunk, lengths, strict=True)]
        for axis in (2, 1, 0):
            room = max(VALUES_PER_BLOCK // int(np.prod(shape)), 1)
            shape[axis] = min(shape[axis] * room, lengths[axis])
        by_axis = (
            [slice(at, min(at + size, stop)) for at in range(start, stop, size)]
            for start, stop, size in zip(starts, stops, shape, strict=True)
        )
        yield from (Block(stored.file, stored.name, box) for box in product(*by_axis))


def find_files(paths: Sequence[Path], scratch: Path) -> list[Path]:
    """Files and Zarr stores, from those and from folders and ZIP downloads of them."""
    files: list[Path] = []
    for path in (path.resolve() for path in paths):
        if not path.exists():
            raise HeatwardError(f"{path.name}: no such file. Check the path.")
        if path.is_dir() and not any((path / mark).exists() for mark in ("zarr.json", ".zgroup")):
            inside = [
                own
                for own in sorted(path.iterdir())
                if own.suffix in (".nc", ".nc4", ".zip", ".zarr")
            ]
            files += find_files(inside, scratch / f"folder{len(files)}")
        elif path.is_file() and _is_zip(path):
            files += _unzipped(path, scratch / f"zip{len(files)}")
        else:
            files.append(path)
    if not 0 < len(files) <= MAX_FILES:
        raise HeatwardError(f"Give from 1 to {MAX_FILES:,} NetCDF files, or a Zarr store.")
    return files


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _unzipped(path: Path, folder: Path) -> list[Path]:
    refusal = "cannot be unpacked ({error}). Download it again."
    with about(path.name), unpacking(refusal), zipfile.ZipFile(path) as archive:
        members = [
            m
            for m in archive.infolist()
            if m.filename.endswith(".nc") and "__MACOSX" not in m.filename
        ]
        size = sum(member.file_size for member in members)
        if not 0 < len(members) <= MAX_FILES or size > MOST_UNPACKED * path.stat().st_size + 2**28:
            raise HeatwardError("holds no NetCDF file, or far too much. Unpack it first.")
        return [Path(archive.extract(member, folder)) for member in members]


def read_layout(files: Sequence[Path], columns: Mapping[str, str]) -> Layout:
    with ExitStack() as stack:
        opened = {}
        for file in files:
            with about(file.name), cf.reading_netcdf():
                opened[file] = stack.enter_context(cf.open_dataset(file))
        with about(files[0].name), cf.reading_netcdf():
            names = cf.find_variables(list(opened.values()), columns)
        stored, units, axes = [], dict[str, str](), None
        for (file, data), (ours, name) in product(opened.items(), names.items()):
            if name in data:
                with about(file.name), cf.reading_netcdf():
                    stored.append(_stored(file, data[name]))
                    axes = axes or (data["lat"].values, data["lon"].values)
                    unit = str(data[name].attrs.get("units", ""))
                    if (
                        not same_grid(axes, (data["lat"].values, data["lon"].values))
                        or units.setdefault(ours, unit) != unit
                    ):
                        raise HeatwardError(
                            "has other cells or units than the first file. Give one grid."
                        )
        assert axes
        return Layout(*axes, names, units, stored, any(map(cf.is_simulated, opened.values())))


def same_grid(one: Sequence[Floats], other: Sequence[Floats]) -> bool:
    """Of latitudes and longitudes, in either convention."""
    return all(
        len(a) == len(b) and np.abs((a - b + 180) % 360 - 180).max() < 1e-3
        for a, b in zip(one, other, strict=True)
    )


def _stored(file: Path, variable: Any) -> Stored:
    spare = [
        name
        for name, size in variable.sizes.items()
        if name not in AXES and size > (2 if name == "expver" else 1)
    ]
    if spare or not all(axis in variable.dims and axis in variable.coords for axis in AXES):
        raise HeatwardError(
            f"{variable.name} has the dimensions {', '.join(map(str, variable.dims))}, and a grid "
            "needs time, latitude and longitude. For stations, use heatward warn."
        )
    lat, lon, times = (variable[axis].values for axis in AXES)
    if not (
        0 < lat.size * lon.size <= MAX_CELLS and (abs(lat) <= 90).all() and (abs(lon) <= 360).all()
    ):
        raise HeatwardError(f"needs from 1 to {MAX_CELLS:,} cells, with their places in degrees.")
    if times.dtype.kind != "M" or np.isnat(times).any():
        raise HeatwardError("has times that are not dates in the ordinary calendar.")
    sizes = variable.encoding.get("chunksizes") or variable.encoding.get("chunks")
    # Without chunks, values lie in rows along the last dimension.
    sizes = sizes or [*[1] * (variable.ndim - 1), variable.shape[-1]]
    if np.prod(sizes, dtype=float) > MAX_VALUES_PER_STORED_CHUNK:
        raise HeatwardError(
            f"is stored in chunks of over {MAX_VALUES_PER_STORED_CHUNK:,} values. Rechunk it."
        )
    chunk = dict(zip(variable.dims, sizes, strict=True))
    return Stored(
        file,
        str(variable.name),
        times.astype("datetime64[s]"),
        tuple(chunk[axis] for axis in AXES),
        max(variable.dtype.itemsize, 4),
    )
