"""Write a simulated stream, the manual's example: four nodes whose offsets drift, then jump.

python benchmarks/simulated_sensors.py > simulated-sensors.csv
"""

import numpy as np
import polars as pl

random, time = np.random.default_rng(0), np.arange(12_000)
node = random.integers(0, 4, len(time))
offsets = np.cumsum(random.normal(0, 0.004, (len(time), 4, 3)), axis=0) + random.normal(
    0, 0.6, (4, 3)
)
offsets[7_000:, 0] += 1.5  # one node is moved
room = np.sin(time[:, None] / [260, 410, 150]) * [2, 3, 1] + [21, 45, 8]
readings = room + offsets[time, node] + random.normal(0, 0.35, (len(time), 3))
table = pl.DataFrame(readings.round(2), ["temperature", "humidity", "light"])
print(table.with_columns(node=node + 1).write_csv(), end="")
