"""Chronos-2 through our own levels and cut-offs."""

from collections.abc import Sequence

from heatward.forecast.models.base import Settings
from heatward.forecast.models.refined import Refined
from heatward.forecast.networks.pretrained import Pretrained


class Chronos(Refined):
    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        super().__init__(settings, variant)
        self.refiner = Pretrained(settings)
