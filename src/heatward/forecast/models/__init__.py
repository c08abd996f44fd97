"""The models by name. Each is imported only when asked for."""

from importlib import import_module

from heatward.errors import HeatwardError, check_choice
from heatward.forecast.models.base import Model, Settings

MODELS = {
    "auto": "auto.Auto",
    "best": "best.Best",
    "lstm": "lstm.LSTM",
    "chronos": "chronos.Chronos",
    "drift": "drift.Drift",
    "xgboost": "boosted_trees.PublishedXGBoost",
    "lstm-focal": "lstm_focal.PublishedLSTM",
    "climatology": "baselines.Climatology",
    "persistence": "baselines.Persistence",
}


def find_model(name: str) -> type[Model]:
    module, _, kind = MODELS[check_choice("--model", name.partition(":")[0], MODELS)].partition(".")
    return getattr(import_module(f"{__name__}.{module}"), kind)


def make_model(name: str, settings: Settings) -> Model:
    """Settings of the model itself follow colons, as in `lstm-focal:run4:batch=128`."""
    kind, variant = find_model(name), name.split(":")[1:]
    if variant and not kind.takes_variant:
        raise HeatwardError(f"--model {name}: only lstm-focal takes settings after a colon.")
    return kind(settings, variant)


def require_daily(name: str) -> None:
    if not find_model(name).gives_daily:
        raise HeatwardError(
            f"--model {name} gives level probabilities only. For --daily or --forecasts, use "
            "--model auto."
        )
