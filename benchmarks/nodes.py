"""How soon a faulty node is flagged, and how often a sound one is.

The readings are real (`roomclimate`); the faults are simulated, in every node from every start.
"""

import numpy as np
import polars as pl
from sites import DATA

from heatward.drift import NodeMonitor

BLOCK = 3500
# What each fault does to a block's readings, and the blocks allowed for flagging it.
FAULTS = {
    "+2 °C": (lambda values, age, held: values + 2, 2),
    "-2 °C": (lambda values, age, held: values - 2, 2),
    "stuck": (lambda values, age, held: np.full_like(values, held), 2),
    "+0.1 °C a block": (lambda values, age, held: values + 0.1 * age, 20),
    "-0.1 °C a block": (lambda values, age, held: values - 0.1 * age, 20),
}


def flags(blocks, fault=None, node=None, start=0):
    monitor, flagged = NodeMonitor(), []
    for number, (values, nodes) in enumerate(blocks):
        if fault and number >= start:
            before, owners = blocks[start - 1]
            broken = fault(values, number - start + 1, before[owners == node][-1])
            values = np.where(nodes == node, broken, values)
        flagged.append(set(monitor.update(values, nodes)))
    return flagged


def share(flagged, nodes):
    return sum(map(len, flagged)) / (len(flagged) * nodes)


def main():
    stream = pl.read_csv(DATA / "streams/roomclimate.csv.gz")
    blocks = [
        (b["temperature"].to_numpy(), b["label"].to_numpy()) for b in stream.iter_slices(BLOCK)
    ]
    print(f"no fault: {share(flags(blocks), 4):.1%} of node-blocks flagged")
    weather = [
        (values + 8 * np.sin(number), nodes) for number, (values, nodes) in enumerate(blocks)
    ]
    print(f"all nodes swing by 8 °C: {share(flags(weather), 4):.1%}")
    for name, (fault, allowed) in FAULTS.items():
        delays, false = [], []
        for node in (1, 2, 3, 4):
            for start in range(3, len(blocks) - allowed + 1):
                flagged = flags(blocks, fault, node, start)
                found = (age for age, own in enumerate(flagged[start:], 1) if node in own)
                delays.append(next(found, np.inf))
                false.append(share([own - {node} for own in flagged], 3))
        print(
            f"{name}: {np.mean(np.array(delays) <= allowed):.1%} of {len(delays)} flagged within "
            f"{allowed} blocks (median {np.median(delays):g}, worst {max(delays):g}); "
            f"{np.mean(false):.1%} of sound node-blocks flagged"
        )
    stations = pl.concat(
        pl.read_csv(path, columns=["site", "date", "tmean"], schema_overrides={"tmean": pl.Float64})
        for path in (DATA / "weather").glob("*_knmi.csv.gz")
    ).sort("date")
    days = [(day["tmean"], day["site"]) for day in stations.partition_by("date") if len(day) > 2]
    count = stations["site"].n_unique()
    print(
        f"{count} Dutch stations as one network, {len(days)} days: {share(flags(days), count):.1%}"
    )


if __name__ == "__main__":
    main()
