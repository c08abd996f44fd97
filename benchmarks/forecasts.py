"""What numerical forecasts add, on real archives and on broken copies of one.

python benchmarks/forecasts.py
"""

import logging

import measuring
import polars as pl
from sites import DATA, station_file

import heatward
from heatward.verify.evidence import leads_table

logging.disable()
FOLDER = DATA / "forecasts"
CITIES = [station_file("chicago_wu"), station_file("phoenix_wu")]
NWS = FOLDER / "nws_2014_2015.csv.gz"


def rpss(start, forecasts):
    return (
        heatward.backtest(CITIES, start, forecasts=forecasts)
        .scores.filter(model="auto")["rpss"]
        .round(3)
        .to_list()
    )


def by_lead(observed, forecasts, start):
    result = heatward.backtest(
        FOLDER / observed, start, scheme="cma", forecasts=FOLDER / forecasts, daily=True
    )
    days = result.daily.join(heatward.read(FOLDER / observed), on=["site", "date"]).drop_nulls(
        "tmax"
    )
    first = days.filter((pl.col("date") - pl.col("as_of")).dt.total_days() == 1)
    inside = first["tmax"].is_between(first["tmax_p10"], first["tmax_p90"]).mean()
    rmse = ((first["tmax"] - first["tmax_mean"]) ** 2).mean() ** 0.5
    print(f"{observed}, day 1: RMSE {rmse:.3f} on {len(first)} days, {inside:.3f} inside the band")
    print(leads_table(result))


print("Chicago and Phoenix: history", rpss("2014-07-09", None), "fused", rpss("2014-07-09", NWS))
with pl.Config(float_precision=3, tbl_hide_dataframe_shape=True):
    by_lead("seoul_observed.csv.gz", "seoul_ldaps.csv.gz", "2015-01-01")
    by_lead("nws_2026_observed.csv.gz", "nws_2026.csv.gz", "2026-05-01")

real, heat = pl.read_csv(NWS), pl.col("tmax", "tmin")
broken = {
    "shuffled": heat.shuffle(0).over("site"),
    "5 °C too warm": heat + 5,
    "stuck": heat.drop_nulls().first().over("site"),
}
print("From 60 days after the first run: history", rpss("2014-09-07", None))
for name, change in broken.items():
    print(f"  {name}", rpss("2014-09-07", real.with_columns(change)))

print("Good for a year, then broken; from 60 days later: history", rpss("2015-07-01", None))
for name, change in broken.items():
    runs = pl.concat(
        [
            real.filter(pl.col("issued") < "2015-05-01"),
            real.filter(pl.col("issued") >= "2015-05-01").with_columns(change),
        ]
    )
    print(f"  {name}", rpss("2015-07-01", runs))

command = ["backtest", *CITIES, "--from", "2014-07-09"]
without, with_forecasts = (
    min(measuring.heatward(*command, *extra, one_thread=True).cpu_seconds for _ in range(3))
    for extra in ([], ["--forecasts", NWS])
)
print(f"CPU time with forecasts: {with_forecasts / without:.2f} times that without")
