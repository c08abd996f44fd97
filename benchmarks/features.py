"""Every feature through each interface, on a small and a large input, as one table.

The inputs are simulated, from a new seed each run. CLI cells are whole processes. Python cells
leave out imports, but their memory does not. HTTP cells are one request to a running service.
"""

import datetime as dt
import re
import secrets
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from measuring import heatward, python
from sites import simulated_sites

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from grids import write_grid
from health_counts import health_counts
from receivers import wait_until
from serving import Command, write_settings

from heatward.weather.days import to_date, yesterday

SEED, LAST = secrets.randbelow(10**6), yesterday("UTC") - 1
AS_OF, START = to_date(LAST), to_date(LAST - 730)
SIZES = {
    "small": {"sites": 1, "hours": 20_000, "cells": 5, "regions": 1, "rows": 5000},
    "large": {"sites": 300, "hours": 3_000_000, "cells": 30, "regions": 50, "rows": 100_000},
}
SETUP = """
import time, numpy as np, polars as pl
from heatward import Forecaster, backtest, calibrate, read
{imports}
started = time.perf_counter()
{code}
print(time.perf_counter() - started)
"""
STREAM = """
table = pl.read_csv("stream.csv")
for block in table.iter_slices(1000):
    rows, labels = block.drop("label").to_numpy(), block["label"].to_numpy()
    if hasattr(model, "classes_"):
        model.predict(rows)
    model.partial_fit(rows, labels)
"""
RIVER = """
for row in pl.read_csv("stream.csv").iter_rows(named=True):
    label = row.pop("label")
    model.predict_one(row)
    model.learn_one(row, label)
"""
BARE_DAYS = """
hours = pl.read_csv("hours.csv", try_parse_dates=True)
hours.group_by("site", pl.col("time").dt.date()).agg(pl.col("temp").max())
"""
# Feature: its size, command, Python (imports, code), and a peer (name, imports, code).
FEATURES = {
    "convert hours": (
        "{hours:,} rows",
        "convert hours.csv -o days.csv --timezone UTC",
        ("", "read('hours.csv', timezone='UTC')"),
        ("bare polars", "", BARE_DAYS),
    ),
    "train": (
        "{sites} × 12 years",
        "train sites.csv -o model",
        ("", "Forecaster().fit('sites.csv').save('model')"),
        None,
    ),
    "warn --load": (
        "{sites} × 12 years",
        f"warn sites.csv --load model --as-of {AS_OF} --format json",
        ("", f"Forecaster.load('model').warn('sites.csv', '{AS_OF}')"),
        None,
    ),
    "warn with forecasts": (
        "{sites} × 90 runs",
        f"warn sites.csv --load model --as-of {AS_OF} --forecasts runs.csv --format json",
        ("", f"Forecaster.load('model').warn('sites.csv', '{AS_OF}', forecasts='runs.csv')"),
        None,
    ),
    "backtest": (
        "{sites} × 2 years",
        f"backtest sites.csv --from {START}",
        ("", f"backtest('sites.csv', '{START}').scores"),
        None,
    ),
    "backtest --report": (
        "{sites} × 2 years",
        f"backtest sites.csv --from {START} --report report",
        None,
        None,
    ),
    "calibrate": (
        "{regions} × 12 years",
        "calibrate counts.csv --outcome deaths --exposure tmean -o scheme.toml",
        ("", "calibrate('counts.csv', 'deaths', 'tmean').save_scheme('scheme.toml')"),
        None,
    ),
    "grid": (
        "{cells}² cells × 12 years",
        f"grid grid.nc -o out.nc --as-of {AS_OF} --save grid.model",
        ("from heatward import warn_grid", f"warn_grid('grid.nc', '{AS_OF}', save='grid.model')"),
        None,
    ),
    "grid --load": (
        "{cells}² cells",
        f"grid grid.nc -o out.nc --as-of {AS_OF} --load grid.model",
        ("from heatward import warn_grid", f"warn_grid('grid.nc', '{AS_OF}', load='grid.model')"),
        None,
    ),
    "stream": (
        "{rows:,} rows",
        "stream stream.csv --label label --block 1000",
        ("from heatward.drift import DriftEnsemble\nmodel = DriftEnsemble()", STREAM),
        ("river", "from river.forest import ARFClassifier\nmodel = ARFClassifier(seed=0)", RIVER),
    ),
}


