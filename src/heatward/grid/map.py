"""A grid's warnings as a map."""

import numpy as np
import xarray as xr
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from heatward.arrays import Floats
from heatward.grid.chunk import STATUSES
from heatward.land import coastlines
from heatward.pages.charts import LEVEL_COLOURS, chart_style, save_chart, short
from heatward.risk.levels import HORIZONS, LEVELS
from heatward.storage import PathLike
from heatward.texts import Texts

# From normal to unknown they darken. Cells without data must not look like normal ones.
COLOURS = ["#d5e6d5", *LEVEL_COLOURS[1:], "#1c2128", "#a9b4c0"]


def write_map(warnings: xr.Dataset, path: PathLike, text: Texts) -> None:
    """The three horizons' levels, and the usual chance that the outlook must be read beside."""
    lon = np.unwrap(warnings["lon"].values.astype(float), period=360)
    warnings = warnings.assign_coords(lon=lon).sortby(["lat", "lon"])
    across, up = _edges(warnings["lon"].values), _edges(warnings["lat"].values)
    squeeze = max(np.cos(np.radians(up.mean())), 0.3)
    no_data = warnings["status"].values == STATUSES.index("no_data")
    with chart_style():
        height = float(np.clip(4.2 * np.ptp(up) / np.ptp(across) / squeeze, 1.2, 5))
        figure = Figure((10, 2 * height + 2))
        panels = np.ravel(figure.subplots(2, 2, sharex=True, sharey=True))
        for axes, horizon in zip(panels, HORIZONS, strict=False):
            own = warnings.sel(horizon=horizon.name)
            shown = np.where(no_data, LEVELS + 1, np.nan_to_num(own["level"].values, nan=LEVELS))
            axes.pcolormesh(
                across,
                up,
                shown,
                cmap=ListedColormap(COLOURS),
                vmin=-0.5,
                vmax=5.5,
                rasterized=True,
            )
            first, last = (
                text.date(own[end].values.astype("datetime64[D]").item())
                for end in ("start", "end")
            )
            axes.set_title(f"{text(f'horizon.{horizon.name}')}: {first}–{last}")
        usual = 100 * warnings["usual_chance"].sel(horizon="long").values
        mesh = panels[-1].pcolormesh(
            across, up, usual, cmap="Blues", vmin=0, vmax=100, rasterized=True
        )
        panels[-1].set_title(text("map.usual"))
        figure.colorbar(mesh, cax=panels[-1].inset_axes((1.02, 0, 0.03, 1)), format="%d%%")
        coast = coastlines(across[0], up[0], across[-1], up[-1])
        for axes in panels:
            axes.add_collection(LineCollection(coast, colors="#555555", linewidths=0.4))
            axes.set(xlim=across[[0, -1]], ylim=up[[0, -1]], aspect=1 / squeeze)
            axes.xaxis.set_major_formatter(
                FuncFormatter(lambda x, _: _degrees((x + 180) % 360 - 180, "EW"))
            )
            axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _degrees(y, "NS")))
        labels = [*map(text.level, range(LEVELS)), text.level(None), text("map.no_data")]
        keys = [
            Patch(facecolor=c, edgecolor="#555555", label=name)
            for c, name in zip(COLOURS, labels, strict=True)
        ]
        figure.legend(
            handles=keys, loc="outside lower center", ncols=len(keys), title=text("official")
        )
        as_of = warnings["as_of"].values.astype("datetime64[D]")
        title = text(
            "bulletin.title",
            site=text("page.title"),
            as_of=as_of,
            scheme=short(warnings.attrs["scheme"]),
        )
        simulated = [text("note.simulated")] * (warnings.attrs["simulated"] == "true")
        figure.suptitle("\n".join([title, *simulated]), size=12)
        save_chart(figure, path, dpi=130)


def _edges(centres: Floats) -> Floats:
    if len(centres) == 1:
        return centres + np.array([-0.125, 0.125])
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _degrees(value: float, sides: str) -> str:
    return f"{abs(value):g}°{sides[int(value < 0)]}"
