"""Notice a node of a sensor network that departs from its neighbours."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal, NamedTuple

import numpy as np

from heatward.errors import HeatwardError

LEARNING_BLOCKS, REMEMBERED_BLOCKS = 3, 60
SIGMAS = 5.0
# The median size of a step between two independent normal values is 0.954 of their spread.
STEP_PER_SIGMA = 0.954
FEWEST_READINGS_WHEN_STUCK = 8


class Summary(NamedTuple):
    """One node's readings in one block. `span` is the highest less the lowest."""

    mean: float
    span: float
    readings: int


class Fault(NamedTuple):
    """`departure` is from where the neighbours say the node should be, in its own unit."""

    kind: Literal["stuck", "high", "low"]
    departure: float


def _memory() -> deque[float]:
    return deque(maxlen=REMEMBERED_BLOCKS)


@dataclass
class _Habit:
    """How a node has stood to its neighbours in blocks without a fault."""

    offsets: deque[float] = field(default_factory=_memory)
    steps: deque[float] = field(default_factory=_memory)
    varied: deque[float] = field(default_factory=_memory)
    latest: float | None = None

    @property
    def learned(self) -> bool:
        return len(self.offsets) >= LEARNING_BLOCKS


class NodeMonitor:
    """Follows one quantity, a block at a time. What moves all nodes together is no fault.

    Each node may have its own steady offset, learned in its first three blocks. It is flagged
    when it departs from that by `tolerance`, or by five times its usual noise if that is more.
    Two nodes that disagree are both flagged: it takes three to tell which one is wrong.
    """

    def __init__(self, tolerance: float = 0.8) -> None:
        if not tolerance > 0:
            raise HeatwardError("tolerance must be above 0, in the readings' own unit.")
        self.tolerance = tolerance
        self._habits: dict[Hashable, _Habit] = defaultdict(_Habit)

    def update(self, values: Any, nodes: Any) -> dict[Hashable, Fault]:
        """Judge a block of readings, given with the node that made each, and learn from it."""
        values, nodes = np.asarray(values, float), np.asarray(nodes)
        if values.ndim != 1 or values.shape != nodes.shape:
            raise HeatwardError("Give one value and one node for each reading.")
        known = np.isfinite(values)
        names, owner, counts = np.unique(nodes[known], return_inverse=True, return_counts=True)
        by_node = np.split(values[known][np.argsort(owner)], counts.cumsum()[:-1])
        return self.judge(
            {
                name: Summary(float(own.mean()), float(np.ptp(own)), len(own))
                for name, own in zip(names.tolist(), by_node, strict=False)
            }
        )

    def judge(self, block: Mapping[Any, Summary]) -> dict[Any, Fault]:
        """The same from summaries."""
        if len(block) < 2:
            return {}
        habits = {node: self._habits[node] for node in block}
        others_vary = 2 * sum(own.span > 0 for own in block.values()) >= len(block)
        stuck = {node for node in block if others_vary and _is_stuck(block[node], habits[node])}
        usual = {node: median(habit.offsets or [0.0]) for node, habit in habits.items()}
        working = [node for node in block if node not in stuck]
        witnesses = [node for node in working if habits[node].learned] or working
        agreed = median(block[node].mean - usual[node] for node in witnesses)
        faults = {}
        for node, habit in habits.items():
            offset = block[node].mean - agreed
            # Of two witnesses, each lies half their disagreement from the middle.
            departure = (offset - usual[node]) * (2 if len(witnesses) == 2 else 1)
            limit = max(self.tolerance, SIGMAS * median(habit.steps or [0.0]) / STEP_PER_SIGMA)
            if node in stuck:
                faults[node] = Fault("stuck", departure)
            elif habit.learned and abs(departure) > limit:
                faults[node] = Fault("high" if departure > 0 else "low", departure)
            else:
                habit.varied.append(block[node].span > 0)
                # Only what lies well inside moves the offset, so a slow drift cannot drag it along.
                if not habit.learned or abs(departure) < limit / 2:
                    habit.offsets.append(offset)
            # Steps, unlike departures, are not inflated by an offset or a drift.
            if habit.latest is not None and node not in stuck:
                habit.steps.append(abs(departure - habit.latest))
            habit.latest = departure if len(habit.offsets) > 1 else None
        return faults


def _is_stuck(summary: Summary, habit: _Habit) -> bool:
    """A coarse sensor in a still room often repeats itself, and is not stuck."""
    flat = summary.span == 0 and summary.readings >= FEWEST_READINGS_WHEN_STUCK
    return flat and sum(habit.varied) >= 0.9 * len(habit.varied)
