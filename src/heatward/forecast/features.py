"""What the last days say about the coming ones, as inputs to a regression."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from heatward.arrays import Floats, Ints, shifted, zero_filled
from heatward.forecast.climate import NOT_TEMPERATURES, Climate
from heatward.weather.days import season_slot

HALF_LIVES = (3, 10, 45)
OWN_INPUTS = 2 + len(HALF_LIVES)


@dataclass(frozen=True)
class Features:
    """One row a day. The first OWN_INPUTS of `centre` are the target's own recent scores.

    `penalty` is the ridge penalty of each `centre` input, in days of data.
    """

    score: Floats
    centre: Floats
    scale: Floats
    penalty: Floats
    warmth: Floats
    anomalies: Floats


@cache
def fading(half_life: int) -> Floats:
    weights = 0.5 ** (np.arange(4 * half_life) / half_life)
    return (weights / weights.sum()).astype(np.float32)


def _faded_mean(values: Floats, half_life: int) -> Floats:
    """Over the known days; it tends to 0 when few are known."""
    known = np.isfinite(values)
    if not known.any():
        return np.zeros_like(values)
    total = np.convolve(zero_filled(values), fading(half_life))[: len(values)]
    if known.all() and len(values) > 4 * half_life:
        weight = np.r_[fading(half_life).cumsum(), np.ones(len(values) - 4 * half_life, np.float32)]
    else:
        weight = np.convolve(known.astype(np.float32), fading(half_life))[: len(values)]
    return total / np.maximum(weight, 0.5)


def _yesterday(values: Floats) -> Floats:
    earlier = shifted(values, 1)
    return np.where(np.isnan(earlier), values, earlier)


def build_features(climate: Climate, target: str, days: Ints, anomalies: Floats) -> Features:
    row = climate.variables.index(target)
    own, absent = anomalies[row], np.full(len(days), np.nan, np.float32)
    score = climate.unskew(target, days, own)
    # Other temperatures enter as differences from the target, so that a gap reads as "no news".
    other = {
        name: anomaly if name in NOT_TEMPERATURES else anomaly - own
        for name, anomaly in zip(climate.variables, anomalies, strict=True)
        if name != target
    }
    pressure, wind, rain, moisture, night = (
        other.get(name, absent) for name in ("pressure", "wind", "precip", "dewpoint", "tmin")
    )
    slots = season_slot(days)
    warmth = climate.warmth[slots]
    change = np.roll(climate.mean[row], -1) - np.roll(climate.mean[row], 1)
    rising = (0.7 * change / (change.std() + 1e-6))[slots]

    before = _yesterday(score)
    recent = [_faded_mean(score, half_life) for half_life in HALF_LIVES]
    pressure_before = _yesterday(pressure)
    context = [
        *other.values(),
        *(_yesterday(anomaly) for anomaly in other.values()),
        _yesterday(before),
        _yesterday(pressure_before),
        _faded_mean(rain, 15),
        _faded_mean(night, 10),
    ]
    interactions = [np.abs(score) - 0.8] + [
        score * factor
        for factor in (
            warmth - 0.7,
            rising,
            pressure,
            pressure - pressure_before,
            wind,
            rain,
            moisture,
        )
    ]
    unsettled = 3 * (_faded_mean(np.abs(score - before) - 0.6, 10))
    penalty = [8, 8, 30, 30, 30] + [30] * len(context) + [150] * len(interactions)
    return Features(
        score,
        zero_filled(np.array([score, before, *recent, *context, *interactions])).T,
        zero_filled(
            np.array([score, recent[0], unsettled, rain, moisture, pressure, warmth, rising])
        ).T,
        np.array(penalty, float),
        warmth,
        anomalies.T,
    )
