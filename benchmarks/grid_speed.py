"""A simulated grid of 30 years: ten times the cells, two workers against one, and an update."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xarray as xr
from measuring import heatward

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from grids import write_grid

from heatward.weather.days import yesterday

with tempfile.TemporaryDirectory() as folder:

    def run(name, cells, workers, *options):
        cost = heatward(
            "grid",
            f"{cells}.nc",
            "-o",
            f"{name}.nc",
            "--workers",
            workers,
            *options,
            one_thread=True,
            folder=folder,
        )
        print(
            f"{name}, {cells:,} cells, workers: {workers}: {cost.seconds:.1f} s, "
            f"{1000 * cost.seconds / cells:.1f} ms a cell, {cost.megabytes:.0f} MB",
            flush=True,
        )
        return cost.seconds

    for rows in (10, 100):
        write_grid(f"{folder}/{100 * rows}.nc", rows, 100, 30, yesterday("Etc/GMT-8"))
    small = run("small", 1000, 1, "--save", "model")
    one, two = (
        run(name, 10_000, workers, "--save", "model")
        for workers, name in enumerate(("one", "two"), 1)
    )
    with ThreadPoolExecutor() as pool:
        together = max(pool.map(lambda name: run(name, 1000, 1), ("left", "right")))
    print(f"this machine runs two separate commands {2 * small / together:.2f}× as fast as one")
    run("update", 10_000, 2, "--load", "model")
    xr.testing.assert_identical(
        *(xr.load_dataset(f"{folder}/{name}.nc") for name in ("one", "two"))
    )
    print(
        f"ten times the cells: {one / small:.1f}× the time; two workers: {one / two:.2f}× as fast"
    )
    print(f"model: {Path(folder, 'model').stat().st_size / 1e7:.0f} kB a cell")
