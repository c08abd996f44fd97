"""The published network's settings, and its six tuning runs by name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, check_choice
from heatward.risk.levels import LEVELS

WEIGHTINGS = ("none", "fixed", "inverse", "sqrt")
CHOICES = {
    "loss": ("focal", "cross-entropy"),
    "weights": WEIGHTINGS,
    "sampler": WEIGHTINGS,
    "layout": ("described", "stated"),
}


@dataclass(frozen=True)
class Recipe:
    loss: str = "focal"
    alpha: float = 0.5
    gamma: float = 2.0
    weights: str = "none"
    batch: int = 32
    sampler: str = "none"
    layout: str = "described"
    epochs: int = 50


RUNS = {
    "run1": Recipe(),
    "run2": Recipe(gamma=3, weights="fixed"),
    "run3": Recipe(alpha=0.75, gamma=3, weights="inverse", batch=16),
    "run4": Recipe(weights="sqrt", batch=64),
    "run5": Recipe(sampler="sqrt"),
    "run6": Recipe(weights="sqrt", batch=16, sampler="sqrt"),
}


def parse_recipe(variant: Sequence[str]) -> Recipe:
    """From the parts of a name like `lstm-focal:run4:batch=128`."""
    kinds: dict[str, Any] = {setting.name: setting.type for setting in fields(Recipe)}
    run = "run1"
    changes: dict[str, Any] = {}
    for part in variant:
        name, is_setting, text = part.partition("=")
        if not is_setting:
            run = check_choice("The lstm-focal run", name, RUNS)
        elif check_choice("The lstm-focal setting", name, kinds) in CHOICES:
            changes[name] = check_choice(name, text, CHOICES[name])
        else:
            changes[name] = _number(name, text, kinds[name])
    return replace(RUNS[run], **changes)


def _number(name: str, text: str, kind: type) -> Any:
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not (0 < number < math.inf or (number == 0 and name == "gamma")):
        raise HeatwardError(
            f"lstm-focal's {name} must be a positive {'whole ' * (kind is int)}number, not "
            f"{text!r}."
        )
    return number


def level_weights(weighting: str, levels: Ints) -> Floats:
    """One weight a level. Those from counts average 1 over the levels that occur."""
    if weighting in ("none", "fixed"):
        return np.array([1.0, 3, 5, 8]) if weighting == "fixed" else np.ones(LEVELS)
    counts = np.bincount(levels, minlength=LEVELS)
    weights = (counts > 0) / np.maximum(counts, 1) ** (1 if weighting == "inverse" else 0.5)
    return weights / weights[counts > 0].mean()
