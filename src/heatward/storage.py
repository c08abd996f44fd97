"""Atomic writes, and versioned files of arrays and plain values that hold no code."""

import dataclasses
import json
import os
import secrets
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import safetensors
import safetensors.numpy

from heatward.errors import HeatwardError

T = TypeVar("T")
PathLike = str | os.PathLike[str]
_ARRAY = "\0array"


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Yield a draft that becomes `path` only once it is whole, and on disk if `durable`."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or device cannot be renamed over
            yield target
            return
        target = target.resolve()
        draft = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
        try:
            yield draft
            if durable:
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise HeatwardError(f"Cannot write {path}: {error.strerror or error}.") from error


def write(path: PathLike, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def save(path: PathLike, kind: str, version: int, content: Any) -> None:
    write(path, pack(kind, version, content))


def pack(kind: str, version: int, content: Any) -> bytes:
    """Dataclasses, mappings, sequences, arrays and plain values as one safetensors file."""
    arrays: dict[str, np.ndarray] = {}
    text = json.dumps(_outline(content, arrays))
    header = {"kind": kind, "version": str(version), "content": text}
    header["checksum"] = _checksum(text, arrays)
    return safetensors.numpy.save(arrays, header)


def _outline(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON can hold it, with its arrays moved to `arrays`."""
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {_ARRAY: name}
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: _outline(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_outline(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def load(source: PathLike | bytes, kind: str, version: int) -> Any:
    """Read what `save` or `pack` gave. Dataclasses come back as dictionaries: see `rebuild`.

    Older versions open too: so far they only lack fields that have defaults.
    """
    name = f"The stored {kind}" if isinstance(source, bytes) else source
    if not isinstance(source, bytes) and not Path(source).is_file():
        raise HeatwardError(f"{name}: no such file. Check the path.")
    damaged = f"{name} is damaged, or is not a Heatward {kind} file. Restore it or train again."
    try:
        header, arrays = _opened(source)
    except (safetensors.SafetensorError, OSError, KeyError, TypeError) as error:
        raise HeatwardError(damaged) from error
    if header.get("kind") != kind:
        raise HeatwardError(damaged)
    if header.get("version") not in [str(known) for known in range(1, version + 1)]:
        raise HeatwardError(
            f"{name} has format version {header.get('version')}, and this Heatward reads "
            f"up to {version}. Upgrade Heatward, or train again."
        )
    text = header.get("content", "")
    if header.get("checksum") != _checksum(text, arrays):
        raise HeatwardError(damaged)
    return json.loads(text, object_hook=lambda o: arrays[o[_ARRAY]] if _ARRAY in o else o)


def _opened(source: PathLike | bytes) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    if isinstance(source, bytes):
        arrays = safetensors.numpy.load(source)  # checks the layout, but returns no metadata
        return json.loads(source[8 : 8 + int.from_bytes(source[:8], "little")])[
            "__metadata__"
        ], arrays
    with safetensors.safe_open(source, framework="numpy") as file:
        return file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def rebuild(kind: type[T], value: Any) -> T:
    """Turn loaded dictionaries and lists back into `kind`, following its type annotations."""
    hint: Any = kind
    origin, parts = get_origin(hint), get_args(hint)
    rebuilt = value
    if value is None:
        pass
    elif isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints = _annotations(hint)
        rebuilt = hint(**{name: rebuild(hints[name], item) for name, item in value.items()})
    elif origin is dict:
        rebuilt = {key: rebuild(parts[1], item) for key, item in value.items()}
    elif origin in (list, tuple):
        rebuilt = origin(rebuild(parts[0], item) for item in value)
    elif type(None) in parts:
        rebuilt = rebuild(parts[0], value)
    return rebuilt


_known_annotations: dict[type, dict[str, Any]] = {}


def _annotations(kind: type) -> dict[str, Any]:
    if kind not in _known_annotations:
        _known_annotations[kind] = get_type_hints(kind)
    return _known_annotations[kind]


def _checksum(text: str, arrays: Mapping[str, np.ndarray]) -> str:
    """A flipped bit in a threshold must not pass for a mild summer."""
    checksum = zlib.crc32(text.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return f"{checksum:08x}"
