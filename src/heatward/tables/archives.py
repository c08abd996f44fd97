"""The files inside a file: gzip, ZIP and tar, told by their content and bounded in size."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from heatward.errors import HeatwardError

MAX_BYTES = 2**31
MAX_UPLOAD_BYTES = 2**26
MOST_UNPACKED = 100  # times its own size
MAX_MEMBERS = 20_000
MAX_DEPTH = 3
_DAMAGE = (
    ValueError,
    KeyError,
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    RuntimeError,
)


@dataclass(frozen=True)
class Member:
    name: str
    content: bytes

    def __str__(self) -> str:
        return self.name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    @property
    def is_netcdf(self) -> bool:
        return self.content.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"))

    @property
    def is_workbook(self) -> bool:
        if self.content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(
                    archive.namelist()
                )
        return self.content.startswith(b"\xd0\xcf\x11\xe0")


def unpack(source: Path | Member) -> list[Member]:
    """A file on disk, or an upload. A plain file is its own only member."""
    with unpacking("cannot be read ({error}). Check the file, or copy it again."):
        if isinstance(source, Path):
            with source.open("rb") as file:
                budget = _Budget(MAX_BYTES)
                budget.spend(source.stat().st_size)
                content = file.read() if source.is_file() else budget.read(file)
            source, limit = Member(source.name, content), MAX_BYTES
        else:
            limit = MAX_UPLOAD_BYTES
        budget = _Budget(min(limit, MAX_UPLOAD_BYTES + MOST_UNPACKED * len(source.content)))
        return list(_members(source, budget, 0))


@contextmanager
def unpacking(refusal: str) -> Iterator[None]:
    """Turn the many errors of a damaged archive into `refusal`, with their text for `{error}`."""
    try:
        yield
    except HeatwardError:
        raise
    except _DAMAGE as error:
        raise HeatwardError(refusal.format(error=error)) from None


class _Budget:
    """Shared by everything in one file, however deeply packed."""

    def __init__(self, max_bytes: int) -> None:
        self.limit, self.bytes, self.members = max_bytes, max_bytes, MAX_MEMBERS

    def spend(self, size: int) -> None:
        self.bytes -= size
        if self.bytes < 0 or self.members < 0:
            raise HeatwardError(
                f"holds over {self.limit >> 20:,} MiB or {MAX_MEMBERS:,} files. Split it by site, "
                "or unpack it first."
            )

    def read(self, file: IO[bytes] | gzip.GzipFile) -> bytes:
        self.members -= 1
        content = io.BytesIO()
        while chunk := file.read(2**20):
            self.spend(content.write(chunk))
        self.spend(0)
        return content.getvalue()


def _members(member: Member, budget: _Budget, depth: int) -> Iterator[Member]:
    if depth > MAX_DEPTH:
        raise HeatwardError(f"has archives nested over {MAX_DEPTH} deep. Unpack it first.")
    packed = io.BytesIO(member.content)
    if member.content.startswith(b"\x1f\x8b"):
        yield from _members(
            Member(member.name, budget.read(gzip.GzipFile(fileobj=packed))), budget, depth + 1
        )
    elif member.content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(packed) as archive:
            entries = [
                entry
                for entry in archive.infolist()
                if not entry.is_dir() and "__MACOSX" not in entry.filename
            ]
            if member.is_workbook:
                budget.spend(sum(entry.file_size for entry in entries))
                yield member
                return
            for entry in entries:
                yield from _members(
                    Member(entry.filename, budget.read(archive.open(entry))), budget, depth + 1
                )
    elif member.content[257:262] == b"ustar":
        with tarfile.open(fileobj=packed) as tar:
            for item in tar:
                if item.isfile() and (file := tar.extractfile(item)):
                    yield from _members(Member(item.name, budget.read(file)), budget, depth + 1)
    else:
        yield member
