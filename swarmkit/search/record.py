"""The running account of a search: counts, the best few points, and each improvement."""

import math

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import inline_kernel, light_kernel
from swarmkit.optimizers.ranking import better
from swarmkit.search.batch import PENDING, Batch

ELITES = 5  # how many of the best points a new segment starts from


class Record:
    """What is remembered of the evaluations. It grows with improvements, not with the budget.

    Attributes:
        sign: 1 to minimise and -1 to maximise. All costs in here are minimised.
        elites: The best points, best first; each row is a cost, a violation and the values.
        least: The least cost of a feasible point.
    """

    def __init__(self, dim: int, sign: float) -> None:
        self.sign = sign
        self.nfev = self.batches = self.failures = 0
        self.least = math.inf
        self.elites = np.full((ELITES, 2 + dim), math.inf)
        self._steps = np.array([[0, math.inf]])
        self._used = 1

    @property
    def steps(self) -> Floats:
        """A row for each fall of the least cost: the evaluation's index, and the new cost."""
        return self._steps[: self._used]

    def add(self, batch: Batch) -> bool:
        """Count a batch's finished rows, and return whether that was all of them.

        Their scores are rewritten as an algorithm is told them: minimised, and without NaN.
        """
        size, before = len(batch.costs), self.nfev
        if self._used + size > len(self._steps):
            self._steps = np.concatenate([self._steps, np.empty((self._used + 16 * size, 2))])
        self.nfev, self.failures, self._used, self.least = _add(
            batch.values,
            batch.costs,
            batch.violations,
            self.sign,
            self.elites,
            self._steps,
            before,
            self.failures,
            self._used,
        )
        self.batches += 1
        return self.nfev - before == size


@light_kernel
def _add(
    values: Floats,
    costs: Floats,
    violations: Floats,
    sign: float,
    elites: Floats,
    steps: Floats,
    nfev: int,
    failures: int,
    used: int,
) -> tuple[int, int, int, float]:
    for row in range(len(costs)):
        cost, violation = sign * costs[row], violations[row]
        if violation == PENDING:
            continue
        if math.isnan(cost):
            # A failure must not count as feasible, or it would beat every infeasible point.
            cost, violation = math.inf, violation if violation > 0 else math.inf
            failures += 1
        costs[row], violations[row] = cost, violation
        if violation == 0 and cost < steps[used - 1, 1]:
            steps[used, 0], steps[used, 1] = nfev, cost
            used += 1
        if nfev < ELITES or better(cost, violation, elites[-1, 0], elites[-1, 1]):
            place = _make_room(elites, min(nfev, ELITES - 1), cost, violation)
            elites[place, 0], elites[place, 1] = cost, violation
            for axis in range(values.shape[1]):
                elites[place, 2 + axis] = values[row, axis]
        nfev += 1
    return nfev, failures, used, steps[used - 1, 1]


@inline_kernel
def _make_room(elites: Floats, place: int, cost: float, violation: float) -> int:
    """Move down the elites above `place` that this score beats, and return the free place."""
    while place > 0 and better(cost, violation, elites[place - 1, 0], elites[place - 1, 1]):
        for column in range(elites.shape[1]):
            elites[place, column] = elites[place - 1, column]
        place -= 1
    return place
