"""A short record borrows its past from a longer one nearby."""

from dataclasses import replace

import numpy as np

from heatward.arrays import Floats, Ints, trailing_mean
from heatward.errors import HeatwardError
from heatward.forecast.seasons import nearby_sum
from heatward.risk.indices import measured_dewpoint
from heatward.weather.days import SLOTS, season_slot, to_date
from heatward.weather.record import TEMPERATURES, Record

FEWEST_SHARED_DAYS = 30
LOWEST_CORRELATION = 0.5
SEASON_DAYS, PRIOR_DAYS = 40.0, 15.0


def borrow_past(record: Record, reference: Record, until: int) -> Record:
    """The record up to `until`, with every day it lacks taken from the corrected reference."""
    first = min(record.first, reference.first)
    own, other = (_with_dewpoint(each.between(first, until)) for each in (record, reference))
    _check_likeness(own, other)
    lacking, slots = np.isnan(own["tmax"]), season_slot(own.days)
    values = dict(own.values)
    for name in (*TEMPERATURES, "pressure", "wind", "precip"):
        if np.isfinite(own[name] + other[name]).sum() >= FEWEST_SHARED_DAYS:
            borrowed = (
                other[name] if name == "precip" else _corrected(own[name], other[name], slots)
            )
            values[name] = np.where(lacking, borrowed, own[name])
    return replace(own, values=values)


def _with_dewpoint(record: Record) -> Record:
    return replace(record, values=record.values | {"dewpoint": measured_dewpoint(record)})


def _check_likeness(own: Record, other: Record) -> None:
    shared = np.isfinite(own["tmax"] + other["tmax"])
    if shared.sum() < FEWEST_SHARED_DAYS:
        raise HeatwardError(
            f"shares only {shared.sum()} days with the reference {other.site} up to "
            f"{to_date(own.last)}, and its offset "
            f"needs {FEWEST_SHARED_DAYS}. Give a reference that covers the same dates."
        )
    # The seasons agree everywhere in a hemisphere; only neighbours share their weather.
    spells = [(each["tmax"] - trailing_mean(each["tmax"], 15))[shared] for each in (own, other)]
    together = (
        spells[0] @ spells[1] / (np.linalg.norm(spells[0]) * np.linalg.norm(spells[1]) + 1e-9)
    )
    if together < LOWEST_CORRELATION:
        raise HeatwardError(
            f"its weather does not follow that of the reference {other.site} (correlation "
            f"{together:.2f}). Give a nearer one."
        )


def _corrected(own: Floats, other: Floats, slots: Ints) -> Floats:
    """The reference with the site's seasonal mean and spread, as far as shared days show them."""
    shared = np.isfinite(own + other)

    def by_season(values: Floats, prior: float) -> Floats:
        total, count = (
            nearby_sum(1.0 * np.bincount(slots[shared], each, SLOTS), SEASON_DAYS)
            for each in (values[shared], None)
        )
        return ((total + PRIOR_DAYS * prior) / (count + PRIOR_DAYS))[slots]

    offset = by_season(own - other, (own - other)[shared].mean())
    departure = other - by_season(other, other[shared].mean())
    variance = departure[shared].var() + 1e-9
    own_departure = own - offset - other + departure
    stretch = np.sqrt(by_season(own_departure**2, variance) / by_season(departure**2, variance))
    return other + offset + (np.clip(stretch, 0.7, 1.4) - 1) * departure
