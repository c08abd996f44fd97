"""Spread independent work over cores or a cluster, with Dask."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

from heatward.errors import HeatwardError, UnavailableError, needs_extra

Task = TypeVar("Task")
Result = TypeVar("Result")
MAX_WORKERS = 512
# Starting workers takes a second or two.
WORTHWHILE_SECONDS = 8.0
TASKS_AHEAD_PER_THREAD = 3
CONNECT_SECONDS, WORKER_SECONDS = 10, 120
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], 1),
    # Dask's default gives every temporary array back to the system, and page faults are slow.
    **dict.fromkeys(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"], 2**25),
    "PYTHONHASHSEED": 1,
}
_LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT,
    # Dask's watch on itself keeps interrupting the work, and nobody reads it here.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "5s",
}


@dataclass
class _Pool:
    workers: int | None
    scheduler: str | None
    stack: ExitStack

    @cached_property
    def client(self) -> Any:
        with needs_extra("grid"):
            import dask
            from distributed import Client

        if self.scheduler:
            try:
                client = self.stack.enter_context(
                    Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                )
                client.wait_for_workers(1, WORKER_SECONDS)
            except (OSError, ValueError) as error:
                raise UnavailableError(
                    f"--scheduler {self.scheduler} cannot be used ({error}). Check the address, "
                    "and that it has workers."
                ) from None
            return client
        self.stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        local = Client(
            n_workers=self.workers or _cores(),
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            set_as_default=False,
        )
        return self.stack.enter_context(local)


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def cluster(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Inside this, grids and many-station work run on Dask. The results are the same.

    With neither argument, all cores are used once a job is large enough. Local workers import the
    main script, so guard it with `if __name__ == "__main__":`.
    """
    if workers is not None and (scheduler or not 1 <= workers <= MAX_WORKERS):
        raise HeatwardError(
            f"Give --workers from 1 to {MAX_WORKERS}, or --scheduler, but not both."
        )
    with ExitStack() as stack:
        stack.callback(_pool.reset, _pool.set(_Pool(workers, scheduler, stack)))
        yield


def will_spread(seconds: float) -> bool:
    """Whether work that would take one core about this long goes to Dask."""
    pool = _pool.get()
    if pool is None or pool.scheduler or pool.workers:
        return pool is not None and pool.workers != 1
    running = "client" in vars(pool)
    return (
        seconds > WORTHWHILE_SECONDS / (8 if running else 1)
        and _cores() > 1
        and bool(find_spec("distributed"))
    )


def spread(
    function: Callable[[Task], Result], tasks: Iterable[Task], seconds: float
) -> Iterator[Result]:
    """Results in order. Few tasks are out at once, so memory does not grow with their number.

    Dask runs a lost worker's task again elsewhere, so a task must be safe to repeat.
    """
    pool = _pool.get()
    if pool is None or not will_spread(seconds):
        yield from map(function, tasks)
        return
    client, waiting = pool.client, deque[Any]()
    ahead = TASKS_AHEAD_PER_THREAD * max(sum(client.nthreads().values()), 1)
    for task in tasks:
        waiting.append(client.submit(function, task, pure=False))
        if len(waiting) > ahead:
            yield _result(waiting.popleft())
    while waiting:
        yield _result(waiting.popleft())


def _result(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise UnavailableError(
            "Several workers died on the same task, probably for lack of memory. Use fewer "
            "--workers."
        ) from None
    except CancelledError:
        raise UnavailableError("The Dask scheduler was lost. Start it, and run again.") from None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
