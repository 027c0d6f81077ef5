"""A search space, and the three forms that its points take.

An algorithm sees *points* in the unit cube. They decode to rows of *values* in the user's units,
where a choice is its index. The objective gets *arguments*: those rows, or dicts made from them.
"""

import math
from collections.abc import Iterable, Mapping, Sized
from functools import cached_property, partial
from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.variables import Choice, Float, Int, Variable

MAX_VARIABLES = 2_000_000
_WIDE = 1e8  # a range of this many times a value leaves a search too few digits for it


class Space:
    """The variables of a search: a list of pairs or variables, SciPy's `Bounds`, or a dict.

    Attributes:
        names: The keys of a dict, or else None.
        variables: A `Float`, `Int` or `Choice` for each.
        counts: How many values each takes: as `Problem.levels`, but 1 for a fixed `Float`.
    """

    def __init__(self, space: Any) -> None:
        self.names = tuple(space) if isinstance(space, Mapping) else None
        self.variables = _variables(space)
        self.dim = len(self.variables)
        self.lower, self.upper, log, whole = np.array([*map(_range, self.variables)]).T.copy()
        self.log, self._whole = log > 0, whole > 0
        self.levels = (whole * (self.upper - self.lower + 1)).astype(np.int64)
        self.counts = np.where(self.lower == self.upper, 1, self.levels)
        self.unordered = np.array([isinstance(each, Choice) for each in self.variables])
        # Each integer owns the half unit on either side, so the ends are as likely as the middle.
        self._start = self._scaled(self.lower - whole / 2)
        self._span = self._scaled(self.upper + whole / 2) - self._start
        self.table = np.array([self._start, self._span, self.lower, self.upper, log, whole])
        for array in self.lower, self.upper, self.levels, self.unordered:
            array.flags.writeable = False

    def _scaled(self, values: Floats) -> Floats:
        return np.log(values, out=values.copy(), where=self.log)

    def decode(self, points: Floats, values: Floats) -> bool:
        """Write the points' values. Return whether all points were in the unit cube."""
        return decode(points, self.table, values)

    def encode(self, values: Floats) -> Floats:
        """The points in the unit cube that decode to these values."""
        offsets = self._scaled(values) - self._start
        return np.clip(offsets / np.where(self._span > 0, self._span, 1.0), 0.0, 1.0)

    def arguments(self, values: Floats) -> Any:
        """What the objective gets for each row of values. It is free to change them."""
        if self.names is None:
            return values.copy()
        arguments: list[dict[Any, Any]] = [{} for _ in range(len(values))]
        for name, variable, column in zip(self.names, self.variables, values.T, strict=True):
            entries = (column if isinstance(variable, Float) else column.astype(np.int64)).tolist()
            if isinstance(variable, Choice):
                entries = [variable.values[index] for index in entries]
            for argument, entry in zip(arguments, entries, strict=True):
                argument[name] = entry
        return arguments

    def too_coarse(self, values: Floats) -> list[Any]:
        """The variables whose linear range is too wide to resolve these values."""
        ends = np.abs([self.lower, self.upper])
        unit = ends.min(axis=0, where=ends > 0, initial=1.0)
        is_wide = ~self.log & ~self._whole & (self._span > _WIDE * unit)
        return [
            self.labels[axis] for axis in np.flatnonzero(is_wide & (abs(values) < self._span / 100))
        ]

    @property
    def identity(self) -> list[Any]:
        """Plain values and arrays that tell this space from any other."""
        kinds = [
            each.values if isinstance(each, Choice) else (type(each).__name__, each.log)
            for each in self.variables
        ]
        return [self.names, kinds, self.lower, self.upper]

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """The names of the variables, which are x0, x1, ... unless the space is a dict."""
        return self.names or tuple(f"x{axis}" for axis in range(self.dim))

    def starts(self, given: Any, name: str = "x0") -> Floats:
        """The values of no, one or several points, given as the objective takes them."""
        if given is None:
            return np.empty((0, self.dim))
        rows = self._array_rows(given, name) if self.names is None else self._dict_rows(given, name)
        check = partial(_value, name)
        values = [[*map(check, self.labels, self.variables, row)] for row in rows]
        return np.array(values, dtype=float).reshape(-1, self.dim)

    def _array_rows(self, given: Any, name: str) -> Any:
        try:
            rows = np.array(given, dtype=float, ndmin=1)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be one or several rows of numbers: {error}") from None
        if rows.ndim > 2 or (rows.shape[-1] != self.dim and not rows.ndim == self.dim == 1):
            raise ValueError(
                f"{name} has the shape {rows.shape}, but there are {self.dim} variables"
            )
        return rows.reshape(-1, self.dim).tolist()

    def _dict_rows(self, given: Any, name: str) -> Any:
        points = given if isinstance(given, list | tuple) else [given]
        for point in points:
            if not isinstance(point, Mapping) or set(point) != set(self.labels):
                keys = [*self.labels]
                raise ValueError(
                    f"a point of {name} must be a dict with the keys {keys}, not {point!r}"
                )
        return [[point[label] for label in self.labels] for point in points]


