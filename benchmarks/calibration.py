"""Reliability of the chances, and coverage of the 80 % band, over every site's test period.

python benchmarks/calibration.py
"""

import logging

import numpy as np
import polars as pl
from sites import station_file, test_starts

import heatward
from heatward.risk.levels import HORIZONS
from heatward.verify.cases import cases_by_horizon
from heatward.weather.days import day_of_year
from heatward.weather.record import Weather


def band_rows(result: "heatward.verify.backtest.Backtest") -> pl.DataFrame:
    """Warm season: the 120 dates with the highest mean tmax in the reference years."""
    history = result.replays["auto"].forecasts[0].history
    days = (
        Weather({"": history.record})
        .to_frame()
        .with_columns(doy=day_of_year(history.record.days) % 365)
    )
    reference = history.record.between(history.site.reference_start, result.start - 1)
    past, dates = reference["tmax"], day_of_year(reference.days)
    near = [past[np.abs((dates - doy + 182) % 365 - 182) <= 15] for doy in range(365)]
    usual = pl.DataFrame(
        {
            "doy": np.arange(365),
            "mean": [np.nanmean(values) for values in near],
            "usual_width": [np.ptp(np.nanquantile(values, [0.1, 0.9])) for values in near],
        }
    )
    warm = days.drop_nulls("tmax").join(usual.top_k(120, by="mean"), on="doy")
    return result.daily.join(warm, on="date").select(
        "usual_width",
        day=(pl.col("date") - pl.col("as_of")).dt.total_days(),
        inside=pl.col("tmax").is_between(pl.col("tmax_p10"), pl.col("tmax_p90")),
        width=pl.col("tmax_p90") - pl.col("tmax_p10"),
    )


def main() -> None:
    logging.disable()
    chances, bands = [], []
    for site, start in test_starts().items():
        result = heatward.backtest(station_file(site), start, daily=True)
        bands.append(band_rows(result))
        for horizon, cases in zip(
            HORIZONS, cases_by_horizon(result.replays["auto"].forecasts[0]), strict=True
        ):
            columns = {
                "horizon": horizon.name,
                "chance": cases.chances[:, 0],
                "happened": cases.observed > 0,
            }
            chances.append(pl.DataFrame(columns))
    pooled = pl.concat(chances).with_columns(horizon=pl.lit("all"))
    tenths = (
        pl.concat([*chances, pooled])
        .group_by("horizon", tenth=(pl.col("chance") * 10).floor().clip(0, 9))
        .agg(pl.len(), gap=pl.col("happened").mean() - pl.col("chance").mean())
        .filter(pl.col("len") > 200)
    )
    with pl.Config(float_precision=3, tbl_rows=12):
        print("Observed frequency less the chance of level 1 or worse")
        print(
            tenths.sort("horizon", descending=True)
            .pivot("horizon", index="tenth", values="gap")
            .sort("tenth")
        )
        print(
            pl.concat(bands)
            .filter(pl.col("day").is_in([1, 3, 7]))
            .group_by("day")
            .mean()
            .sort("day")
        )


if __name__ == "__main__":
    main()
