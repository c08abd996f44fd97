"""The input of the published recipes: 14 days of 19 weather features."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heatward.arrays import Floats, shifted, trailing, trailing_mean
from heatward.risk.heat_index import relative_humidity, saturation_hpa
from heatward.weather.days import day_of_year
from heatward.weather.record import Record

WINDOW_DAYS = 14
FEATURES = 19


def daily_features(record: Record) -> Floats:
    """[day, feature], NaN where not observed. Without humidity, tmax stands in for stress."""
    tmax, tmin, tmean, pressure = (record[name] for name in ("tmax", "tmin", "tmean", "pressure"))
    stress = np.where(np.isnan(record["stress"]), tmax, record["stress"])
    angle = 2 * np.pi * (day_of_year(record.days) + 1) / 365.25
    features = [
        tmax,
        tmin,
        tmean,
        saturation_hpa(record["dewpoint"]),
        relative_humidity(tmax, record["dewpoint"]),
        record["wind"],
        pressure,
        record["precip"],
        stress,
        tmax - tmin,
        tmax - shifted(tmax, 1),
        pressure - shifted(pressure, 1),
        *(trailing_mean(stress, days) for days in (3, 7, 30)),
        trailing_mean(tmean, 3) - shifted(trailing_mean(tmean, 30), 3),
        trailing(np.fmax, stress, 7, np.nan),
        np.sin(angle),
        np.cos(angle),
    ]
    return np.array(features, np.float32).T


def windows(features: Floats) -> Floats:
    """[day, step, feature]: each day with the 13 before it, oldest first."""
    padded = np.pad(features, ((WINDOW_DAYS - 1, 0), (0, 0)), constant_values=np.nan)
    return sliding_window_view(padded, WINDOW_DAYS, axis=0).transpose(0, 2, 1)
