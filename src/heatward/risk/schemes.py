"""Level schemes, and the built-in ones."""

from dataclasses import dataclass, replace
from typing import Literal

from heatward.errors import HeatwardError

INDICES = ("stress", "heat_index", "tmax", "tmean", "ehf")
HUMID_INDICES = ("stress", "heat_index")
MAX_RUN_DAYS = 5
Basis = Literal["fitted", "hottest_day", "summer_median"]


@dataclass(frozen=True)
class Region:
    """`excess` is the extra cases that a day at each `exposure` brings, with its 95 % limits."""

    thresholds: tuple[float, ...]
    basis: tuple[Basis, ...]
    exposure: tuple[float, ...]
    excess: tuple[float, ...]
    excess_low: tuple[float, ...]
    excess_high: tuple[float, ...]


@dataclass(frozen=True)
class Calibrated:
    """What a scheme was fitted on: `outcome` from day `first` to day `last`."""

    source: str
    outcome: str
    first: int
    last: int
    rule: str
    cutoffs: tuple[float, ...]
    simulated: bool
    regions: dict[str, Region]


@dataclass(frozen=True)
class Scheme:
    """Levels 1 to 3 start at fixed `thresholds`, or at `percentiles` held within limits.

    With neither, each calibrated region has its own, or the index is `ehf` and its usual severity
    rule applies. A level counts only when its threshold is reached `run_days` days running.
    """

    name: str
    index: str
    thresholds: tuple[float, ...] | None = None
    percentiles: tuple[float, ...] | None = None
    floors: tuple[float, ...] | None = None
    ceilings: tuple[float, ...] | None = None
    run_days: tuple[int, ...] = (1, 1, 1)
    calibrated: Calibrated | None = None

    @property
    def region(self) -> Region | None:
        """Of a calibrated scheme that is for one region."""
        if self.calibrated and self.thresholds:
            return next(iter(self.calibrated.regions.values()))
        return None

    def for_site(self, site: str) -> "Scheme":
        return self.for_region(site) if self.calibrated and not self.thresholds else self

    def for_region(self, name: str) -> "Scheme":
        regions = self.calibrated.regions if self.calibrated else {}
        found = next((own for own in regions if own.casefold() == name.casefold()), None)
        if found is None or not self.calibrated:
            raise HeatwardError(
                f"the scheme {self.name} has no region {name} (it has "
                f"{', '.join(filter(None, list(regions)[:5])) or 'none'}). Choose one, as in "
                "--scheme FILE#REGION."
            )
        own = replace(self.calibrated, regions={"": regions[found]})
        return replace(self, thresholds=regions[found].thresholds, calibrated=own)

    @property
    def needs_climate(self) -> bool:
        return self.thresholds is None or self.index == "ehf"


BUILT_IN = {
    "local": Scheme("local", "stress", None, (95, 98, 99.5), (27, 29, 32), (39.4, 46, 52)),
    "nws": Scheme("nws", "heat_index", tuple((f - 32) / 1.8 for f in (90, 103, 125))),
    "cma": Scheme("cma", "tmax", (35, 37, 40), run_days=(3, 1, 1)),
    "ehf": Scheme("ehf", "ehf"),
}
