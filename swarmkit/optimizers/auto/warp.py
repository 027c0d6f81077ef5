"""Coordinates in which each decade of a variable gets the same room."""

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Problem

_WIDE = 1e5  # times its smaller bound, or 1: a range past this may hide whole decades
_LINEAR = 1e-4  # of a range that starts near 0, below which it is linear again
_FINEST = 1e-100  # of a range, which keeps the quotients finite
_HIDDEN = 0.003  # of a range
_UNEVEN = 5  # the widest range over the narrowest


class Warp:
    """asinh(value / unit), for the `axes` whose ranges are wide or start near 0.

    Attributes:
        is_wide: Whether one spans so many decades that uniform points would miss most.
        is_uneven: Whether they are of unlike sizes, as physical quantities are.
    """

    def __init__(self, problem: Problem) -> None:
        lower, span = problem.lower, problem.upper - problem.lower
        near = np.minimum(abs(lower), abs(problem.upper))
        unit = np.where(near > 0, near.clip(_FINEST * span, 1.0), 1.0)
        is_linear, starts_near_0 = (
            (problem.counts == 0) & ~problem.log & (span > _FINEST),
            near < span / 100,
        )
        is_wide = is_linear & (near < span) & (span > _WIDE * np.where(starts_near_0, unit, 1e3))
        self.axes = np.flatnonzero(is_wide | (is_linear & starts_near_0))
        self._unit = np.minimum(_LINEAR * span, np.where(is_wide, unit, np.inf))[self.axes]
        self._lower, self._span = lower[self.axes], span[self.axes]
        self._start = np.arcsinh(self._lower / self._unit)
        self._length = np.arcsinh(problem.upper[self.axes] / self._unit) - self._start
        self.is_wide = bool(is_wide.any())
        self.is_uneven = bool(len(self.axes) and self._span.max() > _UNEVEN * self._span.min())

    def suits(self, x: Floats) -> bool:
        """Whether a point of the unit cube lies in a decade that its range hides."""
        values = self._lower + x[self.axes] * self._span
        return bool(((abs(values) < _HIDDEN * self._span) & (values != self._lower)).any())

    def out(self, points: Floats) -> Floats:
        """From these coordinates to the unit cube."""
        points = points.copy()
        values = self._unit * np.sinh(self._start + points[..., self.axes] * self._length)
        points[..., self.axes] = ((values - self._lower) / self._span).clip(0, 1)
        return points

    def back(self, points: Floats) -> Floats:
        """The reverse."""
        points = points.copy()
        values = self._lower + points[..., self.axes] * self._span
        points[..., self.axes] = (
            (np.arcsinh(values / self._unit) - self._start) / self._length
        ).clip(0, 1)
        return points
