"""What is fixed about a site once it is trained: thresholds, humidity estimate, usual chances."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from heatward.arrays import Floats, Ints, trailing_sum
from heatward.errors import HeatwardError
from heatward.forecast.reference import borrow_past
from heatward.risk.indices import fit_humidity, with_indices
from heatward.risk.levels import HORIZONS, LEVELS, UNKNOWN, daily_levels, horizon_levels
from heatward.risk.schemes import Scheme
from heatward.risk.thresholds import Thresholds, fit_thresholds
from heatward.weather.days import day_of_year, to_date, years_before
from heatward.weather.quality import without_spikes
from heatward.weather.record import Record

if TYPE_CHECKING:
    from heatward.forecast.numerical.guidance import Guidance

REFERENCE_YEARS = 30
MIN_TRAINING_DAYS = 30
MEMORY_DAYS = 190  # no model's inputs look further back
MAX_LAG = 2
SEASON_WINDOW = 15


@dataclass(frozen=True)
class Site:
    """`usual[day of year, horizon, level - 1]` is the chance of that level or worse.

    `tail` keeps the last training days, so that a saved model needs only the days since.
    """

    reference_start: int
    thresholds: Thresholds
    humidity_fit: Floats | None
    usual: Floats
    tail: Record
    borrowed_from: str | None

    @property
    def trained_to(self) -> int:
        return self.tail.last


@dataclass(frozen=True)
class History:
    """A trained site with its record, indices included."""

    site: Site
    record: Record
    guidance: "Guidance | None" = None

    @classmethod
    def of(cls, site: Site, record: Record) -> "History":
        return cls(site, with_indices(record.preceded_by(site.tail), site.humidity_fit))

    @property
    def name(self) -> str:
        return self.record.site

    @property
    def variable(self) -> Floats:
        return self.record[self.site.thresholds.variable]

    @cached_property
    def outcomes(self) -> Ints:
        """The level that followed each day, by horizon."""
        return horizon_levels(daily_levels(self.variable, self.site.thresholds))

    def usual(self, as_of: Ints) -> Floats:
        return self.site.usual[day_of_year(as_of)].astype(float)

    def lags(self, as_of: Ints) -> Ints:
        """Days since the last observation, or UNKNOWN where the record is too thin to use."""
        start = int(as_of.min()) - 13
        span = self.record.between(start, int(as_of.max()))
        observed = np.isfinite(span[self.site.thresholds.variable])
        position = np.arange(len(observed))
        lag = position - np.maximum.accumulate(np.where(observed, position, -len(observed)))
        usable = (trailing_sum(observed, 14) >= 7) & (lag <= MAX_LAG)
        return np.where(usable, lag, UNKNOWN)[as_of - start]


def reference_years(record: Record, last: int) -> Record:
    return record.between(max(record.first, years_before(last + 1, REFERENCE_YEARS)), last)


def fit_site(record: Record, scheme: Scheme, until: int, lender: Record | None = None) -> History:
    """Fit on the reference years up to `until`, and return those years as the history."""
    last = record.last_observed(until)
    if last is None:
        raise HeatwardError(f"the record starts after {to_date(until)}. Choose a later date.")
    past = borrow_past(record, lender, last) if lender is not None else record
    reference = without_spikes(reference_years(past, last))
    humidity_fit = fit_humidity(reference)
    indexed = with_indices(reference, humidity_fit)
    thresholds = fit_thresholds(scheme.for_site(record.site), indexed)
    if (observed := np.isfinite(indexed[thresholds.variable]).sum()) < MIN_TRAINING_DAYS:
        raise HeatwardError(
            f"only {observed} days are observed up to {to_date(until)}, and a model needs "
            f"{MIN_TRAINING_DAYS}. Give a longer record."
        )
    outcomes = horizon_levels(daily_levels(indexed[thresholds.variable], thresholds))
    usual = _usual_chances(reference.days, outcomes)
    # Borrowed days stay out of the tail: a neighbour must not make a dead station look alive.
    tail = record.between(max(record.first, last - MEMORY_DAYS), last)
    borrowed_from = None if lender is None else lender.site
    return History(
        Site(reference.first, thresholds, humidity_fit, usual, tail, borrowed_from), indexed
    )


def _usual_chances(days: Ints, outcomes: Ints) -> Floats:
    """Frequencies within 15 days of each date; NaN in seasons that the record lacks."""
    cell = (
        day_of_year(days)[:, None] % 365 * len(HORIZONS) + np.arange(len(HORIZONS))
    ) * LEVELS + outcomes
    counts = np.bincount(cell[outcomes != UNKNOWN], minlength=365 * len(HORIZONS) * LEVELS)
    around = counts.reshape(365, -1)[np.arange(-SEASON_WINDOW, 366 + SEASON_WINDOW) % 365]
    window = trailing_sum(around.T, 2 * SEASON_WINDOW + 1).T[2 * SEASON_WINDOW :]
    or_worse = window.reshape(366, len(HORIZONS), LEVELS)[..., ::-1].cumsum(-1)[..., ::-1]
    total = np.where(or_worse[..., :1] > 0, or_worse[..., :1], np.nan)
    return (or_worse[..., 1:] / total).astype(np.float32)
