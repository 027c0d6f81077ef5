"""The trust region itself: the steps that it allows, and the points that they lead to."""

# NumPy's arithmetic is often typed as Any.
# mypy: disable-error-code="no-any-return"

import numpy as np

from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit.optimizers.base import Problem

_MOST_STRETCH = 1e5  # of its longest axis over its shortest
_REACH = 0.4  # of a level. An integer is held once the region reaches less far along it.


class Ellipsoid:
    """A step u of length 1 or less moves the variables in `axes` by radius * shape @ u.

    Attributes:
        cells: For each of `axes`, the width of one level of an integer, or else 0.
    """

    def __init__(self, problem: Problem, axes: Ints, radius: float) -> None:
        self._levels, self._counts = np.where(problem.log, 0, problem.levels), problem.counts
        self._cells = (self._levels > 0) / np.maximum(self._levels, 1)
        self._slack = (problem.levels > 0) / np.maximum(2 * problem.levels, 1)
        self.radius = radius
        self._take(axes, np.diag(np.maximum(1.0, self._cells[axes] / radius)))

    def _take(self, axes: Ints, shape: Floats) -> None:
        self.axes, self.shape, self.inverse = axes, shape, np.linalg.inv(shape)
        self.cells = self._cells[axes]
        self.has_integers = bool(self.cells.any())
        self._held = np.setdiff1d(np.flatnonzero(self._counts != 1), axes)

    def point(self, centre: Floats, u: Floats, push: Floats | float = 0.0) -> Floats:
        """Where a step leads. Integers are pushed by so many levels, and rounded."""
        x = centre.copy()
        x[self.axes] += self.radius * (self.shape @ u) + push * self.cells
        return self.snapped(x)

    def snapped(self, x: Floats) -> Floats:
        """The nearest points of the space."""
        x = x.clip(0.0, 1.0)
        if self.has_integers:
            middles = (np.minimum(x * self._levels // 1, self._levels - 1) + 0.5) * self._cells
            x = np.where(self._levels > 0, middles, x)
        return x

    def steps(self, centre: Floats, x: Floats) -> Floats:
        """The reverse of `point`, for one point or several."""
        return (x - centre)[..., self.axes] @ self.inverse.T / self.radius

    def room(self, centre: Floats) -> Floats:
        """How far each variable can rise, and then how far each can fall."""
        x = centre[self.axes]
        return np.maximum(np.concatenate([1 - self.cells / 2 - x, x - self.cells / 2]), 0.0)

    def are_apart(self, centre: Floats, x: Floats) -> Bools:
        """Which points differ from the centre in a variable that is held."""
        return np.asarray((abs((x - centre)[:, self._held]) > self._slack[self._held]).any(axis=1))

    def reshape(self, change: Floats) -> None:
        """Multiply the shape by `change`, unless that makes it too thin."""
        inverse = np.linalg.inv(shape := self.shape @ change)
        if abs(shape).max() * abs(inverse).max() < _MOST_STRETCH:
            self.shape, self.inverse = shape, inverse

    def hold_integers(self) -> Bools:
        """Stop moving the integers that it is too small for, and return which axes are left."""
        is_free: Bools = self.radius * np.linalg.norm(self.shape, axis=1) >= _REACH * self.cells
        if is_free.any() and not is_free.all():
            # The triangle R of shape' = QR gives the same ellipsoid on the remaining axes.
            self._take(self.axes[is_free], np.linalg.qr(self.shape[is_free].T).R.T)
        return is_free
