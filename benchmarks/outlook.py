"""Fit and a 30-day outlook with an 80 % band, against mlforecast. CPU time on one thread.

Speed is on 1,000 simulated sites of ten years; pinball loss on the real sites, from days in
their test years. `make bench` installs the peer.
"""

import datetime as dt
import logging
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import measure, python
from sites import simulated_sites, station_file, test_starts

import heatward

PEER = [
    Path(__file__).resolve().parents[1] / ".venv/peers/bin/python",
    Path(__file__).with_name("peer_mlforecast.py"),
]
OURS = """
import time, polars as pl
from heatward import Forecaster
weather = pl.read_parquet("in.parquet", columns=["site", "date", *{columns}])
started, last = time.process_time(), weather["date"].max()
forecaster = Forecaster().fit(weather, last)
forecaster.outlook(weather, last)
print(time.process_time() - started)
forecaster.warn(weather, last)
print(time.process_time() - started)
"""
# Days after each site's test years begin.
ORIGINS = range(15, 700, 91)
LAST = dt.date(2020, 1, 1)


def peer(model, folder, columns=("tmax",)):
    return measure(
        *PEER, model, "in.parquet", "out.parquet", ",".join(columns), one_thread=True, folder=folder
    )


def speed(folder):
    simulated_sites(1000, 10, 20_000).write_parquet(folder / "in.parquet")
    for columns, models in (
        (["tmax"], ["linear", "lightgbm"]),
        (["tmax", "tmin", "dewpoint"], ["linear"]),
    ):
        ours = python(OURS.format(columns=columns), one_thread=True, folder=folder)
        outlook, levels = map(float, ours.output.split())
        print(
            f"{', '.join(columns)}: {outlook:.1f} s, {ours.megabytes:.0f} MB; with levels and "
            f"words {levels:.1f} s"
        )
        for model in models:
            cost = peer(model, folder, columns)
            print(
                f"  {model}: {float(cost.output):.1f} s, {cost.megabytes:.0f} MB: "
                f"{float(cost.output) / outlook:.1f}×"
            )


def pinball(outlook, observed):
    rows, losses = outlook.join(observed.drop_nulls(), on=["site", "date"]), []
    for chance, column in ((0.1, "tmax_p10"), (0.5, "tmax_mean"), (0.9, "tmax_p90")):
        error = (rows["tmax"] - rows[column]).to_numpy()
        losses.append(np.maximum(chance * error, (chance - 1) * error).mean())
    return np.mean(losses)


def accuracy(folder):
    """Both get tmax alone. mlforecast cannot take gaps, so its input is interpolated."""
    tables = {
        site: heatward.read(station_file(site)).select("site", "date", "tmax")
        for site in test_starts()
    }
    losses = {"heatward": [], "linear": [], "lightgbm": []}
    for offset in ORIGINS:
        # Moved onto one calendar, by whole years.
        moved = pl.concat(
            tables[site].with_columns(
                pl.col("date") + pl.duration(days=round(365.25 * (LAST.year - start.year)))
            )
            for site, start in test_starts().items()
        )
        as_of = LAST + dt.timedelta(offset)
        past = moved.filter(pl.col("date") <= as_of)
        past = past.filter(
            pl.col("site").is_in(past.filter(date=as_of).drop_nulls()["site"].implode())
        )
        ours = heatward.Forecaster().fit(past, as_of).outlook(past, as_of)
        past.with_columns(pl.col("tmax").interpolate().over("site")).drop_nulls().write_parquet(
            folder / "in.parquet"
        )
        observed = moved.join(ours, on=["site", "date"], how="semi")
        losses["heatward"].append(pinball(ours, observed))
        for model in ("linear", "lightgbm"):
            peer(model, folder)
            losses[model].append(pinball(pl.read_parquet(folder / "out.parquet"), observed))
    print(
        "pinball loss, °C:", {name: round(float(np.mean(own)), 3) for name, own in losses.items()}
    )


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
        accuracy(Path(scratch))
