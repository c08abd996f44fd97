"""Spline bases. They span the same functions as R's `bs` and `ns`, so fits agree with R's."""

import numpy as np

from heatward.arrays import Floats


def b_splines(x: Floats, breaks: Floats, degree: int) -> Floats:
    """[value, function], by the Cox-de Boor recurrence. `breaks` are the knots and both ends."""
    knots = breaks[np.arange(-degree, len(breaks) + degree).clip(0, len(breaks) - 1)]
    piece = np.searchsorted(breaks[1:-1], x, "right")
    # Only degree + 1 functions are non-zero on a piece.
    near, local = (
        knots[piece + np.arange(1, 2 * degree + 1)[:, None]],
        np.zeros((degree + 1, len(x))),
    )
    local[0] = 1
    for order in range(1, degree + 1):
        left, right = near[degree - order : degree], near[degree : degree + order]
        rising = local[:order] * (x - left) / (right - left)
        local[:order] -= rising
        local[1 : order + 1] += rising
    basis = np.zeros((len(x), len(breaks) + degree - 1))
    basis[np.arange(len(x)), piece + np.arange(degree + 1)[:, None]] = local
    return basis


def natural_splines(x: Floats, breaks: Floats) -> Floats:
    """Cubic splines without curvature at the ends: one function for each break, summing to 1."""
    if len(breaks) == 2:
        return b_splines(x, breaks, 1)
    basis = b_splines(x, breaks, 3)
    # No curvature fixes the outermost coefficient by its two neighbours.
    for columns, ends in ((basis, breaks), (basis[:, ::-1], breaks[::-1])):
        ratio = (ends[1] - ends[0]) / (ends[2] - ends[0])
        columns[:, 1:3] += columns[:, :1] * [1 + ratio, -ratio]
    return basis[:, 1:-1]


def lag_splines(lags: int, knots: int) -> Floats:
    """[lag, function], with knots evenly spaced in the logarithm of the lag, as dlnm's."""
    if lags < knots + 2:
        return np.eye(lags + 1)
    inner = np.exp((1 + np.log(lags)) / (knots + 1) * np.arange(1, knots + 1) - 1)
    return natural_splines(np.arange(lags + 1.0), np.r_[0, inner, lags])
