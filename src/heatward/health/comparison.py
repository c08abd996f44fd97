"""Schemes compared: how many days each warns on, and what share of heat's cases fall on them."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, about
from heatward.health.calibration import Calibration, RegionFit
from heatward.risk.indices import with_indices
from heatward.risk.levels import LEVELS, daily_levels
from heatward.risk.schemes import Scheme
from heatward.risk.thresholds import fit_thresholds
from heatward.weather.record import Place, Record

# A region's level on each day, the cases that heat brought on each, and the years they span.
Days = tuple[Ints, Floats, float]


def coverage(scheme: str, regions: Iterable[Days]) -> pl.DataFrame:
    """For each level or worse: days a year in the average region, and the share of all cases."""
    days, covered, total, years = np.zeros(LEVELS - 1), np.zeros(LEVELS - 1), 0.0, 0.0
    for levels, cases, own_years in regions:
        warned = levels >= np.arange(1, LEVELS)[:, None]
        days, covered = days + warned.sum(axis=1), covered + warned @ cases
        total, years = total + cases.sum(), years + own_years
    columns = {"days_a_year": days / (years or np.nan), "cases_share": covered / (total or np.nan)}
    return pl.DataFrame({"scheme": scheme, "level": range(1, LEVELS), **columns}, nan_to_null=True)


def compare_schemes(calibration: Calibration, others: Sequence[Scheme] = ()) -> pl.DataFrame:
    """By the levels observed on the fitted days, as if every forecast had been right."""
    fits = [fit for fit in calibration.main if fit.levels]
    tables = [coverage("calibrated", (_days(fit, _own_levels(fit)) for fit in fits))]
    for scheme in others:
        with about(f"--compare {scheme.name}"):
            levels = [_levels_under(scheme, fit, calibration.index) for fit in fits]
        tables.append(coverage(scheme.name, map(_days, fits, levels)))
    return pl.concat(tables)


def _days(fit: RegionFit, levels: Ints) -> Days:
    series = fit.effect.series
    return levels[series.observed], fit.effect.heat_cases[series.observed], series.years


def _own_levels(fit: RegionFit) -> Ints:
    assert fit.levels
    return (fit.effect.series.exposure[:, None] >= fit.levels.thresholds).sum(axis=1)


def _levels_under(scheme: Scheme, fit: RegionFit, index: str | None) -> Ints:
    series = fit.effect.series
    first, last, weather = int(series.days[0]), int(series.days[-1]), series.weather
    if weather is None:
        if scheme.index != index:
            raise HeatwardError(
                f"it needs {scheme.index}, which the health file lacks. Give --weather."
            )
        weather = with_indices(Record.empty(series.region, first, last, Place()), None)
        weather.values[scheme.index] = series.exposure
    thresholds = fit_thresholds(scheme.for_site(series.region), weather)
    return daily_levels(weather.between(first, last)[thresholds.variable], thresholds)
