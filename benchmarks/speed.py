"""CPU time of whole commands on one thread, as a ratio to the published XGBoost.

python benchmarks/speed.py [MODEL,...]     # the backtest that skill.py scores
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from sites import station_file, test_starts

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")


def cpu_seconds(*arguments: object) -> float:
    command = [Path(sys.executable).with_name("heatward"), *map(str, arguments)]
    before = os.times()
    subprocess.run(command, env=os.environ | ONE_THREAD, check=True, capture_output=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def backtest_seconds(model: str) -> float:
    groups = defaultdict(list)
    for site, start in test_starts().items():
        groups[start].append(station_file(site))
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--model", model, "--predictions", Path(scratch, "predictions.csv")]
        return sum(
            cpu_seconds("backtest", *files, "--from", start, *options)
            for start, files in groups.items()
        )


if __name__ == "__main__":
    models = (sys.argv[1] if len(sys.argv) > 1 else "auto,xgboost").split(",")
    seconds = {model: backtest_seconds(model) for model in models}
    for model, spent in seconds.items():
        print(f"{model}: {spent:.1f} CPU s, 1/{seconds[models[-1]] / spent:.0f} of {models[-1]}")
