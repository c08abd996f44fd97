"""Models that improve `auto`'s daily distributions, and keep its levels and cut-offs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from heatward.arrays import Ints
from heatward.forecast.features import Features
from heatward.forecast.models.auto import Auto, Fit
from heatward.forecast.models.base import Curves, Settings
from heatward.forecast.outlook import Outlook
from heatward.forecast.site import History
from heatward.storage import rebuild


class Refiner(ABC):
    state_type: ClassVar[Any] = dict[str, str]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.state: Any = {}

    def fit(self, histories: Sequence[History], fits: Sequence[Fit]) -> None:  # noqa: B027
        """`fits` are `auto`'s, one for each history. A pretrained model has nothing to learn."""

    @abstractmethod
    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        """`rows` are the outlook's origins within `features`."""

    def curves(self) -> Curves:
        return {}


class Refined(Auto):
    sites_apart = False
    refiner: Refiner

    def fit(self, histories: Sequence[History]) -> None:
        super().fit(histories)
        self.refiner.fit(histories, [self.state[history.name].fit for history in histories])

    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        return self.refiner.refine(history, features, rows, outlook)

    def curves(self) -> Curves:
        return self.refiner.curves()

    def to_saved(self) -> Any:
        return {"sites": super().to_saved(), "refiner": self.refiner.state}

    def restore(self, saved: Any) -> None:
        super().restore(saved["sites"])
        self.refiner.state = rebuild(self.refiner.state_type, saved["refiner"])
