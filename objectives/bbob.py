"""The 24 noiseless BBOB functions (Hansen, Finck, Ros and Auger 2009), through `ioh`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective

FUNCTIONS = 24


def bbob(dim: int = 10, seed: int = 0, function: int = 1, instance: int | None = None) -> Objective:
    """One BBOB function on [-5, 5], less its least value. A study takes `bbob:10` as all 24.

    Args:
        dim: The number of variables, 2 or more.
        seed: Chooses the instance, unless that is given.
        function: Its number, from 1 to 24.
        instance: The shift and rotation, numbered from 1.
    """
    dim, function = checks.whole("dim", dim, 2), checks.whole("function", function, 1)
    checks.within_limit("variables of a BBOB function, which is rotated", dim, 10_000)
    if function > FUNCTIONS:
        raise ValueError(f"BBOB's functions are numbered 1 to {FUNCTIONS}, not {function}")
    instance = 1 + seed % 10_000 if instance is None else checks.whole("instance", instance, 1)
    title = _problem(function, instance, dim).meta_data.name
    return Objective(
        _Error(function, instance, dim),
        [(-5.0, 5.0)] * dim,
        f"bbob:{dim} f{function}",
        vectorized=True,
        optimum=0.0,
        noisy=False,
        facts={"variables": dim, "function": title},
    )


vars(bbob)["suite"] = {f"f{n}": {"function": n} for n in range(1, FUNCTIONS + 1)}


@dataclass(frozen=True)
class _Error:
    """Holds only numbers, since ioh's problems cannot be pickled."""

    function: int
    instance: int
    dim: int

    def __call__(self, points: Floats) -> Floats:
        problem = _problem(self.function, self.instance, self.dim)
        errors: Floats = np.array(problem(points.tolist())) - problem.optimum.y
        return errors


@lru_cache(maxsize=32)
def _problem(function: int, instance: int, dim: int) -> Any:
    try:
        import ioh
    except ImportError:
        raise ImportError('BBOB needs the ioh extra: in a clone, pip install ".[ioh]"') from None
    return ioh.get_problem(function, instance, dim, ioh.ProblemClass.BBOB)
