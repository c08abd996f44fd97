"""`auto`, corrected by members fitted on past periods that resemble the present."""

from dataclasses import replace

import numpy as np

from heatward.arrays import zero_filled
from heatward.drift.divergence import Gaussians
from heatward.forecast.features import Features
from heatward.forecast.models.auto import Auto
from heatward.forecast.periods import Periods, describe
from heatward.forecast.regression import (
    LEAD,
    Regression,
    fit_regression,
    future_scores,
    ridge,
    training_rows,
)

PERIOD_DAYS = 120
MAX_MEMBERS = 40
MEMBER_PENALTY = 300.0


class Drift(Auto):
    def regress(self, features: Features) -> Regression:
        """A member for each of the latest warm periods learns what the shared regression missed."""
        shared = fit_regression(features)
        rows, weight = training_rows(features)
        period = (len(features.score) - 1 - rows) // PERIOD_DAYS
        warm = np.flatnonzero(np.bincount(period, weight) > PERIOD_DAYS / 4)[:MAX_MEMBERS]
        if len(warm) == 0:
            return shared
        missed = zero_filled(future_scores(features, rows) - shared.predict(features, rows)[0])
        inputs = features.centre[rows] - shared.input_mean
        penalty = np.full(inputs.shape[1], MEMBER_PENALTY)
        members = [period == number for number in warm]
        weights = [
            ridge(inputs[own], weight[own], missed[own], penalty, 1.0 * LEAD) for own in members
        ]
        weather = [
            describe(zero_filled(features.anomalies[rows[own]]).T.astype(float)) for own in members
        ]
        means, covariances = map(np.array, zip(*weather, strict=True))
        return replace(shared, periods=Periods(Gaussians.of(means, covariances), np.array(weights)))
