"""Classifiers that stay right while a stream drifts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from heatward.errors import needs_extra

if TYPE_CHECKING:
    from heatward.drift.drift_ensemble import DriftEnsemble
    from heatward.drift.kl_ensemble import KLEnsemble
    from heatward.drift.nodes import NodeMonitor

__all__ = ["DriftEnsemble", "KLEnsemble", "NodeMonitor"]

# Loaded on first use: heat warnings share `divergence`, but need neither scikit-learn nor Numba.
_HOMES = {"DriftEnsemble": "drift_ensemble", "KLEnsemble": "kl_ensemble", "NodeMonitor": "nodes"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("drift"):
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
