"""Geometry of the dashboard's two pictures. The templates turn it into SVG."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from heatward.land import coastlines
from heatward.service.store.issues import Issue
from heatward.weather.days import to_date

MAP_WIDTH, MAP_HEIGHT = 480, 320
LEAST_SPAN_DEGREES = 4.0
CHART_LEFT, CHART_RIGHT, CHART_TOP, CHART_BOTTOM = 34, 632, 26, 236
Point = tuple[float, float]


@dataclass(frozen=True)
class Map:
    land: str
    points: list[Point]


@dataclass(frozen=True)
class Fan:
    """Paths, and positions with their labels. `bounds` part the past and the three horizons."""

    observed: str
    expected: str
    band: str
    thresholds: list[tuple[int, float, float]]
    values: list[tuple[float, int]]
    dates: list[tuple[float, dt.date]]
    bounds: list[float]


@lru_cache(2)
def draw_map(places: tuple[Point, ...]) -> Map:
    """`places` are longitude and latitude."""
    lon, lat = np.array(places).T
    lon = lon % 360 if np.ptp(lon % 360) < np.ptp(lon) - 1 else lon
    middle = np.array([lon.min() + lon.max(), lat.min() + lat.max()]) / 2
    squeeze = max(math.cos(math.radians(middle[1])), 0.3)
    span = 1.25 * max(np.ptp(lat), np.ptp(lon) * squeeze * MAP_HEIGHT / MAP_WIDTH)
    least = LEAST_SPAN_DEGREES if len(places) < 10 else 0.1
    scale = MAP_HEIGHT / max(span, least) * np.array([squeeze, -1])
    size = np.array([MAP_WIDTH, MAP_HEIGHT])
    reach = size / 2 / np.abs(scale)
    paths = []
    for ring in coastlines(*(middle - reach), *(middle + reach)):
        pixels = np.clip((ring - middle) * scale + size / 2, -2, size + 2).round()
        pixels = pixels[np.diff(pixels, axis=0, prepend=np.inf).any(axis=1)]
        if len(pixels) > 3:
            paths.append(_line(pixels.tolist()) + "Z")
    points = ((np.column_stack([lon, lat]) - middle) * scale + size / 2).round(1)
    return Map("".join(paths), [(x, y) for x, y in points.tolist()])


def draw_fan(issue: Issue) -> Fan | None:
    content = issue.content
    outlook, recent = content.get("outlook", {}), content.get("recent", [])
    if not any(value is not None for value in outlook.get("expected", [])):
        return None
    row = content["rows"]["en"][0]
    starts = [row[f"threshold{level}"] for level in (1, 2, 3)]
    starts = [content["heat_starts"]] if row["index"] == "ehf" else starts
    low, middle, high = (outlook[f"expected{part}"] for part in ("_p10", "", "_p90"))
    known = [value for value in (*recent, *low, *high, *starts) if value is not None]
    bottom, top, first = min(known) - 1, max(known) + 1, 1 - len(recent)

    def x(day: float) -> float:
        return round(float(np.interp(day, [first, len(middle)], [CHART_LEFT, CHART_RIGHT])), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, [bottom, top], [CHART_BOTTOM, CHART_TOP])), 1)

    def points(values: Sequence[float | None], day: int) -> list[Point | None]:
        return [None if v is None else (x(d), y(v)) for d, v in enumerate(values, day)]

    step = 5 if top - bottom > 12 else 2
    outline = [*points(low, 1), *points(high, 1)[::-1]]
    return Fan(
        _line(points(recent, first)),
        _line(points(middle, 1)),
        _line(filter(None, outline)) + "Z",
        [(level, y(start), start) for level, start in enumerate(starts, 1)],
        [(y(v), v) for v in range(math.ceil(bottom / step) * step, math.floor(top) + 1, step)],
        [(x(day), to_date(issue.as_of + day)) for day in (-9, 1, 8, 16, 24)],
        [x(day) for day in (0.5, 3.5, 7.5, len(middle))],
    )


def _line(points: Iterable[Any]) -> str:
    """A gap breaks the line. Each stretch starts with a dot, so that a lone day shows."""
    steps, drawing = [], False
    for point in points:
        if point is not None:
            place = f"{point[0]:g} {point[1]:g}"
            steps.append(f"L{place}" if drawing else f"M{place}h0")
        drawing = point is not None
    return "".join(steps)
