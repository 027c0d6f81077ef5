"""Checks of the numbers that users pass, with errors that name them."""

import math
from numbers import Real
from typing import Any


def number(name: str, value: Any) -> float:
    """`value` as a finite float."""
    # A float is let through first, since asking `Real` takes ten times as long.
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """`value` as a finite float above 0."""
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return float(value)


def whole(name: str, value: Any, least: float = -math.inf) -> int:
    """`value` as an int that is at least `least`. A whole float, such as 1e4, is taken."""
    if not number(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def within_limit(things: str, count: int, limit: int) -> int:
    """`count`, unless it is past a limit of size. Call it before allocating."""
    if count > limit:
        raise ValueError(f"the limit is {limit:,} {things}, and this would take {count:,}")
    return count
