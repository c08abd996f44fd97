"""A scheme made concrete for one site, from its reference years."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.errors import HeatwardError
from heatward.risk.indices import excess_heat_factor
from heatward.risk.schemes import HUMID_INDICES, Scheme
from heatward.weather.days import SLOTS, season_slot
from heatward.weather.record import Record

MIN_YEARS = 5
HOT_NIGHT_FLOOR_C = 20.0
# EHF's first level is "above 0"; every level is compared with >=.
_ABOVE_ZERO = 1e-9


@dataclass(frozen=True)
class Thresholds:
    """Where levels 1 to 3 start, stored with the index they apply to."""

    index: str
    values: Floats
    run_days: tuple[int, ...]
    hot_night_c: float
    ehf_t95_c: float = 0.0
    # From a calibrated scheme: rows of exposures, extra cases a day, and their 95 % limits.
    excess: Floats | None = None

    @property
    def variable(self) -> str:
        """The daily variable that must be observed, or forecast, to know the level."""
        return "midrange" if self.index == "ehf" else self.index

    @property
    def heat_starts_c(self) -> float:
        """The value of `variable` from which a day counts as hot."""
        return self.ehf_t95_c if self.index == "ehf" else float(self.values[0])

    def index_of(self, variable: Floats) -> Floats:
        return excess_heat_factor(variable, self.ehf_t95_c) if self.index == "ehf" else variable


def fit_thresholds(scheme: Scheme, reference: Record) -> Thresholds:
    """`reference` holds the reference years, with their indices."""
    index = scheme.index
    if index in HUMID_INDICES and np.isnan(reference[index]).all():
        if scheme.thresholds is not None:
            raise HeatwardError(
                f"the scheme {scheme.name} has fixed {index.replace('_', ' ')} thresholds, but "
                "the record has no humidity. "
                "Add a dewpoint column, or rh with tmin or tmean; or use --scheme local or "
                "--scheme cma."
            )
        index = "tmax"
    series = reference["midrange" if index == "ehf" else index]
    usable = np.isfinite(series)
    if not usable.any():
        raise HeatwardError(
            f"the scheme {scheme.name} needs tmin, and the record has none. Add it, or use "
            "--scheme local."
        )
    if scheme.needs_climate and (shortfall := _shortfall(reference.days, usable)):
        raise HeatwardError(
            f"the scheme {scheme.name} needs percentiles from {MIN_YEARS} whole years, but the "
            f"record {shortfall}. "
            "Use a fixed scheme (--scheme cma, --scheme nws or a TOML file), or --reference with "
            "a longer record nearby."
        )
    measured = usable & (reference["humidity_estimated"] == 0)
    if index in HUMID_INDICES and not _shortfall(reference.days, measured):
        usable = measured

    t95 = 0.0
    if index == "ehf":
        t95 = float(np.quantile(series[usable], 0.95))
        series = excess_heat_factor(series, t95)
        usable = series > 0
        if not usable.any():
            raise HeatwardError(
                "no three days of the record average above its 95th percentile, so EHF has no "
                "scale. Use --scheme local."
            )
    if scheme.thresholds is not None:
        values = np.array(scheme.thresholds, float)
    elif scheme.percentiles is not None:
        values = np.percentile(series[usable], scheme.percentiles)
        values = np.clip(values, scheme.floors or -np.inf, scheme.ceilings or np.inf)
    else:
        values = np.quantile(series[usable], 0.85) * np.array([0.0, 1.0, 3.0])
    if index == "ehf":
        values = np.maximum(values, _ABOVE_ZERO)
    own = scheme.region
    excess = np.array([own.exposure, own.excess, own.excess_low, own.excess_high]) if own else None
    return Thresholds(index, values, scheme.run_days, _hot_night_c(reference), t95, excess)


def _hot_night_c(reference: Record) -> float:
    """A short or summers-only record would set the percentile too high, so it gets the floor."""
    known = np.isfinite(reference["tmin"])
    if _shortfall(reference.days, known):
        return HOT_NIGHT_FLOOR_C
    return max(float(np.quantile(reference["tmin"][known], 0.95)), HOT_NIGHT_FLOOR_C)


def _shortfall(days: Ints, known: Bools) -> str | None:
    """Why these days cannot give percentiles over the whole year, if they cannot."""
    observed = days[known]
    if len(observed) < 0.85 * MIN_YEARS * SLOTS or np.ptp(observed) < MIN_YEARS * SLOTS - 7:
        return f"has only {len(observed):,} usable days"
    by_month = np.bincount(season_slot(observed) * 12 // SLOTS, minlength=12)
    if by_month.min() < 0.4 * by_month.max():
        return "covers only part of the year"
    return None
