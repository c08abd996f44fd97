"""LSTM with attention, trained our way."""

from collections.abc import Sequence

from heatward.forecast.models.base import Settings
from heatward.forecast.models.refined import Refined
from heatward.forecast.networks.committee import Networks


class LSTM(Refined):
    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        super().__init__(settings, variant)
        self.refiner = Networks(settings)
