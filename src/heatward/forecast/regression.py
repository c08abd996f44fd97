"""Ridge regression for the centre and scale of each coming day's score.

It starts from the way temperature anomalies fade anywhere, so a short record is enough; a long
one adds what is particular to the site.
"""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heatward.arrays import Floats, Ints, zero_filled
from heatward.forecast.features import HALF_LIVES, OWN_INPUTS, Features, fading
from heatward.forecast.periods import Periods
from heatward.forecast.site import MAX_LAG
from heatward.risk.levels import LAST_DAY
from heatward.risk.schemes import MAX_RUN_DAYS

# Beyond day 30: a forecast may start before as_of, and a run may end after the horizon.
LEADS = LAST_DAY + MAX_LAG + MAX_RUN_DAYS - 1
LEAD = np.arange(1, LEADS + 1)
NORMAL_KNOTS = np.linspace(-4, 4, 33)
KNOT_CHANCES = np.array([NormalDist().cdf(knot) for knot in NORMAL_KNOTS])
SHAPED_LEADS = 3
PRIOR_DAYS = 30.0
# Share of an anomaly's variance, and its time scale in days: weather, spells, seasons.
PERSISTENCE = ((0.78, 2.0), (0.2, 14.0), (0.02, 90.0))


@dataclass(frozen=True)
class Errors:
    """How standardised errors are distributed.

    `knots[lead]` are the first leads' quantiles at KNOT_CHANCES; later leads are normal.
    """

    correlation: Floats
    knots: Floats


@dataclass(frozen=True)
class Regression:
    input_mean: Floats
    centre_weights: Floats
    scale_input_mean: Floats
    scale_weights: Floats
    base_scale: Floats
    errors: Errors
    periods: Periods | None = None

    def predict(
        self, features: Features, rows: Ints, precision: type = float
    ) -> tuple[Floats, Floats]:
        """In double precision, a row's result does not depend on the rows beside it."""
        centre = (features.centre[rows] - self.input_mean).astype(precision) @ self.centre_weights
        if self.periods:
            centre += self.periods.correction(
                features, rows, features.centre[rows] - self.input_mean
            )
        widening = (features.scale[rows] - self.scale_input_mean).astype(
            precision
        ) @ self.scale_weights
        return centre, self.base_scale * np.exp(np.clip(widening, -0.5, 0.5))


@cache
def _prior() -> tuple[Floats, Floats]:
    """Best weights on the target's own past, and their error covariance, under PERSISTENCE."""
    past = np.arange(4 * HALF_LIVES[-1])
    correlation = sum(
        share * np.exp(-np.arange(len(past) + LEADS + 1) / days) for share, days in PERSISTENCE
    ) + np.zeros(1)
    inputs = np.eye(OWN_INPUTS, len(past))
    for row, half_life in enumerate(HALF_LIVES, start=2):
        inputs[row] = np.pad(fading(half_life), (0, len(past) - 4 * half_life))
    with_future = inputs @ correlation[past[:, None] + LEAD]
    among_inputs = inputs @ correlation[np.abs(past[:, None] - past)] @ inputs.T
    weights = np.linalg.solve(among_inputs, with_future)
    return weights, correlation[np.abs(LEAD[:, None] - LEAD)] - with_future.T @ weights


@cache
def _across_leads() -> Floats:
    """Neighbouring leads share their evidence, more widely the further ahead."""
    kernel = np.exp(-0.5 * (np.log(LEAD[:, None] / LEAD) / 0.25) ** 2) / LEAD[:, None]
    return kernel / kernel.sum(axis=0)


def ridge(
    inputs: Floats, weight: Floats, targets: Floats, penalty: Floats, by_lead: Floats
) -> Floats:
    """Solve for every lead at once, with `penalty` (per input) times `by_lead`."""
    weighted, root = inputs.T * weight, np.sqrt(penalty)[:, None]
    strengths, directions = np.linalg.eigh(weighted @ inputs / root / root.T)
    evidence = directions.T @ (weighted @ targets @ _across_leads() / root)
    return (directions @ (evidence / (strengths[:, None] + by_lead)) / root).astype(np.float32)


def future_scores(features: Features, rows: Ints) -> Floats:
    """[row, lead], NaN where not observed."""
    padded = np.pad(features.score, (0, LEADS), constant_values=np.nan)
    return sliding_window_view(padded[1:], LEADS)[rows]


def training_rows(features: Features) -> tuple[Ints, Floats]:
    """The days to learn from and their weights. Outside the warm season, every fourth will do."""
    warm = features.warmth > 0.02
    sampled = np.arange(len(warm))[::-1] % 4 == 0
    rows = np.flatnonzero(np.isfinite(features.score) & (warm | sampled))
    ahead = features.warmth[np.minimum(rows + 3, len(warm) - 1)]
    return rows, ahead + np.where(warm[rows], np.float32(0.03), np.float32(0.12))


def fit_regression(features: Features) -> Regression:
    rows, weight = training_rows(features)
    inputs, future = features.centre[rows], future_scores(features, rows)
    input_mean = weight @ inputs / (weight.sum() + PRIOR_DAYS)
    input_mean[:OWN_INPUTS] = 0
    inputs -= input_mean
    prior_weights, prior_covariance = _prior()
    centre_weights = np.zeros((inputs.shape[1], LEADS), np.float32)
    centre_weights[:OWN_INPUTS] = prior_weights
    surprise = zero_filled(future - inputs @ centre_weights)
    centre_weights += ridge(inputs, weight, surprise, features.penalty, np.minimum(LEAD, 10) ** 1.5)

    known = np.isfinite(future)
    residual = zero_filled(future - inputs @ centre_weights)
    seen = weight @ known + PRIOR_DAYS
    covariance = (residual.T * weight @ residual + PRIOR_DAYS * prior_covariance) / np.sqrt(
        np.outer(seen, seen)
    )
    base_scale = np.sqrt(np.diag(covariance))

    scale_inputs = features.scale[rows]
    scale_input_mean = weight @ scale_inputs / weight.sum()
    scale_inputs -= scale_input_mean
    size = np.abs(residual)
    relative_size = (size / (weight @ size / (seen - PRIOR_DAYS + 1e-6) + 1e-6) - 1) * known
    scale_weights = ridge(
        scale_inputs, weight, relative_size, np.full(scale_inputs.shape[1], 100.0), 1.0 * LEAD
    )

    summer = weight > 0.5
    first = np.s_[summer, :SHAPED_LEADS]
    widening = np.exp(np.clip(scale_inputs[summer] @ scale_weights[:, :SHAPED_LEADS], -0.5, 0.5))
    knots = _error_quantiles(
        (residual[first] / base_scale[:SHAPED_LEADS] / widening)[known[first].all(axis=1)]
    )
    errors = Errors((covariance / np.outer(base_scale, base_scale)).astype(np.float32), knots)
    return Regression(
        input_mean, centre_weights, scale_input_mean, scale_weights, base_scale, errors
    )


def _error_quantiles(errors: Floats) -> Floats:
    """Between the observed quantiles and the normal's; the far tails keep the normal's slope."""
    knots = np.tile(NORMAL_KNOTS, (SHAPED_LEADS, 1))
    if len(errors):
        inner = np.abs(NORMAL_KNOTS) <= 2.5
        observed = np.sort(errors, axis=0)[(KNOT_CHANCES[inner] * len(errors)).astype(int)].T
        beyond = (~inner).sum() // 2
        departure = np.pad(observed - NORMAL_KNOTS[inner], ((0, 0), (beyond, beyond)), "edge")
        knots += 0.85 * len(errors) / (len(errors) + 150) * departure
    return knots
