"""Smoothing around the year. Arrays end in an axis of 365 slots."""

from functools import cache

import numpy as np

from heatward.arrays import Bools, Floats
from heatward.weather.days import SLOTS

_SLOT = np.arange(SLOTS)


@cache
def _harmonics(cutoff: float) -> tuple[Floats, Floats]:
    order = np.r_[0:9, 1:9]
    angle = 2 * np.pi * order[:, None] * _SLOT / SLOTS
    basis = np.where(np.arange(len(order))[:, None] < 9, np.cos(angle), np.sin(angle))
    gain = np.where(order == 0, 1, 2) / SLOTS / (1 + (order / cutoff) ** 6)
    return (basis.T * gain).astype(np.float32), basis.astype(np.float32)


def low_pass(cycle: Floats, cutoff: float) -> Floats:
    """Keep the waves of up to about `cutoff` cycles a year."""
    analysis, synthesis = _harmonics(cutoff)
    return (cycle.reshape(-1, SLOTS) @ analysis @ synthesis).reshape(cycle.shape)


@cache
def _bell(width_days: float) -> Floats:
    apart = np.minimum(_SLOT, SLOTS - _SLOT)
    weights = np.exp(-0.5 * (apart / width_days) ** 2).astype(np.float32) + 1e-6
    return np.lib.stride_tricks.sliding_window_view(np.tile(weights, 2), SLOTS)[SLOTS:0:-1].copy()


def nearby_sum(cycle: Floats, width_days: float) -> Floats:
    """Sum over the neighbouring dates, weighted by a bell of this width."""
    return cycle @ _bell(width_days)


def days_from_seen(seen: Bools) -> Floats:
    """For each slot, the distance to the nearest one with data."""
    if seen.all():
        return np.zeros(SLOTS)
    apart = np.abs(_SLOT[:, None] - np.flatnonzero(seen))
    return np.minimum(apart, SLOTS - apart).min(axis=1).astype(float)


def seasonal_mean(total: Floats, weight: Floats) -> Floats:
    """`total / weight`; slots without data carry on from the nearest weeks that have some."""
    if weight.min() > 0:
        return total / weight
    nearest = nearby_sum(total, 10.0) / np.maximum(nearby_sum(weight, 10.0), 1e-30)
    return np.where(weight > 0, total / np.maximum(weight, 1e-30), nearest)
