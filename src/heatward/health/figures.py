"""The calibration report's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from heatward.health.calibration import RegionFit
from heatward.pages.charts import COLOURS, LEVEL_COLOURS, WIDTH, series_style, short
from heatward.texts import Texts

LEVEL_MARKERS = "^Ds"
LEVEL_LINES = (":", "--", "-")


def _panels(count: int) -> tuple[Figure, list[Any]]:
    columns = min(count, 3 if count <= 9 else 6)
    rows = -(-count // columns)
    figure = Figure((WIDTH, 4 if count == 1 else 0.9 + rows * (2.3 if count <= 9 else 1.35)))
    panels = list(np.ravel(figure.subplots(rows, columns)))
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _risk_axis(axes: Any, risk: np.ndarray) -> None:
    """Logarithmic, and scaled to the estimate: limits can be vast where days are few."""
    low, high = min(risk[0].min(), 1), max(risk[0].max(), 1.05)
    margin = (high / low) ** 0.15
    axes.set(yscale="log", ylim=(low / margin, high * margin))
    if high / low < 8:
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.tick_params(which="minor", left=False)
    axes.axhline(1, color="#555555", linewidth=0.7)


def curve_figure(
    fits: Sequence[RegionFit], titles: Sequence[str], unit: str, text: Texts
) -> Figure:
    figure, panels = _panels(len(fits))
    for axes, fit, title in zip(panels, fits, titles, strict=True):
        grid, risk = fit.effect.grid, fit.effect.risk(fit.effect.grid)
        axes.fill_between(grid, *risk[1:], color=COLOURS[0], alpha=0.2, linewidth=0)
        axes.plot(grid, risk[0], color=COLOURS[0])
        axes.plot(
            fit.effect.least_risk, 1, "ko", markersize=4, label=text("health.column.least_risk")
        )
        for level, start in enumerate(fit.levels.thresholds if fit.levels else (), 1):
            style = {"color": LEVEL_COLOURS[level], "linestyle": LEVEL_LINES[level - 1]}
            axes.axvline(start, label=text.level(level), **style)
        _risk_axis(axes, risk)
        axes.set_title(short(title, 60 if len(fits) < 4 else 18), size=9)
    labelled = max(
        (axes.get_legend_handles_labels() for axes in panels), key=lambda own: len(own[0])
    )
    figure.legend(*labelled, loc="outside upper center", ncols=4)
    figure.supxlabel(unit, size=9)
    figure.supylabel(text("health.axis.risk"), size=9)
    return figure


def lag_figure(lags: pl.DataFrame, text: Texts) -> Figure:
    """A panel for each outcome. Several regions are a line each."""
    outcomes = lags.partition_by("outcome") if "outcome" in lags.columns else [lags]
    figure, panels = _panels(len(outcomes))
    for axes, rows in zip(panels, outcomes, strict=True):
        if "region" in rows.columns:
            for own in rows.partition_by("region")[:200]:
                axes.plot(own["lag"], own["rr"], color=COLOURS[0], alpha=0.25, linewidth=0.7)
            middle = rows.group_by("lag").agg(pl.col("rr").median()).sort("lag")
            axes.plot(*middle, "k", marker="o", label=text("health.axis.median"))
            axes.legend()
        else:
            axes.errorbar(
                rows["lag"],
                rows["rr"],
                [rows["rr"] - rows["rr_low"], rows["rr_high"] - rows["rr"]],
                fmt="o",
                color=COLOURS[0],
                markersize=4,
            )
        _risk_axis(axes, rows["rr"].to_numpy()[None])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_title(short(rows["outcome"][0]) if "outcome" in rows.columns else "", size=9)
    figure.supxlabel(text("health.axis.lag"), size=9)
    figure.supylabel(text("health.axis.risk"), size=9)
    return figure


def thresholds_figure(summary: pl.DataFrame, unit: str, text: Texts) -> Figure:
    rows = summary.sort("threshold1", "threshold2")
    figure = Figure((WIDTH, 1.2 + 0.19 * len(rows)))
    axes, position = figure.subplots(), np.arange(len(rows))
    axes.hlines(position, rows["threshold1"], rows["threshold3"], "#bbbbbb", zorder=1)
    for level, marker in enumerate(LEVEL_MARKERS, 1):
        style: dict[str, Any] = {"c": LEVEL_COLOURS[level], "marker": marker, "edgecolors": "k"}
        axes.scatter(
            rows[f"threshold{level}"], position, linewidths=0.5, label=text.level(level), **style
        )
    axes.set_yticks(position, [short(region) for region in rows["region"]])
    axes.set(xlabel=unit, ylim=(-1, len(rows)))
    axes.grid(axis="x", color="#e4e8ec")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def coverage_figure(coverage: pl.DataFrame, text: Texts) -> Figure:
    figure = Figure((WIDTH, 3.6))
    axes = figure.subplots()
    for number, rows in enumerate(coverage.drop_nulls().partition_by("scheme")):
        name, points = rows["scheme"][0], rows.select("days_a_year", "cases_share")
        axes.plot(*points, label=short(name), clip_on=False, **series_style(number))
        for level, point in zip(rows["level"], points.rows(), strict=True):
            axes.annotate(
                str(level),
                point,
                (6, -9),
                textcoords="offset points",
                size=8,
                color=series_style(number)["color"],
            )
    axes.set(xlabel=text("report.column.days_a_year"), ylabel=text("report.column.cases_share"))
    axes.set(xlim=(0, None), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if axes.lines:
        axes.legend(loc="lower right")
    return figure