def _variables(space: Any) -> tuple[Variable, ...]:
    sized = getattr(space, "lb", space)
    checks.within_limit("variables", len(sized) if isinstance(sized, Sized) else 0, MAX_VARIABLES)
    if _are_two_ends(space):
        raise ValueError(
            "these bounds look like all lower ends and then all upper ends. Give a list with a "
            "(lower, upper) pair for each variable, as list(zip(lower, upper)) makes it"
        )
    if hasattr(space, "lb") and hasattr(space, "ub"):
        space = zip(space.lb, space.ub, strict=True)
    if isinstance(space, str) or not isinstance(space, Iterable):
        raise TypeError(f"a space is a list of bounds or a dict of variables, not {space!r}")
    named = isinstance(space, Mapping)
    variables = []
    for name, given in space.items() if named else enumerate(space):  # type: ignore[attr-defined]
        try:
            variables.append(_variable(given, named))
        except (TypeError, ValueError) as error:
            raise type(error)(f"variable {name!r}: {error}") from None
    if not variables:
        raise ValueError("the space is empty: it needs the bounds of at least one variable")
    return tuple(variables)


def _are_two_ends(space: Any) -> bool:
    """Whether this is (lower, upper). With two variables, it would pass for two pairs."""
    if not isinstance(space, list | tuple | np.ndarray) or len(space) != 2:
        return False
    if not all(isinstance(end, list | tuple | np.ndarray) and np.ndim(end) == 1 for end in space):
        return False
    lower, upper = space
    if len(lower) != 2 or len(upper) != 2:
        return len(lower) == len(upper)
    are_arrays = isinstance(space, tuple) and isinstance(lower, np.ndarray)
    return are_arrays or bool(lower[0] == lower[1] != upper[0] == upper[1])


def _variable(given: Any, named: bool) -> Variable:
    if isinstance(given, Choice) and not named:
        raise TypeError("a Choice needs a dict as its space, since an array holds only numbers")
    if isinstance(given, Variable):
        return given
    # In a dict, [1, 5] could as well be meant as two choices.
    if named and not (isinstance(given, tuple) and len(given) == 2):
        raise TypeError(f"expected a Float, Int, Choice or (lower, upper) tuple, not {given!r}")
    try:
        lower, upper = given
    except (TypeError, ValueError):
        raise ValueError(f"bounds are a list of (lower, upper) pairs; found {given!r}") from None
    return Float(lower, upper)


def _range(variable: Variable) -> tuple[float, float, bool, bool]:
    """The bounds of a variable's values, whether its scale is logarithmic, and if it is whole."""
    if isinstance(variable, Choice):
        return 0.0, len(variable.values) - 1.0, False, True
    return float(variable.lower), float(variable.upper), variable.log, isinstance(variable, Int)


def _value(argument: str, name: Any, variable: Variable, given: Any) -> float:
    label = f"in {argument}, the value of {name!r}"
    if isinstance(variable, Choice):
        # True equals 1, and 1 equals 1.0, yet they can be different choices.
        for same_type in True, False:
            for index, option in enumerate(variable.values):
                if (type(option) is type(given)) == same_type and _equal(option, given):
                    return index
        raise ValueError(f"{label}, {given!r}, is not one of {variable.values}")
    value = (checks.whole if isinstance(variable, Int) else checks.number)(label, given)
    if not variable.lower <= value <= variable.upper:
        raise ValueError(f"{label}, {value}, is outside the bounds of {variable}")
    return value


def _equal(a: Any, b: Any) -> bool:
    return a is b or np.array_equal(np.asarray(a, object), np.asarray(b, object))


@light_kernel
def decode(points: Floats, table: Floats, values: Floats) -> bool:
    """`Space.decode`, given its `table`."""
    start, span, lower, upper = table[0], table[1], table[2], table[3]
    log, whole = table[4], table[5]
    size, dim = points.shape
    for row in range(size):
        for axis in range(dim):
            value = start[axis] + points[row, axis] * span[axis]
            # Rounding could overstep the bound. A logarithm is always below it.
            values[row, axis] = min(value, upper[axis])
    for axis in range(dim):
        if log[axis] or whole[axis]:
            for row in range(size):
                value = math.exp(values[row, axis]) if log[axis] else values[row, axis]
                value = np.floor(value + 0.5) if whole[axis] else value
                values[row, axis] = min(max(value, lower[axis]), upper[axis])
    inside, coordinates = True, points.flat
    for index in range(points.size):
        inside &= bool((coordinates[index] >= 0.0) & (coordinates[index] <= 1.0))
    return inside
