"""A bounded memory of rows, and the trees that find neighbours in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heatward.arrays import Floats
from heatward.drift import trees
from heatward.drift.context import VIEWS
from heatward.drift.trees import Float32s, Int32s, Seed

# Trees on the features alone, on every view, and on every view of the last few blocks only.
PLAIN, CONTEXT, RECENT = 0, 1, 2
GROUP_OF_TREE = np.repeat(np.array([PLAIN, CONTEXT, RECENT], np.int32), [8, 10, 4])
RECENT_BLOCKS = 2
LIFETIME = (1.0, 1.0, 0.6)  # at least this share of new rows before a tree is replanted
SMALLEST_SPLIT = 6
NEIGHBOURS = 3
MAX_TRIES = 10
MAX_ROWS, MAX_CELLS = 2**16, 2**23


@dataclass
class Forest:
    """Each tree is planted anew when it is `due`, before any row of it leaves the ring buffer."""

    values: Float32s
    labels: Int32s
    member_of_slot: Int32s
    nodes: Int32s
    older: Int32s
    used: list[int]
    due: list[int]
    rows_seen: int
    seed: Seed

    @classmethod
    def new(cls, features: int, seed: int) -> Self:
        capacity, count = min(MAX_ROWS, MAX_CELLS // (VIEWS * features)), len(GROUP_OF_TREE)
        nodes = np.zeros((count, capacity // 2, 3), np.int32)
        nodes[:, 0, trees.FEATURE] = trees.LEAF
        return cls(
            np.zeros((VIEWS * features, capacity), np.float32),
            np.zeros(capacity, np.int32),
            np.zeros(capacity, np.int32),
            nodes,
            np.zeros((count, capacity), np.int32),
            [1] * count,
            [0] * count,
            0,
            np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64),
        )

    @property
    def capacity(self) -> int:
        return len(self.labels)

    def leaves(self, views: Floats) -> Int32s:
        return trees.find_leaves(self.nodes, views)

    def votes(self, leaves: Int32s, member_weights: Floats, classes: int) -> Float32s:
        memory = (self.labels, self.member_of_slot, member_weights)
        return trees.vote(
            self.nodes, self.older, leaves, GROUP_OF_TREE, *memory, NEIGHBOURS, classes
        )

    def newest_slots(self, count: int) -> Int32s:
        return (np.arange(self.rows_seen - count, self.rows_seen) % self.capacity).astype(np.int32)

    def learn(
        self,
        views: Floats,
        codes: Int32s,
        leaves: Int32s,
        member: int,
        block_rows: int,
        classes: int,
    ) -> None:
        """`leaves` are those of `views`, which must be at most half the capacity."""
        self.rows_seen += len(views)
        slots = self.newest_slots(len(views))
        self.values[:, slots], self.labels[slots], self.member_of_slot[slots] = (
            views.T,
            codes,
            member,
        )
        scratch = np.empty((2, self.capacity + 1), np.int32)
        for tree, group in enumerate(GROUP_OF_TREE.tolist()):
            rows, places = slots, leaves[tree]
            if self.rows_seen >= self.due[tree]:
                reach = RECENT_BLOCKS * block_rows if group == RECENT else self.capacity
                size = min(self.rows_seen, self.capacity // 2, reach)
                rows, places = self.newest_slots(size), np.zeros(size, np.int32)
                self.nodes[tree, 0, trees.FEATURE], self.used[tree] = trees.LEAF, 1
                # Lifetimes differ, so that the work of replanting is spread over the blocks.
                lifetime = size * (LIFETIME[group] + (tree * 0.618) % 1)
                self.due[tree] = self.rows_seen + min(int(lifetime), self.capacity - size)
            features = len(self.values) // (VIEWS if group == PLAIN else 1)
            tries = min(max(round(features**0.5), 2), MAX_TRIES)
            self.used[tree] = trees.grow(
                self.nodes[tree],
                self.older[tree],
                self.used[tree],
                self.values,
                self.labels,
                rows,
                places,
                features,
                tries,
                SMALLEST_SPLIT,
                self.seed,
                scratch,
                classes,
            )
