"""Kullback-Leibler divergence between blocks seen as Gaussians, and the weights it gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Floats


def moments(rows: Floats) -> tuple[Floats, Floats]:
    """Mean and covariance."""
    mean = rows.mean(axis=0, dtype=float)
    centred = rows - mean
    return mean, centred.T @ centred / max(len(rows) - 1, 1)


def pooled_variance(means: Floats, variances: Floats) -> Floats:
    """Each feature's variance over all blocks together; 1 for a feature that never varies."""
    variance = variances.mean(axis=0) + means.var(axis=0)
    return np.where(variance > (1e-12 * means.mean(axis=0)) ** 2, variance, 1)


@dataclass(frozen=True)
class Gaussians:
    """Members' distributions, stacked on the first axis. Covariances must include a ridge."""

    means: Floats
    precisions: Floats
    log_determinants: Floats

    @classmethod
    def of(cls, means: Floats, covariances: Floats) -> Self:
        return cls(means, np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1])

    def divergences(self, mean: Floats, covariance: Floats) -> Floats:
        """KL(new ‖ member) for each member. Several new blocks may be stacked."""
        apart = self.means - mean[..., None, :]
        distance = ((apart[..., None, :] @ self.precisions)[..., 0, :] * apart).sum(axis=-1)
        trace = (
            covariance.reshape(*mean.shape[:-1], -1)
            @ self.precisions.reshape(len(self.means), -1).T
        )
        volume = self.log_determinants - np.linalg.slogdet(covariance)[1][..., None]
        return np.maximum(volume - mean.shape[-1] + trace + distance, 0) / 2


def exponential_weights(divergences: Floats, k: float) -> Floats:
    """exp(-k D), normalised. Measured from the least D, they cannot all underflow."""
    weights = np.exp(-k * (divergences - divergences.min(axis=-1, keepdims=True)))
    return weights / weights.sum(axis=-1, keepdims=True)


def inverse_weights(divergences: Floats) -> Floats:
    """1 / D², scaled so that the nearest member has 1. Unlike exp(-k D), it needs no scale."""
    return ((divergences.min(axis=-1, keepdims=True) + 1e-3) / (divergences + 1e-3)) ** 2
