"""What a row's neighbours in the stream add to it."""

import numpy as np
from numba import njit

from heatward.arrays import Floats

VIEWS = 3
ORIGIN, FAST, SLOW = 0, 1, 2
FAST_RATE = 0.5
SLOW_RATE = 1 - 0.5 ** (1 / 24)
NEIGHBOUR_DECAY = 0.8


def new_trend(features: int) -> Floats:
    """Each feature's first value, and its means over the last row or two and the last few dozen."""
    return np.vstack([np.full(features, np.nan), np.zeros((2, features))])


@njit(cache=True, nogil=True)
def with_context(rows: Floats, trend: Floats) -> Floats:
    """The features, then their departures from both running means, which drift leaves alone.

    Advances `trend`. A missing value becomes the slow mean. Values are measured from the first one
    seen, so that a large offset does not use up single precision.
    """
    features = rows.shape[1]
    views = np.zeros((len(rows), VIEWS * features), np.float32)
    for row in range(len(rows)):
        for feature in range(features):
            if np.isnan(trend[ORIGIN, feature]):
                trend[ORIGIN, feature] = rows[row, feature]
            value = rows[row, feature] - trend[ORIGIN, feature]
            if np.isnan(value):
                views[row, feature] = trend[SLOW, feature]
                continue
            fast, slow = value - trend[FAST, feature], value - trend[SLOW, feature]
            views[row, feature] = value
            views[row, features + feature] = fast
            views[row, 2 * features + feature] = slow
            trend[FAST, feature] += FAST_RATE * fast
            trend[SLOW, feature] += SLOW_RATE * slow
    return views


@njit(cache=True, nogil=True)
def with_neighbours(chances: Floats) -> Floats:
    """[row, class, 3]: a row's chances, those of the two rows beside it, and of those around it."""
    rows, classes = chances.shape
    evidence = np.zeros((rows, classes, 3), np.float32)
    evidence[:, :, 0] = chances + 1e-4
    evidence[:, :, 1:] = 0.05
    for step in (1, -1):
        around = np.zeros(classes)
        for row in range(1, rows) if step == 1 else range(rows - 2, -1, -1):
            for label in range(classes):
                beside = chances[row - step, label]
                around[label] += (1 - NEIGHBOUR_DECAY) * (beside - around[label])
                evidence[row, label, 1] += beside
                evidence[row, label, 2] += around[label]
    return evidence
