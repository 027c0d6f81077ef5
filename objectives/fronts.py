"""ZDT (Zitzler, Deb and Thiele 2000) and DTLZ (Deb, Thiele, Laumanns and Zitzler 2005).

The first variables place a point along the front, and the rest set its distance from it. Their best
value is on a bound or at the centre, which flatters some methods, so by default it is moved.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import cos, exp, pi, sin, sqrt

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective
from swarmkit.space import MAX_VARIABLES

ZDT, DTLZ = {1: 30, 2: 30, 3: 30, 4: 10, 6: 10}, {1: 5, 2: 10, 3: 10, 4: 10, 5: 10, 6: 10, 7: 20}


def zdt(dim: int | None = None, seed: int = 0, function: int = 1, shift: bool = True) -> Objective:
    """One problem with two goals, on [0, 1]. A study takes `zdt` as all five.

    Args:
        dim: The number of variables; by default, as published.
        seed: Fixes the shift.
        function: 1, 2, 3, 4 or 6.
        shift: Whether to move the best value of each distance variable.
    """
    if function not in ZDT:
        raise ValueError(f"ZDT's functions are {[*ZDT]}, not {function!r}")
    dim = ZDT[function] if dim is None else dim
    return _objective(_zdt, function, 2, dim, seed if shift else None, 0.5 * (function == 4))


def dtlz(
    goals: int = 3, seed: int = 0, function: int = 2, dim: int | None = None, shift: bool = True
) -> Objective:
    """One problem with any number of goals, on [0, 1]. A study takes `dtlz:3` as all seven.

    The arguments are as for `zdt`, with a `function` from 1 to 7.
    """
    if function not in DTLZ:
        raise ValueError(f"DTLZ's functions are {[*DTLZ]}, not {function!r}")
    goals = checks.whole("goals", goals, 2)
    dim = goals - 1 + DTLZ[function] if dim is None else dim
    return _objective(_dtlz, function, goals, dim, seed if shift else None, 0.5 * (function < 6))


vars(zdt)["suite"] = {f"zdt{n}": {"function": n} for n in ZDT}
vars(dtlz)["suite"] = {f"dtlz{n}": {"function": n} for n in DTLZ}

Family = Callable[[int, Floats, Floats], Floats]


def _objective(
    family: Family, number: int, goals: int, dim: int, seed: int | None, best: float
) -> Objective:
    dim = checks.within_limit("variables", checks.whole("dim", dim, goals), MAX_VARIABLES)
    count, name = dim - goals + 1, f"{family.__name__[1:]}{number}"
    moved = np.random.default_rng(seed).uniform(0.2, 0.8, count)
    function = _Goals(family, number, np.full(count, best) if seed is None else moved)
    facts = {"variables": dim, "goals": goals}
    return Objective(
        function, [(0.0, 1.0)] * dim, name, vectorized=True, goals=goals, facts=facts, noisy=False
    )


@dataclass(frozen=True, eq=False)
class _Goals:
    family: Family
    number: int
    best: Floats

    def __call__(self, x: Floats) -> Floats:
        first = x.shape[1] - len(self.best)
        return self.family(self.number, x[:, :first], abs(x[:, first:] - self.best))


def _zdt(number: int, place: Floats, gaps: Floats) -> Floats:
    first, g = place[:, 0], 1 + 9 * gaps.mean(axis=1)
    if number == 4:
        g = 1 + ((10 * gaps) ** 2 + 10 - 10 * cos(40 * pi * gaps)).sum(axis=1)
    elif number == 6:
        first, g = 1 - exp(-4 * first) * sin(6 * pi * first) ** 6, 1 + 9 * gaps.mean(axis=1) ** 0.25
    second = g - (first**2 / g if number in (2, 6) else sqrt(first * g))
    return np.column_stack([first, second - (number == 3) * first * sin(10 * pi * first)])


def _dtlz(number: int, place: Floats, gaps: Floats) -> Floats:
    if number == 7:
        g = 1 + 9 * gaps.mean(axis=1)
        dents = (place * (1 + sin(3 * pi * place))).sum(axis=1)
        return np.column_stack([place, (1 + g) * (place.shape[1] + 1) - dents])
    terms = 100 * (1 + gaps**2 - cos(20 * pi * gaps)) if number in (1, 3) else gaps**2
    g = (gaps**0.1 if number == 6 else terms).sum(axis=1, keepdims=True)
    if number == 4:
        place = place**100
    elif number in (5, 6):
        place = np.column_stack([place[:, 0], (1 + 2 * g * place[:, 1:]) / (2 + 2 * g)])
    along, across = (
        (place, 1 - place) if number == 1 else (cos(place * pi / 2), sin(place * pi / 2))
    )
    ones = np.ones_like(g)
    shape = np.hstack([ones, along.cumprod(axis=1)]) * np.hstack([across, ones])
    return np.array((0.5 if number == 1 else 1) * (1 + g) * shape[:, ::-1])
