"""Constraints in all the forms that users give, as functions that are met at or below 0."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmkit.arrays import Floats
from swarmkit.search.scores import constraint_values

Constraint = Callable[[Any], Any]


def as_constraints(given: Any, tolerance: float) -> list[Constraint]:
    """Read one constraint or several. An equality is met within `tolerance`."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    return [_constraint(each, tolerance) for each in (given if several else [given])]


def _constraint(given: Any, tolerance: float) -> Constraint:
    if callable(given):
        return given  # type: ignore[no-any-return]
    if isinstance(given, Mapping) and given.get("type") in ("eq", "ineq") and "fun" in given:
        function, args = given["fun"], tuple(given.get("args", ()))
        lower, upper = 0.0, 0.0 if given["type"] == "eq" else np.inf  # SciPy's "ineq" is fun >= 0
    elif hasattr(given, "lb") and hasattr(given, "ub"):
        if np.any(given.keep_feasible):
            raise ValueError("keep_feasible cannot be honoured: only the space's bounds are kept")
        lower, upper = given.lb, given.ub
        if hasattr(given, "fun"):
            function, args = given.fun, ()
        else:
            function, args = _product, (getattr(given, "A", None),)
    else:
        raise TypeError(f"a constraint is a function or one of SciPy's constraints, not {given!r}")
    if np.any(np.greater(lower, upper)):
        raise ValueError(f"a constraint's lower bound {lower} is above its upper bound {upper}")
    slack = tolerance * np.equal(lower, upper)
    return _Between(function, args, lower - slack, upper + slack)


def _product(x: Any, matrix: Any) -> Any:
    """The left side of a `LinearConstraint` or, without a matrix, of `Bounds`."""
    vector = np.array([*x.values()]) if isinstance(x, Mapping) else x
    return vector if matrix is None else matrix @ vector


@dataclass(frozen=True)
class _Between:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    lower: Floats
    upper: Floats

    def __call__(self, x: Any) -> Any:
        values = constraint_values(self.function(x, *self.args))
        return np.abs(values - np.minimum(np.maximum(values, self.lower), self.upper))
