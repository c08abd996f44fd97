"""Randomised trees that grow as rows arrive, compiled with Numba.

A leaf holds a linked list of its rows, newest first, so a forest finds a row's neighbours in
memory; how much each neighbour counts is decided when voting. A row is named by its slot in a
ring buffer, whose columns are `values[feature, slot]`.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Float32s = NDArray[np.float32]
Int32s = NDArray[np.int32]
Seed = NDArray[np.uint64]

# A node is (FEATURE, threshold as float bits, left child; the right one follows it).
# A leaf is (LEAF - its number of rows, its label or MIXED, its newest row).
FEATURE, CUT, LINK = 0, 1, 2
LEAF, MIXED, END = -1, -1, -1
SAMPLE = 48  # rows that judge a split
KEPT_IF_INSEPARABLE = 32


@njit(cache=True, inline="always")
def _uniform(seed: Seed) -> float:
    state = seed[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    seed[0] = state
    return (state >> np.uint64(40)) / 16777216.0


@njit(cache=True, nogil=True)
def find_leaves(nodes: Int32s, rows: Float32s) -> Int32s:
    """[tree, row]. Rows descend eight at a time, so that their memory reads overlap."""
    cuts = nodes.view(np.float32)
    leaves = np.zeros((len(nodes), len(rows)), np.int32)
    for tree in range(len(nodes)):
        for first in range(0, len(rows), 8):
            moving = True
            while moving:
                moving = False
                for row in range(first, min(first + 8, len(rows))):
                    node = np.uint32(leaves[tree, row])
                    feature = nodes[tree, node, FEATURE]
                    if feature >= 0:
                        right = rows[row, np.uint32(feature)] > cuts[tree, node, CUT]
                        leaves[tree, row] = nodes[tree, node, LINK] + right
                        moving = True
    return leaves


@njit(cache=True, inline="always")
def _best_split(
    values: Float32s,
    labels: Int32s,
    rows: Int32s,
    features: int,
    tries: int,
    seed: Seed,
    counts: Int32s,
    sample: Int32s,
) -> tuple[int, np.float32]:
    """The purest, by Gini, of `tries` random cuts; the feature is LEAF if none separates."""
    size = min(len(rows), SAMPLE)
    for position in range(size):
        offset = _uniform(seed) if size < len(rows) else 0.0
        sample[position] = rows[min(int((position + offset) * len(rows) / size), len(rows) - 1)]
    best, best_feature, best_cut = -1.0, LEAF, np.float32(0)
    found = 0
    for _ in range(4 * tries + 8):
        feature = int(_uniform(seed) * features)
        column = values[feature]
        low = high = column[sample[0]]
        for position in range(1, size):
            value = column[np.uint32(sample[position])]
            low, high = min(low, value), max(high, value)
        cut = np.float32(low + _uniform(seed) * (np.float64(high) - low))
        if not cut < high:
            continue
        on_right = squares_right = squares = 0
        for position in range(size):
            row = np.uint32(sample[position])
            side = np.uint32(column[row] > cut)
            label = np.uint32(labels[row])
            gain = 2 * counts[label, side] + 1
            counts[label, side] += 1
            on_right += int(side)
            squares_right += gain * side
            squares += gain
        for position in range(size):
            label = np.uint32(labels[np.uint32(sample[position])])
            counts[label, 0] = counts[label, 1] = 0
        purity = squares_right / on_right + (squares - squares_right) / (size - on_right)
        if purity > best:
            best, best_feature, best_cut = purity, feature, cut
        found += 1
        if found == tries:
            break
    return best_feature, best_cut


@njit(cache=True, nogil=True)
def grow(
    nodes: Int32s,
    older: Int32s,
    used: int,
    values: Float32s,
    labels: Int32s,
    slots: Int32s,
    leaves: Int32s,
    features: int,
    tries: int,
    smallest_split: int,
    seed: Seed,
    scratch: Int32s,
    classes: int,
) -> int:
    """Add rows, oldest first, to their leaves of one tree; split the leaves that became mixed.

    Splits use the first `features` columns. `older[slot]` is the next row of the same leaf.
    Returns the number of nodes in use.
    """
    cuts = nodes.view(np.float32)
    for position in range(len(slots)):
        slot, leaf = slots[position], leaves[position]
        empty = nodes[leaf, FEATURE] == LEAF
        nodes[leaf, CUT] = labels[slot] if empty or nodes[leaf, CUT] == labels[slot] else MIXED
        older[slot] = END if empty else nodes[leaf, LINK]
        nodes[leaf, LINK] = slot
        nodes[leaf, FEATURE] -= 1

    rows, spare = scratch[0], scratch[1]
    counts, sample = np.zeros((classes, 2), np.int32), np.empty(SAMPLE, np.int32)
    pending = np.empty((64, 3), np.int32)
    for position in range(len(slots)):
        leaf = leaves[position]
        size = LEAF - nodes[leaf, FEATURE]
        # Each leaf is visited once, for its newest row.
        if (
            size < smallest_split
            or nodes[leaf, CUT] != MIXED
            or nodes[leaf, LINK] != slots[position]
        ):
            continue
        rows[0] = nodes[leaf, LINK]
        for member in range(1, size):
            rows[member] = older[rows[member - 1]]
        pending[0, 0], pending[0, 1], pending[0, 2] = leaf, 0, size
        depth = 1
        while depth:
            depth -= 1
            node, start, stop = pending[depth, 0], pending[depth, 1], pending[depth, 2]
            label = labels[rows[start]]
            for member in range(start + 1, stop):
                if labels[rows[member]] != label:
                    label = MIXED
                    break
            feature, cut = LEAF, np.float32(0)
            if label == MIXED and stop - start >= smallest_split and used + 2 <= len(nodes):
                feature, cut = _best_split(
                    values, labels, rows[start:stop], features, tries, seed, counts, sample
                )
            if feature == LEAF:
                if label == MIXED:
                    stop = min(stop, start + KEPT_IF_INSEPARABLE)
                for member in range(start, stop - 1):
                    older[rows[member]] = rows[member + 1]
                older[rows[stop - 1]] = END
                nodes[node, FEATURE], nodes[node, CUT], nodes[node, LINK] = (
                    LEAF - (stop - start),
                    label,
                    rows[start],
                )
                continue
            column, middle, moved = values[feature], np.uint32(start), np.uint32(0)
            for member in range(start, stop):
                row = rows[np.uint32(member)]
                right = np.uint32(column[np.uint32(row)] > cut)
                rows[middle] = spare[moved] = row
                middle += np.uint32(1) - right
                moved += right
            for member in range(moved):
                rows[middle + np.uint32(member)] = spare[member]
            nodes[node, FEATURE], cuts[node, CUT], nodes[node, LINK] = feature, cut, used
            # The smaller side goes on top, which keeps the stack within log2(rows).
            left_place = depth + (middle - start < moved)
            right_place = 2 * depth + 1 - left_place
            pending[left_place, 0], pending[left_place, 1], pending[left_place, 2] = (
                used,
                start,
                middle,
            )
            pending[right_place, 0], pending[right_place, 1], pending[right_place, 2] = (
                used + 1,
                middle,
                stop,
            )
            depth += 2
            used += 2
    return used


@njit(cache=True, nogil=True, fastmath=True)
def vote(
    nodes: Int32s,
    older: Int32s,
    leaves: Int32s,
    group_of_tree: Int32s,
    labels: Int32s,
    member_of_slot: Int32s,
    member_weights: Float32s,
    neighbours: int,
    classes: int,
) -> Float32s:
    """[row, group, class, weighting]: the newest `neighbours` of each leaf share one vote."""
    weightings = member_weights.shape[1]
    votes = np.zeros((leaves.shape[1], group_of_tree.max() + 1, classes, weightings), np.float32)
    for tree in range(len(nodes)):
        group = np.uint32(group_of_tree[tree])
        for row in range(leaves.shape[1]):
            leaf = np.uint32(leaves[tree, row])
            size = min(LEAF - nodes[tree, leaf, FEATURE], neighbours)
            slot, share = np.uint32(nodes[tree, leaf, LINK]), np.float32(1) / np.float32(size)
            for _ in range(size):
                label, member = np.uint32(labels[slot]), np.uint32(member_of_slot[slot])
                for weighting in range(weightings):
                    votes[row, group, label, weighting] += share * member_weights[member, weighting]
                slot = np.uint32(older[tree, slot])
    return votes
