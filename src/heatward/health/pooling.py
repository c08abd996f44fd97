"""Multivariate random-effects meta-regression, so that small regions borrow strength."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats
from heatward.health.curve import Curve

FEWEST_REGIONS, FEWEST_FOR_PREDICTORS = 3, 12
MAX_STEPS = 5000


@dataclass(frozen=True)
class Pooled:
    """`between` is the covariance of the regions' true coefficients about the regression."""

    curves: list[Curve]
    between: Floats


def pool(curves: Sequence[Curve]) -> Pooled:
    """Best linear unbiased predictions, with `between` by restricted maximum likelihood.

    Knots lie at each region's own percentiles. With enough regions, the curve that they share
    may change with a region's climate: its middle knot, and the range of its exposure.
    """
    estimates = np.array([curve.coefficients for curve in curves])[..., None]
    within = np.array([curve.covariance for curve in curves])
    identity = np.eye(within.shape[1])
    design = np.array([np.kron(row, identity) for row in predictors(curves)])
    between = np.median(within, axis=0).diagonal() * identity + np.cov(estimates[..., 0].T)
    likelihood = -np.inf
    for _ in range(MAX_STEPS):
        weights = np.linalg.inv(within + between)
        information = (design.mT @ weights @ design).sum(axis=0)
        inverse = np.linalg.inv(information)
        shared = design @ (inverse @ (design.mT @ weights @ estimates).sum(axis=0))
        doubt = design @ inverse @ design.mT
        pull = weights @ (estimates - shared)
        previous, likelihood = (
            likelihood,
            (
                np.linalg.slogdet(weights)[1].sum()
                - np.linalg.slogdet(information)[1]
                - (pull * (estimates - shared)).sum()
            ),
        )
        if likelihood - previous < 1e-6:
            break
        # An EM step, which keeps `between` positive definite.
        slope = (pull @ pull.mT - weights + weights @ doubt @ weights).mean(axis=0)
        between = between + between @ slope @ between
        between = (between + between.T) / 2
    borrowed = within @ weights
    means = (shared + between @ pull)[..., 0]
    covariances = borrowed @ between + borrowed @ doubt @ borrowed.mT
    return Pooled(
        [
            Curve(curve.breaks, mean, (covariance + covariance.T) / 2)
            for curve, mean, covariance in zip(curves, means, covariances, strict=True)
        ],
        between,
    )


def predictors(curves: Sequence[Curve]) -> Floats:
    """[region, predictor], orthogonal, and without any that do not vary."""
    constant = np.ones((len(curves), 1))
    if len(curves) < FEWEST_FOR_PREDICTORS:
        return constant
    climate = np.array([[np.median(curve.breaks), np.ptp(curve.breaks)] for curve in curves])
    directions, strengths, _ = np.linalg.svd(climate - climate.mean(axis=0), full_matrices=False)
    return np.hstack([constant, directions[:, strengths > 1e-6]])
