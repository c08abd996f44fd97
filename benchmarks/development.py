"""Score models on the years before each site's test period. Choose settings here, and only here.

python benchmarks/development.py [MODEL] [GROUP,...]
"""

import datetime as dt
import logging
import sys
from collections import defaultdict
from collections.abc import Iterator

import polars as pl
from sites import station_file, test_starts

import heatward
from heatward.weather.days import to_date, to_day
from heatward.weather.record import Weather
from heatward.weather.sources import load_weather


def new_year(year: int) -> int:
    return to_day(dt.date(year, 1, 1))


def tasks() -> Iterator[tuple[str, Weather, dt.date]]:
    """Short records, long ones, and long ones cut to seven years; sites with one start together."""
    grouped = defaultdict(dict)
    for site, test_from in test_starts().items():
        record = load_weather(station_file(site)).records[site]
        first, end = to_date(record.first).year, test_from.year
        spans = [("short", first, first + 5, end)]
        if end - first > 9:
            cuts = [year for year in range(end, end - 18, -6) if year - 11 >= first]
            spans = [("long", first, end - 6, end)] + [("cut", y - 11, y - 4, y) for y in cuts]
        for group, since, start, stop in spans:
            grouped[group, start][site] = record.between(new_year(since), new_year(stop) - 1)
    for (group, start), records in grouped.items():
        yield group, Weather(records), dt.date(start, 1, 1)


def score(model: str, chosen: list[tuple[str, Weather, dt.date]]) -> pl.DataFrame:
    scores = pl.concat(
        heatward.backtest(weather, start, model=model).site_scores.with_columns(group=pl.lit(group))
        for group, weather, start in chosen
    )
    own = scores.filter(model=model)
    return own.pivot(
        "horizon", index="group", values=["rpss", "macro_f1"], aggregate_function="mean"
    )


if __name__ == "__main__":
    logging.disable()
    groups = sys.argv[2] if len(sys.argv) > 2 else "short,long,cut"
    chosen = [task for task in tasks() if task[0] in groups]
    with pl.Config(float_precision=3):
        print(score(sys.argv[1] if len(sys.argv) > 1 else "auto", chosen))
