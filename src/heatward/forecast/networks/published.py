"""The thesis chapter's LSTM-Attention classifier and its focal loss."""

import torch
from torch import Tensor, nn

from heatward.forecast.models.windows import FEATURES
from heatward.risk.levels import HORIZONS, LEVELS

WIDTH = 128


class PublishedNetwork(nn.Module):
    """The layout that the chapter describes has 773,996 parameters.

    The count that it states, 983,628, is that of the `stated` layout: attention before the
    projection, no LayerNorm, and wider heads.
    """

    def __init__(self, *, stated: bool = False) -> None:
        super().__init__()
        self.stated = stated
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, 2, batch_first=True, dropout=0.3, bidirectional=True)
        self.project = nn.Linear(2 * WIDTH, WIDTH)
        self.attention = nn.MultiheadAttention(2 * WIDTH if stated else WIDTH, 4, batch_first=True)
        self.norm = nn.Identity() if stated else nn.LayerNorm(WIDTH)
        hidden = 64 if stated else 32
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, hidden), nn.ReLU(), nn.Linear(hidden, LEVELS))
            for _ in HORIZONS
        )

    def forward(self, windows: Tensor) -> Tensor:
        """[sample, day, feature] to logits [sample, horizon, level]."""
        steps = self.lstm(self.embed(windows))[0]
        if not self.stated:
            steps = self.project(steps)
        summary = self.norm(
            steps + self.attention(steps, steps, steps, need_weights=False)[0]
        ).mean(dim=1)
        if self.stated:
            summary = self.project(summary)
        return torch.stack([head(summary) for head in self.heads], dim=1)


def focal_loss(
    logits: Tensor, levels: Tensor, alpha: float, gamma: float, weights: Tensor
) -> Tensor:
    """Mean over samples and horizons. `weights` is [horizon, level]."""
    log_right = logits.log_softmax(dim=-1).gather(-1, levels[..., None])[..., 0]
    weight = weights.gather(1, levels.T).T
    return -(alpha * weight * (1 - log_right.exp()).clamp(min=1e-12) ** gamma * log_right).mean()
