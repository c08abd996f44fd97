"""A finished calibration, as tables and as a scheme."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from heatward.errors import HeatwardError, NoSchemeError
from heatward.health import rules
from heatward.health.columns import INDICES
from heatward.health.dlnm import Design, Dlnm
from heatward.health.effects import Effect
from heatward.health.records import Records
from heatward.risk.scheme_files import save_scheme
from heatward.risk.schemes import Calibrated, Region, Scheme
from heatward.storage import PathLike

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
            raise HeatwardError(NAME_THE_INDEX)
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


NAME_THE_INDEX = (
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
