"""What the independent stream scorer leaves out: other protocols, changing concepts and memory.

python benchmarks/streams.py [order|concepts|single|memory]...
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from river.forest import ARFClassifier
from sites import DATA

from heatward.drift import DriftEnsemble, KLEnsemble


def real_streams():
    for name, block in pl.read_csv(DATA / "streams" / "streams.csv").rows():
        table = pl.read_csv(DATA / "streams" / f"{name}.csv.gz", infer_schema_length=None)
        labels = np.unique(table["label"].to_numpy(), return_inverse=True)[1]
        yield name, table.drop("label").to_numpy().astype(float), labels, block


def simulated_streams(rows=20_000):
    """Concepts change while the features do not, so divergence is of no help."""
    random = np.random.default_rng(0)
    x, progress = random.random((rows, 6)), np.arange(rows) / rows
    era, noise = (progress * 5).astype(int), random.random(rows) < 0.05
    angle = 2 * np.pi * progress
    plane = (x[:, 0] - 0.5) * np.cos(angle) + (x[:, 1] - 0.5) * np.sin(angle) > 0
    yield "simulated turning plane", x, (plane ^ noise) * 1, 250
    yield (
        "simulated flipping sine",
        x,
        ((x[:, 0] > 0.5 + 0.4 * np.sin(9 * x[:, 1])) ^ (era % 2 == 1) ^ noise) * 1,
        250,
    )
    cells = (x[:, 0] * 3).astype(int) * 3 + (x[:, 1] * 3).astype(int)
    yield "simulated relabelled grid", x, random.integers(0, 4, (5, 9))[era, cells], 250


def by_block(model, x, y, block):
    right = []
    for start in range(0, len(y) - block + 1, block):
        rows = slice(start, start + block)
        if start:
            right.append((model.predict(x[rows]) == y[rows]).mean())
        model.partial_fit(x[rows], y[rows])
    return 100 * np.mean(right)


def by_row(model, x, y, delay):
    """Accuracy, and microseconds a predict_one and a learn_one, with labels `delay` rows late."""
    rows, right, predicting, learning = [dict(enumerate(row)) for row in x.tolist()], 0, 0.0, 0.0
    for start in range(0, len(rows), delay):
        batch = list(
            zip(rows[start : start + delay], y[start : start + delay].tolist(), strict=True)
        )
        began = time.process_time()
        right += sum(model.predict_one(row) == label for row, label in batch) if start else 0
        between = time.process_time()
        for row, label in batch:
            model.learn_one(row, label)
        predicting, learning = (
            predicting + between - began,
            learning + time.process_time() - between,
        )
    return (
        100 * right / (len(rows) - delay),
        1e6 * predicting / len(rows),
        1e6 * learning / len(rows),
    )


def order():
    print("Accuracy with the rows of each block shuffled")
    results = []
    for name, x, y, block in real_streams():
        mixed = np.lexsort((np.random.default_rng(0).random(len(y)), np.arange(len(y)) // block))
        results.append(
            {"stream": name, "shuffled": by_block(DriftEnsemble(0), x[mixed], y[mixed], block)}
        )
    show(results)


def concepts():
    show(
        {
            "stream": name,
            "DriftEnsemble": by_block(DriftEnsemble(0), x, y, block),
            "river": by_row(ARFClassifier(seed=0), x, y, block)[0],
        }
        for name, x, y, block in simulated_streams()
    )


def single():
    print("One row at a time, on the first 10,000 rows; labels at once, or a block late")
    models = {"DriftEnsemble": DriftEnsemble, "KLEnsemble": KLEnsemble, "river": ARFClassifier}
    results = []
    for name, x, y, block in real_streams():
        for model, kind in models.items():
            seed = {"seed" if model == "river" else "random_state": 0}
            by_row(kind(**seed), x[:200], y[:200], 1)
            accuracy, predict_us, learn_us = by_row(kind(**seed), x[:10_000], y[:10_000], 1)
            late = by_row(kind(**seed), x[:10_000], y[:10_000], block)[0]
            results.append(
                {
                    "model": model,
                    "stream": name,
                    "at_once": accuracy,
                    "late": late,
                    "predict_us": predict_us,
                    "learn_us": learn_us,
                }
            )
    show(results)
    typical = pl.col("predict_us", "learn_us").log().mean().exp()
    print(
        pl.DataFrame(results)
        .group_by("model", maintain_order=True)
        .agg(pl.col("at_once", "late").mean(), typical)
    )


def peak_megabytes(blocks):
    random, model = np.random.default_rng(0), DriftEnsemble(0)
    for _ in range(blocks):
        x = random.normal(size=(1000, 10))
        model.partial_fit(x, x[:, 0] + random.normal(size=1000) > 0).predict(x)
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def memory():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for blocks in (5, 50, 500):
            print(
                f"Simulated, {blocks},000 rows: peak "
                f"{pool.submit(peak_megabytes, blocks).result():.0f} MB"
            )


def show(rows):
    table = pl.DataFrame(list(rows))
    print(pl.concat([table, table.mean()], how="vertical_relaxed"))


if __name__ == "__main__":
    with pl.Config(float_precision=1, tbl_rows=30):
        for part in (order, concepts, single, memory):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
