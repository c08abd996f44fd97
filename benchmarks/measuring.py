"""Time and peak memory of a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from sites import HEATWARD

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")


@dataclass(frozen=True)
class Cost:
    """`megabytes` is the peak of the largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command, one_thread=False, repeat=1, folder=None) -> Cost:
    """The fastest of `repeat` runs."""
    return min((_run(command, one_thread, folder) for _ in range(repeat)), key=lambda c: c.seconds)


def heatward(*arguments, **options) -> Cost:
    return measure(HEATWARD, *arguments, **options)


def python(code, **options) -> Cost:
    return measure(sys.executable, "-c", code, **options)


def _run(command, one_thread, folder) -> Cost:
    environment = os.environ | (ONE_THREAD if one_thread else {})
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child of this process would start with this one's memory as its peak.
        timed = ["/usr/bin/time", "-q", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(timed, env=environment, cwd=folder, capture_output=True, text=True)
        seconds, (user, system, kilobytes) = time.perf_counter() - started, usage.read().split()
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr[-2000:])
    return Cost(seconds, float(user) + float(system), int(kilobytes) / 1024, done.stdout)
