"""Progress of long work, on standard error. Silent unless the caller turns it on."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger("heatward.progress")
SECONDS_BETWEEN_LINES = 5.0


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items; show a bar on a terminal, or a line now and then in a log."""
    total = len(items) if isinstance(items, Sized) else total
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        yield from rich.progress.track(items, label, total, console=console, transient=True)
        return
    reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - reported > SECONDS_BETWEEN_LINES:
            log.info("%s: %d%s", label, done, f" of {total}" if total else "")
            reported = time.monotonic()
