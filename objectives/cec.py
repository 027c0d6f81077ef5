"""The bound-constrained suites of CEC 2017 and CEC 2022, through `minionpy`.

They are those of Awad, Ali, Suganthan, Liang and Qu (2016), and of Kumar, Price, Mohamed, Hadi and
Suganthan (2021). Each function has one published shift and rotation, so the seed plays no part.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective


def cec2017(dim: int = 10, seed: int = 0, function: int = 1) -> Objective:
    """F1 to F30 of CEC 2017; a study takes all but F2, which its organisers withdrew."""
    return _objective(2017, dim, (10, 30, 50, 100), function, 30)


def cec2022(dim: int = 10, seed: int = 0, function: int = 1) -> Objective:
    """F1 to F12 of CEC 2022; a study takes all 12."""
    return _objective(2022, dim, (10, 20), function, 12)


vars(cec2017)["suite"] = {f"f{n}": {"function": n} for n in range(1, 31) if n != 2}
vars(cec2022)["suite"] = {f"f{n}": {"function": n} for n in range(1, 13)}


def _objective(year: int, dim: int, dims: tuple[int, ...], number: int, count: int) -> Objective:
    dim, number = checks.whole("dim", dim, 1), checks.whole("function", number, 1)
    if dim not in dims:
        raise ValueError(f"CEC {year} has {' or '.join(map(str, dims))} variables, not {dim}")
    if number > count:
        raise ValueError(f"CEC {year}'s functions are numbered 1 to {count}, not {number}")
    problem = _problem(year, number, dim)
    return Objective(
        _Function(year, number, dim),
        problem.get_bounds(),
        f"cec{year}:{dim} f{number}",
        vectorized=True,
        optimum=problem.get_f_opt(),
        noisy=False,
        facts={"variables": dim, "optimum": problem.get_f_opt()},
    )


@dataclass(frozen=True)
class _Function:
    """Holds only numbers, since minionpy's problems cannot be pickled."""

    year: int
    number: int
    dim: int

    def __call__(self, points: Floats) -> Floats:
        if points.shape[-1] != self.dim:
            raise ValueError(f"expected {self.dim} variables, not {points.shape[-1]}")
        return np.array(_problem(self.year, self.number, self.dim)(points.tolist()))


@lru_cache(maxsize=64)
def _problem(year: int, number: int, dim: int) -> Any:
    try:
        import minionpy
    except ImportError:
        raise ImportError('CEC needs the cec extra: in a clone, pip install ".[cec]"') from None
    return getattr(minionpy, f"CEC{year}Functions")(number, dim)
