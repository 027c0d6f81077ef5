"""Numbered points on their way through evaluation."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel

if TYPE_CHECKING:
    from swarmkit.search.segment import Generation

PENDING = -1.0


class Details(NamedTuple):
    """What an evaluation gave beside its cost. Constraints are met at or below 0."""

    constraints: Sequence[float] = ()
    equalities: Sequence[float] = ()
    residuals: Any = ()
    info: Mapping[str, Any] | None = None
    seconds: float = np.nan
    error: str = ""
    goals: Sequence[float] = ()


NO_DETAILS = Details()
Reading = tuple[float, float, Details]  # a cost, the summed violation, and the rest


@light_kernel
def signature(goals: Floats) -> float:
    """What stands in for the cost of a point with several goals; NaN unless all are finite.

    A change in any goal, in any units, changes it. So it shows noise, or an edited function.
    """
    total = 1000.0 if len(goals) else math.nan
    for place in range(len(goals)):
        size = math.log(abs(goals[place]) + 1e-300) + 0.3 * (goals[place] < 0)
        total += size / (1.0 + 0.37 * place)
    return total if math.isfinite(total) else math.nan


@lru_cache(maxsize=64)
def _blank(size: int) -> Floats:
    """Scores for trials of which none is finished. Nothing is written to it."""
    return np.full(size, PENDING)


class Trials:
    """Rows of values, numbered from `first`, whose scores are filled in as evaluations finish.

    A row's violation is `PENDING` until then, and is written after its cost. So whatever breaks
    off the work, the trials tell which rows are finished. A failed row's cost is NaN.

    Attributes:
        details: For each row, or None while no row has any.
        goals: In a search for several, those of each row that has none in its details.
        origin: The generation that they were asked in, if any.
        rows: Their places in it, unless they are all of it.
    """

    __slots__ = (
        "_blank",
        "costs",
        "details",
        "first",
        "goals",
        "origin",
        "rows",
        "values",
        "violations",
    )

    def __init__(self, values: Floats, origin: "Generation | None" = None) -> None:
        self.values, self.origin, self.first = values, origin, 0
        self.rows: Ints | None = None
        self._blank = _blank(len(values))
        self.clear()

    @classmethod
    def scored(cls, values: Any, readings: Sequence[Reading]) -> "Trials":
        """Finished trials that nobody asked for."""
        trials = cls(np.array(values, float))
        trials.open()
        for row, reading in enumerate(readings):
            trials.put(row, reading)
        return trials

    def clear(self) -> None:
        """Make every row pending. The old arrays stay as they are: an algorithm may keep them."""
        self.costs = self.violations = self._blank
        self.details: Any = None
        self.goals: Any = None

    def open(self) -> None:
        """Call this before `put`. Scores that come all at once just replace the arrays."""
        if self.violations is self._blank:
            self.costs, self.violations = self._blank.copy(), self._blank.copy()

    def put(self, row: int, reading: Reading) -> None:
        """Finish a row."""
        if reading[2] is not NO_DETAILS:
            self.details = self.details or [NO_DETAILS] * len(self.values)
            self.details[row] = reading[2]
        self.costs[row], self.violations[row] = reading[:2]

    def get(self, row: int) -> Reading:
        """What `put` takes."""
        details = self.details[row] if self.details else NO_DETAILS
        if self.goals is not None and not details.goals and self.violations[row] != PENDING:
            goals, violation = self.goals[row], self.violations.item(row)
            return signature(goals), violation, details._replace(goals=goals.tolist())
        return self.costs.item(row), self.violations.item(row), details

    def pending(self) -> list[int]:
        """The rows that have no score yet."""
        return (self.violations == PENDING).nonzero()[0].tolist()  # type: ignore[no-any-return]

    def part(self, rows: Any) -> "Trials":
        """A copy of some rows, which still knows where they belong."""
        part = Trials(self.values[rows], self.origin)
        part.costs, part.violations = self.costs[rows], self.violations[rows]
        part.rows = np.asarray(rows) if self.rows is None else self.rows[rows]
        part.details = self.details and [self.details[row] for row in rows]
        part.goals = None if self.goals is None else self.goals[rows]
        return part
