"""Weigh several opinions by how well they predicted blocks before learning them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from heatward.arrays import Floats, Ints

MEMORY = 0.9  # share of the evidence kept from one block to the next
ROWS_PER_BLOCK = 200  # neighbouring rows are alike, so a block counts as this many at most
ROWS_JUDGED = 400
# After a block on which every opinion was wrong, the blend must not learn to contradict them all.
LEAST_TRUST = 0.5
FLOOR = 0.02  # keeps one opinion from vetoing a class


@njit(cache=True, nogil=True, fastmath=True)
def opinions(votes: Floats, scores: Floats) -> Floats:
    """[row, class, opinion]: the forest's votes, then the discriminants' scores, as chances."""
    rows, groups, classes, weightings = votes.shape
    lines, scored = scores.shape[1:]
    chances = np.zeros((rows, classes, groups * weightings + lines), np.float32)
    for row in range(rows):
        for group in range(groups):
            for weighting in range(weightings):
                # Where every neighbour weighs little, the unweighted vote fills in.
                for label in range(classes):
                    tally = votes[row, group, label]
                    chances[row, label, group * weightings + weighting] = (
                        tally[weighting] + 0.01 * tally[0]
                    )
        for line in range(lines):
            best = scores[row, line].max()
            for label in range(scored):
                # Heavy tails: a discriminant is far too sure once the stream has drifted.
                chances[row, label, groups * weightings + line] = (
                    1 / (1 + (best - scores[row, line, label]) / 2) ** 2
                )
        for opinion in range(chances.shape[2]):
            total = 0.0
            for label in range(classes):
                total += chances[row, label, opinion]
            for label in range(classes):
                chances[row, label, opinion] = chances[row, label, opinion] / total + FLOOR
    return chances


@njit(cache=True, nogil=True, fastmath=True)
def _pool(logs: Floats, weights: Floats) -> Floats:
    chances = np.zeros(logs.shape[:2])
    for row in range(len(logs)):
        for label in range(logs.shape[1]):
            for opinion in range(len(weights)):
                chances[row, label] += weights[opinion] * logs[row, label, opinion]
        best, total = chances[row].max(), 0.0
        for label in range(logs.shape[1]):
            chances[row, label] = np.exp(chances[row, label] - best)
            total += chances[row, label]
        for label in range(logs.shape[1]):
            chances[row, label] /= total
    return chances


@dataclass
class Blend:
    """A weighted product of opinions, fitted online by Newton steps with a fading memory."""

    prior: Floats
    stiffness: float
    weights: Floats
    evidence: Floats

    @classmethod
    def new(cls, prior: Floats, stiffness: float) -> Self:
        return cls(prior, stiffness, prior.copy(), np.zeros((len(prior), len(prior))))

    def chances(self, logs: Floats) -> Floats:
        """`logs` is [row, class, opinion]."""
        return _pool(logs, self.weights)

    def learn(self, logs: Floats, chances: Floats, codes: Ints, blocks: float) -> None:
        count = min(len(codes), ROWS_JUDGED)
        # Golden-ratio steps spread the sample without locking on to a cycle in the rows.
        rows = (
            (np.arange(count) * 0.6180339887 % 1 * len(codes)).astype(np.intp)
            if count < len(codes)
            else np.arange(count)
        )
        logs, chances = logs[rows], chances[rows]
        centred = logs - chances[:, None, :] @ logs
        scaled = (centred * np.sqrt(chances)[..., None]).reshape(-1, len(self.weights))
        share, kept = min(1, ROWS_PER_BLOCK / count), MEMORY**blocks
        self.evidence = kept * self.evidence + share * scaled.T @ scaled
        slope = share * centred[np.arange(count), codes[rows]].sum(axis=0)
        slope -= (1 - kept) * self.stiffness * (self.weights - self.prior)
        step = np.linalg.solve(self.evidence + self.stiffness * np.eye(len(slope)), slope)
        self.weights = self.weights + step / max(1, 2 * np.abs(step).max())
        if (lacking := LEAST_TRUST - self.weights.sum()) > 0:
            self.weights += lacking * self.prior / self.prior.sum()
