"""One summer at one site: the heat that came, over the warnings that were out."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from heatward.arrays import shifted, trailing_sum, zero_filled
from heatward.forecast.engine import SiteForecast
from heatward.pages.charts import LEVEL_COLOURS, WIDTH, short
from heatward.risk.levels import HORIZONS, LEVELS, UNKNOWN
from heatward.texts import Texts
from heatward.verify.cases import measured_levels
from heatward.weather.days import to_date

SUMMER_DAYS = 140
UNKNOWN_COLOUR = "#6e7781"
DASHES = (":", "--", "-")


def summer_figure(forecast: SiteForecast, model: str, text: Texts) -> Figure:
    """The warmest stretch of the test period."""
    history, thresholds, as_of = forecast.history, forecast.history.site.thresholds, forecast.as_of
    rows = as_of - history.record.first
    warmth = zero_filled(history.variable[rows] + 100)
    stop = max(int(trailing_sum(warmth, SUMMER_DAYS).argmax()) + 1, SUMMER_DAYS)
    shown = slice(stop - SUMMER_DAYS, stop)
    days = as_of[shown]

    figure = Figure((WIDTH, 3.9))
    axes: Any = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    top, strips = axes
    figure.suptitle(
        text(
            "report.summer_title",
            site=short(history.name),
            model=short(text.model(model)),
            year=to_date(days[len(days) // 2]).year,
        ),
        size=11,
    )
    top.plot(
        days, thresholds.index_of(history.variable)[rows][shown], color="#1c2128", linewidth=1.1
    )
    for start, colour, dashes in zip(thresholds.values, LEVEL_COLOURS[1:], DASHES, strict=True):
        top.axhline(start, color=colour, linestyle=dashes, linewidth=1.4)
    top.set_ylabel(text(f"report.index.{thresholds.index}"))

    # Each warning is drawn on the first day that it covers.
    issued = [
        shifted(forecast.prediction.levels[:, n], horizon.first, UNKNOWN)
        for n, horizon in enumerate(HORIZONS[:2])
    ]
    levels = np.array([measured_levels(history)[rows], *issued])[:, shown]
    palette = ListedColormap([UNKNOWN_COLOUR, *LEVEL_COLOURS])
    strips.pcolormesh(
        days,
        np.arange(3),
        levels,
        cmap=palette,
        vmin=UNKNOWN - 0.5,
        vmax=LEVELS - 0.5,
        edgecolors="face",
        linewidth=0.2,
    )
    strips.hlines([0.5, 1.5], days[0] - 0.5, days[-1] + 0.5, "white", linewidth=2)
    strips.set_yticks(
        range(3), [text("report.axis.observed"), *(text(f"horizon.{h.name}") for h in HORIZONS[:2])]
    )
    strips.invert_yaxis()
    ticks = [day for day in days if to_date(day).day in (1, 15)]
    strips.set_xticks(ticks, [text.date(to_date(day)) for day in ticks])
    strips.set_xlabel(text("report.axis.date"))
    key = [
        Patch(color=colour, label=text.level(level)) for level, colour in enumerate(LEVEL_COLOURS)
    ]
    figure.legend(
        handles=[*key, Patch(color=UNKNOWN_COLOUR, label=text.level(None))],
        loc="outside lower center",
        ncols=5,
    )
    return figure
