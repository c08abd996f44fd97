"""The report's figures of scores and training."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from heatward.pages.charts import COLOURS, WIDTH, series_style, short
from heatward.risk.levels import HORIZONS, LEVELS
from heatward.texts import Texts

LOWEST_RPSS_SHOWN = -0.4
FEWEST_DAYS_IN_A_TENTH = 20
MOST_CURVES = 12


def _panels(
    figure: Figure, table: pl.DataFrame, text: Texts, **sharing: Any
) -> Iterator[tuple[Any, pl.DataFrame]]:
    """A panel for each horizon, with its rows."""
    for axes, horizon in zip(
        np.ravel(figure.subplots(1, len(HORIZONS), **sharing)), HORIZONS, strict=True
    ):
        axes.set_title(text(f"bulletin.{horizon.name}"))
        yield axes, table.filter(horizon=horizon.name)


def _name_rows(axes: Any, models: pl.Series, text: Texts) -> None:
    axes.set_yticks(range(len(models)), [short(text.model(model)) for model in models])
    axes.set_ylim(len(models) - 0.5, -0.5)


def skill_figure(scores: pl.DataFrame, text: Texts) -> Figure:
    figure = Figure((WIDTH, 1.1 + 0.36 * scores["model"].n_unique()))
    for axes, rows in _panels(figure, scores, text, sharex=True, sharey=True):
        axes.axvline(0, color="#555555", linewidth=0.8)
        for number, (rpss, low, high) in enumerate(
            rows.select("rpss", "rpss_low", "rpss_high").rows()
        ):
            if rpss is None:
                continue
            shown, style = max(rpss, LOWEST_RPSS_SHOWN), series_style(number)
            if rpss < LOWEST_RPSS_SHOWN:
                style["marker"] = "<"
            elif low is not None:
                axes.hlines(number, max(low, LOWEST_RPSS_SHOWN), high, style["color"])
            axes.plot(shown, number, **style)
            axes.annotate(
                f"{rpss:.2f}",
                (shown, number),
                (0, 5),
                textcoords="offset points",
                ha="center",
                size=8,
                bbox={"color": "white", "pad": 0},
            )
        _name_rows(axes, rows["model"], text)
        axes.set_xlabel(text("report.axis.rpss"))
        axes.margins(x=0.12)
    return figure


def level_scores_figure(scores: pl.DataFrame, text: Texts) -> Figure:
    figure = Figure((WIDTH, 1.3 + 0.55 * scores["model"].n_unique()))
    measures = {"macro_f1": COLOURS[0], "macro_f1_of_four": COLOURS[5], "accuracy": "#bbbbbb"}
    for axes, rows in _panels(figure, scores, text, sharey=True):
        for place, (measure, colour) in enumerate(measures.items()):
            heights = np.arange(len(rows)) + 0.28 * (place - 1)
            bars = axes.barh(
                heights,
                rows[measure].to_numpy(),
                0.27,
                color=colour,
                label=text(f"report.column.{measure}"),
            )
            axes.bar_label(bars, fmt="%.2f", padding=2, size=7)
        _name_rows(axes, rows["model"], text)
        axes.set(xlim=(0, 1.12), xlabel=text("report.axis.score"))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def confusion_figure(table: pl.DataFrame, model: str, text: Texts) -> Figure:
    figure = Figure((WIDTH, 3.0))
    figure.suptitle(short(text.model(model)), size=11)
    names = [text.level(level) for level in range(LEVELS)]
    for axes, rows in _panels(figure, table.filter(model=model), text):
        counts = rows["days"].to_numpy().reshape(LEVELS, LEVELS)
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.pcolormesh(np.arange(LEVELS), np.arange(LEVELS), shares, cmap="Blues", vmin=0, vmax=1)
        for (observed, issued), days in np.ndenumerate(counts):
            axes.text(
                issued,
                observed,
                str(days),
                ha="center",
                va="center",
                color="white" if shares[observed, issued] > 0.6 else "black",
            )
        axes.set_xticks(range(LEVELS), names)
        axes.set_yticks(range(LEVELS), names)
        axes.set(xlabel=text("report.axis.issued"), ylabel=text("report.axis.observed"))
        axes.invert_yaxis()
    return figure


def reliability_figure(table: pl.DataFrame, models: list[str], text: Texts) -> Figure:
    figure = Figure((WIDTH, 3.7))
    for axes, rows in _panels(figure, table, text):
        axes.plot([0, 1], [0, 1], "--", color="#888888", linewidth=0.8)
        for number, model in enumerate(models):
            own = rows.filter(pl.col("days") >= FEWEST_DAYS_IN_A_TENTH, model=model)
            axes.plot(
                own["chance"],
                own["frequency"],
                markersize=4,
                linewidth=1.2,
                label=short(text.model(model)),
                **series_style(number),
            )
        axes.set(xlabel=text("report.axis.chance"), ylabel=text("report.axis.frequency"))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def curves_figure(curves: pl.DataFrame, model: str, text: Texts) -> Figure:
    """A panel for each curve, and in it a line for each part of the model."""
    own = curves.filter(model=model)
    parts = own["part"].unique(maintain_order=True)[:MOST_CURVES]
    panels = own.filter(pl.col("part").is_in(parts.implode())).partition_by("curve")
    figure = Figure((WIDTH, 3.0))
    figure.suptitle(short(model), size=11)
    for axes, rows in zip(np.ravel(figure.subplots(1, len(panels))), panels, strict=True):
        for number, line in enumerate(rows.partition_by("part")):
            style = series_style(number) | {"markevery": max(len(line) // 8, 1), "markersize": 3}
            axes.plot(
                line["epoch"],
                line["loss"],
                linewidth=1,
                label=" " + short(line["part"][0], 24),
                **style,
            )
        axes.set(xlabel=text("report.axis.epoch"), ylabel=text(f"report.curve.{rows['curve'][0]}"))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", fontsize=8)
    return figure


def attention_figure(table: pl.DataFrame, text: Texts) -> Figure:
    figure = Figure((WIDTH, 2.6))
    axes = figure.subplots()
    for number, rows in enumerate(table.partition_by("model")):
        axes.plot(
            rows["days_back"], rows["attention"], label=rows["model"][0], **series_style(number)
        )
    axes.set(
        xlabel=text("report.axis.days_back"),
        ylabel=text("report.axis.attention"),
        ylim=(0, 1.3 * table["attention"].to_numpy().max()),
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.invert_xaxis()
    figure.legend(loc="outside right center")
    return figure


def leads_figure(table: pl.DataFrame, text: Texts) -> Figure:
    figure = Figure((WIDTH, 2.8))
    axes = figure.subplots()
    for number, name in enumerate(("fused", "raw", "history")):
        axes.plot(
            table["day"], table[name], label=text(f"report.column.{name}"), **series_style(number)
        )
    axes.set(xlabel=text("report.column.day"), ylabel=text("report.axis.rmse"), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside right center")
    return figure
