"""Predict each block, then learn it: our ensemble, the published one, and its two baselines."""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heatward.arrays import Floats
from heatward.drift import DriftEnsemble, KLEnsemble
from heatward.drift.divergence import exponential_weights
from heatward.drift.explanation import Explanation
from heatward.drift.kl_ensemble import weighted_vote
from heatward.errors import HeatwardError
from heatward.streams.reader import Block

log = logging.getLogger(__name__)
OURS, PUBLISHED, UNWEIGHTED, LAST = (
    "DriftEnsemble",
    "KLEnsemble",
    "unweighted vote",
    "last block's model",
)
# The paper varies n at k = 5, then k at n = 5.
SWEEP = {
    f"n={n}, k={k}": (n, k)
    for n, k in [*((n, 5) for n in range(1, 11)), *((5, k) for k in (0, 1, 2, 10, 15, 20))]
}
Labels = NDArray[Any]


@dataclass
class Tally:
    accuracies: list[float] = field(default_factory=list)
    hits: Counter[str] = field(default_factory=Counter)
    support: Counter[str] = field(default_factory=Counter)

    def add(self, predicted: Labels, truth: Labels) -> None:
        self.accuracies.append(float((predicted == truth).mean()))
        self.hits.update(truth[predicted == truth].tolist())
        self.support.update(predicted.tolist() + truth.tolist())

    @property
    def macro_f1(self) -> float:
        return float(
            np.mean([2 * self.hits[label] / count for label, count in self.support.items()])
        )


class Comparison:
    """Feed it blocks in order. Without `ours`, it runs the published ensemble alone."""

    def __init__(
        self,
        published: KLEnsemble,
        block_size: int,
        ours: DriftEnsemble | None = None,
        *,
        sweep: bool = False,
    ) -> None:
        self.published, self.ours, self.block_size = published, ours, block_size
        self.widest = KLEnsemble(**published.get_params(deep=False) | {"n": 10}) if sweep else None
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.scored_blocks: list[int] = []
        self.weights: dict[str, list[Floats]] = defaultdict(list)
        self.drifted: list[Hashable] = []
        self.blocks = self.rows = 0
        self._usual: Floats | None = None
        self._warned_of_gaps = False

    def step(self, block: Block) -> pl.DataFrame:
        """The block's predictions, which are null until something has been learned."""
        labelled = block.labels.is_not_null().to_numpy()
        truth = block.labels.drop_nulls().to_numpy().astype(str)
        complete = self._imputed(block.rows)
        predictions: dict[str, Labels] = {}
        if hasattr(self.published, "classes_"):
            predictions, explanations = self._predict(block.rows, complete)
            # A short last block would count as much as a whole one.
            if labelled.any() and (len(labelled) == self.block_size or not self.scored_blocks):
                self.scored_blocks.append(self.blocks + 1)
                for name, predicted in predictions.items():
                    self.tallies[name].add(predicted[labelled], truth)
                for name, explanation in explanations.items():
                    self.weights[name].append(explanation.weights[::-1])
                self.drifted = replace(explanations[PUBLISHED], features=block.features).drifted
        if labelled.any():
            for model, rows in (
                (self.ours, block.rows),
                (self.published, complete),
                (self.widest, complete),
            ):
                if model is not None:
                    model.partial_fit(rows[labelled], truth)
        self.blocks, self.rows = self.blocks + 1, self.rows + len(labelled)
        named = {"prediction": OURS, "kl_prediction": PUBLISHED}
        return pl.DataFrame(
            {
                "row": np.arange(self.rows - len(labelled), self.rows) + 1,
                "block": self.blocks,
                "label": block.labels,
            }
        ).with_columns(
            pl.Series(column, predictions[name])
            if name in predictions
            else pl.lit(None, pl.String).alias(column)
            for column, name in named.items()
        )

    def _imputed(self, rows: Floats) -> Floats:
        """The published method has no rule for gaps: it gets each feature's latest block mean."""
        known = np.isfinite(rows)
        earlier = np.zeros(rows.shape[1]) if self._usual is None else self._usual
        self._usual = np.where(
            known.any(axis=0), np.nansum(rows, axis=0) / known.sum(axis=0).clip(1), earlier
        )
        if not known.all() and not self._warned_of_gaps:
            log.warning("Values are missing. %s gets the block's mean in their place.", PUBLISHED)
            self._warned_of_gaps = True
        return np.where(known, rows, self._usual)

    def _predict(
        self, rows: Floats, complete: Floats
    ) -> tuple[dict[str, Labels], dict[str, Explanation]]:
        predictions, explanations = {}, {}
        if self.ours is not None:
            predictions[OURS], explanations[OURS] = self.ours.predict(rows), self.ours.explain(rows)
        n, k = self.published.n, self.published.k
        votes, explanations[PUBLISHED] = _votes(
            self.published, complete, {PUBLISHED: (n, k), UNWEIGHTED: (n, 0), LAST: (1, 0)}
        )
        swept = _votes(self.widest, complete, dict(SWEEP))[0] if self.widest is not None else {}
        return predictions | votes | swept, explanations

    def scores(self) -> pl.DataFrame:
        """`blocks_won` and `blocks_lost` are against the unweighted vote."""
        if not self.scored_blocks:
            raise HeatwardError(
                f"Nothing could be scored in {self.rows} rows: that takes labels in two blocks. "
                "Give a smaller --block, or check --label."
            )
        baseline = np.array(self.tallies[UNWEIGHTED].accuracies)
        return pl.DataFrame(
            {
                "model": name,
                "accuracy": np.mean(tally.accuracies),
                "macro_f1": tally.macro_f1,
                "blocks_won": int((baseline < tally.accuracies).sum()),
                "blocks_lost": int((baseline > tally.accuracies).sum()),
                "blocks": len(baseline),
            }
            for name, tally in self.tallies.items()
        )


def _votes(
    ensemble: KLEnsemble, rows: Floats, settings: dict[str, tuple[int, float]]
) -> tuple[dict[str, Labels], Explanation]:
    """Each member predicts once, whatever the number of (n, k) settings."""
    members, explanation = ensemble.member_predictions(rows), ensemble.explain(rows)
    votes = {}
    for name, (n, k) in settings.items():
        weights = exponential_weights(explanation.divergences[-n:], k)
        votes[name] = ensemble.classes_[
            weighted_vote(members[-n:], weights, len(ensemble.classes_)).argmax(axis=1)
        ]
    return votes, explanation
