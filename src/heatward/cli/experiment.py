from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from heatward.cli import options as o
from heatward.errors import needs_extra


def experiment(
    file: Annotated[Path, Argument(help="The Intel lab's data.txt, or with --label any stream.")],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Read CSV or ARFF, and predict this.")
    ] = None,
    block: Annotated[int, Option(metavar="N", min=1, help="Rows in a block.")] = 3500,
    output_format: o.Format = o.OutputFormat.TABLE,
    seed: o.Seed = 0,
) -> None:
    """Repeat the K-L ensemble paper's experiment."""
    from heatward.cli.stream_display import print_stream_scores
    from heatward.streams.reader import read_blocks

    with needs_extra("drift"):
        from heatward.streams.experiment import BLOCKS, read_intel_lab, run_experiment

    blocks = (
        list(islice(read_blocks(file, label, block), BLOCKS))
        if label
        else read_intel_lab(file, block)
    )
    print_stream_scores(run_experiment(blocks, block, seed), output_format)
