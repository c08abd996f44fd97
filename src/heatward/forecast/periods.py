"""Past periods as members of an ensemble, weighted by their K-L likeness to recent weather."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heatward.arrays import Floats, Ints, zero_filled
from heatward.drift.divergence import Gaussians, exponential_weights
from heatward.forecast.features import Features

RECENT_DAYS = 45
SHARPNESS = 3.0
# Anomalies have unit variance, and a few weeks say little about a covariance.
RIDGE = 0.3


@dataclass(frozen=True)
class Periods:
    """`weights[member, input, lead]` correct the regression that all periods share."""

    weather: Gaussians
    weights: Floats

    def correction(self, features: Features, rows: Ints, inputs: Floats) -> Floats:
        padded = np.pad(zero_filled(features.anomalies), ((RECENT_DAYS - 1, 0), (0, 0)))
        recent = sliding_window_view(padded, RECENT_DAYS, axis=0)[rows].astype(float)
        likeness = exponential_weights(self.weather.divergences(*describe(recent)), SHARPNESS)
        return np.einsum("rm,mrl->rl", likeness, inputs.astype(float) @ self.weights)


def describe(anomalies: Floats) -> tuple[Floats, Floats]:
    """Mean and covariance of [..., variable, day]."""
    mean = anomalies.mean(axis=-1)
    centred = anomalies - mean[..., None]
    covariance = centred @ centred.swapaxes(-1, -2) / anomalies.shape[-1]
    return mean, covariance + RIDGE * np.eye(mean.shape[-1])
