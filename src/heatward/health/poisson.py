"""Quasi-Poisson regression on a design that is given in blocks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.errors import HeatwardError

MAX_STEPS = 60
TOLERANCE = 1e-8
RIDGE = 1e-12


@dataclass(frozen=True)
class Block:
    """Only the columns that are not all zero. Most of a long record's time splines are."""

    columns: Ints
    design: Floats
    counts: Floats

    @classmethod
    def of(cls, design: Floats, counts: Floats) -> Self:
        columns = np.flatnonzero(design.any(axis=0))
        return cls(columns, design[:, columns], counts)


@dataclass(frozen=True)
class PoissonFit:
    """`identified` is false for a coefficient that others could stand in for."""

    coefficients: Floats
    covariance: Floats
    identified: Bools
    dispersion: float


def fit_poisson(blocks: Sequence[Block], width: int) -> PoissonFit:
    """By iteratively reweighted least squares, with a log link."""
    counts = np.concatenate([block.counts for block in blocks])
    starts = np.cumsum([len(block.counts) for block in blocks])[:-1]
    mean, coefficients, deviance = (counts + counts.mean()) / 2, np.zeros(width), np.inf
    for _ in range(MAX_STEPS):
        information, score = np.zeros((width, width)), np.zeros(width)
        for block, own in zip(blocks, np.split(mean, starts), strict=True):
            weighted = block.design * np.sqrt(own)[:, None]
            information[np.ix_(block.columns, block.columns)] += weighted.T @ weighted
            score[block.columns] += (own * np.log(own) + block.counts - own) @ block.design
        scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-12))
        scaled = information * np.outer(scale, scale)
        # The tiny ridge only settles columns that repeat others, such as a holiday that never came.
        scaled += RIDGE * np.eye(width)
        step = scale * np.linalg.solve(scaled, scale * score) - coefficients
        previous = deviance
        for _ in range(30):
            linear = np.concatenate([b.design @ (coefficients + step)[b.columns] for b in blocks])
            mean = np.exp(np.clip(linear, -30, 30))
            deviance = 2 * (
                counts @ np.log(np.maximum(counts, 1e-300) / mean) - (counts - mean).sum()
            )
            if deviance <= previous + TOLERANCE * (deviance + 1):
                break
            step /= 2
        coefficients = coefficients + step
        if previous - deviance <= TOLERANCE * (deviance + 1):
            break
    else:
        raise HeatwardError(
            "the model did not converge. Use fewer --knots or --lags, or more years."
        )
    inverse = np.linalg.inv(scaled)
    # A repeated column's share of the inverse is near 1 / RIDGE, and any other's far below.
    repeated = RIDGE * inverse.diagonal()
    freedom = len(counts) - width + round(repeated.sum())
    dispersion = float(((counts - mean) ** 2 / mean).sum() / freedom)
    covariance = dispersion * inverse * np.outer(scale, scale)
    return PoissonFit(coefficients, covariance, repeated < 1e-3, dispersion)
