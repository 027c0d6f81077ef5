"""Constraints in all the forms that users give, as values that are met at or below 0, or at 0."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats
from swarmkit.search.trials import Details
from swarmkit.space import Space

Constraint = Callable[[Any], Any]

TOLERANCE = 1e-4  # of an equality


def as_constraints(given: Any) -> list[Constraint]:
    """Read one constraint or several."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    return [_constraint(each) for each in (given if several else [given])]


def _constraint(given: Any) -> Constraint:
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
    return Between(function, args, np.asarray(lower, float), np.asarray(upper, float))


def _product(x: Any, matrix: Any) -> Any:
    """The left side of a `LinearConstraint` or, without a matrix, of `Bounds`."""
    vector = np.hstack([*map(np.ravel, x.values())]) if isinstance(x, Mapping) else x.ravel()
    return vector if matrix is None else matrix @ vector


def check_linear(constraints: Iterable[Constraint], space: Space) -> None:
    """A matrix needs a column for each number of a point."""
    for each in constraints:
        if isinstance(each, Between) and each.function is _product:
            if space.rules.size:
                raise ValueError(
                    "a variable with a `when` may be absent: constrain it by a function"
                )
            if each.args[0] is not None and (width := each.args[0].shape[-1]) != space.dim:
                raise ValueError(f"a constraint has {width} columns for {space.dim} variables")


@dataclass(frozen=True)
class Between:
    """A function whose values must lie within bounds. Equal bounds make an equality."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    lower: Floats
    upper: Floats

    def __call__(self, x: Any) -> tuple[list[float], list[float]]:
        """How far the values are past each finite bound, and the errors of the equalities."""
        values, lower, upper = np.broadcast_arrays(
            listed(self.function(x, *self.args)), self.lower.ravel(), self.upper.ravel()
        )
        is_exact = lower == upper
        with np.errstate(invalid="ignore"):
            below, above = lower - values, values - upper
        sides = below[~is_exact & (lower > -np.inf)], above[~is_exact & (upper < np.inf)]
        return np.concatenate(sides).tolist(), above[is_exact].tolist()


def equalities(constraints: Iterable[Constraint]) -> list[Between]:
    """Those constraints that hold an equality."""
    bounded = (each for each in constraints if isinstance(each, Between))
    return [each for each in bounded if np.any(each.lower == each.upper)]


def limits_at(constraints: Iterable[Constraint], x: Any) -> Details:
    """The values of all constraints at one point."""
    below: list[float] = []
    exact: list[float] = []
    try:
        for constraint in constraints:
            given = constraint(x.copy())
            below += given[0] if isinstance(constraint, Between) else listed(given)
            exact += given[1] if isinstance(constraint, Between) else ()
    except Exception as error:
        error.add_note("Raised by a constraint, which always gets one point at a time.")
        raise
    return Details(below, exact)


def listed(given: Any) -> list[float]:
    """One or several values of constraints, however nested, as a flat list."""
    if isinstance(given, float):
        return [given]
    if isinstance(given, list | tuple):
        is_flat = all(isinstance(value, float) for value in given)
        return [*given] if is_flat else [value for part in given for value in listed(part)]
    array = as_array(given)
    if array.dtype.kind not in "fiu":  # True would read as a violation, the opposite of its meaning
        raise TypeError(f"a constraint gives numbers that are met at or below 0, not {given!r}")
    return [*array.astype(float, copy=False).ravel().tolist()]


def as_array(given: Any) -> NDArray[Any]:
    """A masked value is NaN: `asarray` alone would expose whatever number lies under the mask."""
    if isinstance(given, np.ma.MaskedArray) and given.dtype.kind in "fiu":
        return np.ma.filled(given.astype(float), np.nan)
    return np.asarray(given)
