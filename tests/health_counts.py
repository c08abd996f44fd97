"""Simulated daily counts whose risk curve is known."""

import datetime as dt

import numpy as np
import polars as pl

from heatward.weather.days import date_column, to_day
from heatward.weather.simulate import SimulatedClimate, simulate

LAG_SHARES = 0.5 ** np.arange(8) / (0.5 ** np.arange(8)).sum()


def true_log_risk(temperature, heat=1.0):
    """Least at 20 °C. It is no spline of the model's."""
    above = temperature - 20
    return heat * 0.003 * above.clip(0) ** 2 + 0.012 * (np.hypot(above.clip(max=0), 3) - 3)


def flat_valley(temperature, heat=1.0):
    """Level from 18 to 22 °C, so that the least risk is largely chance."""
    return (
        heat * 0.0045 * (temperature - 22).clip(0) ** 2 + 0.0005 * (18 - temperature).clip(0) ** 2
    )


def health_counts(seed=0, years=10, daily=60, heat=1.0, summer=29, log_risk=true_log_risk):
    """With a season, a trend, weekdays, and more spread than Poisson's."""
    weather = simulate("", to_day(dt.date(2019, 12, 31)), years, SimulatedClimate(summer), seed)
    tmean, days = (weather["tmax"] + weather["tmin"]) / 2, weather.days
    random = np.random.default_rng([seed, 1])
    effect = np.convolve(log_risk(tmean, heat), LAG_SHARES)[: len(days)]
    calendar = (
        0.1 * np.cos(2 * np.pi * days / 365.25) - 2e-5 * (days - days[0]) + 0.03 * (days % 7 == 3)
    )
    mean = daily * np.exp(effect + calendar)
    counts = random.poisson(random.gamma(mean / 0.15, 0.15))
    return pl.DataFrame(
        {
            "date": date_column(days),
            "deaths": counts,
            "tmean": tmean.round(2),
            "tmax": weather["tmax"],
            "tmin": weather["tmin"],
            "simulated": True,
        }
    )
