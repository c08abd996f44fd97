"""Scores of level forecasts against observed levels."""

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.risk.levels import LEVELS


def ranked_probability_scores(chances: Floats, observed: Ints) -> Floats:
    """Each day's sum of squared errors in the chances of levels 1, 2 and 3 or worse."""
    return ((chances - (observed[:, None] >= np.arange(1, LEVELS))) ** 2).sum(axis=1)


def skill(scores: Floats, reference: Floats) -> float:
    """1 is perfect and 0 is the reference; undefined where the reference made no error."""
    return float(1 - scores.sum() / reference.sum()) if reference.sum() > 0 else np.nan


def confusion(issued: Ints, observed: Ints) -> Ints:
    """[observed, issued]."""
    return np.bincount(observed * LEVELS + issued, minlength=LEVELS**2).reshape(LEVELS, LEVELS)


def macro_f1(counts: Ints, *, all_levels: bool = False) -> float:
    """Mean F1 over the levels observed or issued; with `all_levels`, absent ones count as 0."""
    support = counts.sum(axis=0) + counts.sum(axis=1)
    if not support.any():
        return np.nan
    f1 = 2 * np.diag(counts)[support > 0] / support[support > 0]
    return float(f1.sum() / (LEVELS if all_levels else len(f1)))
