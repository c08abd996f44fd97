"""Why an ensemble weighs its members as it does."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.drift.divergence import pooled_variance

DRIFTED = 0.5  # the divergence of a mean that moved by one standard deviation


@dataclass(frozen=True)
class Explanation:
    """Members, oldest first, and features, as seen from one block of rows.

    `blocks` numbers the block that each member learned, from 0. `feature_shifts` is how far each
    mean has moved from that of the members' blocks together, in their standard deviations;
    `feature_divergences` also counts a change of spread.
    """

    blocks: Ints
    divergences: Floats
    weights: Floats
    features: Sequence[Hashable]
    feature_shifts: Floats
    feature_divergences: Floats

    @classmethod
    def of(
        cls,
        members: tuple[Ints, Floats, Floats],
        features: Sequence[Hashable],
        rows: Floats,
        means: Floats,
        variances: Floats,
    ) -> Self:
        """`members` is (blocks, divergences, weights); the moments are [member, feature]."""
        ridge = 1e-3 * pooled_variance(
            np.vstack([means, rows.mean(axis=0)]), np.vstack([variances, rows.var(axis=0)])
        )
        usual = variances.mean(axis=0) + means.var(axis=0) + ridge
        shifts = (rows.mean(axis=0) - means.mean(axis=0)) / np.sqrt(usual)
        ratio = (rows.var(axis=0) + ridge) / usual
        return cls(*members, features, shifts, (shifts**2 + ratio - 1 - np.log(ratio)) / 2)

    @property
    def drifted(self) -> list[Hashable]:
        """The features that moved by a standard deviation, or as much in spread; worst first."""
        order = np.argsort(-self.feature_divergences)
        return [self.features[f] for f in order if self.feature_divergences[f] >= DRIFTED]
