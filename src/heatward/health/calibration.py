"""The Python interface to calibration."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from heatward.errors import HeatwardError, NoSchemeError, check_choice
from heatward.health import rules
from heatward.health.columns import INDICES, Columns, index_named
from heatward.health.dlnm import Design, Dlnm, fit_dlnm
from heatward.health.effects import FIRST_DAYS, Effect
from heatward.health.pooling import FEWEST_REGIONS, pool
from heatward.health.records import Records, load_records
from heatward.health.series import Series
from heatward.progress import track
from heatward.risk.scheme_files import save_scheme
from heatward.risk.schemes import Calibrated, Region, Scheme
from heatward.storage import PathLike
from heatward.weather.days import DateLike, to_day
from heatward.weather.options import ReadOptions
from heatward.weather.sources import Source, load_weather

log = logging.getLogger(__name__)
Verdict = Literal["calibrated", "no_effect", "too_often", "not_fitted"]
LAG_PERCENTILE = 99


@dataclass(frozen=True)
class RegionFit:
    """`effect` uses the pooled curve, and `own` is the region's fit alone."""

    outcome: str
    own: Dlnm
    effect: Effect
    levels: rules.Levels | None

    @property
    def region(self) -> str:
        return self.effect.series.region

    @property
    def verdict(self) -> Verdict:
        if self.levels is None:
            return "no_effect"
        return "too_often" if self.levels.summer_share > rules.MOST_SUMMER_DAYS else "calibrated"


@dataclass(frozen=True)
class Calibration:
    """The first outcome sets the scheme. `problems` are by outcome and region."""

    records: Records
    index: str | None
    design: Design
    rule: str
    cutoffs: tuple[float, ...]
    fits: list[RegionFit]
    problems: dict[tuple[str, str], str]
    pooled: bool

    @property
    def outcome(self) -> str:
        return next(iter(self.records.series))

    @property
    def main(self) -> list[RegionFit]:
        return [fit for fit in self.fits if fit.outcome == self.outcome]

    @cached_property
    def span(self) -> tuple[int, int]:
        days = np.concatenate([f.effect.series.days[f.effect.series.observed] for f in self.fits])
        return int(days.min()), int(days.max())

    @property
    def curve(self) -> pl.DataFrame:
        """The relative risk over all lags, against the least risk, with 95 % limits."""
        return self._table(
            [("exposure", f.effect.grid, f.effect.risk(f.effect.grid)) for f in self.fits]
        )

    @property
    def lags(self) -> pl.DataFrame:
        """The relative risk on each day after one at the 99th percentile, from the region alone."""
        lags, parts = np.arange(self.design.lags + 1), []
        for fit in self.fits:
            hot = np.percentile(fit.effect.series.exposures, [LAG_PERCENTILE])
            risks = [
                fit.own.curve(slice(lag, lag + 1)).risk(hot, fit.effect.least_risk) for lag in lags
            ]
            parts.append(("lag", lags, np.hstack(risks)))
        return self._table(parts)

    def _table(self, parts: list[tuple[str, Any, Any]]) -> pl.DataFrame:
        table = pl.concat(
            pl.DataFrame(
                {name: values, "rr": risk[0], "rr_low": risk[1], "rr_high": risk[2]}
                | {"region": fit.region, "outcome": fit.outcome}
            )
            for fit, (name, values, risk) in zip(self.fits, parts, strict=True)
        )
        several = {"region": len(self.regions) > 1, "outcome": len(self.records.series) > 1}
        table = table.drop(name for name, needed in several.items() if not needed)
        table = table.with_columns(pl.col(pl.Float64).round_sig_figs(9))
        return table.with_columns(simulated=True) if self.records.simulated else table

    @cached_property
    def regions(self) -> list[str]:
        read = [series.region for series in self.records.series[self.outcome]]
        return [*read, *self.records.problems]

    @cached_property
    def summary(self) -> pl.DataFrame:
        """One row for each outcome and region."""
        rows = [_summary(fit) for fit in self.fits] + [
            {"region": region, "outcome": outcome, "verdict": "not_fitted", "problem": problem}
            for (outcome, region), problem in self.problems.items()
        ]
        return pl.DataFrame(rows, _SUMMARY).with_columns(simulated=self.records.simulated)

    @property
    def scheme(self) -> Scheme:
        """Raises `NoSchemeError` where no heat effect is shown."""
        if self.index is None:
            raise HeatwardError(_NAME_THE_INDEX)
        verdicts = [fit.verdict for fit in self.main]
        if verdicts.count("too_often") > verdicts.count("calibrated"):
            raise HeatwardError(self._too_often())
        if "calibrated" not in verdicts:
            closest = min(fit.effect.p_value for fit in self.main)
            raise NoSchemeError(
                f"No heat effect is shown: hot days do not clearly bring more {self.outcome} than "
                f"milder ones (p = {closest:.3f}; a scheme needs under 0.025, and more cases than "
                "without heat). That does not show that heat is safe here. Add years or regions, "
                "or use --scheme local."
            )
        regions = {
            fit.region: Region(
                fit.levels.thresholds, fit.levels.basis, *_rounded(fit.effect.excess())
            )
            for fit in self.main
            if fit.levels and fit.verdict == "calibrated"
        }
        about = Calibrated(
            self.records.name,
            self.outcome,
            *self.span,
            self.rule,
            self.cutoffs,
            self.records.simulated,
            regions,
        )
        name = self.records.name.partition(".")[0].lower().replace("the table", "health")
        scheme = Scheme(f"{name} ({self.outcome})", self.index, calibrated=about)
        return scheme.for_region(self.regions[0]) if len(self.regions) == 1 else scheme

    def save_scheme(self, path: PathLike) -> None:
        save_scheme(self.scheme, path)

    def _too_often(self) -> str:
        levels = [fit.levels for fit in self.main if fit.levels and fit.verdict == "too_often"]
        where = f" in {len(levels)} of {len(self.regions)} regions" * (len(self.regions) > 1)
        return (
            f"This scheme would warn on most summer days{where}: the risk reaches "
            f"{self.cutoffs[0]:g} by {np.median([own.thresholds[0] for own in levels]):.1f} °C, as "
            f"on {np.median([own.summer_share for own in levels]):.0%} of them. Use --rule cases, "
            "whose levels are those above which 75, 50 and 25 % of the heat-attributable cases "
            "fell; or give higher --cutoffs."
        )


