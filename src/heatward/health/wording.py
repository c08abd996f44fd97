"""A calibration in words, for the terminal and the report."""

from typing import Any

from heatward.health.calibration import Calibration
from heatward.texts import Texts

MARKS = {"hottest_day": "*", "summer_median": "†"}


def explain_design(calibration: Calibration, text: Texts) -> list[str]:
    design, summary = calibration.design, calibration.summary
    cutoffs = " / ".join(f"{cutoff:g}" for cutoff in calibration.cutoffs)
    model = text(
        "health.design",
        lags=design.lags,
        knots=", ".join(f"{knot:g}" for knot in design.knots),
        df=design.season_df,
    )
    seasonal = any(fit.effect.series.seasons is not None for fit in calibration.fits)
    used = {basis for level in (1, 2, 3) for basis in summary[f"basis{level}"]}
    return [
        text.join(
            [
                model,
                *[text("health.seasonal")] * seasonal,
                *[text("health.pooled")] * calibration.pooled,
            ]
        ),
        text(f"health.rule.{calibration.rule}", cutoffs=cutoffs),
        *[text("health.only_early")]
        * any(fit.effect.is_clear_only_early for fit in calibration.main),
        *(
            f"{mark} {text(f'health.basis.{basis}')}"
            for basis, mark in MARKS.items()
            if basis in used
        ),
        *(
            ": ".join(filter(None, [region, outcome, problem]))
            for (outcome, region), problem in list(calibration.problems.items())[:20]
        ),
    ]


def summary_table(calibration: Calibration, text: Texts) -> tuple[list[str], list[list[str]]]:
    titles = [
        text(f"health.column.{name}") for name in ("region", "outcome", "verdict", "least_risk")
    ]
    titles += [text.level(level) for level in (1, 2, 3)]
    titles += [
        text(f"health.column.{name}") for name in ("summer_share", "attributable", "days_used")
    ]
    return titles, [_cells(row, text) for row in calibration.summary.rows(named=True)]


def _cells(row: dict[str, Any], text: Texts) -> list[str]:
    def shown(name: str, pattern: str) -> str:
        return "–" if row[name] is None else format(row[name], pattern)

    cases, low, high = (shown(f"attributable{end}", ",.0f") for end in ("", "_low", "_high"))
    return [
        row["region"] or "–",
        row["outcome"],
        text(f"health.verdict.{row['verdict']}"),
        shown("least_risk", ".1f"),
        *(shown(f"threshold{n}", ".1f") + MARKS.get(row[f"basis{n}"], "") for n in (1, 2, 3)),
        shown("summer_share", ".0%"),
        text("health.interval", value=cases, low=low, high=high) if row["days"] else "–",
        shown("days_used", ","),
    ]
