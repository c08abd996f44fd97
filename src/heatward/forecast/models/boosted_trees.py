"""The published XGBoost recipe: one four-class model per site and horizon."""

import json
import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, needs_extra
from heatward.forecast.models.base import Curves, Model, Prediction
from heatward.forecast.models.windows import WINDOW_DAYS, daily_features, windows
from heatward.forecast.site import History
from heatward.progress import track
from heatward.risk.levels import HORIZONS, LEVELS, UNKNOWN

with needs_extra("xgboost"):
    import xgboost

log = logging.getLogger(__name__)
TREES = 200
PARAMETERS = {
    "objective": "multi:softprob",
    "num_class": LEVELS,
    "max_depth": 6,
    "eta": 0.05,
    "subsample": 1,
    "colsample_bytree": 1,
    "lambda": 1,
    "gamma": 0,
    "eval_metric": ["mlogloss", "merror"],
}


@dataclass(frozen=True)
class Trees:
    """A booster in XGBoost's own UBJSON, and its training curves."""

    booster: NDArray[np.uint8]
    curves: dict[str, list[float]]


class PublishedXGBoost(Model):
    sites_apart = True
    state_type = dict[str, list[Trees | None]]

    def fit(self, histories: Sequence[History]) -> None:
        device = _device(self.settings.device)
        self.state = {history.name: [] for history in histories}
        jobs = [(history, horizon) for history in histories for horizon in range(len(HORIZONS))]
        for history, horizon in track(jobs, "Training xgboost"):
            self.state[history.name].append(self._train(history, horizon, device))

    def _train(self, history: History, horizon: int, device: str) -> Trees | None:
        outcomes = history.outcomes[:, horizon]
        rows = np.flatnonzero((outcomes != UNKNOWN) & np.isfinite(history.variable))
        rows = rows[rows >= WINDOW_DAYS - 1]
        if len(rows) == 0:
            return None
        if not outcomes[rows].any():
            log.warning(
                "%s: no %s horizon of the training years reached a level, so xgboost will always "
                "give level 0 there.",
                history.name,
                HORIZONS[horizon].name,
            )
        data = xgboost.QuantileDMatrix(_flat_windows(history, rows), outcomes[rows])
        watched: xgboost.callback.TrainingCallback.EvalsLog = {}
        booster = xgboost.train(
            {**PARAMETERS, "seed": self.settings.seed, "device": device},
            data,
            TREES,
            evals=[(data, "train")],
            evals_result=watched,
            verbose_eval=False,
        )
        curves = {name: np.array(curve).tolist() for name, curve in watched["train"].items()}
        return Trees(np.frombuffer(booster.save_raw("ubj"), np.uint8), curves)

    def curves(self) -> Curves:
        return {
            f"{site} {horizon.name}": trees.curves
            for site, by_horizon in self.state.items()
            for horizon, trees in zip(HORIZONS, by_horizon, strict=True)
            if trees
        }

    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        inputs = _flat_windows(history, as_of - history.record.first)
        probabilities = np.full((len(as_of), len(HORIZONS), LEVELS), np.nan)
        for horizon, trees in enumerate(self.state[history.name]):
            if trees is not None:
                booster = xgboost.Booster(model_file=bytearray(trees.booster))
                probabilities[:, horizon] = booster.inplace_predict(inputs)
        return Prediction.likeliest(probabilities)


def _flat_windows(history: History, rows: Ints) -> Floats:
    return windows(daily_features(history.record))[rows].reshape(len(rows), -1)


def _device(asked: str) -> str:
    if asked == "cpu":
        return asked
    if xgboost.build_info()["USE_CUDA"]:
        with warnings.catch_warnings(action="ignore"):  # without a GPU it warns and uses the CPU
            probe = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
        if json.loads(probe.save_config())["learner"]["generic_param"]["device"] != "cpu":
            return "cuda"
    if asked == "cuda":
        raise HeatwardError(
            "--device cuda needs a GPU and XGBoost's CUDA build (pip uninstall xgboost-cpu; "
            "pip install xgboost). Otherwise use --device cpu."
        )
    return "cpu"
