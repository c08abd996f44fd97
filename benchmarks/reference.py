"""A Dutch station cut to one year, with another as its reference, against its whole record.

python benchmarks/reference.py
"""

import datetime as dt
import logging
from itertools import permutations

import numpy as np
import polars as pl
from sites import station_file

import heatward
from heatward.verify.scores import ranked_probability_scores, skill

logging.disable()
STATIONS = ["cabauw_knmi", "herwijnen_knmi", "hupsel_knmi", "lelystad_knmi"]
rows = []
for site, lender in permutations(STATIONS, 2):
    weather = heatward.read(station_file(site))
    short = weather.filter(pl.col("date") >= dt.date(2021, 1, 1))
    whole = heatward.backtest(weather, "2022-01-01")
    borrowed = heatward.backtest(short, "2022-01-01", reference=station_file(lender))
    uncorrected = heatward.backtest(station_file(lender), "2022-01-01", model="persistence")
    true, ours, theirs = (
        run.histories[0].site.thresholds.values for run in (whole, borrowed, uncorrected)
    )
    # Both are judged by the levels, and the calendar, of the site's own whole record.
    truth, lent = (run.replays["auto"].cases[site][0] for run in (whole, borrowed))
    chances = lent.chances[np.searchsorted(lent.as_of, truth.as_of)]
    rows.append(
        {
            "threshold error": np.abs(ours - true).mean(),
            "if uncorrected": np.abs(theirs - true).mean(),
            "short RPSS": skill(
                ranked_probability_scores(chances, truth.observed), truth.errors()[1]
            ),
            "with whole record": skill(*truth.errors()),
        }
    )
with pl.Config(float_precision=3):
    print(pl.DataFrame(rows).describe().filter(pl.col("statistic").is_in(["mean", "min", "max"])))
