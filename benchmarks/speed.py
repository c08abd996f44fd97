"""Whole commands against the published XGBoost, against importing our libraries, and at ten
times the size. Large inputs are simulated. `--backtest` adds the 29-site backtest (12 minutes).
"""

import sys
import tempfile
from collections import defaultdict

from measuring import heatward, python
from sites import simulated_sites, station_file, test_starts

from heatward.weather.days import yesterday


def backtest_seconds(model, folder):
    groups = defaultdict(list)
    for site, start in test_starts().items():
        groups[start].append(station_file(site))
    options = ["--model", model, "--predictions", "predictions.csv", "--workers", 1]
    return sum(
        heatward(
            "backtest", *files, "--from", start, *options, one_thread=True, folder=folder
        ).cpu_seconds
        for start, files in groups.items()
    )


def main(folder):
    def train(file, *options, repeat=1):
        return heatward(
            "train",
            file,
            "-o",
            "model",
            "--workers",
            1,
            *options,
            one_thread=True,
            repeat=repeat,
            folder=folder,
        )

    def sites(count, years):
        simulated_sites(count, years, yesterday()).write_csv(
            file := f"{folder}/{count}x{years}.csv"
        )
        return file

    munich = station_file("munich_dwd")
    theirs, ours = (
        train(munich, "--model", "xgboost").cpu_seconds,
        train(munich, repeat=3).cpu_seconds,
    )
    print(f"train munich_dwd: {ours:.2f} CPU s against {theirs:.1f}: {theirs / ours:.0f}×")

    libraries = python("import numpy, polars", repeat=15).seconds
    warn = ("warn", munich, "--load", "model", "--as-of", "2022-12-31")
    for name, arguments in {"--help": ["--help"], "warn --load": warn}.items():
        ours = heatward(*arguments, repeat=15, folder=folder).seconds
        print(
            f"{name}: {ours:.3f} s against {libraries:.3f} for the imports: {ours / libraries:.2f}×"
        )

    hundred, thousand = train(sites(100, 10)), train(sites(1000, 10))
    theirs, ours = (
        train(sites(4, 10), "--model", "xgboost").cpu_seconds / 4,
        thousand.cpu_seconds / 1000,
    )
    print(
        f"train, each of 1,000 sites: {1000 * ours:.1f} CPU ms against {theirs:.1f} s: "
        f"{theirs / ours:.0f}×"
    )
    print(f"ten times the sites: {thousand.seconds / hundred.seconds:.1f}× the time")
    short, long = (train(sites(200, years), "--scheme", "cma").seconds for years in (3, 30))
    print(f"ten times the years: {long / short:.1f}× the time")
    if "--backtest" in sys.argv:
        ours, theirs = (backtest_seconds(model, folder) for model in ("auto", "xgboost"))
        print(f"backtest of 29 sites: {ours:.1f} CPU s against {theirs:.0f}: {theirs / ours:.0f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
