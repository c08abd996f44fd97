"""The models by name. Each is imported only when asked for."""

from importlib import import_module

from heatward.errors import HeatwardError, check_choice
from heatward.forecast.models.base import Model

MODELS = {
    "auto": "auto.Auto",
    "drift": "drift.Drift",
    "xgboost": "boosted_trees.PublishedXGBoost",
    "climatology": "baselines.Climatology",
    "persistence": "baselines.Persistence",
}


def find_model(name: str) -> type[Model]:
    module, _, kind = MODELS[check_choice("--model", name, MODELS)].partition(".")
    return getattr(import_module(f"{__name__}.{module}"), kind)


def require_daily(name: str) -> None:
    if not find_model(name).gives_daily:
        raise HeatwardError(
            f"--model {name} gives level probabilities only. For a daily outlook, use --model auto."
        )
