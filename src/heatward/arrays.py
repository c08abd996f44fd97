"""Array types and the few daily-series helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def shifted(values: NDArray[Any], days: int, fill: Any = np.nan) -> NDArray[Any]:
    """Each day gets the value of `days` earlier (later, if negative), along the last axis."""
    if days == 0:
        return values
    moved = np.full_like(values, fill)
    if days > 0:
        moved[..., days:] = values[..., :-days]
    else:
        moved[..., :days] = values[..., -days:]
    return moved


def trailing(combine: np.ufunc, values: NDArray[Any], days: int, fill: Any) -> NDArray[Any]:
    """Combine each day with the `days - 1` before it. Repeats must not matter, as for a maximum."""
    covered = 1
    while covered < days:
        step = min(covered, days - covered)
        values = combine(values, shifted(values, step, fill))
        covered += step
    return values


def trailing_sum(values: NDArray[Any], days: int) -> NDArray[Any]:
    total = np.cumsum(values, axis=-1)
    return total - shifted(total, days, 0)


def trailing_mean(values: Floats, days: int, at_least: int = 1) -> Floats:
    """Mean of the known values among each day and the `days - 1` before it."""
    known = np.isfinite(values)
    count = trailing_sum(known, days)
    mean = trailing_sum(np.where(known, values, 0), days) / np.maximum(count, 1)
    return np.where(count >= at_least, mean, np.nan)


def zero_filled(values: Floats) -> Floats:
    filled = values.copy("K")
    filled[np.isnan(values)] = 0
    return filled


def keep_memory_for_reuse() -> None:
    """Free one large block, after which glibc keeps smaller ones and does not map each anew.

    Training makes many arrays of a few hundred kB, and their page faults doubled its time.
    """
    np.empty(30 * 2**20, np.uint8)


def constant(value: float, length: int) -> Floats:
    """A read-only series that takes no memory. Most sites lack most variables."""
    return np.broadcast_to(np.float64(value), length)


def is_absent(values: Floats) -> bool:
    return bool(values.strides == (0,) and len(values) and np.isnan(values[0]))
