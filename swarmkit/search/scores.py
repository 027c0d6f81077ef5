"""Reading what an objective returns as costs and violations."""

import math
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats
from swarmkit.objective import Outcome

_FLOAT = np.dtype(float)


def read_one(result: Any) -> tuple[float, float]:
    """The cost and the violation in a number or an `Outcome`."""
    if isinstance(result, Outcome):
        return _cost(result.cost), violation(result.constraints)
    return _cost(result), 0.0


def read_many(results: Any, size: int) -> tuple[Floats, Floats]:
    """New arrays of costs and violations, from a result a point or one `Outcome` of arrays."""
    if type(results) is np.ndarray and results.dtype is _FLOAT and results.shape == (size,):
        return results.copy(), np.zeros(size)  # the usual case, which is worth a short way
    if isinstance(results, Outcome):
        costs, violations = read_many(results.cost, size)
        return costs, violations + _violations(results.constraints, size)
    array = _array(results) if hasattr(results, "__array__") else None
    if array is not None and array.shape in ((size,), (size, 1)) and array.dtype.kind in "fiub":
        return array.astype(float).ravel(), np.zeros(size)
    rows = [*results] if np.iterable(results) else [results]
    if len(rows) != size:
        raise ValueError(f"expected a value for each of {size} points, but got {len(rows)}")
    if all(isinstance(row, float) for row in rows):
        return np.array(rows), np.zeros(size)
    costs, violations = np.array([*map(read_one, rows)]).T.copy()
    return costs, violations


def violation(constraints: Any) -> float:
    """The sum of the constraint values above 0; infinite if one is NaN."""
    if not isinstance(constraints, list | tuple):
        constraints = [constraints]
    total = 0.0
    for value in constraints:
        if not isinstance(value, float):
            total += sum(np.maximum(constraint_values(value), 0.0).ravel().tolist())
        elif not value <= 0:
            total += value
    return math.inf if math.isnan(total) else total


def constraint_values(given: Any) -> Floats:
    """One or several constraint values as an array."""
    array = _array(given)
    if array.dtype.kind not in "fiu":  # True would read as a violation, the opposite of its meaning
        raise TypeError(f"a constraint gives numbers that are met at or below 0, not {given!r}")
    return array.astype(float, copy=False)


def _violations(constraints: Any, size: int) -> Any:
    """A batch's violations, from an (n, m) array or a list of m arrays of n."""
    listed = isinstance(constraints, list | tuple)
    total = np.zeros(size)
    for block in map(constraint_values, constraints if listed else [constraints]):
        if block.shape[:1] != (size,):
            raise ValueError(
                f"the constraints of {size} points are an array with {size} rows, or a list of "
                f"such arrays; found the shape {block.shape}"
            )
        for column in block.reshape(size, -1).T:
            total += np.maximum(column, 0.0)
    return np.where(np.isnan(total), math.inf, total)


def _cost(result: Any) -> float:
    if isinstance(result, float | int):
        return float(result)
    if hasattr(result, "item") or isinstance(result, list | tuple | Number):
        array = _array(result)
        if array.size == 1 and (array.dtype.kind in "fiub" or _is_real_object(array.item())):
            return float(array.item())
    raise TypeError(f"an objective must return one real number or an Outcome, not {result!r}")


def _array(given: Any) -> NDArray[Any]:
    """A masked value is NaN: `asarray` alone would expose whatever number lies under the mask."""
    if isinstance(given, np.ma.MaskedArray) and given.dtype.kind in "fiu":
        return np.ma.filled(given.astype(float), np.nan)
    return np.asarray(given)


def _is_real_object(value: Any) -> bool:
    """Such as a Decimal or a Fraction."""
    return isinstance(value, Number) and not isinstance(value, complex)
