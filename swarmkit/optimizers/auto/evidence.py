"""Evaluated points with all their outputs, as the model-based method needs them."""

import math
from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Scored

_LARGEST = 1e100  # squares of outputs must not overflow


class Shape(NamedTuple):
    """How many outputs of each kind follow the cost. An equality makes two of the `limits`."""

    limits: int = 0
    equalities: int = 0
    residuals: int = 0


class Point(NamedTuple):
    """`outputs` holds the cost, the limits, which are met at or below 0, and the residuals."""

    x: Floats
    violation: float
    outputs: Floats
    shape: Shape = Shape()

    @property
    def score(self) -> tuple[float, float]:
        """The violation and the cost, which Python orders as `better` does."""
        return self.violation, self.outputs.item(0)

    @property
    def is_usable(self) -> bool:
        """Whether a model can be fitted to it."""
        return self.violation < math.inf and bool(abs(self.outputs).max() < _LARGEST)


def point_at(scored: Scored, row: int, tolerance: float) -> Point:
    """One of the scored points."""
    x, cost, violation = scored.points[row].copy(), scored.costs[row], scored.violations.item(row)
    if not scored.details:
        return Point(x, violation, np.array([cost]))
    constraints, equalities, residuals = scored.details[row][:3]
    sides = [sign * value - tolerance for sign in (1, -1) for value in equalities]
    shape = Shape(len(constraints) + len(sides), len(equalities), len(residuals))
    return Point(x, violation, np.concatenate([[cost, *constraints, *sides], residuals]), shape)


class Evidence:
    """The latest usable points of one shape."""

    def __init__(self, like: Point, capacity: int) -> None:
        self.shape, self._added = like.shape, 0
        self._x = np.empty((capacity, len(like.x)))
        self._outputs = np.empty((capacity, len(like.outputs)))

    def add(self, point: Point) -> bool:
        """Keep a point if it is usable, and return whether it was."""
        if is_kept := point.shape == self.shape and point.is_usable:
            place = self._added % len(self._x)
            self._x[place], self._outputs[place] = point.x, point.outputs
            self._added += 1
        return is_kept

    @property
    def x(self) -> Floats:
        """The points."""
        return self._x[: self._added]

    @property
    def outputs(self) -> Floats:
        """Their outputs."""
        return self._outputs[: self._added]
