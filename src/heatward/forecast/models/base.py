"""The interface that every model answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, check_choice
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS, UNKNOWN
from heatward.storage import PathLike, rebuild
from heatward.texts import Texts

DAILY_VARIABLES = ("tmax", "tmin", "stress")
# For each thing trained, its losses by epoch.
Curves = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Settings:
    """`daily=False` skips what only the daily outlook needs.

    `checkpoint` is a folder in which networks save each epoch; `weights` one that holds Chronos-2.
    """

    seed: int = 0
    device: str = "auto"
    daily: bool = True
    checkpoint: str | None = None
    weights: str | None = None

    @classmethod
    def of(
        cls,
        seed: int = 0,
        device: str = "auto",
        daily: bool = True,
        checkpoint: PathLike | None = None,
        weights: PathLike | None = None,
    ) -> "Settings":
        return cls(
            seed,
            device,
            daily,
            *(None if folder is None else str(folder) for folder in (checkpoint, weights)),
        )

    def __post_init__(self) -> None:
        check_choice("--device", self.device, ("auto", "cpu", "cuda"))
        if not 0 <= self.seed < 2**31:
            raise HeatwardError(f"--seed must lie from 0 to {2**31 - 1}.")


@dataclass(frozen=True)
class Prediction:
    """One row for each as_of.

    `chances[row, horizon, level - 1]` is the chance of that level or worse. `daily` holds arrays
    [row, day - 1] under names like `tmax_p10`, from the models that forecast days. Under
    `attention`, networks add [row, days before the last observed one]. `excess[row, horizon]`
    holds the EXCESS_COLUMNS, from those models under a calibrated scheme.
    """

    chances: Floats
    levels: Ints
    daily: dict[str, Floats] = field(default_factory=dict)
    excess: Floats | None = None

    @classmethod
    def assembled(cls, count: int, parts: Sequence[tuple[Ints, "Prediction"]]) -> "Prediction":
        """From predictions for some of the rows. Rows that none is for are unknown."""
        if len(parts) == 1 and len(parts[0][0]) == count:
            return parts[0][1]
        chances = np.full((count, len(HORIZONS), 3), np.nan)
        levels = np.full((count, len(HORIZONS)), UNKNOWN)
        daily: dict[str, Floats] = {}
        excess = None
        for rows, part in parts:
            chances[rows], levels[rows] = part.chances, part.levels
            for name, column in part.daily.items():
                if name not in daily:
                    daily[name] = np.full((count, column.shape[1]), np.nan)
                daily[name][rows] = column
            if part.excess is not None:
                excess = np.full_like(chances, np.nan) if excess is None else excess
                excess[rows] = part.excess
        return cls(chances, levels, daily, excess)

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
    # No site learns from another, and `state` is by site: the work can then be split.
    sites_apart: ClassVar[bool] = False
    takes_variant: ClassVar[bool] = False
    state_type: ClassVar[Any]
    state: Any

    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        self.settings, self.variant = settings, variant

    def refusal(self, history: History) -> str | None:
        """Why the model cannot learn this site, if it cannot."""
        return None

    def notes(self, text: Texts) -> list[str]:
        """What every warning should say about the model."""
        return []

    def curves(self) -> Curves:
        return {}

    def settle(self, sites: Iterable[str]) -> None:  # noqa: B027
        """Finish any training of these sites that was put off."""

    def to_saved(self) -> Any:
        self.settle(list(self.state))
        return self.state

    def restore(self, saved: Any) -> None:
        self.state = rebuild(self.state_type, saved)

    @abstractmethod
    def fit(self, histories: Sequence[History]) -> None:
        """Learn from each site's reference years."""

    @abstractmethod
    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        """Forecast from ascending days `as_of`, each last observed `lags` days earlier.

        The history runs on past all but the last of them; no row may use a day after its as_of.
        """
