"""A site's seasonal climate, and the scale on which its anomalies are near normal."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints, is_absent, zero_filled
from heatward.forecast.seasons import days_from_seen, low_pass, nearby_sum, seasonal_mean
from heatward.weather.days import DAYS_PER_YEAR, SLOTS, season_slot
from heatward.weather.record import Record

VARIABLES = ("stress", "tmax", "tmin", "tmean", "dewpoint", "pressure", "wind", "precip")
NOT_TEMPERATURES = ("pressure", "wind", "precip")
CYCLES_KEPT = 2.9
SPREAD_WINDOW_DAYS = 25.0
HALF_LIFE_YEARS = 25.0
RECENT_HALF_LIFE_YEARS = 2.0
# A decade cannot tell a trend from chance, so each record starts from a common rate of warming.
WARMING_C_PER_YEAR, WARMING_DOUBT = 0.055, 0.015
MAX_ANOMALY = 5.0


@dataclass(frozen=True)
class Climate:
    """Arrays are [variable, slot], at the level reached on day `last`.

    `warmth` is 1 at the height of the site's own warm season and falls towards 0 away from it.
    `unseen_days` is each slot's distance from any date in the record.
    """

    variables: list[str]
    last: int
    mean: Floats
    warming: Floats
    spread: Floats
    skew: Floats
    warmth: Floats
    unseen_days: Floats

    def usual(self, variable: str, days: Ints) -> Floats:
        row = self.variables.index(variable)
        return (
            self.mean[row, season_slot(days)]
            + self.warming[row] * (days - self.last) / DAYS_PER_YEAR
        )

    def anomalies(self, record: Record) -> Floats:
        """[variable, day], in units of the season's spread."""
        slots, years = season_slot(record.days), (record.days - self.last) / DAYS_PER_YEAR
        usual = self.mean[:, slots] + self.warming[:, None] * years
        scaled = (_stack(record, self.variables) - usual) / self.spread[:, slots]
        return np.clip(scaled, -MAX_ANOMALY, MAX_ANOMALY)

    def unskew(self, variable: str, days: Ints, anomaly: Floats) -> Floats:
        """Yeo-Johnson transform of an anomaly to a score that is near standard normal."""
        skew = self.skew[self.variables.index(variable), season_slot(days)]
        sign = np.where(anomaly < 0, np.float32(-1), np.float32(1))
        power = 1 + 2 * skew * sign
        return sign * ((1 + np.abs(anomaly)) ** power - 1) / power - 0.68 * skew

    def anomaly(self, variable: str, days: Ints, value: Floats) -> Floats:
        spread = self.spread[self.variables.index(variable), season_slot(days)]
        return (value - self.usual(variable, days)) / spread

    def score(self, variable: str, days: Ints, value: Floats) -> Floats:
        return self.unskew(variable, days, self.anomaly(variable, days, value))

    def value(self, variable: str, days: Ints, score: Floats) -> Floats:
        """The inverse of `score`."""
        row, slots = self.variables.index(variable), season_slot(days)
        skew = self.skew[row, slots]
        moved = score + 0.68 * skew
        sign = np.where(moved < 0, np.float32(-1), np.float32(1))
        power = 1 + 2 * skew * sign
        anomaly = sign * ((1 + power * np.abs(moved)) ** (1 / power) - 1)
        return self.usual(variable, days) + self.spread[row, slots] * anomaly


def _stack(record: Record, variables: list[str]) -> Floats:
    return np.array(
        [np.log1p(record[v]) if v == "precip" else record[v] for v in variables], np.float32
    )


