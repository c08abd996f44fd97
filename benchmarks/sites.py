"""The sites that benchmarks run on: real ones, which are not part of the project, or simulated."""

import datetime as dt
import sys
from pathlib import Path

import numpy as np
import polars as pl

from heatward.weather.record import Weather
from heatward.weather.simulate import SimulatedClimate, simulate

HEATWARD = Path(sys.executable).with_name("heatward")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def station_file(site: str) -> Path:
    return DATA / "weather" / f"{site}.csv.gz"


def test_starts() -> dict[str, dt.date]:
    sites = pl.read_csv(DATA / "weather" / "sites.csv", try_parse_dates=True)
    return dict(sites.select("site", "test_from").rows())


def simulated_sites(count: int, years: int, last: int, seed: int = 0) -> pl.DataFrame:
    """Each in its own climate, and in high summer on day `last`, when forecasts cost most."""
    random, records = np.random.default_rng(seed), {}
    for number in range(count):
        summer, winter = random.uniform((24, 0), (38, 18))
        climate = SimulatedClimate(summer, winter, hottest_day_of_year=last % 365.2425)
        records[f"site{number}"] = simulate(f"site{number}", last, years, climate, seed + number)
    return (
        Weather(records).to_frame().select("site", "date", "tmax", "tmin", "dewpoint", "simulated")
    )
