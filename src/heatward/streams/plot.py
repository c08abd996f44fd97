"""Accuracy and members' weights, block by block."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from heatward.pages.charts import chart_style, save_chart, short
from heatward.storage import PathLike
from heatward.streams.evaluation import LAST, OURS, PUBLISHED, UNWEIGHTED, Comparison

LINES = {
    OURS: ("#0072b2", "-"),
    PUBLISHED: ("#d55e00", "-"),
    UNWEIGHTED: ("#555555", "--"),
    LAST: ("#009e73", ":"),
}


@chart_style()
def plot_comparison(comparison: Comparison, title: str, path: PathLike) -> None:
    figure = Figure(figsize=(9, 7))
    figure.suptitle(short(title, 80))
    top, *lower = np.ravel(
        figure.subplots(
            1 + len(comparison.weights),
            sharex=True,
            height_ratios=[2] + [1] * len(comparison.weights),
        )
    )
    blocks = np.array(comparison.scored_blocks)
    for name, (colour, dashes) in LINES.items():
        accuracy = 100 * np.array(comparison.tallies[name].accuracies)
        top.plot(
            blocks,
            accuracy,
            dashes,
            color=colour,
            marker="." if len(blocks) < 100 else "",
            label=f"{name}, mean {accuracy.mean():.1f} %",
        )
    top.set(ylabel="Accuracy (%)")
    top.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    for axes, (name, by_block) in zip(lower, comparison.weights.items(), strict=True):
        table = np.full((max(map(len, by_block)), blocks[-1]), np.nan)
        for block, weights in zip(blocks, by_block, strict=True):
            table[: len(weights), block - 1] = weights.clip(1e-9)
        image = axes.imshow(
            table,
            aspect="auto",
            origin="lower",
            cmap="viridis",
            norm=LogNorm(0.005, 1, clip=True),
            interpolation="nearest",
            extent=(0.5, blocks[-1] + 0.5, 0.5, len(table) + 0.5),
        )
        axes.set(title=f"Members' weights in {name}", ylabel="Age in blocks")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        figure.colorbar(image, ax=axes, label="Weight", format="%g", pad=0.01)
    lower[-1].set(xlabel="Block")
    lower[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    save_chart(figure, path, dpi=150)
