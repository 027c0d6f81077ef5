"""Metaheuristic optimization, studies of algorithms, and Relevance Vector Machines.

Each name is imported on first use, so a script pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Choice": "space",
    "Float": "space",
    "Int": "space",
    "Objective": "objective",
    "Outcome": "objective",
    "Optimizer": "optimizers.base",
    "Problem": "optimizers.base",
    "minimize": "search.minimize",
    "maximize": "search.minimize",
    "Search": "search.search",
    "Result": "search.result",
    "Auto": "optimizers.auto",
    "CMAES": "optimizers.cmaes",
    "DE": "optimizers.de",
    "FOA": "optimizers.foa",
    "GA": "optimizers.ga",
    "LFOA": "optimizers.lfoa",
    "PSO": "optimizers.pso",
    "RandomSearch": "optimizers.random_search",
    "RVC": "rvm.estimators",
    "RVR": "rvm.estimators",
    "TunedRVC": "tuning.tuned",
    "TunedRVR": "tuning.tuned",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'swarmkit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"swarmkit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
