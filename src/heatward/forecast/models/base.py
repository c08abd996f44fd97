"""The interface that every model answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, check_choice
from heatward.forecast.site import History
from heatward.risk.levels import UNKNOWN

DAILY_VARIABLES = ("tmax", "tmin", "stress")


@dataclass(frozen=True)
class Settings:
    """`daily=False` skips what only the daily outlook needs."""

    seed: int = 0
    device: str = "auto"
    daily: bool = True

    def __post_init__(self) -> None:
        check_choice("--device", self.device, ("auto", "cpu", "cuda"))
        if not 0 <= self.seed < 2**31:
            raise HeatwardError(f"--seed must lie from 0 to {2**31 - 1}.")


@dataclass(frozen=True)
class Prediction:
    """One row for each as_of.

    `chances[row, horizon, level - 1]` is the chance of that level or worse. `daily` holds arrays
    [row, day - 1] under names like `tmax_p10`, from the models that forecast days.
    """

    chances: Floats
    levels: Ints
    daily: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def likeliest(cls, probabilities: Floats) -> "Prediction":
        """From the probabilities of exactly levels 0 to 3, issuing the likeliest."""
        chances = np.minimum(probabilities[..., ::-1].cumsum(axis=-1)[..., 2::-1], 1)
        return cls(
            chances, np.where(np.isnan(chances[..., 0]), UNKNOWN, probabilities.argmax(axis=-1))
        )


class Model(ABC):
    """What a model has learned lives in `state`, which `heatward.storage` can save."""

    gives_daily: ClassVar[bool] = False
    state_type: ClassVar[Any]
    state: Any

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, histories: Sequence[History]) -> None:
        """Learn from each site's reference years."""

    @abstractmethod
    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        """Forecast from ascending days `as_of`, each last observed `lags` days earlier.

        The history runs on past all but the last of them; no row may use a day after its as_of.
        """