def fit_climate(record: Record, main: str) -> tuple[Climate, Floats]:
    """The climate, and each year's anomalies from the climate of the other years.

    Those held-out anomalies are as large as the ones that a forecast will meet.
    """
    others = [
        v
        for v in VARIABLES
        if v != main and not is_absent(record[v]) and np.isfinite(record[v]).sum() >= 20
    ]
    variables = [main, *others]
    age = (record.last - record.days) / DAYS_PER_YEAR
    year, slots = age.astype(np.intp), season_slot(record.days)
    cell, shape = year * SLOTS + slots, (len(variables), int(year[0]) + 1, SLOTS)
    day_in_cell = np.full(shape[1] * SLOTS, -1)
    day_in_cell[cell] = np.arange(len(record))
    values = _stack(record, variables)
    table = values.take(day_in_cell, axis=1).reshape(shape)
    known = (np.isfinite(table) & (day_in_cell >= 0).reshape(shape[1:])).astype(np.float32)
    table = zero_filled(table) * known

    count = known.sum(axis=1)
    plain = low_pass(seasonal_mean(table.sum(axis=1), count), CYCLES_KEPT)
    departure = (table - plain[:, None]) * known
    unseen_days = days_from_seen(count[0] > 0)
    warmth = _warmth(plain[0], _spread((departure[0] ** 2).sum(axis=0), count[0]), unseen_days)
    coverage = known @ warmth / warmth.sum()
    summers = departure @ warmth / warmth.sum() / np.maximum(coverage, 1e-9)
    warming = _warming(variables, summers, coverage, plain @ warmth / warmth.sum())

    table += warming[:, None, None] * age[day_in_cell].astype(np.float32).reshape(shape[1:])
    years = np.arange(shape[1], dtype=np.float32)
    weight = known * 0.5 ** (years[:, None] / HALF_LIFE_YEARS)
    weighted = table * weight
    total, total_weight = weighted.sum(axis=1), weight.sum(axis=1)
    mean = low_pass(seasonal_mean(total, total_weight), CYCLES_KEPT)
    # A year without its own data is its mean less its own pull; a lone year keeps the mean.
    rest = total_weight[:, None] - weight
    pull = (weighted - mean[:, None] * weight) * (rest > 0.1) / np.maximum(rest, 0.1)
    held_out = mean[:, None] - low_pass(pull, CYCLES_KEPT)
    departure = (table - held_out) * known
    spread = _spread((departure**2 * weight).sum(axis=1), total_weight)
    scaled = np.clip(departure / spread[:, None], -3.5, 3.5)
    skewness = nearby_sum((scaled * scaled * scaled).sum(axis=1), SPREAD_WINDOW_DAYS) / (
        nearby_sum(count, SPREAD_WINDOW_DAYS) + 60
    )

    recency = 0.5 ** (years / RECENT_HALF_LIFE_YEARS)
    lately = recency @ ((table - mean[:, None]) * known) / (recency @ known + 0.05)
    forgetting = _forgetting((summers[0] + warming[0] * years)[coverage[0] > 0.5][::-1])
    climate = Climate(
        variables,
        record.last,
        mean + forgetting * low_pass(lately, 2.0),
        warming,
        (spread * np.sqrt(1 + np.minimum(unseen_days / 15, 2) ** 2)).astype(np.float32),
        np.clip(0.03 - skewness / 3, -0.35, 0.4),
        warmth,
        unseen_days.astype(np.float32),
    )
    usual = held_out.reshape(len(variables), -1).take(cell, axis=1) - warming[:, None] * age.astype(
        np.float32
    )
    return climate, np.clip(
        (values - usual) / spread.take(slots, axis=1), -MAX_ANOMALY, MAX_ANOMALY
    )


def _spread(squares: Floats, weight: Floats) -> Floats:
    # One day's worth of a typical variance keeps short and constant records finite.
    return np.sqrt(
        (nearby_sum(squares, SPREAD_WINDOW_DAYS) + 4) / (nearby_sum(weight, SPREAD_WINDOW_DAYS) + 1)
    )


def _warmth(mean: Floats, spread: Floats, unseen_days: Floats) -> Floats:
    hot_day = np.where(unseen_days <= 10, mean + 1.3 * spread, -100)
    below_peak = (hot_day.max() - hot_day) / (1.1 * spread[hot_day.argmax()])
    return (np.exp(-0.5 * np.minimum(below_peak, 6) ** 2)).astype(np.float32)


def _warming(
    variables: list[str], summers: Floats, coverage: Floats, summer_mean: Floats
) -> Floats:
    """Trend of the warm-season means, pulled towards the prior. Year 0 is the latest."""
    response = np.array(
        [0.0 if v in NOT_TEMPERATURES else 0.7 if v == "dewpoint" else 1.0 for v in variables]
    )
    if "stress" in variables and "tmax" in variables:
        # In humid heat the heat index rises about twice as fast as the temperature.
        humid_excess = summer_mean[variables.index("stress")] - summer_mean[variables.index("tmax")]
        response[np.isin(variables, ["stress", "heat_index"])] += np.clip(humid_excess / 4, 0, 1)
    seen = coverage.sum(axis=1) + 1e-9
    time = -np.arange(summers.shape[1])
    time = time - (coverage @ time / seen)[:, None]
    noise = ((coverage * summers**2).sum(axis=1) + 3) / (seen + 2)
    trust = (WARMING_DOUBT * response) ** 2 / noise
    trend = WARMING_C_PER_YEAR * response + trust * (coverage * time * summers).sum(axis=1)
    return (trend / (1 + trust * (coverage * time**2).sum(axis=1))).astype(np.float32)


def _forgetting(summers: Floats) -> float:
    """How far to move towards the latest years: as far as that predicted past summers."""
    prior, doubt = 0.2, 0.4
    if len(summers) < 3:
        return prior
    position = np.arange(len(summers))
    earlier = np.tri(len(summers), k=-1)[2:]
    recency = earlier * 2 ** (position / RECENT_HALF_LIFE_YEARS)
    before = earlier @ summers / earlier.sum(axis=1)
    lately = recency @ summers / recency.sum(axis=1) - before
    strength = summers.var() / doubt**2 + 1e-9
    slope = (lately @ (summers[2:] - before) + strength * prior) / (lately @ lately + strength)
    return float(np.clip(slope, 0, 1.2))
