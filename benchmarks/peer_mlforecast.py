"""mlforecast's side of `outlook.py`, run in its own environment: MODEL INPUT OUTPUT [COLUMN,...]

It prints the CPU seconds of fitting and forecasting, without imports or reading.
"""

import sys
import time

import numpy as np
import polars as pl
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.utils import PredictionIntervals
from sklearn.linear_model import LinearRegression

# Past forecasts for its conformal intervals. More would be slower.
WINDOWS = 5


def season_sine(dates):
    return np.sin(2 * np.pi * dates.dayofyear / 365.25)


def season_cosine(dates):
    return np.cos(2 * np.pi * dates.dayofyear / 365.25)


def main(model, source, target, columns="tmax"):
    table = pl.read_parquet(source).unpivot(columns.split(","), index=["site", "date"])
    series = table.select(
        unique_id=pl.col("site") + "/" + pl.col("variable"), ds="date", y="value"
    ).to_pandas()
    series["unique_id"] = series["unique_id"].astype("category")
    started = time.process_time()
    forecaster = MLForecast(
        {"mean": LinearRegression() if model == "linear" else LGBMRegressor(n_jobs=1, verbose=-1)},
        freq="D",
        lags=[1, 2, 3, 7],
        lag_transforms={1: [RollingMean(7), RollingMean(30)], 350: [RollingMean(31)]},
        date_features=[season_sine, season_cosine],
    )
    forecaster.fit(series, prediction_intervals=PredictionIntervals(n_windows=WINDOWS, h=30))
    outlook = pl.from_pandas(forecaster.predict(30, level=[80]))
    print(time.process_time() - started)
    outlook.filter(pl.col("unique_id").cast(pl.String).str.ends_with("/tmax")).select(
        site=pl.col("unique_id").cast(pl.String).str.strip_suffix("/tmax"),
        date=pl.col("ds").cast(pl.Date),
        tmax_mean="mean",
        tmax_p10="mean-lo-80",
        tmax_p90="mean-hi-80",
    ).write_parquet(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
