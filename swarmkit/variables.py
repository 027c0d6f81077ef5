"""The kinds of variable that a space is made of."""

import math
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any

from swarmkit._core import checks

_LARGEST_INT = 2**52  # a float holds each integer up to here, and the half between two


@dataclass(frozen=True)
class Float:
    """A real number from `lower` to `upper`. With `log`, every decade gets equal attention."""

    lower: float
    upper: float
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self)


@dataclass(frozen=True)
class Int:
    """An integer from `lower` to `upper`, both included. `log` is as for `Float`."""

    lower: int
    upper: int
    log: bool = False

    def __post_init__(self) -> None:
        for bound in self.lower, self.upper:
            if abs(checks.whole("the bound of an Int", bound)) >= _LARGEST_INT:
                raise ValueError(f"the bound of an Int must be within ±2**52, not {bound}")
        _check_range(self)


@dataclass(frozen=True, init=False)
class Choice:
    """One of several values of any type, in no particular order."""

    values: tuple[Any, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        # A set's order changes between processes, and with it the run that a seed gives.
        if isinstance(values, str | Set) or not isinstance(values, Iterable):
            raise TypeError(f"a Choice takes a list of values, not {values!r}")
        object.__setattr__(self, "values", tuple(values))
        if not self.values:
            raise ValueError("a Choice needs at least one value")


Variable = Float | Int | Choice


def _check_range(variable: Float | Int) -> None:
    lower = checks.number("the lower bound", variable.lower)
    upper = checks.number("the upper bound", variable.upper)
    if lower > upper:
        raise ValueError(f"the lower bound {lower} is above the upper bound {upper}")
    if math.isinf(upper - lower):
        raise ValueError(f"the range between the bounds {lower} and {upper} is not finite")
    if not isinstance(variable.log, bool):
        raise TypeError(f"log must be True or False, not {variable.log!r}")
    if variable.log and lower <= 0:
        raise ValueError(f"a log scale needs a lower bound above 0, not {lower}")
