"""The K-L ensemble paper's experiment: name the mote from its four readings."""

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from heatward.drift import KLEnsemble
from heatward.drift.members import PUBLISHED as MEMBERS
from heatward.errors import HeatwardError, about
from heatward.progress import track
from heatward.streams.evaluation import Comparison
from heatward.streams.reader import Block
from heatward.tables.archives import unpack
from heatward.tables.numbers import to_numbers
from heatward.tables.text import to_utf8

log = logging.getLogger(__name__)
BLOCKS, BLOCK_SIZE = 50, 3500
# The paper does not say what it took for an outlier. These are the readings that an office allows.
PLAUSIBLE = {
    "temperature": (0, 60),
    "humidity": (0, 100),
    "light": (0, 100_000),
    "voltage": (1.5, 3.5),
}


def read_intel_lab(path: Path, block_size: int = BLOCK_SIZE) -> list[Block]:
    """Motes 1 to 4 of the Intel Berkeley lab's data.txt, cleaned and in time order."""
    with about(path):
        lines = pl.Series(
            b"\n".join(to_utf8(member.content) for member in unpack(path)).decode().split("\n")
        ).str.strip_chars()
    fields = ["date", "time", "epoch", "mote", *PLAUSIBLE]
    cells = (
        lines.str.replace_all(r"\s+", " ")
        .str.split_exact(" ", len(fields) - 1)
        .struct.rename_fields(fields)
        .struct.unnest()
    )
    cells = cells.filter(pl.col("mote").is_in(["1", "2", "3", "4"]))
    table = cells.select(
        "mote",
        *(to_numbers(cells[name]) for name in PLAUSIBLE),
        when=pl.concat_str("date", "time", separator=" ").str.to_datetime(
            "%Y-%m-%d %H:%M:%S%.f", strict=False
        ),
    )
    sound = table.drop_nulls().filter(
        pl.col(name).is_between(*limits) for name, limits in PLAUSIBLE.items()
    )
    if sound.is_empty():
        raise HeatwardError(
            f"{path}: has no lines of {', '.join(fields)} for motes 1 to 4. For a CSV or ARFF "
            "stream, give --label."
        )
    ordered = sound.unique(maintain_order=True).sort("when", maintain_order=True)
    log.info(
        "Motes 1-4: %d rows; removed %d outliers or incomplete rows, and %d repeats.",
        len(table),
        len(table) - len(sound),
        len(sound) - len(ordered),
    )
    return [
        Block(list(PLAUSIBLE), block.select(*PLAUSIBLE).to_numpy(), block["mote"])
        for block in ordered.head(BLOCKS * block_size).iter_slices(block_size)
    ]


def run_experiment(blocks: Sequence[Block], block_size: int, seed: int) -> pl.DataFrame:
    if (whole := sum(len(block.rows) == block_size for block in blocks)) < BLOCKS:
        log.warning("There are %d whole blocks, where the paper has %d.", whole, BLOCKS)
    scores = []
    for member in MEMBERS:
        comparison = Comparison(KLEnsemble(member, random_state=seed), block_size)
        for block in track(blocks, f"Member {member}"):
            comparison.step(block)
        scores.append(comparison.scores().select(pl.lit(member).alias("member"), pl.all()))
    return pl.concat(scores)
