"""The published LSTM-Attention, trained as published: one classifier a site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints, zero_filled
from heatward.errors import needs_extra
from heatward.forecast.models.base import Curves, Model, Prediction, Settings
from heatward.forecast.models.windows import WINDOW_DAYS, daily_features, windows
from heatward.forecast.networks.device import find_device, to_tensors
from heatward.forecast.networks.published import PublishedNetwork, focal_loss
from heatward.forecast.networks.recipes import level_weights, parse_recipe
from heatward.forecast.networks.training import Plan, Task, Trained, train
from heatward.forecast.site import History
from heatward.risk.levels import UNKNOWN

with needs_extra("torch"):
    import torch

VALIDATION_SHARE, GAP_DAYS = 0.18, 30


@dataclass(frozen=True)
class SiteNetwork:
    """`mean` is NaN for a feature absent from training, which so stays zero."""

    mean: Floats
    spread: Floats
    trained: Trained


class PublishedLSTM(Model):
    takes_variant = True
    state_type = dict[str, SiteNetwork]

    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        super().__init__(settings, variant)
        self.recipe, self.device = parse_recipe(variant), find_device(settings.device)

    def _build(self) -> PublishedNetwork:
        return PublishedNetwork(stated=self.recipe.layout == "stated")

    def refusal(self, history: History) -> str | None:
        return (
            None
            if len(_split(history)[0]) >= 30
            else "lstm-focal needs about four months of unbroken days. Use --model auto."
        )

    def fit(self, histories: Sequence[History]) -> None:
        self.state = {history.name: self._fit_site(history) for history in histories}

    def _fit_site(self, history: History) -> SiteNetwork:
        recipe, (training, validation) = self.recipe, _split(history)
        features, levels = daily_features(history.record), history.outcomes.astype(np.int64)
        seen = np.ma.masked_invalid(features[: training[-1] + 1])
        mean, spread = seen.mean(axis=0).filled(np.nan), seen.std(axis=0).filled(1) + 1e-6
        weights = np.array(
            [level_weights(recipe.weights, own) for own in levels[training].T], np.float32
        )
        # The chapter does not say which horizon its sampler balances; we take the short one.
        short = levels[training, 0]
        chances = None if recipe.sampler == "none" else level_weights(recipe.sampler, short)[short]
        alpha, gamma = (recipe.alpha, recipe.gamma) if recipe.loss == "focal" else (1.0, 0.0)

        def loss(
            network: PublishedNetwork, data: Sequence[torch.Tensor], rows: torch.Tensor
        ) -> torch.Tensor:
            return focal_loss(network(data[0][rows]), data[1][rows], alpha, gamma, data[2])

        name = f"{':'.join(['lstm-focal', *self.variant])} at {history.name}"
        task = Task(
            name,
            self._build,
            loss,
            [_inputs(features, mean, spread), levels, weights],
            training,
            validation,
            chances,
        )
        plan = Plan(
            recipe.epochs,
            patience=15,
            batch=recipe.batch,
            learning_rate=1e-3,
            weight_decay=1e-4,
            plateau=5,
        )
        return SiteNetwork(mean, spread, train(task, plan, self.settings, self.settings.seed))

    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        site: SiteNetwork = self.state[history.name]
        network = self._build()
        network.load_state_dict(to_tensors(site.trained.weights))
        network.to(self.device).eval()
        inputs = _inputs(daily_features(history.record), site.mean, site.spread)[
            as_of - history.record.first
        ]
        with torch.no_grad():
            logits = torch.cat(
                [network(batch) for batch in torch.tensor(inputs, device=self.device).split(512)]
            )
        return Prediction.likeliest(logits.double().softmax(dim=-1).cpu().numpy())

    def curves(self) -> Curves:
        return {name: site.trained.curves for name, site in self.state.items()}


def _split(history: History) -> tuple[Ints, Ints]:
    rows = np.flatnonzero((history.outcomes != UNKNOWN).all(axis=1) & np.isfinite(history.variable))
    rows = rows[rows >= WINDOW_DAYS - 1]
    validation = rows[int(len(rows) * (1 - VALIDATION_SHARE)) :]
    return rows[rows < validation.min(initial=len(history.record)) - GAP_DAYS], validation


def _inputs(features: Floats, mean: Floats, spread: Floats) -> Floats:
    return zero_filled(windows((features - mean) / spread)).astype(np.float32)