_NAME_THE_INDEX = (
    "The exposure's name does not say which daily index it is, and a scheme must know. Give "
    f"--index, one of: {', '.join(INDICES)}."
)
_SUMMARY: dict[str, Any] = {
    **dict.fromkeys(["region", "outcome", "verdict"], pl.String),
    **dict.fromkeys(["least_risk", "threshold1", "threshold2", "threshold3"], pl.Float64),
    **dict.fromkeys(["basis1", "basis2", "basis3"], pl.String),
    **dict.fromkeys(["summer_share", "cases", "attributable"], pl.Float64),
    **dict.fromkeys(["attributable_low", "attributable_high", "p_value", "dispersion"], pl.Float64),
    **dict.fromkeys(["days", "days_used"], pl.Int64),
    "problem": pl.String,
}


def _summary(fit: RegionFit) -> dict[str, Any]:
    effect, series = fit.effect, fit.effect.series
    row = {
        "region": fit.region,
        "outcome": fit.outcome,
        "verdict": fit.verdict,
        "least_risk": round(effect.least_risk, 6),
        "cases": series.counts[series.observed].sum(),
        "p_value": round(effect.p_value, 4),
        "dispersion": round(fit.own.dispersion, 6),
        "days": int(series.listed.sum()),
        "days_used": fit.own.days_used,
    }
    row |= zip(
        ("attributable", "attributable_low", "attributable_high"),
        effect.attributable.round(1),
        strict=True,
    )
    if fit.levels:
        row["summer_share"] = round(fit.levels.summer_share, 4)
        row |= {f"threshold{n}": start for n, start in enumerate(fit.levels.thresholds, 1)}
        row |= {f"basis{n}": basis for n, basis in enumerate(fit.levels.basis, 1)}
    return row


def _rounded(rows: np.ndarray) -> list[tuple[float, ...]]:
    return [tuple(row) for row in rows.round(3).tolist()]


def choose_index(exposure: str | None, index: str | None, joined: bool, needed: bool) -> str | None:
    if not (exposure or joined):
        raise HeatwardError("Give --exposure COLUMN, or a weather file with --weather.")
    named = index_named(exposure) if exposure else None
    if index and check_choice("--index", index.lower(), INDICES) != (named or index.lower()):
        raise HeatwardError(f"--exposure {exposure} is {named}, but --index is {index}. Drop one.")
    chosen = index.lower() if index else named if exposure else "tmean"
    if chosen is None and (needed or joined):
        raise HeatwardError(_NAME_THE_INDEX)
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
