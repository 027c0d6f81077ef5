"""Moving points onto equality constraints before they are evaluated.

The points that meet an equality form a sheet too thin to sample. Left alone, an algorithm stops
wherever it first touches the sheet. So each point is decoded to a nearby one on the sheet, and the
algorithm searches as if there were no equality.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.search.constraints import Between
from swarmkit.space import Space

_STEPS = 20
_DIFFERENCE = 1e-7  # of a variable's range


class Projection:
    """Broyden's method on the equalities, moving the continuous variables as little as it can."""

    def __init__(self, equalities: Sequence[Between], space: Space, tolerance: float) -> None:
        self._equalities, self._space, self._tolerance = equalities, space, tolerance
        self._movable = space.is_float

    def __call__(self, values: Floats) -> None:
        """Change rows of values in place. A row that cannot be moved is scored as it stands."""
        for row, point in enumerate(self._space.encode(values)):
            # The evaluation meets the same error, and deals with it as the user asked.
            with suppress(Exception), np.errstate(all="ignore"):
                values[row] = self._decoded(self._projected(point))[0]

    def _projected(self, point: Floats) -> Floats:
        misses = self._misses(point)
        slopes, free = self._slopes(point, misses), self._movable.copy()
        for _ in range(_STEPS):
            size = np.abs(misses).max()
            if not 0.01 < size < np.inf or not np.isfinite(slopes).all():
                break
            wanted = point - np.linalg.lstsq(slopes * free, misses)[0] * free
            moved = wanted.clip(0.0, 1.0)
            free &= (moved == wanted) | (moved != point)  # it is on a bound, and still pushes
            step, before = moved - point, misses
            point, misses = moved, self._misses(moved)
            if step.any():
                slopes += np.outer(misses - before - slopes @ step, step / (step @ step))
        return point

    def _slopes(self, point: Floats, misses: Floats) -> Floats:
        slopes = np.zeros((len(misses), len(point)))
        for axis in np.flatnonzero(self._movable):
            nearby, step = point.copy(), _DIFFERENCE if point[axis] < 0.5 else -_DIFFERENCE
            nearby[axis] += step
            slopes[:, axis] = (self._misses(nearby) - misses) / step
        return slopes

    def _misses(self, point: Floats) -> Floats:
        """How far each equality is from being met, in tolerances."""
        values, arguments = self._decoded(point), self._space.arguments
        errors = [each(arguments(values)[0])[1] for each in self._equalities]
        return np.concatenate(errors) / self._tolerance

    def _decoded(self, point: Floats) -> Floats:
        values = np.empty((1, len(point)))
        self._space.decode(point[None], values)
        return values
