"""The distributions of the latest blocks, which decide how much each block's rows count."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.drift.divergence import Gaussians, inverse_weights, moments, pooled_variance

MAX_MEMBERS, MAX_CELLS = 50, 2**19
RIDGE = 0.02
EQUAL, BY_AGE, BY_LIKENESS = 0, 1, 2


@dataclass
class Members:
    """A ring: block `b` has place `b % size`. Rows of older blocks share the place `size`."""

    gaussians: Gaussians
    variances: Floats
    last_rows: Ints
    count: int = 0

    @classmethod
    def new(cls, features: int) -> Self:
        size = int(np.clip(MAX_CELLS // features**2, 3, MAX_MEMBERS))
        gaussians = Gaussians(
            np.zeros((size, features)), np.zeros((size, features, features)), np.zeros(size)
        )
        return cls(gaussians, np.zeros((size, features)), np.zeros(size, np.int64))

    @property
    def size(self) -> int:
        return len(self.last_rows)

    @property
    def held(self) -> slice:
        return slice(min(self.count, self.size))

    def describe(self, rows: Floats) -> tuple[Floats, Floats]:
        """Mean and covariance, with a ridge on the scale of the whole recent stream."""
        mean, covariance = moments(rows)
        means = np.vstack([self.gaussians.means[self.held], mean])
        scale = pooled_variance(means, np.vstack([self.variances[self.held], np.diag(covariance)]))
        return mean, covariance + np.diag(RIDGE * scale)

    def divergences(self, mean: Floats, covariance: Floats) -> Floats:
        return self.gaussians.divergences(mean, covariance)[self.held]

    def weights(self, divergences: Floats, block_rows: int) -> Floats:
        """[place, weighting]. Older rows count as the oldest member, of middling likeness."""
        weights = np.ones((self.size + 1, 3), np.float32)
        age = (self.last_rows.max() - self.last_rows[self.held]) / block_rows
        weights[:, BY_AGE] = (1 + age.max() / 2) ** -2
        weights[self.held, BY_AGE] = (1 + age / 2) ** -2
        likeness = np.maximum(inverse_weights(divergences), 1e-6)
        weights[:, BY_LIKENESS] = np.sort(likeness)[len(likeness) // 2]
        weights[self.held, BY_LIKENESS] = likeness
        return weights

    def add(self, rows: Floats, mean: Floats, covariance: Floats) -> None:
        place, new = self.count % self.size, Gaussians.of(mean, covariance)
        self.gaussians.means[place] = new.means
        self.gaussians.precisions[place] = new.precisions
        self.gaussians.log_determinants[place] = new.log_determinants
        self.variances[place] = rows.var(axis=0, dtype=float)
        self.last_rows[place] = self.last_rows.max() + len(rows)
        self.count += 1
