"""Converting simulated hourly rows, and warning for a cached place. Whole commands, best of three.

python benchmarks/reading.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from open_meteo_server import OpenMeteo

HEATWARD = Path(sys.executable).with_name("heatward")
BARE = """
import sys, polars as pl
hours = pl.read_csv(sys.argv[1])
days = hours.group_by("site", pl.col("time").str.slice(0, 10))
days.agg(tmax=pl.max("temp"), tmin=pl.min("temp"), tmean=pl.mean("temp"), rh=pl.mean("rh"))
"""


def seconds(*command, **environment):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return min(times)


def write_hours(path, sites, hours):
    random, hour = np.random.default_rng(0), np.tile(np.arange(hours), sites)
    heat = 15 + 10 * np.sin(hour / 1395) + 5 * np.sin((hour - 9) / 24 * 2 * np.pi)
    table = {
        "site": pl.Series([f"station{n}" for n in range(sites)]).gather(
            np.arange(sites).repeat(hours)
        ),
        "time": (np.datetime64("2010-01-01T00") + hour).astype("datetime64[ms]"),
        "temp": (heat + random.normal(size=len(hour))).round(1),
        "rh": random.uniform(30, 90, len(hour)).round(1),
    }
    pl.DataFrame(table).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S")


def main(folder):
    for sites in (10, 100):
        write_hours(folder / "hours.csv", sites, 100_000)
        bare = seconds(sys.executable, "-c", BARE, folder / "hours.csv")
        ours = seconds(HEATWARD, "convert", folder / "hours.csv", "-o", folder / "days.csv")
        print(
            f"{sites / 10:g} million rows: convert {ours:.2f} s, bare polars {bare:.2f} s, "
            f"{ours / bare:.2f}x"
        )
    with OpenMeteo() as server:
        local = {"HEATWARD_OPEN_METEO_URL": server.url, "HEATWARD_CACHE": str(folder)}
        seconds(HEATWARD, "fetch", "Wuhan", "-o", folder / "place.csv", **local)
        place, file = (
            seconds(HEATWARD, "warn", source, **local)
            for source in ("--place=Wuhan", folder / "place.csv")
        )
        server.shutdown()
    print(
        f"warn --place {place:.2f} s, warn FILE {file:.2f} s, {place / file:.2f}x; first "
        f"download: {server.weight:.0f} calls"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
