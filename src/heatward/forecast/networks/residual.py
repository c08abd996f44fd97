"""Our LSTM with attention: it corrects the regression, starting from no correction."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from heatward.arrays import Floats, Ints, zero_filled
from heatward.forecast.climate import VARIABLES, Climate
from heatward.forecast.features import Features
from heatward.forecast.regression import LEAD

WINDOW_DAYS = 10
# Corrections are made at these leads and interpolated between them.
KNOTS = np.array([1, 2, 3, 5, 8, 14, LEAD[-1]])
STEP_INPUTS = len(VARIABLES) + 2
CONTEXT_INPUTS = 2 * len(KNOTS) + 5
DAMPING = np.exp((1 - LEAD) / 3)
LEAD_WEIGHT = (1 / LEAD / (1 / LEAD).sum()).astype(np.float32)


def network_inputs(
    climate: Climate, features: Features, rows: Ints, centre: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    """Each row's last days, and its context. All are standardised, so that sites can be pooled."""
    steps = np.zeros((WINDOW_DAYS - 1 + len(features.score), STEP_INPUTS), np.float32)
    days = steps[WINDOW_DAYS - 1 :]
    for name, anomaly in zip(climate.variables, features.anomalies.T, strict=True):
        if name in VARIABLES:
            days[:, VARIABLES.index(name)] = zero_filled(anomaly)
    days[:, -2], days[:, -1] = zero_filled(features.score), np.isnan(features.score)
    # The last columns of `scale` are the season's warmth and whether it is rising.
    context = [
        centre[:, KNOTS - 1],
        3 * np.log(scale[:, KNOTS - 1]),
        features.centre[rows, 3:5],
        features.scale[rows][:, [2, -2, -1]],
    ]
    windows = sliding_window_view(steps, WINDOW_DAYS, axis=0)[rows].transpose(0, 2, 1)
    return np.ascontiguousarray(windows), np.hstack(context).astype(np.float32)


class ResidualNetwork(nn.Module):
    between_knots: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(STEP_INPUTS, width, batch_first=True)
        self.query = nn.Linear(width + CONTEXT_INPUTS, width)
        self.hidden = nn.Linear(2 * width + CONTEXT_INPUTS + 2 * STEP_INPUTS, 2 * width)
        self.correct = nn.Linear(2 * width, 2 * len(KNOTS))
        nn.init.zeros_(self.correct.weight)
        nn.init.zeros_(self.correct.bias)
        # Far leads offer few independent cases, so their corrections are damped.
        between = [np.interp(LEAD, KNOTS, knot) * DAMPING for knot in np.eye(len(KNOTS))]
        self.register_buffer("between_knots", torch.tensor(np.array(between, np.float32)))

    def forward(self, windows: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """Corrections [row, (centre, log scale), lead], and attention [row, day], oldest first."""
        steps = self.lstm(windows)[0]
        latest = torch.cat([steps[:, -1], context], dim=1)
        attention = ((steps * self.query(latest)[:, None]).sum(dim=2)).softmax(dim=1)
        attended = (steps * attention[..., None]).sum(dim=1)
        hidden = nn.functional.gelu(
            self.hidden(torch.cat([attended, latest, windows[:, -2:].flatten(1)], dim=1))
        )
        return self.correct(hidden).view(len(windows), 2, -1) @ self.between_knots, attention


def normal_crps(error: Tensor, scale: Tensor) -> Tensor:
    """The continuous ranked probability score of a normal distribution."""
    z = error / scale
    return scale * (
        z * torch.erf(z / 2**0.5) + (2 / np.pi) ** 0.5 * torch.exp(-z * z / 2) - np.pi**-0.5
    )


def residual_loss(network: ResidualNetwork, data: Sequence[Tensor], rows: Tensor) -> Tensor:
    windows, context, error, scale, weight = (array[rows] for array in data)
    correction = network(windows, context)[0]
    return (
        (normal_crps(error - correction[:, 0], scale * correction[:, 1].exp()) * weight)
        .sum(dim=1)
        .mean()
    )
