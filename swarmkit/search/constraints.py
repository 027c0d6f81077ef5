"""Constraints in all the forms that users give, as functions that are met at or below 0."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmkit._core.arrays import Floats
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
    kind = str(given.get("type")).lower() if isinstance(given, Mapping) else ""
    if kind in ("eq", "ineq") and "fun" in given:
        function, args = given["fun"], tuple(given.get("args", ()))
        lower, upper = 0.0, 0.0 if kind == "eq" else np.inf  # SciPy's "ineq" is fun >= 0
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
    return Between(function, args, np.asarray(lower, float), np.asarray(upper, float), tolerance)


def _product(x: Any, matrix: Any) -> Any:
    """The left side of a `LinearConstraint` or, without a matrix, of `Bounds`."""
    vector = np.array([*x.values()]) if isinstance(x, Mapping) else x
    return vector if matrix is None else matrix @ vector


@dataclass(frozen=True)
class Between:
    """A function whose values must lie within bounds. Equal bounds make an equality."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    lower: Floats
    upper: Floats
    tolerance: float

    def __call__(self, x: Any) -> Any:
        """How far each value is outside its bounds."""
        values = self._values(x)
        nearest = np.minimum(np.maximum(values, self.lower), self.upper)
        outside = np.subtract(values, nearest, out=np.zeros(nearest.shape), where=values != nearest)
        return np.abs(outside) - self.tolerance * (self.lower == self.upper)

    def misses(self, x: Any) -> Floats:
        """The signed errors of the equalities alone, in tolerances."""
        errors = (self._values(x) - self.lower) / self.tolerance
        return np.where(self.lower == self.upper, errors, 0.0).ravel()

    def _values(self, x: Any) -> Floats:
        return constraint_values(self.function(x, *self.args))


def equalities(constraints: Iterable[Constraint]) -> list[Between]:
    """Those constraints that hold an equality."""
    bounded = (each for each in constraints if isinstance(each, Between))
    return [each for each in bounded if np.any(each.lower == each.upper)]
