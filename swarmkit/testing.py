"""The contract that every optimizer passes, for the authors of plug-ins.

Call `check_optimizer(MyOptimizer())`, or parametrize a test over `CHECKS`. The contract is about
conduct, not quality: random search passes it.
"""

import math
import pickle
import random
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from swarmkit import registry
from swarmkit._core.arrays import Floats
from swarmkit.objective import Outcome
from swarmkit.optimizers.base import Optimizer
from swarmkit.optimizers.external import External
from swarmkit.search.minimize import minimize
from swarmkit.search.search import Search
from swarmkit.space.variables import Bits, Choice, Float, Int, Permutation

_BOX = [(-5.0, 5.0)] * 3
_MOST_RATIO = 30


def check_optimizer(optimizer: str | Optimizer[Any] | type[Optimizer[Any]]) -> None:
    """Run all `CHECKS`. The first to fail raises, with its name and meaning in a note.

    It also warns if the results depend on where the origin is, which breaks no contract.
    """
    instance = registry.optimizer(optimizer)
    if isinstance(instance, External):
        raise TypeError("an External solver runs its own loop, so this contract is not for it")
    for check in CHECKS:
        try:
            check(instance)
        except Exception as error:
            error.add_note(f"Failed {check.__name__}: {check.__doc__}")
            raise
    if not 1 / _MOST_RATIO < (ratio := origin_ratio(instance)) < _MOST_RATIO:
        advice = (
            "Test it on shifted functions too"
            if instance.user_coordinates
            else "It runs in the unit cube, whose origin is the corner of the lower bounds. To "
            "run it as published, give its class user_coordinates = True"
        )
        warnings.warn(
            f"The results of {type(instance).__name__} depend on where the origin is: far from it, "
            f"the error on a sphere is {ratio:.2g} times as large. {advice}.",
            stacklevel=2,
        )


def origin_ratio(optimizer: Optimizer[Any]) -> float:
    """The median error on a sphere far from the origin, over that on its mirror image at it."""

    def error(optimum: float, seed: int) -> float:
        def sphere(points: Floats) -> Any:
            return np.square(points - optimum).sum(axis=1)

        options: dict[str, Any] = {"budget": 1000, "vectorized": True, "noisy": False}
        return max(minimize(sphere, [(-1, 99)] * 5, optimizer, seed=seed, **options).fun, 1e-12)

    far, near = (np.median([error(optimum, seed) for seed in range(21)]) for optimum in (98, 0))
    return float(far / near)


def check_sizes(optimizer: Optimizer[Any]) -> None:
    """It proposes points within its box for any number of variables and any budget."""
    for dim, budget in (1, 1), (1, 200), (2, 5), (3, 103), (40, 300):
        result = minimize(_bowl, [(-5, 5)] * dim, optimizer, budget=budget, seed=0)
        _require(result.nfev == budget, f"it made {result.nfev} of {budget} evaluations")


def check_seed(optimizer: Optimizer[Any]) -> None:
    """The same seed gives the same points, and another seed gives others."""
    first, again, other = (_trace(optimizer, seed) for seed in (0, 0, 1))
    _require(np.array_equal(first, again), "one seed gave two different runs")
    _require(not np.array_equal(first, other), "two seeds gave the same run")


def check_global_state(optimizer: Optimizer[Any]) -> None:
    """It leaves the global generators of NumPy and Python alone."""
    before = _global_state()
    _trace(optimizer, 0)
    _require(_global_state() == before, "it drew from, or seeded, a global generator")


def check_independent_runs(optimizer: Optimizer[Any]) -> None:
    """All that changes is in the state, so two runs can take turns on one optimizer."""
    alone = minimize(_bowl, _BOX, optimizer, budget=200, seed=0)
    searches = [Search(_BOX, optimizer, budget=200, seed=seed) for seed in (0, 1)]
    while running := [search for search in searches if not search.done]:
        for search, points in [(search, search.ask()) for search in running]:
            search.tell([*map(_bowl, points)])
    _require(np.array_equal(searches[0].result.x, alone.x), "one run disturbed the other")


