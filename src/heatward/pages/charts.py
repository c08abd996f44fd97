"""The look that every chart shares, and saving one."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from heatward.errors import check_choice
from heatward.pages.fonts import chart_families
from heatward.storage import PathLike, replacing

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f"]
WIDTH = 9.5
MARKERS = "osD^vPX*<>"
LEVEL_COLOURS = ["#e8efe8", "#f5d020", "#f08018", "#b01818"]


@contextmanager
def chart_style() -> Iterator[None]:
    """Make and save charts inside this. Dollar signs in users' names stay dollar signs."""
    style: Any = {
        "font.family": chart_families(),
        "font.size": 9,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
    }
    with matplotlib.rc_context(style):
        yield


def series_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def short(name: str, length: int = 40) -> str:
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= length else name[: length - 1] + "…"


def check_chart_name(path: PathLike) -> None:
    check_choice("The chart's file ending", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))


def save_chart(figure: Figure, path: PathLike, dpi: int = 300) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=dpi)


def data_url(figure: Figure) -> str:
    """An SVG whose letters are outlines. It needs no font, and as an image can run nothing."""
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
