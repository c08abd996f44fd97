"""A grid's model: a ZIP of an ordinary model file for each chunk, and one that describes them."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from heatward import storage
from heatward.arrays import Floats
from heatward.errors import about
from heatward.forecast.forecaster import Forecaster
from heatward.risk.schemes import Scheme
from heatward.tables.archives import unpacking

FILE_KIND, FORMAT_VERSION = "grid model", 1
_DESCRIPTION = "grid"
MAX_MEMBER_BYTES = 2**30


@dataclass(frozen=True)
class GridModel:
    model: str
    scheme: Scheme
    trained_to: int
    lat: Floats
    lon: Floats
    cells_per_chunk: int


def save(path: Path, description: GridModel, chunks: Mapping[int, Path]) -> None:
    with storage.replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_DESCRIPTION, storage.pack(FILE_KIND, FORMAT_VERSION, description))
        for number, file in chunks.items():
            archive.write(file, str(number))
            file.unlink()


def describe(path: Path) -> GridModel:
    with _opened(path) as archive:
        content = _member(archive, _DESCRIPTION)
    return storage.rebuild(GridModel, storage.load(content, FILE_KIND, FORMAT_VERSION))


def load_chunk(path: Path, number: int) -> Forecaster | None:
    """None where no cell could be trained."""
    with _opened(path) as archive:
        return (
            Forecaster.load(_member(archive, str(number)))
            if str(number) in archive.NameToInfo
            else None
        )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED or member.file_size > MAX_MEMBER_BYTES:
        raise zipfile.BadZipFile("it is packed in another way")
    return archive.read(member)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    refusal = "is damaged, or was not saved by heatward grid ({error}). Train again."
    with about(path), unpacking(refusal), zipfile.ZipFile(path) as archive:
        yield archive
