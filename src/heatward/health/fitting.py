"""The Python interface to calibration."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from heatward.errors import HeatwardError, check_choice
from heatward.health import rules
from heatward.health.calibration import NAME_THE_INDEX, Calibration, RegionFit
from heatward.health.columns import INDICES, Columns, index_named
from heatward.health.dlnm import Design, Dlnm, fit_dlnm
from heatward.health.effects import FIRST_DAYS, Effect
from heatward.health.pooling import FEWEST_REGIONS, pool
from heatward.health.records import load_records
from heatward.health.series import Series
from heatward.progress import track
from heatward.storage import PathLike
from heatward.weather.days import DateLike, to_day
from heatward.weather.options import ReadOptions
from heatward.weather.sources import Source, load_weather

log = logging.getLogger(__name__)


def choose_index(exposure: str | None, index: str | None, joined: bool, needed: bool) -> str | None:
    if not (exposure or joined):
        raise HeatwardError("Give --exposure COLUMN, or a weather file with --weather.")
    named = index_named(exposure) if exposure else None
    if index and check_choice("--index", index.lower(), INDICES) != (named or index.lower()):
        raise HeatwardError(f"--exposure {exposure} is {named}, but --index is {index}. Drop one.")
    chosen = index.lower() if index else named if exposure else "tmean"
    if chosen is None and (needed or joined):
        raise HeatwardError(NAME_THE_INDEX)
    return chosen


def calibrate(
    health: Any,
    outcome: str | Sequence[str],
    exposure: str | None = None,
    *,
    index: str | None = None,
    weather: Source | None = None,
    region: str | None = None,
    date: str | None = None,
    start: DateLike | None = None,
    until: DateLike | None = None,
    lags: int | None = None,
    lag_knots: int | None = None,
    knots: Sequence[float] | None = None,
    season_df: int | None = None,
    holidays: PathLike | None = None,
    covariates: str | Sequence[str] = (),
    pooled: bool = True,
    rule: str = "risk",
    cutoffs: Sequence[float] | None = None,
    units: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> Calibration:
    """Fit daily counts, from a file or a frame, against heat. The options are the command's.

    >>> calibration = heatward.calibrate("deaths.csv", "deaths", "tmean")
    >>> heatward.Forecaster(scheme=calibration.scheme)
    """
    index = choose_index(exposure, index, weather is not None, needed=False)
    chosen, options = rules.check_cutoffs(rule, cutoffs), ReadOptions(units, date_order, encoding)
    if not (outcomes := _names(outcome)):
        raise HeatwardError("Name the column of counts with --outcome.")
    columns = Columns(
        outcomes,
        exposure if weather is None else None,
        date,
        region,
        str(holidays) if holidays else None,
        _names(covariates),
    )
    span = (-np.inf if start is None else to_day(start), np.inf if until is None else to_day(until))
    joined = None if weather is None else load_weather(weather, options)
    records = load_records(health, columns, index, joined, span, options)
    # All regions share one design, or their curves could not be pooled.
    partial = [series.seasons is not None for series in records.series[outcomes[0]]]
    design = Design.of(2 * sum(partial) > len(partial), lags, lag_knots, knots, season_df)
    fits, problems = [], {(o, r): p for o in outcomes for r, p in records.problems.items()}
    for name, all_series in records.series.items():
        own = _fit_regions(name, all_series, design, problems)
        curves = [dlnm.curve() for _, dlnm in own]
        if pooled and len(own) >= FEWEST_REGIONS:
            curves = pool(curves).curves
        for (series, dlnm), curve in zip(own, curves, strict=True):
            effect = Effect(series, curve, dlnm.curve(slice(FIRST_DAYS)), design.lags, seed)
            levels = rules.find_levels(effect, rule, chosen) if effect.is_shown else None
            fits.append(RegionFit(name, dlnm, effect, levels))
        if not fits:
            (_, region_name), problem = list(problems.items())[-1]
            raise HeatwardError(": ".join(filter(None, [records.name, region_name, problem])))
    pooled &= sum(fit.outcome == outcomes[0] for fit in fits) >= FEWEST_REGIONS
    return Calibration(records, index, design, rule, chosen, fits, problems, pooled)


def _fit_regions(
    outcome: str, all_series: list[Series], design: Design, problems: dict[tuple[str, str], str]
) -> list[tuple[Series, Dlnm]]:
    fitted = []
    for series in track(all_series, f"Fitting {outcome}"):
        try:
            fitted.append((series, dlnm := fit_dlnm(series, design)))
        except HeatwardError as error:
            problems[outcome, series.region] = str(error)
            continue
        if dlnm.days_used < series.listed.sum() / 2:
            log.warning(
                "%sgaps leave only %d of %d days to fit. Fewer --lags would keep more.",
                f"{series.region}: " * bool(series.region),
                dlnm.days_used,
                series.listed.sum(),
            )
    return fitted


def _names(given: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys([given] if isinstance(given, str) else given))
