"""The points of one generation on their way through evaluation."""

import numpy as np

from swarmkit._core.arrays import Floats, Ints

PENDING = -1.0


class Batch:
    """Rows of values, and their scores, which are filled in as evaluations finish.

    A row's violation is `PENDING` until then, and is written after its cost. So whatever breaks
    off the work, the batch tells which rows are finished. A failed row's cost is NaN.
    """

    __slots__ = ("_blank", "costs", "values", "violations")

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._blank = np.full(len(values), PENDING)
        self.clear()

    def clear(self) -> None:
        """Make every row pending. The old arrays stay as they are: an algorithm may keep them."""
        self.costs = self.violations = self._blank

    def open(self) -> None:
        """Call this before writing rows. Scores that come all at once just replace the arrays."""
        if self.violations is self._blank:
            self.costs, self.violations = self._blank.copy(), self._blank.copy()

    def pending(self) -> Ints:
        """The rows that have no score yet."""
        return np.flatnonzero(self.violations == PENDING)
