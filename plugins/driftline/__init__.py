"""Driftline: drift checks that an on-call engineer believes, and retraining that earns its promotion.

Public names load on first use, which keeps DAG parsing and `driftline --help` quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftline.api.checking import adversarial_split, adversarial_weights, check, features_to_drop
    from driftline.api.models import load_champion
    from driftline.api.replaying import replay
    from driftline.config.monitor import Monitor
    from driftline.errors import DriftlineError
    from driftline.results.check import Status
    from driftline.training.ensemble import UndersampledEnsemble
    from driftline.training.model import load_model
    from driftline.training.split import time_split
    from driftline.training.train import train

__all__ = [
    "DriftlineError",
    "Monitor",
    "Status",
    "UndersampledEnsemble",
    "adversarial_split",
    "adversarial_weights",
    "check",
    "features_to_drop",
    "load_champion",
    "load_model",
    "replay",
    "time_split",
    "train",
]

_HOMES = {
    "DriftlineError": "errors",
    "Monitor": "config.monitor",
    "Status": "results.check",
    "UndersampledEnsemble": "training.ensemble",
    "adversarial_split": "api.checking",
    "adversarial_weights": "api.checking",
    "check": "api.checking",
    "features_to_drop": "api.checking",
    "load_champion": "api.models",
    "load_model": "training.model",
    "replay": "api.replaying",
    "time_split": "training.split",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'driftline' has no attribute {name!r}")
    return getattr(import_module(f"driftline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
