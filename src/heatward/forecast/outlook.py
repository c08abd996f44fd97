"""The forecast distribution of one daily variable."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.forecast.climate import Climate
from heatward.forecast.regression import (
    KNOT_CHANCES,
    LEAD,
    LEADS,
    NORMAL_KNOTS,
    SHAPED_LEADS,
    Errors,
)

_STEPS_PER_UNIT = 100
_GRID = np.arange(-5 * _STEPS_PER_UNIT, 5 * _STEPS_PER_UNIT + 1) / _STEPS_PER_UNIT


@dataclass(frozen=True)
class Outlook:
    """`lead` days after each origin, the variable's score is `centre + scale * error`.

    An origin is the last observed day behind a forecast. Arrays are [origin, lead - 1].
    """

    variable: str
    climate: Climate
    origins: Ints
    centre: Floats
    scale: Floats
    errors: Errors
    attention: Floats | None = None

    @property
    def days(self) -> Ints:
        return self.origins[:, None] + LEAD

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return replace(
            self, origins=self.origins[rows], centre=self.centre[rows], scale=self.scale[rows]
        )

    def blinded(self, rows: Bools) -> Self:
        """In these rows, the climate alone."""
        return replace(
            self,
            centre=np.where(rows[:, None], 0, self.centre),
            scale=np.where(rows[:, None], 1, self.scale),
        )

    def chance_of_reaching(self, value: float) -> Floats:
        start = self.origins.min() + 1
        days = np.arange(start, self.origins.max() + LEADS + 1)
        score = self.climate.score(self.variable, days, np.array(value)).astype(self.centre.dtype)
        needed = score[self.origins[:, None] + (LEAD - start)]
        needed -= self.centre
        needed *= _STEPS_PER_UNIT / self.scale
        needed += len(_GRID) / 2
        step = needed.clip(0, len(_GRID) - 1, out=needed).astype(np.intp)
        step += np.minimum(LEAD - 1, SHAPED_LEADS) * len(_GRID)
        return self._beyond.take(step)

    @cached_property
    def _beyond(self) -> Floats:
        """For each shape of errors, the chance of an error above each step of the grid."""
        knots = [*self.errors.knots, NORMAL_KNOTS]
        return np.array([np.interp(_GRID, row, 1 - KNOT_CHANCES) for row in knots], np.float32)

    def quantile(self, chance: float | Floats) -> Floats:
        """[origin, lead] for one chance; [path, origin, lead] for chances given as [path, lead]."""
        normal = np.interp(chance, KNOT_CHANCES, NORMAL_KNOTS) * np.ones(LEADS)
        error = normal.copy()
        for lead, knots in enumerate(self.errors.knots):
            error[..., lead] = np.interp(normal[..., lead], NORMAL_KNOTS, knots)
        return self.climate.value(
            self.variable, self.days, self.centre + self.scale * error[..., None, :]
        )

    def band(self) -> Floats:
        """Mean, 10th and 90th percentile. The mean is Swanson's three-point rule."""
        low, middle, high = self.quantile(np.array([[0.1], [0.5], [0.9]]))
        return np.array([0.3 * low + 0.4 * middle + 0.3 * high, low, high])
