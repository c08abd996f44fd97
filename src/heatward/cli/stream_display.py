"""Stream scores on a terminal."""

import polars as pl

from heatward.cli.options import OutputFormat
from heatward.cli.terminal import console, print_data, ruled_table


def print_stream_scores(scores: pl.DataFrame, output_format: OutputFormat) -> None:
    if output_format != OutputFormat.TABLE:
        print_data(scores, output_format)
        return
    names = [name for name in ("member", "model") if name in scores.columns]
    rows = [
        [
            *(row[name] for name in names),
            f"{row['accuracy']:.1%}",
            f"{row['macro_f1']:.3f}",
            str(row["blocks_won"]),
            str(row["blocks_lost"]),
        ]
        for row in scores.rows(named=True)
    ]
    screen = console()
    screen.print(
        ruled_table(
            [*map(str.title, names), "Mean accuracy", "Macro-F1", "Blocks won", "Lost"], rows
        )
    )
    screen.print(
        f"Blocks scored: {scores['blocks'][0]}. Won and lost are against the unweighted vote."
    )
