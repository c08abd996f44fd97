"""A few small LSTMs with attention, which learn from all sites together what `auto` misses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heatward.arrays import Floats, Ints, zero_filled
from heatward.errors import needs_extra
from heatward.forecast.climate import fit_climate
from heatward.forecast.features import Features, build_features
from heatward.forecast.models.auto import Fit
from heatward.forecast.models.base import Curves, Settings
from heatward.forecast.models.refined import Refiner
from heatward.forecast.networks.device import find_device, one_thread, to_tensors
from heatward.forecast.networks.residual import (
    LEAD_WEIGHT,
    ResidualNetwork,
    network_inputs,
    residual_loss,
)
from heatward.forecast.networks.training import Plan, Task, Trained, train
from heatward.forecast.outlook import Outlook
from heatward.forecast.regression import LEADS, fit_regression, future_scores
from heatward.forecast.site import History
from heatward.risk.levels import LAST_DAY

with needs_extra("torch"):
    import torch

SEEDS = 3
MAX_YEARS = 20
FOLD_DAYS, FOLDS = 365, 5
MAX_DRAWS = 10_000
PLAN = Plan(epochs=12, patience=3, batch=256, learning_rate=1e-3, weight_decay=0.1, plateau=1)
MAX_CORRECTION = 1.0


@dataclass(frozen=True)
class Committee:
    width: int
    members: list[Trained]


@dataclass(frozen=True)
class Samples:
    """Warm-season days of all sites. `age` is in days before the newest."""

    data: list[Floats]
    warmth: Floats
    age: Ints


class Networks(Refiner):
    """A committee for each variable. They stay as trained; the regression learns on."""

    state_type = dict[str, Committee]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.device = find_device(settings.device)
        self._loaded: dict[str, list[ResidualNetwork]] = {}

    def fit(self, histories: Sequence[History], fits: Sequence[Fit]) -> None:
        pooled: dict[str, list[list[np.ndarray]]] = {}
        newest = max(history.record.last for history in histories)
        for history, fit in zip(histories, fits, strict=True):
            main = history.site.thresholds.variable
            anomalies = fit_climate(history.record, main)[1]
            for variable in fit.regressions:
                features = build_features(fit.climate, variable, history.record.days, anomalies)
                pooled.setdefault(_role(variable, main), []).append(
                    _samples(fit, variable, features, newest - history.record.days)
                )
        self.state = {}
        for role, sites in pooled.items():
            *data, warmth, age = map(np.concatenate, zip(*sites, strict=True))
            self.state[role] = self._train(role, Samples(data, warmth, age))

    @one_thread()
    def _train(self, role: str, samples: Samples) -> Committee:
        width = 16 if len(samples.age) < 8000 else 24
        members = []
        for number in range(SEEDS):
            # Each member is stopped on other years, the same ones at every site.
            within = (samples.age - number * FOLD_DAYS) % (FOLDS * FOLD_DAYS)
            validation = np.flatnonzero(within < FOLD_DAYS)
            training = np.flatnonzero(
                (within >= FOLD_DAYS + LAST_DAY) & (within < FOLDS * FOLD_DAYS - LAST_DAY)
            )
            if min(len(training), len(validation)) < 30:
                continue
            draws = int(np.clip(len(training), 2 * PLAN.batch, MAX_DRAWS))
            build = partial(ResidualNetwork, width)
            task = Task(
                f"lstm {role} {number + 1}/{SEEDS}",
                build,
                residual_loss,
                samples.data,
                training,
                validation,
                samples.warmth[training].astype(float),
                draws,
            )
            members.append(train(task, PLAN, self.settings, SEEDS * self.settings.seed + number))
        return Committee(width, members)

    def _networks(self, role: str) -> list[ResidualNetwork]:
        if role not in self._loaded:
            committee: Committee = self.state[role]
            self._loaded[role] = [ResidualNetwork(committee.width) for _ in committee.members]
            for network, trained in zip(self._loaded[role], committee.members, strict=True):
                network.load_state_dict(to_tensors(trained.weights))
                # In double precision a row's result does not depend on the rows beside it.
                network.to(self.device, torch.float64).eval()
        return self._loaded[role]

    @one_thread()
    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        networks = self._networks(_role(outlook.variable, history.site.thresholds.variable))
        if not networks:
            return outlook
        inputs = network_inputs(outlook.climate, features, rows, outlook.centre, outlook.scale)
        tensors = [torch.tensor(array, dtype=torch.float64, device=self.device) for array in inputs]
        with torch.no_grad():
            outputs = zip(*(network(*tensors) for network in networks), strict=True)
            correction, attention = (
                torch.stack(each).mean(dim=0).cpu().numpy() for each in outputs
            )
        correction = np.clip(correction, -MAX_CORRECTION, MAX_CORRECTION)
        return replace(
            outlook,
            centre=outlook.centre + correction[:, 0],
            scale=outlook.scale * np.exp(correction[:, 1]),
            attention=attention[:, ::-1],
        )

    def curves(self) -> Curves:
        return {
            f"{role} {number}": member.curves
            for role, committee in self.state.items()
            for number, member in enumerate(committee.members, 1)
        }


def _role(variable: str, main: str) -> str:
    """Sites pool what sets their levels, whether that is stress or, without humidity, tmax."""
    return "index" if variable == main else variable


def _samples(fit: Fit, variable: str, features: Features, age: Ints) -> list[np.ndarray]:
    rows = np.flatnonzero(
        np.isfinite(features.score) & (features.warmth > 0.05) & (age - age[-1] < 365 * MAX_YEARS)
    )
    # The regression's errors on years it has not seen are the ones that a network should correct.
    centre, scale = np.empty((2, len(rows), LEADS))
    fold = (age - age[-1]) // FOLD_DAYS % FOLDS
    for number in np.unique(fold[rows]):
        others = replace(features, score=np.where(fold == number, np.nan, features.score))
        regression = fit_regression(others) if fold.any() else fit.regressions[variable]
        own = fold[rows] == number
        centre[own], scale[own] = regression.predict(features, rows[own])
    error = future_scores(features, rows) - centre
    targets = (zero_filled(error), scale, np.isfinite(error) * LEAD_WEIGHT)
    inputs = network_inputs(fit.climate, features, rows, centre, scale)
    return [
        *inputs,
        *(target.astype(np.float32) for target in targets),
        features.warmth[rows] + 0.3,
        age[rows],
    ]
