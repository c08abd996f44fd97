"""From raw chances to calibrated ones and an issued level, both fitted on past outcomes."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.risk.levels import LEVELS, UNKNOWN

# Never above one half: a level that is more likely than not is always issued.
CUTOFFS = np.linspace(0.1, 0.5, 17)
PRIOR_CUTOFFS = np.array([[0.325, 0.3, 0.25], [0.275, 0.225, 0.175], [0.35, 0.325, 0.275]])
PULL_TO_PRIOR = 3.0
# Outcomes of neighbouring days overlap; about this many count as one.
DAYS_PER_CASE = (3, 4, 20)
SHIFT_PRECISION = np.linalg.inv(0.3**2 * (0.6 + 0.4 * np.eye(3)))


@dataclass(frozen=True)
class Decision:
    """Arrays are [horizon, level - 1]; chances are of that level or worse."""

    log_odds_shift: Floats
    cutoffs: Floats

    def calibrate(self, chances: Floats) -> Floats:
        return _shifted(chances, self.log_odds_shift)

    def level(self, chances: Floats) -> Ints:
        """The highest level whose chance reaches its cut-off."""
        level = ((chances >= self.cutoffs) * np.arange(1, LEVELS)).max(axis=-1)
        return np.where(np.isnan(chances).any(axis=-1), UNKNOWN, level)


def fit_decision(chances: Floats, outcomes: Ints, *, calibrate: bool = True) -> Decision:
    """`chances` are past predictions, [day, horizon, level - 1]; `outcomes` what followed."""
    decision = Decision(np.zeros_like(PRIOR_CUTOFFS), PRIOR_CUTOFFS.copy())
    for horizon, (shift, cutoffs) in enumerate(
        zip(decision.log_odds_shift, decision.cutoffs, strict=True)
    ):
        known = (outcomes[:, horizon] != UNKNOWN) & np.isfinite(chances[:, horizon, 0])
        # With the days innermost in memory, work across three levels is several times faster.
        chance = chances[:, horizon].T.compress(known, axis=1).T
        happened = (outcomes[known, horizon] >= np.arange(1, LEVELS)[:, None]).T
        if calibrate:
            information = np.diag((chance * (1 - chance)).sum(axis=0))
            precision = information + DAYS_PER_CASE[horizon] * SHIFT_PRECISION
            shift[:] = np.clip(np.linalg.solve(precision, (happened - chance).sum(axis=0)), -1, 1)
        if known.sum() >= 365:
            chance = _shifted(chance, shift)
            # Few reds are ever observed, so outcomes are mixed with what the chances expected.
            _tune(cutoffs, chance.T, level_probabilities((happened + chance) / 2).T)
    return decision


def _shifted(chances: Floats, log_odds: Floats) -> Floats:
    """A higher level never becomes likelier than a lower one."""
    favoured = chances * np.exp(log_odds)
    moved = favoured / (favoured + 1 - chances)
    for level in range(1, LEVELS - 1):
        moved[..., level] = np.minimum(moved[..., level], moved[..., level - 1])
    return moved


def level_probabilities(chances: Floats) -> Floats:
    """From the chances of levels 1 to 3 or worse, to those of exactly levels 0 to 3."""
    return np.abs(np.diff(chances, axis=-1, prepend=1, append=0))


def published_probabilities(chances: Floats) -> Floats:
    """Rounded so that they still sum to 1."""
    return level_probabilities(chances.round(6)).round(6)


def _tune(cutoffs: Floats, chances: Floats, truth: Floats) -> None:
    """Move each cut-off in turn to the best macro-F1, held towards where it started.

    `chances` and `truth` are [level, day].
    """
    observed, start = truth.sum(axis=1), cutoffs.copy()
    quiet = chances[0] < CUTOFFS[0]
    quiet_days, quiet_hits = quiet.sum(), truth[0, quiet].sum()
    chances, truth = chances.compress(~quiet, axis=1), truth.compress(~quiet, axis=1)
    levels = np.arange(LEVELS)[:, None]
    for level in (3, 2, 1):
        reached = (chances >= cutoffs[:, None]) * np.where(levels[1:] == level, 0, levels[1:])
        otherwise = reached.max(axis=0, initial=0)
        moved = ((chances[level - 1] >= CUTOFFS[:, None]) & (otherwise < level)).astype(float)
        before = (levels == otherwise).astype(float)
        change = (levels == level) - before
        issued = before.sum(axis=1) + moved @ change.T
        hits = (before * truth).sum(axis=1) + moved @ (change * truth).T
        issued[:, 0] += quiet_days
        hits[:, 0] += quiet_hits
        macro_f1 = (2 * hits / (issued + observed + 1)).mean(axis=1)
        cutoffs[level - 1] = CUTOFFS[
            np.argmax(macro_f1 - PULL_TO_PRIOR * (CUTOFFS - start[level - 1]) ** 2)
        ]