def write_inputs(folder, sites, hours, cells, regions, rows):
    random = np.random.default_rng(SEED)
    table = simulated_sites(sites, 12, LAST, SEED)
    table.write_csv(folder / "sites.csv")
    recent = table.filter(pl.col("date") > to_date(LAST - 90)).select("site", "date", "tmax")
    runs = pl.concat(
        recent.with_columns(issued=pl.col("date") - dt.timedelta(lead)) for lead in range(7)
    )
    runs.with_columns(tmax=(runs["tmax"] + random.normal(1, 1.5, len(runs))).round(1)).write_csv(
        folder / "runs.csv"
    )
    site, hour = np.divmod(np.arange(hours), 100_000)
    temp = 15 + 6 * np.sin(hour * np.pi / 12) + random.normal(0, 1, hours)
    readings = {
        "site": site,
        "time": np.datetime64("2010-01-01", "ms") + hour * 3_600_000,
        "temp": temp.round(1),
    }
    pl.DataFrame(readings).write_csv(folder / "hours.csv", datetime_format="%FT%T")
    pl.concat(
        health_counts(SEED + n, 12, 200, summer=27).with_columns(region=n) for n in range(regions)
    ).write_csv(folder / "counts.csv")
    write_grid(folder / "grid.nc", cells, cells, 12, LAST)
    features, turn = random.normal(size=(rows, 8)), np.linspace(0, 3, rows)
    label = (features[:, 0] * np.cos(turn) + features[:, 1] * np.sin(turn) > 0).astype(int)
    pl.DataFrame(features.round(3)).with_columns(label=label).write_csv(folder / "stream.csv")
    return recent, runs


def cell(seconds, megabytes):
    return f"{seconds:.{2 if seconds >= 0.1 else 3}f} s, {megabytes:.0f} MB"


def in_python(folder, imports, code):
    cost = python(SETUP.format(imports=imports, code=code), folder=folder)
    return cell(float(cost.output), cost.megabytes)


def over_http(folder, size, recent, runs):
    home = {"name": "home", "sensors": ["roof"], "timezone": "UTC"}
    service = Command(
        write_settings(folder, site=[{"file": "sites.csv", "timezone": "UTC"}, home])
    ).start()

    def idle():
        time.sleep(0.2)
        metrics = service.http.get("/metrics").text
        return "updating 0.0" in metrics and "rounds_total 0.0" not in metrics

    def timed(request):
        wait_until(idle, 300)
        answer = request()
        answer.raise_for_status()
        peak = re.search(
            r"VmHWM:\s+(\d+)", Path(f"/proc/{service.process.pid}/status").read_text()
        )[1]
        return cell(answer.elapsed.total_seconds(), int(peak) / 1024)

    count, now = size["rows"] // 2, int(time.time())
    readings = [
        {"site": "home", "node": "roof", "time": now - 60 * n, "temp": 21.5} for n in range(count)
    ]
    sites = "sites: {sites}".format(**size)
    requests = {
        ("all warnings", sites): lambda: service.http.get("/api/v1/warnings"),
        ("dashboard", sites): lambda: service.http.get("/"),
        ("site page", sites): lambda: service.http.get("/site?name=site0"),
        ("CAP feed", sites): lambda: service.http.get("/cap/feed.atom"),
        ("post observations", f"{len(recent):,} rows"): lambda: service.post(
            "observations", recent.write_csv(), None
        ),
        ("post forecasts", f"{len(runs) // 2:,} rows"): lambda: service.post(
            "forecasts", runs[: len(runs) // 2].write_csv(), None
        ),
        ("post readings", f"{count:,} rows"): lambda: service.post("readings", readings, None),
    }
    try:
        for (feature, words), request in requests.items():
            yield [feature, words, "", "", timed(request), ""]
    finally:
        service.kill()


def main():
    rows = []
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as name:
            tables = write_inputs(folder := Path(name), **size)
            for feature, (words, command, ours, peer) in FEATURES.items():
                print(f"{feature}, {words.format(**size)}", file=sys.stderr)
                cost = heatward(*command.split(), folder=folder)
                beside = f"{peer[0]}: {in_python(folder, *peer[1:])}" if peer else ""
                own = in_python(folder, *ours) if ours else ""
                rows.append(
                    [
                        feature,
                        words.format(**size),
                        cell(cost.seconds, cost.megabytes),
                        own,
                        "",
                        beside,
                    ]
                )
            rows += over_http(folder, size, *tables)
    half = len(rows) // 2
    print(
        f"Seed {SEED}.\n\n| Feature | Simulated input | CLI | Python | HTTP | Peer "
        "|\n|---|---|---|---|---|---|"
    )
    for pair in zip(rows[:half], rows[half:], strict=True):
        print(*(f"| {' | '.join(row)} |" for row in pair), sep="\n")


if __name__ == "__main__":
    main()
