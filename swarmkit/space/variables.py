"""The kinds of variable that a space is made of.

Each takes one axis of the unit cube for each of its elements. It says what those axes are like, and
turns their values into what the objective gets, and back.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field, fields
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats

_LARGEST_INT = 2**52  # a float holds each integer up to here, and the half between two


class Axis(NamedTuple):
    """The values along one axis. A choice's are its indices.

    Attributes:
        step: The distance between two values; 0 if they are continuous.
        tidy: The power of ten that makes each value whole, or 0. With it, 3 x 0.05 is 0.15.
        unordered: Whether neighbouring values have nothing in common.
    """

    lower: float
    upper: float
    log: bool = False
    step: float = 0.0
    tidy: float = 0.0
    unordered: bool = False


@dataclass(frozen=True, repr=False)
class Variable(ABC):
    """What all kinds share.

    Attributes:
        when: The variable applies only while each one named here has the given value, or one of a
            list. Otherwise it is absent from the dict.
    """

    _: KW_ONLY
    when: Mapping[Any, Any] | None = field(default=None, hash=False)
    dtype: ClassVar[type] = float
    is_order: ClassVar[bool] = False

    def __repr__(self) -> str:
        given = [(each, getattr(self, each.name)) for each in fields(self)]
        named = [f"{f.name}={v!r}" for f, v in given[::-1] if f.kw_only and v is not None]
        plain = [f"{f.name}={v!r}" for f, v in given if not f.kw_only]
        return f"{type(self).__name__}({', '.join(plain + named)})"

    @property
    @abstractmethod
    def axis(self) -> Axis:
        """What each of its axes is like."""

    @property
    @abstractmethod
    def identity(self) -> Any:
        """Plain values that, with its bounds, tell it from any other."""

    @property
    def layout(self) -> tuple[int, ...]:
        """The shape of its array; () for a single value."""
        return ()

    @property
    def options(self) -> tuple[Any, ...]:
        """What its values stand for, unless for themselves."""
        return ()

    @property
    def count(self) -> float:
        """How many different values it has; infinite if that is past any budget."""
        axis, width = self.axis, math.prod(self.layout)
        if axis.lower == axis.upper:
            return 1
        if not axis.step or width > 62:
            return math.inf
        return int((round((axis.upper - axis.lower) / axis.step) + 1) ** width)

    def array(self, block: Floats) -> Any:
        """From rows of its values, a new array with what the objective gets in each row."""
        return block.astype(self.dtype).reshape(len(block), *self.layout)

    def entries(self, block: Floats) -> list[Any]:
        """The same as a list, in which a single value is Python's own."""
        return [*self.array(block)] if self.layout else self.array(block).tolist()

    def column(self, entries: Sequence[Any]) -> Any:
        """Entries as a vectorized function gets them. With a `when`, floats, and NaN for None."""
        if self.when is None:
            return np.array(entries, self.dtype)
        gap = np.full(self.layout, np.nan)
        return np.array([gap if entry is None else entry for entry in entries], float)

    def row(self, label: str, given: Any) -> list[float]:
        """The values of what the objective would get. An error calls it `label`."""
        if not self.layout:
            return [self._value(label, given)]
        if (shape := np.shape(given)) != self.layout:
            raise ValueError(f"{label} has the shape {shape}, but {self} has {self.layout}")
        return [self._value(label, each) for each in np.ravel(given).tolist()]

    def _value(self, label: str, given: Any) -> float:
        axis = self.axis
        value = (checks.number if self.dtype is float else checks.whole)(label, given)
        if not axis.lower <= value <= axis.upper:
            raise ValueError(f"{label}, {value}, is outside the bounds of {self}")
        if not axis.step:
            return value
        steps = (value - axis.lower) / axis.step
        if abs(steps - round(steps)) > 1e-4:  # that lets a printout, or a float32, pass
            raise ValueError(f"{label}, {value}, lies between two steps of {self}")
        value = axis.lower + round(steps) * axis.step
        return min(round(value * axis.tidy) / axis.tidy if axis.tidy else value, axis.upper)


@dataclass(frozen=True, repr=False)
class _Number(Variable):
    lower: float
    upper: float
    log: bool = False
    _: KW_ONLY
    step: float | None = None
    shape: int | tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        lower = checks.number("the lower bound", self.lower)
        upper = checks.number("the upper bound", self.upper)
        if lower > upper:
            raise ValueError(f"the lower bound {lower} is above the upper bound {upper}")
        if math.isinf(upper - lower):
            raise ValueError(f"the range between the bounds {lower} and {upper} is not finite")
        if not isinstance(self.log, bool):
            raise TypeError(f"log must be True or False, not {self.log!r}")
        if self.log and lower <= 0:
            raise ValueError(f"a log scale needs a lower bound above 0, not {lower}")
        if self.step is not None:
            _check_step(lower, upper, checks.positive("step", self.step))
        if self.shape is not None:
            sizes = self.shape if isinstance(self.shape, Iterable) else [self.shape]
            shape = tuple(checks.whole("each size in shape", size, 1) for size in sizes)
            object.__setattr__(self, "shape", shape)

    @property
    def layout(self) -> tuple[int, ...]:
        return self.shape or ()  # type: ignore[return-value]

    @property
    def identity(self) -> Any:
        return type(self).__name__, self.log, *filter(None, [self.step, self.shape])


