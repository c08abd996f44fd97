"""Heat warnings for days 1-30 that say how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from heatward.errors import HeatwardError

if TYPE_CHECKING:
    from heatward.forecast.forecaster import Forecaster
    from heatward.grid.run import warn_grid
    from heatward.health.fitting import calibrate
    from heatward.verify.backtest import backtest
    from heatward.weather.sources import fetch, read
    from heatward.workers import cluster

__all__ = [
    "Forecaster",
    "HeatwardError",
    "backtest",
    "calibrate",
    "cluster",
    "fetch",
    "read",
    "warn_grid",
]

# Loaded on first use, so that `heatward --help` does not wait for NumPy and polars.
_HOMES = {
    "Forecaster": "heatward.forecast.forecaster",
    "backtest": "heatward.verify.backtest",
    "calibrate": "heatward.health.fitting",
    "cluster": "heatward.workers",
    "warn_grid": "heatward.grid.run",
    "fetch": "heatward.weather.sources",
    "read": "heatward.weather.sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'heatward' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
