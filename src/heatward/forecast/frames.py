"""Forecasts as the tables that users get."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.forecast.decision import published_probabilities
from heatward.forecast.engine import SiteForecast
from heatward.forecast.excess import EXCESS_COLUMNS
from heatward.forecast.models.base import DAILY_VARIABLES, Curves, Prediction
from heatward.risk.levels import HORIZONS, LAST_DAY, UNKNOWN
from heatward.weather.days import date_column

DAILY_COLUMNS = [f"{name}_{part}" for name in DAILY_VARIABLES for part in ("mean", "p10", "p90")]


def predictions_frame(made: Sequence[tuple[str, Ints, Prediction]]) -> pl.DataFrame:
    """Three rows for each as_of of each site."""
    sites, as_of, predictions = zip(*made, strict=True)
    days = np.concatenate(as_of).repeat(len(HORIZONS))
    horizon = np.arange(len(days)) % len(HORIZONS)
    site = np.arange(len(sites)).repeat([len(HORIZONS) * len(own) for own in as_of])
    chances = np.concatenate([own.chances for own in predictions])
    probabilities = published_probabilities(chances).reshape(len(days), -1)
    level = np.concatenate([own.levels for own in predictions]).ravel()
    columns = {
        "site": pl.Series(sites).gather(site),
        "as_of": date_column(days),
        "horizon": pl.Series([h.name for h in HORIZONS]).gather(horizon),
        "start": date_column(days + np.array([h.first for h in HORIZONS])[horizon]),
        "end": date_column(days + np.array([h.last for h in HORIZONS])[horizon]),
        "level": pl.Series(level, dtype=pl.Int64).replace(UNKNOWN, None),
        **{f"p{number}": column for number, column in enumerate(probabilities.T)},
    }
    if any(own.excess is not None for own in predictions):
        excess = np.concatenate(
            [np.nan * own.chances if own.excess is None else own.excess for own in predictions]
        )
        columns |= zip(EXCESS_COLUMNS, excess.round(2).reshape(len(days), -1).T, strict=True)
    return pl.DataFrame(columns, nan_to_null=True)


def daily_frame(forecasts: list[SiteForecast]) -> pl.DataFrame:
    """One row for each day that has an outlook."""
    made = [forecast for forecast in forecasts if "tmax_mean" in forecast.prediction.daily]
    as_of = np.concatenate([np.zeros(0, int), *(forecast.as_of for forecast in made)])
    owner = np.arange(len(made)).repeat([LAST_DAY * len(forecast.as_of) for forecast in made])

    def column(name: str) -> Floats:
        dailies = (forecast.prediction.daily for forecast in made)
        parts = (own[name] if name in own else np.nan * own["tmax_mean"] for own in dailies)
        return np.concatenate([np.zeros((0, LAST_DAY)), *parts]).ravel().round(2)

    columns = {
        "site": pl.Series([forecast.history.name for forecast in made], dtype=pl.String).gather(
            owner
        ),
        "as_of": date_column(as_of.repeat(LAST_DAY)),
        "date": date_column((as_of[:, None] + np.arange(1, LAST_DAY + 1)).ravel()),
        **{name: column(name) for name in DAILY_COLUMNS},
    }
    return pl.DataFrame(columns, nan_to_null=True).drop_nulls("tmax_mean")


def curves_frame(by_model: dict[str, Curves]) -> pl.DataFrame:
    schema = {
        "model": pl.String,
        "part": pl.String,
        "curve": pl.String,
        "epoch": pl.Int64,
        "loss": pl.Float64,
    }
    rows = [
        (model, part, curve, epoch, loss)
        for model, parts in by_model.items()
        for part, curves in parts.items()
        for curve, losses in curves.items()
        for epoch, loss in enumerate(losses, start=1)
    ]
    return pl.DataFrame(rows, schema, orient="row")
