"""Linear discriminants that forget. They extrapolate where trees cannot."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Floats, Ints

HALF_LIVES_IN_BLOCKS = np.array([3.0, 30.0])
RIDGE = 1e-3


@dataclass
class Discriminants:
    """One for each half-life, on the first `inputs` views. Arrays start with the half-life."""

    counts: Floats
    sums: Floats
    products: Floats
    slopes: Floats
    offsets: Floats

    @classmethod
    def new(cls, inputs: int) -> Self:
        lives = len(HALF_LIVES_IN_BLOCKS)
        return cls(
            np.zeros((lives, 0)),
            np.zeros((lives, 0, inputs)),
            np.zeros((lives, inputs, inputs)),
            np.zeros((inputs, 0)),
            np.zeros(0),
        )

    @property
    def inputs(self) -> int:
        return len(self.slopes)

    def scores(self, views: Floats) -> Floats:
        """[row, half-life, class], for the classes learned so far."""
        scores = views[:, : self.inputs] @ self.slopes + self.offsets
        return scores.reshape(len(views), *self.counts.shape)

    def learn(self, views: Floats, codes: Ints, blocks: float, classes: int) -> None:
        """`blocks` is how many blocks' worth of time these rows take."""
        if new := classes - self.counts.shape[1]:
            self.counts = np.pad(self.counts, ((0, 0), (0, new)))
            self.sums = np.pad(self.sums, ((0, 0), (0, new), (0, 0)))
        rows = views[:, : self.inputs].astype(float)
        belongs = (codes == np.arange(classes)[:, None]).astype(float)
        kept = 0.5 ** (blocks / HALF_LIVES_IN_BLOCKS)[:, None]
        self.counts = kept * self.counts + belongs.sum(axis=1)
        self.sums = kept[..., None] * self.sums + belongs @ rows
        self.products = kept[..., None] * self.products + rows.T @ rows

        total = self.counts.sum(axis=1, keepdims=True)
        means = (self.sums / np.maximum(self.counts, 1e-12)[..., None]).transpose(0, 2, 1)
        within = (self.products - means @ self.sums) / total[..., None]
        squares = np.diagonal(self.products, 0, 1, 2) / total
        variance = np.maximum(squares - (self.sums.sum(axis=1) / total) ** 2, 1e-9 * squares)
        diagonal = np.arange(self.inputs)
        within[:, diagonal, diagonal] += np.where(variance > 1e-100, variance, 1) * (
            RIDGE + 0.05 * self.inputs / total
        )
        slopes = np.linalg.solve(within, means)
        prior = np.where(self.counts > 1e-6, np.log(self.counts / total + 1e-300), -1e100)
        self.offsets = (prior - (means * slopes).sum(axis=1) / 2).ravel()
        self.slopes = slopes.transpose(1, 0, 2).reshape(self.inputs, -1)
