"""The K-L-weighted online ensemble of Liu Wei, Wang Qi and Yu Hualong, as published."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from heatward.arrays import Floats, Ints
from heatward.drift.divergence import Gaussians, exponential_weights, moments, pooled_variance
from heatward.drift.estimator import StreamClassifier
from heatward.drift.explanation import Explanation
from heatward.drift.members import describe, from_description, train_member
from heatward.errors import HeatwardError
from heatward.storage import PathLike

RIDGE = 1e-6
FEWEST_ROWS_ALONE = 20
DEFAULT_BLOCK_ROWS = 200


@dataclass(frozen=True)
class Block:
    number: int
    rows: Floats
    codes: Ints
    mean: Floats
    covariance: Floats


@dataclass
class State:
    """Blocks are kept, and members are trained again from them on loading: that needs no pickle."""

    seed: int
    blocks: list[Block] = field(default_factory=list)
    finished_blocks: int = 0
    waiting_rows: list[Floats] = field(default_factory=list)
    waiting_codes: list[Ints] = field(default_factory=list)


class KLEnsemble(StreamClassifier):
    """The last `n` blocks' classifiers vote, each weighted by exp(-k · KL(new block ‖ its block)).

    Parameters
    ----------
    member : "cart", "knn", "svm" or any scikit-learn classifier
    n : number of members
    k : how sharply divergence lowers a weight; 0 is the unweighted vote
    scale : standardise each member's features, which the published method does not
    block_size : rows in a block for `fit` (by default, 1/n of them) and `learn_one` (200)
    """

    _state_type = State
    _takes_missing = False
    state_: State

    def __init__(
        self,
        member: Any = "cart",
        n: int = 5,
        k: float = 10,
        *,
        scale: bool = False,
        block_size: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.member = member
        self.n = n
        self.k = k
        self.scale = scale
        self.block_size = block_size
        self.random_state = random_state

    def member_predictions(self, X: ArrayLike) -> Ints:
        """[member, row], oldest member first, as positions in `classes_`."""
        return np.argsort(self._code_of_class)[self._member_codes(self._unlabelled(X))]

    def _new_state(self, features: int, seed: int) -> State:
        if (
            self.n < 1
            or not 0 <= self.k < np.inf
            or (self.block_size is not None and self.block_size < 1)
        ):
            raise HeatwardError("n and block_size must be at least 1, and k at least 0.")
        self.members_: list[Any] = []
        return State(seed)

    def _fit_block_rows(self, rows: int) -> int:
        return self.block_size or max(rows // self.n, FEWEST_ROWS_ALONE)

    def _learn(self, rows: Floats, codes: Ints, *, whole_block: bool) -> None:
        state = self.state_
        waiting = len(state.waiting_rows) + 1
        finished = whole_block or waiting >= (self.block_size or DEFAULT_BLOCK_ROWS)
        # Until the first block is full, a stand-in member is trained each time its rows double.
        if finished or (state.finished_blocks == 0 and waiting.bit_count() == 1):
            all_rows = np.vstack([*state.waiting_rows, rows])
            block = Block(
                state.finished_blocks,
                all_rows,
                np.hstack([*state.waiting_codes, codes]),
                *moments(all_rows),
            )
            member = self._train(block)
            if state.finished_blocks == 0:
                state.blocks, self.members_ = [], []
            state.blocks = [*state.blocks, block][-self.n :]
            self.members_ = [*self.members_, member][-self.n :]
        if finished:
            state.finished_blocks += 1
            state.waiting_rows, state.waiting_codes = [], []
        else:
            state.waiting_rows.append(rows)
            state.waiting_codes.append(codes)

    def _train(self, block: Block) -> Any:
        seed = (self.state_.seed + block.number) % 2**31
        return train_member(self.member, block.rows, block.codes, seed, scale=self.scale)

    def _window(self, rows: Floats) -> Floats:
        """Too few rows have no distribution of their own, so the latest learned ones join them."""
        latest = self.state_.blocks[-1].rows
        if len(rows) >= min(FEWEST_ROWS_ALONE, len(latest)) and len(rows) > 1:
            return rows
        return np.concatenate([latest, *self.state_.waiting_rows, rows])[-max(len(latest), 2) :]

    def _divergences(self, window: Floats) -> Floats:
        mean, covariance = moments(window)
        means = np.array([*(block.mean for block in self.state_.blocks), mean])
        covariances = np.array([*(block.covariance for block in self.state_.blocks), covariance])
        covariances += np.diag(RIDGE * pooled_variance(means, np.diagonal(covariances, 0, 1, 2)))
        return Gaussians.of(means[:-1], covariances[:-1]).divergences(mean, covariances[-1])

    def _member_codes(self, rows: Floats) -> Ints:
        return np.array([member.predict(rows) for member in self.members_])

    def _chances(self, rows: Floats) -> Floats:
        weights = exponential_weights(self._divergences(self._window(rows)), self.k)
        return weighted_vote(self._member_codes(rows), weights, len(self.classes_))

    def _explain(self, rows: Floats) -> Explanation:
        window, blocks = self._window(rows), self.state_.blocks
        divergences = self._divergences(window)
        return Explanation.of(
            (
                np.array([block.number for block in blocks]),
                divergences,
                exponential_weights(divergences, self.k),
            ),
            self.vocabulary_.features,
            window,
            np.array([block.mean for block in blocks]),
            np.array([np.diag(block.covariance) for block in blocks]),
        )

    def _saved_parameters(self) -> dict[str, Any]:
        return super()._saved_parameters() | {"member": describe(self.member)}

    @classmethod
    def _from_parameters(cls, parameters: dict[str, Any]) -> Self:
        return cls(**parameters | {"member": from_description(parameters["member"])})

    @classmethod
    def load(cls, path: PathLike, **parameters: Any) -> Self:
        model = super().load(path, **parameters)
        model.members_ = [model._train(block) for block in model.state_.blocks]
        return model


def weighted_vote(predictions: Ints, weights: Floats, classes: int) -> Floats:
    """[row, class]: the summed weight of the members that predict each class."""
    votes = np.zeros((predictions.shape[1], classes))
    for predicted, weight in zip(predictions, weights, strict=True):
        votes[np.arange(len(votes)), predicted] += weight
    return votes