class Float(_Number):
    """A real number from `lower` to `upper`.

    Attributes:
        log: Every decade gets equal attention.
        step: It takes only `lower`, `lower + step`, ... and `upper`.
        shape: It is an array of such numbers.
    """

    @property
    def axis(self) -> Axis:
        """What each of its axes is like."""
        lower, upper, step = float(self.lower), float(self.upper), float(self.step or 0)
        if not step:
            return Axis(lower, upper, self.log)
        places = max(0, *(-int(Decimal(repr(x)).as_tuple().exponent) for x in (lower, step)))
        is_decimal = places < 16 and max(-lower, upper) * 10**places < _LARGEST_INT
        return Axis(lower, upper, self.log, step, 10.0**places if is_decimal else 0.0)


class Int(_Number):
    """An integer from `lower` to `upper`, both included. The rest is as for `Float`."""

    dtype = np.int64

    def __post_init__(self) -> None:
        for bound in self.lower, self.upper:
            if abs(checks.whole("the bound of an Int", bound)) >= _LARGEST_INT:
                raise ValueError(f"the bound of an Int must be within ±2**52, not {bound}")
        if self.step is not None:
            checks.whole("the step of an Int", self.step, 1)
        super().__post_init__()

    @property
    def axis(self) -> Axis:
        """What each of its axes is like."""
        return Axis(self.lower, self.upper, self.log, self.step or 1)


@dataclass(frozen=True, repr=False)
class Choice(Variable):
    """One of several values of any type, in no particular order."""

    values: Iterable[Any]
    dtype = np.int64

    def __post_init__(self) -> None:
        # A set's order changes between processes, and with it the run that a seed gives.
        if isinstance(self.values, str | Set) or not isinstance(self.values, Iterable):
            raise TypeError(f"a Choice takes a list of values, not {self.values!r}")
        object.__setattr__(self, "values", tuple(self.values))
        if not self.values:
            raise ValueError("a Choice needs at least one value")

    @property
    def axis(self) -> Axis:
        """The indices of its values."""
        return Axis(0, len(self.options) - 1, step=1, unordered=True)

    @property
    def options(self) -> tuple[Any, ...]:
        """Its values."""
        return self.values  # type: ignore[return-value]

    identity = options

    def entries(self, block: Floats) -> list[Any]:
        """The value of each index."""
        return [*map(self.options.__getitem__, super().entries(block))]

    def column(self, entries: Sequence[Any]) -> Any:
        """Objects, unless all values are numbers."""
        if not all(isinstance(option, int | float | np.number) for option in self.options):
            return np.fromiter(entries, object)
        return np.array(entries) if self.when is None else super().column(entries)

    def _value(self, label: str, given: Any) -> float:
        # True equals 1, and 1 equals 1.0, yet they can be different choices.
        for same_type in True, False:
            for index, option in enumerate(self.options):
                if (type(option) is type(given)) == same_type and _equal(option, given):
                    return index
        raise ValueError(f"{label}, {given!r}, is not one of {self.values}")


@dataclass(frozen=True, repr=False)
class _Items(Variable):
    size: int

    def __post_init__(self) -> None:
        size = checks.whole(f"the size of {type(self).__name__}", self.size, 1)
        object.__setattr__(self, "size", size)

    @property
    def layout(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def identity(self) -> Any:
        return type(self).__name__, self.size


class Bits(_Items):
    """An array of `size` Booleans, such as which items are in a subset."""

    dtype = np.bool_
    axis = Axis(0, 1, step=1, unordered=True)
    options = False, True

    def _value(self, label: str, given: Any) -> float:
        if given not in (0, 1):
            raise ValueError(f"{label} holds {given!r}, but Bits are True or False, or 1 or 0")
        return float(given)


class Permutation(_Items):
    """An array of the integers from 0 to `size` - 1, in any order."""

    dtype, is_order = np.int64, True

    @property
    def axis(self) -> Axis:
        """An algorithm sees a key for each item, and the items go in the order of their keys."""
        return Axis(0, self.size - 1)

    @property
    def count(self) -> float:
        """How many orders there are; infinite if that is past any budget."""
        return math.factorial(self.size) if self.size < 20 else math.inf

    def row(self, label: str, given: Any) -> list[float]:
        """The items. An error calls them `label`."""
        row = super().row(label, given)
        if missing := sorted({*range(self.size)} - {*row}):
            raise ValueError(
                f"{label} is no permutation of 0 to {self.size - 1}: it lacks {missing[0]}"
            )
        return row

    def _value(self, label: str, given: Any) -> float:
        return checks.whole(label, given)


def columns(points: Sequence[Mapping[Any, Any]], variables: Mapping[Any, Variable]) -> Any:
    """Dicts as one dict of arrays."""
    return {name: each.column([x.get(name) for x in points]) for name, each in variables.items()}


def _check_step(lower: float, upper: float, step: float) -> None:
    steps = (upper - lower) / step
    if steps >= _LARGEST_INT * 2:
        raise ValueError(f"the step {step:g} is too fine for its range: leave it out")
    if abs(steps - round(steps)) * step > 1e-12 * max(-lower, upper):
        last = lower + math.floor(steps) * step
        raise ValueError(
            f"the step {step:g} does not fit the range from {lower:g} to {upper:g}: "
            f"end it at {last:g} or {last + step:g}"
        )


def _equal(a: Any, b: Any) -> bool:
    return a is b or np.array_equal(np.asarray(a, object), np.asarray(b, object))
