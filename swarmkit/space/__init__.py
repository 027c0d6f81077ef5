"""A search space, and the three forms that its points take.

An algorithm sees *points* in the unit cube. They decode to rows of *values* in the user's units,
where a choice is its index. The objective gets *arguments*: those rows, or dicts made from them.
"""

import copy
import math
from collections.abc import Iterable, Mapping, Sized
from functools import cached_property
from itertools import accumulate, count, product
from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Bools, Floats
from swarmkit.space.conditions import conditions_of, count_points
from swarmkit.space.decoding import arrange, decode, holds, write_keys
from swarmkit.space.variables import Float, Variable

MAX_VARIABLES = 2_000_000
_WIDE = 1e8  # a range of this many times a value leaves a search too few digits for it


class Space:
    """A list of pairs or numbers, SciPy's `Bounds`, a dict of variables, or one that is an array.

    Attributes:
        names: The keys of a dict, or else None.
        spans: The axes of each of the `variables`.
        counts: How many values each axis takes: as `Problem.levels`, but 1 for a fixed `Float`.
        is_float: Which axes are continuous numbers that can move.
        orders: The first axis, and the one past the last, of each permutation.
        rest: The values of the variables that do not apply.
    """

    def __init__(self, space: Any) -> None:
        self.names = tuple(space) if isinstance(space, Mapping) else None
        self.variables, self._is_bare = _variables(space), isinstance(space, Variable)
        kinds = {id(each): each for each in self.variables}
        facts = {key: (math.prod(each.layout), *each.axis) for key, each in kinds.items()}
        places = dict(zip(facts, count()))
        rows = np.array([*facts.values()], float)[[places[id(each)] for each in self.variables]]
        widths = [*map(int, rows[:, 0].tolist())]
        self.dim = checks.within_limit("variables", sum(widths), MAX_VARIABLES)
        self.spans = [*map(slice, accumulate(widths, initial=0), accumulate(widths))]
        axes = rows[:, 1:].repeat(widths, axis=0)
        self.lower, self.upper, log, step, tidy, unordered = axes.T.copy()
        self.log, self.unordered, unit = log > 0, unordered > 0, np.where(step > 0, step, np.inf)
        self.levels = np.rint((self.upper - self.lower) / unit + (step > 0)).astype(np.int64)
        self.counts = np.where(self.lower == self.upper, 1, self.levels)
        # Each value owns the half step on either side, so the ends are as likely as the middle.
        below = np.minimum(step, np.where(self.log, self.lower, np.inf))
        self._start = self._scaled(self.lower - below / 2)
        self._span = self._scaled(self.upper + step / 2) - self._start
        origin = np.fmod(self.lower, unit)
        cube = np.zeros(self.dim), np.ones(self.dim)
        self.table = np.array(
            [self._start, self._span, self.lower, self.upper, log, step, origin, tidy, *cube]
        )
        self._arrange_axes()
        for array in self.lower, self.upper, self.levels, self.unordered:
            array.flags.writeable = False

    def _arrange_axes(self) -> None:
        """What concerns several axes at once: orders and conditions."""
        orders = [s for s, each in zip(self.spans, self.variables, strict=True) if each.is_order]
        self.orders = np.array([(s.start, s.stop) for s in orders], np.int64).reshape(-1, 2)
        self.is_float, self.rest = self.counts == 0, self.lower.copy()
        for span in orders:
            self.is_float[span], self.rest[span] = False, range(span.stop - span.start)
        self._conditions = conditions_of(self._by_name) if self.names else {}
        spans = dict(zip(self.names, self.spans, strict=True)) if self.names else {}
        rules = [
            [spans[name].start, spans[name].stop, spans[parent].start, *sorted(allowed)]
            for name, needs in self._conditions.items()
            for parent, allowed in needs.items()
        ]
        self.rules = np.full((len(rules), max(map(len, rules), default=3)), np.nan)
        for row, rule in zip(self.rules, rules, strict=True):
            row[: len(rule)] = rule
        self.is_arranged = bool(orders or rules)

    @property
    def box(self) -> Floats:
        """The least and the greatest coordinate of a point, on each axis."""
        return self.table[8:]

    @cached_property
    def unscaled(self) -> "Space":
        """The same space, with points in the user's coordinates in place of the unit cube.

        A plain float is then its own coordinate, to the last digit. A variable on a log scale has
        its logarithm, and one with steps reaches half a step past each bound. Keys do not change.
        """
        space, is_number = copy.copy(self), np.ones(self.dim, bool)
        for start, stop in self.orders:
            is_number[start:stop] = False
        space.table, end = self.table.copy(), self._scaled(self.upper + self.table[5] / 2)
        space.box[:, is_number] = self._start[is_number], end[is_number]
        space.table[0, is_number], space.table[1, is_number] = 0.0, 1.0
        space._start, space._span = space.table[:2]
        return space

    @property
    def _by_name(self) -> dict[Any, Variable]:
        return dict(zip(self.names or range(len(self.variables)), self.variables, strict=True))

    @property
    def can_repeat(self) -> bool:
        """Whether different points of the cube are likely to be the same to the objective."""
        return bool(self.rules.size or not self.is_float.any())

    @cached_property
    def size(self) -> float:
        """How many different points it has, if they are few enough to count."""
        return count_points(self._by_name, self._conditions)

    def _scaled(self, values: Floats) -> Floats:
        return np.log(values, out=values.copy(), where=self.log)

    def decode(self, points: Floats, values: Floats) -> bool:
        """Write the points' values. Return whether all points were in the `box`."""
        is_inside = decode(points, self.table, values)
        if self.is_arranged and is_inside:
            arrange(points, self.orders, self.rules, self.rest, values)
        return is_inside

    def encode(self, values: Floats) -> Floats:
        """The points that decode to these values."""
        offsets = self._scaled(values) - self._start
        points: Floats = np.clip(offsets / np.where(self._span > 0, self._span, 1.0), *self.box)
        for (start, stop), row in product(self.orders, range(len(points))):
            write_keys(values[row, start:stop], points[row, start:stop])
        return points

    def applies(self, point: Floats) -> Bools:
        """Which axes matter at a point."""
        self.decode(np.array([point]), values := np.empty((1, self.dim)))
        return self._applies(values[0])

    def _applies(self, row: Floats) -> Bools:
        applies = np.ones(self.dim, bool)
        for rule in self.rules:
            applies[int(rule[0]) : int(rule[1])] &= holds(rule, row)
        return applies

    def arguments(self, values: Floats) -> Any:
        """What the objective gets for each row of values. It is free to change them."""
        if self.names is None:
            return self.variables[0].array(values) if self._is_bare else values.copy()
        arguments: list[dict[Any, Any]] = [{} for _ in range(len(values))]
        for name, variable, span in zip(self.names, self.variables, self.spans, strict=True):
            for argument, entry in zip(arguments, variable.entries(values[:, span]), strict=True):
                argument[name] = entry
        for argument, row in zip(arguments, values, strict=True) if self.rules.size else ():
            applies = self._applies(row)
            for name, span in zip(self.names, self.spans, strict=True):
                if not applies[span.start]:
                    del argument[name]
        return arguments

    @property
    def example(self) -> Any:
        """An argument, if that is an array; or else the variables by name."""
        return self._by_name if self.names else self.arguments(self.rest[None])[0]

    def shaped(self, numbers: Floats) -> Any:
        """A number for each axis, laid out as an argument is."""
        if self.names is None:
            return numbers.reshape(self.variables[0].layout) if self._is_bare else numbers
        parts = zip(self.names, self.variables, self.spans, strict=True)
        return {
            name: numbers[span].reshape(each.layout) if each.layout else numbers[span].item()
            for name, each, span in parts
        }

    def too_coarse(self, values: Floats) -> list[Any]:
        """The variables whose linear range is too wide to resolve these values."""
        ends = np.abs(self.table[2:4])
        unit = ends.min(axis=0, where=ends > 0, initial=1.0)
        is_wide = ~self.log & self.is_float & (self._span > _WIDE * unit)
        return [
            self.labels[axis] for axis in np.flatnonzero(is_wide & (abs(values) < self._span / 100))
        ]

    @property
    def identity(self) -> list[Any]:
        """Plain values and arrays that tell this space from any other."""
        kinds = [each.identity for each in self.variables]
        return [self.names, kinds, self.lower, self.upper, *[self.rules] * bool(self.rules.size)]

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """A name for each axis: x0, x1, ... or, in a dict, such as rate and tour[0]."""
        if self.names is None:
            return tuple(f"x{axis}" for axis in range(self.dim))
        return tuple(
            f"{name}{[*index]}" if index else name
            for name, each in self._by_name.items()
            for index in np.ndindex(each.layout)
        )

    def starts(self, given: Any, name: str = "x0") -> Floats:
        """The values of no, one or several points, given as the objective takes them."""
        if given is None:
            return np.empty((0, self.dim))
        if self.names is not None:
            points = given if isinstance(given, list | tuple) else [given]
            rows: list[Any] = [self._dict_row(point, name) for point in points]
        elif self._is_bare:
            rows = [self.variables[0].row(name, x) for x in self._stacked(given, name)]
        else:
            labels = [f"in {name}, the value of {label!r}" for label in self.labels]
            rows = [
                [v.row(*pair)[0] for v, *pair in zip(self.variables, labels, x, strict=True)]
                for x in self._stacked(given, name).tolist()
            ]
        return np.array(rows, dtype=float).reshape(-1, self.dim)

    def _stacked(self, given: Any, name: str) -> Floats:
        shape = self.variables[0].layout if self._is_bare else (self.dim,)
        try:
            rows = np.array(given, dtype=float, ndmin=1)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be one or several rows of numbers: {error}") from None
        if shape not in (rows.shape, rows.shape[1:]) and not rows.ndim == self.dim == 1:
            sizes = " x ".join(map(str, shape))
            raise ValueError(f"{name} has the shape {rows.shape}, but there are {sizes} variables")
        return rows.reshape(-1, *shape)

    def _dict_row(self, point: Any, name: str) -> Floats:
        """A variable that does not apply may be left out."""
        row, variables = self.rest.copy(), self._by_name
        is_dict = isinstance(point, Mapping) and point.keys() <= variables.keys()
        for (key, each), span in zip(variables.items(), self.spans, strict=True):
            if is_dict and key in point:
                row[span] = each.row(f"in {name}, the value of {key!r}", point[key])
        applies = self._applies(row)
        keys = [key for key, span in zip(variables, self.spans, strict=True) if applies[span.start]]
        if not (is_dict and {*keys} <= point.keys()):
            raise ValueError(
                f"a point of {name} must be a dict with the keys {keys}, not {point!r}"
            )
        row[~applies] = self.rest[~applies]
        return row  # type: ignore[no-any-return]


def _variables(space: Any) -> tuple[Variable, ...]:
    if isinstance(space, Variable) and space.layout and space.when is None:
        return (space,)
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
    variables: list[Variable] = []
    last = variables  # in [(0, 1)] * n, each item is the one before
    for name, given in space.items() if named else enumerate(space):  # type: ignore[attr-defined]
        try:
            variables.append(variables[-1] if given is last else _variable(given, named))
            last = given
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
    if isinstance(given, Variable):
        if not named and (given.layout or given.options or given.when is not None):
            alone = ", or is the whole space" * (bool(given.layout) and given.when is None)
            raise TypeError(
                f"{given} needs a dict as its space{alone}: a list holds only single numbers "
                "that always apply"
            )
        return given
    # In a dict, [1, 5] could as well be meant as two choices.
    if named and not (isinstance(given, tuple) and len(given) == 2):
        raise TypeError(
            f"expected a Float, Int, Choice, ... or (lower, upper) tuple, not {given!r}"
        )
    try:
        lower, upper = given
    except (TypeError, ValueError):
        raise ValueError(f"bounds are a list of (lower, upper) pairs; found {given!r}") from None
    return Float(lower, upper)
