import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from heatward.cli import options as o
from heatward.errors import check_choice

log = logging.getLogger(__name__)


def stream(
    file: Annotated[
        Path, Argument(help="CSV or ARFF in time order, plain or gzipped; - is standard input.")
    ],
    label: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    block: Annotated[int, Option(metavar="N", min=1, help="Rows in a block.")],
    member: Annotated[str, Option(metavar="cart|knn|svm", help="KLEnsemble's member.")] = "cart",
    n: Annotated[int, Option("--n", "-n", min=1, help="KLEnsemble's number of members.")] = 5,
    k: Annotated[
        float, Option("--k", "-k", min=0, help="How sharply KLEnsemble weights them.")
    ] = 10,
    scale: Annotated[
        bool, Option("--scale", help="Standardise features for KLEnsemble's members.")
    ] = False,
    sweep: Annotated[bool, Option("--sweep", help="Also score n at k=5, then k at n=5.")] = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave this column out; repeatable.")
    ] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each row's prediction as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Plot accuracy and weights: PNG, SVG or PDF.")
    ] = None,
    output_format: o.Format = o.OutputFormat.TABLE,
    encoding: o.Encoding = None,
    seed: o.Seed = 0,
) -> None:
    """Predict each block of a drifting stream, then learn it."""
    from heatward.cli.stream_display import print_stream_scores
    from heatward.drift import DriftEnsemble, KLEnsemble
    from heatward.drift.members import PUBLISHED
    from heatward.progress import track
    from heatward.streams.evaluation import Comparison
    from heatward.streams.reader import read_blocks
    from heatward.tables.output import csv_writer

    check_choice("--member", member, PUBLISHED)
    o.check_outputs([predictions, plot], [file])
    if plot:
        from heatward.pages.charts import check_chart_name
        from heatward.streams.plot import plot_comparison

        check_chart_name(plot)
    published = KLEnsemble(member, n, k, scale=scale, random_state=seed)
    comparison = Comparison(published, block, DriftEnsemble(seed), sweep=sweep)
    with ExitStack() as files:
        write = files.enter_context(csv_writer(predictions)) if predictions else None
        for rows in track(read_blocks(file, label, block, ignore or (), encoding), "Blocks"):
            predicted = comparison.step(rows)
            if write:
                write(predicted)
    if (
        write
        and comparison.blocks > 1
        and not comparison.scored_blocks
        and hasattr(published, "classes_")
    ):
        log.warning("The predictions are written. No later block had labels to score them on.")
        return
    print_stream_scores(comparison.scores(), output_format)
    if comparison.drifted:
        log.info(
            "Drifted in the last scored block: %s.", ", ".join(map(repr, comparison.drifted[:10]))
        )
    if plot:
        plot_comparison(comparison, file.name, plot)
