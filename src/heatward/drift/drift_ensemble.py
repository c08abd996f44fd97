"""Our best stream classifier."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from heatward.arrays import Floats, Ints
from heatward.drift.blend import Blend, opinions
from heatward.drift.blocks import Members
from heatward.drift.context import VIEWS, new_trend, with_context, with_neighbours
from heatward.drift.estimator import StreamClassifier
from heatward.drift.explanation import Explanation
from heatward.drift.forest import RECENT, Forest
from heatward.drift.linear import HALF_LIVES_IN_BLOCKS, Discriminants
from heatward.drift.trees import Int32s

SMALLEST_BLOCK = 50  # single rows and small batches wait until there are this many
SHORTEST_TIME_UNIT = 100
LARGEST_BLOCK = 4096
MAX_LINEAR_VIEWS = 150
# On matrices this small, BLAS threads spin: they triple the CPU time and gain nothing.
_BLAS = ThreadpoolController().select(user_api="blas")


@dataclass
class State:
    """`latest_weights` serve batches too small to have a distribution of their own."""

    trend: Floats
    forest: Forest
    members: Members
    discriminants: list[Discriminants]
    of_opinions: Blend
    of_neighbours: Blend
    latest_weights: Floats
    block_rows: int = SHORTEST_TIME_UNIT
    waiting_views: list[Floats] = field(default_factory=list)
    waiting_codes: list[Ints] = field(default_factory=list)


class DriftEnsemble(StreamClassifier):
    """An online ensemble that needs no tuning, takes missing values and has bounded memory.

    Randomised trees find each row's neighbours among past rows. The neighbours vote three ways:
    equally, by the age of their block, and by its K-L likeness to the new block. Those votes and a
    few linear discriminants are blended by how well each has predicted lately.

    Give rows in time order: it learns from how a row differs from those before it.
    """

    _state_type = State
    _takes_missing = True
    state_: State

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def _new_state(self, features: int, seed: int) -> State:
        widths = (
            [features, VIEWS * features] if VIEWS * features <= MAX_LINEAR_VIEWS else [features]
        )
        forest_prior = np.repeat([0.12, 0.12, 0.03], 3)
        linear_prior = np.full(
            len(widths) * len(HALF_LIVES_IN_BLOCKS), 0.5 / len(widths) / len(HALF_LIVES_IN_BLOCKS)
        )
        return State(
            new_trend(features),
            Forest.new(features, seed),
            Members.new(features),
            [Discriminants.new(width) for width in widths],
            Blend.new(np.r_[forest_prior, linear_prior], stiffness=30),
            Blend.new(np.array([1.0, 0, 0]), stiffness=5),
            np.zeros((0, 3), np.float32),
        )

    def _fit_block_rows(self, rows: int) -> int:
        return int(np.clip(rows // 20, SMALLEST_BLOCK, 1000))

    def _learn(self, rows: Floats, codes: Ints, *, whole_block: bool) -> None:
        state = self.state_
        state.waiting_views.append(with_context(rows, state.trend))
        state.waiting_codes.append(codes)
        enough = min(SMALLEST_BLOCK, state.forest.rows_seen // 2)
        if len(rows) < SMALLEST_BLOCK // 2 and sum(map(len, state.waiting_codes)) < enough:
            return
        views, codes = np.concatenate(state.waiting_views), np.concatenate(state.waiting_codes)
        state.waiting_views, state.waiting_codes = [], []
        with _BLAS.limit(limits=1):
            for part in self._parts(len(views)):
                self._learn_block(views[part], codes[part].astype(np.int32))

    def _parts(self, rows: int) -> list[slice]:
        count = -(-rows // min(LARGEST_BLOCK, self.state_.forest.capacity // 2))
        return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]

    def _learn_block(self, views: Floats, codes: Int32s) -> None:
        state, classes = self.state_, len(self.classes_)
        forest, members = state.forest, state.members
        state.block_rows = max(len(views), SHORTEST_TIME_UNIT)
        blocks = len(views) / state.block_rows
        plain = views[:, : self.n_features_in_]
        mean, covariance = members.describe(plain)
        leaves, divergences = forest.leaves(views), members.divergences(mean, covariance)
        if members.count:
            # Predict the block before learning it, so that the blends are judged out of sample.
            logs = self._opinions(views, leaves, members.weights(divergences, state.block_rows))
            chances = state.of_opinions.chances(logs)
            state.of_opinions.learn(logs, chances, codes, blocks)
            logs = np.log(with_neighbours(chances))
            state.of_neighbours.learn(logs, state.of_neighbours.chances(logs), codes, blocks)

        place = members.count % members.size
        if members.count >= members.size:
            forest.member_of_slot[forest.member_of_slot == place] = members.size
        members.add(plain, mean, covariance)
        forest.learn(views, codes, leaves, place, state.block_rows, classes)
        for discriminants in state.discriminants:
            discriminants.learn(views, codes, blocks, classes)
        # A block is no distance from itself; its rows count as much as the nearest other block's.
        latest = np.resize(divergences, members.held.stop)
        latest[place] = divergences.min() if len(divergences) else 0
        state.latest_weights = members.weights(latest, state.block_rows)

    def _opinions(self, views: Floats, leaves: Int32s, member_weights: Floats) -> Floats:
        votes = self.state_.forest.votes(leaves, member_weights, len(self.classes_))
        scores = np.concatenate([each.scores(views) for each in self.state_.discriminants], axis=1)
        return np.log(opinions(votes, scores))

    def _divergences(self, views: Floats) -> Floats:
        members = self.state_.members
        return members.divergences(*members.describe(views[:, : self.n_features_in_]))

    def _chances(self, rows: Floats) -> Floats:
        views = with_context(rows, self.state_.trend.copy())
        if len(views) < SMALLEST_BLOCK // 2:
            return self._block_chances(views, self.state_.latest_weights)
        state, blocks = self.state_, [views[part] for part in self._parts(len(views))]
        with _BLAS.limit(limits=1):
            return np.concatenate(
                [
                    self._block_chances(
                        block, state.members.weights(self._divergences(block), state.block_rows)
                    )
                    for block in blocks
                ]
            )

    def _block_chances(self, views: Floats, member_weights: Floats) -> Floats:
        state = self.state_
        chances = state.of_opinions.chances(
            self._opinions(views, state.forest.leaves(views), member_weights)
        )
        return (
            chances
            if len(views) == 1
            else state.of_neighbours.chances(np.log(with_neighbours(chances)))
        )

    def _explain(self, rows: Floats) -> Explanation:
        state, members = self.state_, self.state_.members
        views = with_context(rows, state.trend.copy())
        if len(views) < SMALLEST_BLOCK // 2:
            latest = state.forest.newest_slots(min(state.block_rows, state.forest.rows_seen))
            views = np.vstack([state.forest.values[:, latest].T, *state.waiting_views, views])[
                -state.block_rows :
            ]
        divergences = self._divergences(views)
        weights = members.weights(divergences, state.block_rows)[members.held]
        trust = state.of_opinions.weights[: 3 * (RECENT + 1)].reshape(-1, 3).sum(axis=0).clip(1e-9)
        blocks = np.arange(members.count - members.held.stop, members.count)
        places = blocks % members.size
        return Explanation.of(
            (
                blocks,
                divergences[places],
                (weights / weights.sum(axis=0) @ trust / trust.sum())[places],
            ),
            self.vocabulary_.features,
            views[:, : self.n_features_in_].astype(float),
            members.gaussians.means[places],
            members.variances[places],
        )
