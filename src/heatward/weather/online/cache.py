"""One versioned file for each thing downloaded, written atomically under a lock."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from heatward import storage
from heatward.errors import HeatwardError, UnavailableError
from heatward.weather.online.settings import Online

log = logging.getLogger(__name__)
T = TypeVar("T")
FILE_KIND, FORMAT_VERSION = "cache", 1
LOCK_SECONDS = 900


@dataclass(frozen=True)
class Entry:
    path: Path

    @classmethod
    def of(cls, online: Online, api: str, subject: str) -> "Entry":
        """Entries are by server, so that a trial with one cannot feed another's warnings."""
        server = online.url(api).replace("//customer-", "//")
        return cls(
            online.cache
            / f"{api}-{hashlib.sha256(f'{server} {subject}'.encode()).hexdigest()[:24]}.safetensors"
        )

    def load(self, kind: type[T]) -> T | None:
        if not self.path.exists():
            return None
        try:
            return storage.rebuild(kind, storage.load(self.path, FILE_KIND, FORMAT_VERSION))
        except HeatwardError:
            log.warning(
                "%s is damaged or from a later Heatward, and will be downloaded again.", self.path
            )
            return None

    def save(self, content: Any) -> None:
        storage.save(self.path, FILE_KIND, FORMAT_VERSION, content)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A second process waits here, and then finds the work done."""
        import filelock

        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.path.with_suffix(".lock")).acquire(LOCK_SECONDS)
        except filelock.Timeout:
            raise UnavailableError(
                "Another Heatward is still downloading this place. Try again later."
            ) from None
        except OSError as error:
            raise HeatwardError(
                f"Cannot use the cache in {self.path.parent}: {error.strerror}. Set "
                "HEATWARD_CACHE to a folder of yours."
            ) from None
        with lock:
            yield