def check_hard_costs(optimizer: Optimizer[Any]) -> None:
    """It goes on through ties, huge costs, infinite costs and failures."""
    functions: list[Callable[[Floats], Any]] = [
        lambda x: 1.0,
        lambda x: math.inf,
        lambda x: math.nan,
        lambda x: math.nan if x[0] < 0 else _bowl(x),
        lambda x: 1e300 * x[0],
    ]
    for function in functions:
        minimize(function, _BOX, optimizer, budget=300, seed=0)


def check_violations(optimizer: Optimizer[Any]) -> None:
    """It goes on when some points, or all, are infeasible, even infinitely so."""
    for constraint in lambda x: x[0], lambda x: 1.0, lambda x: math.inf if x[0] > 0 else 0.0:
        minimize(_bowl, _BOX, optimizer, budget=300, seed=0, constraints=constraint)


def check_spaces(optimizer: Optimizer[Any]) -> None:
    """It takes mixed, fixed and wholly discrete variables."""
    discrete = {"count": Int(1, 5), "kind": Choice([3, 1, 2])}
    for space in discrete, {**discrete, "rate": Float(1e-3, 1e3, log=True), "fixed": Float(1, 1)}:
        minimize(lambda x: Outcome(sum(x.values())), space, optimizer, budget=200, seed=0)


def check_structures(optimizer: Optimizer[Any]) -> None:
    """It takes orders, bits, steps, arrays and conditions, alone and together."""
    parts = {"order": Permutation(6), "bits": Bits(9), "grid": Float(0, 1, step=0.25, shape=(2, 2))}
    for part in parts.values():
        minimize(lambda x: float(x.flat[0]), part, optimizer, budget=200, seed=0)
    extra = {"kind": Choice(["a", "b"]), "rate": Float(0, 1, when={"kind": "a"})}
    for space in extra, parts | extra:
        minimize(lambda x: x.get("rate", 0.5), space, optimizer, budget=200, seed=0)


def check_starts(optimizer: Optimizer[Any]) -> None:
    """It takes starting points, even on the bounds and more than one batch holds."""
    for count in 1, 150:
        minimize(_bowl, _BOX, optimizer, budget=300, seed=0, x0=np.linspace([-5] * 3, 5, count))


def check_batch(optimizer: Optimizer[Any]) -> None:
    """Its first `ask` gives at least `problem.batch` points."""
    size = len(Search(_BOX, optimizer, budget=5000, seed=0, batch=128).ask())
    _require(size >= 128, f"it gave {size} points when 128 were wanted")


def check_any_order(optimizer: Optimizer[Any]) -> None:
    """It goes on when points are asked for while others are out, and come back in any order."""
    search, rng = Search(_BOX, optimizer, budget=300, seed=0), np.random.default_rng(0)
    out: list[Floats] = []
    while not search.done:
        out += [*search.ask(8 - len(out))]
        x = out.pop(rng.integers(len(out)))
        search.tell([_bowl(x)], [x])


CHECKS = (
    check_sizes,
    check_seed,
    check_global_state,
    check_independent_runs,
    check_hard_costs,
    check_violations,
    check_spaces,
    check_structures,
    check_starts,
    check_batch,
    check_any_order,
)


def _bowl(x: Floats) -> float:
    return float((x - 1) @ (x - 1))


def _trace(optimizer: Optimizer[Any], seed: int) -> Floats:
    """Every point of a short run."""
    search, batches = Search(_BOX, optimizer, budget=200, seed=seed), []
    while not search.done:
        batches.append(search.ask())
        search.tell([*map(_bowl, batches[-1])])
    return np.concatenate(batches)


def _global_state() -> bytes:
    return pickle.dumps([np.random.get_state(), random.getstate()])  # noqa: NPY002


def _require(holds: bool, fault: str) -> None:
    if not holds:  # `assert` would vanish under `python -O`
        raise AssertionError(fault)
