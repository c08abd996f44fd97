"""Simulated stations, for the demo and for tests. They describe no real place."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats
from heatward.weather.days import DAYS_PER_YEAR, years_before
from heatward.weather.record import STORED, Place, Record, Weather


@dataclass(frozen=True)
class SimulatedClimate:
    summer_tmax: float = 31.0
    winter_tmax: float = 10.0
    daily_range: float = 9.0
    dewpoint_below_tmin: float = 2.0
    variability: float = 2.6
    hottest_day_of_year: float = 205.0


def simulate(
    site: str, last: int, years: int = 12, climate: SimulatedClimate | None = None, seed: int = 0
) -> Record:
    climate = climate or SimulatedClimate()
    days = np.arange(years_before(last + 1, years), last + 1)
    random = np.random.default_rng(seed)

    def spells(persistence: float) -> Floats:
        memory = persistence ** np.arange(200) * np.sqrt(1 - persistence**2)
        return np.convolve(random.standard_normal(len(days) + 199), memory, "valid")

    summer = (1 + np.cos(2 * np.pi * (days - climate.hottest_day_of_year) / DAYS_PER_YEAR)) / 2
    seasonal = climate.winter_tmax + (climate.summer_tmax - climate.winter_tmax) * summer
    anomaly = climate.variability * (0.92 * spells(0.7) + 0.4 * spells(0.96))
    tmax = seasonal + anomaly + 0.03 * (days - last) / DAYS_PER_YEAR
    tmin = tmax - np.maximum(climate.daily_range + 0.4 * anomaly + spells(0.3), 1)
    dewpoint = tmin - climate.dewpoint_below_tmin + spells(0.6)
    values = {name: np.full(len(days), np.nan) for name in STORED}
    values |= {"tmax": tmax.round(1), "tmin": tmin.round(1), "dewpoint": dewpoint.round(1)}
    return Record(site, int(days[0]), values, Place(simulated=True))


def demo_weather(last: int, seed: int = 0) -> Weather:
    """Three sites in high summer whatever the date: in a heatwave, mild, and silent."""
    today = last % DAYS_PER_YEAR
    humid = SimulatedClimate(32, 9, 8, 1.5, 2.0, today)
    hot = simulate("Riverside (simulated)", last, climate=humid, seed=seed)
    mild = simulate(
        "Highland (simulated)",
        last,
        climate=SimulatedClimate(20, 3, 9, 3, 2.4, today),
        seed=seed + 1,
    )
    silent = simulate("Outpost (simulated)", last, climate=humid, seed=seed + 2)
    for name, level in {"tmax": 37.0, "tmin": 27.5, "dewpoint": 25.0}.items():
        hot[name][-5:] = level + np.linspace(-2, 0, 5)
        silent[name][-9:] = np.nan
    return Weather({record.site: record for record in (hot, mild, silent)})
