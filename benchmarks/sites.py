"""The real stations that benchmarks run on. They are not part of the project."""

import datetime as dt
from pathlib import Path

import polars as pl

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def station_file(site: str) -> Path:
    return DATA / "weather" / f"{site}.csv.gz"


def test_starts() -> dict[str, dt.date]:
    sites = pl.read_csv(DATA / "weather" / "sites.csv", try_parse_dates=True)
    return dict(sites.select("site", "test_from").rows())
