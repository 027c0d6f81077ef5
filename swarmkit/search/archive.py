"""What a result is made from: the counts, the best few points, and each improvement."""

import math

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import inline_kernel, light_kernel
from swarmkit.optimizers.ranking import better
from swarmkit.search.trials import NO_DETAILS, PENDING, Trials

ELITES = 5  # how many of the best points a new segment starts from


class Archive:
    """What is remembered of the evaluations. It grows with improvements, not with the budget.

    Attributes:
        sign: 1 to minimise and -1 to maximise. All costs in here are minimised.
        nfev: The evaluations. Points that were known beforehand are not among them.
        elites: The best points, best first; each row is a cost, a violation and the values.
        least: The least cost of a feasible point.
        improved: How many evaluations it took to find the best point.
        details: The best point's.
        last_error: What the last evaluation that raised, or was lost, gave.
    """

    goals = 1

    def __init__(self, dim: int, sign: float) -> None:
        self.sign, self.direction = sign, "minimize" if sign > 0 else "maximize"
        self.nfev = self.batches = self.failures = self.improved = self.known = 0
        self.least, self.details, self.last_error = math.inf, NO_DETAILS, ""
        self.elites = np.full((ELITES, 2 + dim), math.inf)
        self._steps = np.array([[0, math.inf]])
        self._used = 1

    @property
    def standing(self) -> str:
        """A few words for a progress bar, whose thread may read them at any time."""
        return f"best {self.sign * self.least:.6g}"

    @property
    def steps(self) -> Floats:
        """A row for each fall of the least cost: the evaluation's index, and the new cost."""
        return self._steps[: self._used]

    def add(self, trials: Trials) -> bool:
        """Count the finished rows, and return whether that was all of them.

        Their scores are rewritten as an algorithm is told them: minimised, and without NaN.
        """
        size, before = len(trials.costs), self.nfev
        if self._used + size > len(self._steps):
            self._steps = np.concatenate([self._steps, np.empty((self._used + 16 * size, 2))])
        self.nfev, failures, best, self._used, self.least = _add(
            trials.values, trials.costs, trials.violations, self.sign,
            self.elites, self._steps, before, before + self.known, self._used,
        )  # fmt: skip
        self.batches += 1
        if best >= 0:
            self.improved = before + best + 1
            self.details = trials.details[best] if trials.details else NO_DETAILS
        if failures:
            self.failures += failures
            errors = [details.error for details in trials.details or () if details.error]
            self.last_error = errors[-1] if errors else self.last_error
        return self.nfev - before == size

    def leaders(self) -> Trials:
        """The best points, for a new run to start from."""
        elites = self.elites[self.elites[:, 0] < math.inf]
        trials = Trials(elites[:, 2:].copy())
        trials.costs, trials.violations = elites[:, 0].copy(), elites[:, 1].copy()
        return trials

    def check(self, trials: Trials) -> None:
        """Raise now whatever `add` would."""

    def costs_of(self, trials: Trials) -> Floats:
        """As an algorithm is told them, once they were added."""
        return trials.costs

    def add_known(self, trials: Trials) -> None:
        """Before any evaluation, take in points whose scores cost nothing."""
        self.add(trials)
        self.known, self._steps[:, 0] = self.nfev, 0
        self.nfev = self.batches = self.failures = self.improved = 0


@light_kernel
def _add(
    values: Floats,
    costs: Floats,
    violations: Floats,
    sign: float,
    elites: Floats,
    steps: Floats,
    nfev: int,
    seen: int,
    used: int,
) -> tuple[int, int, int, int, float]:
    """Returns the new count, the failures, the row of a new best or -1, and the steps' end."""
    failures, best = 0, -1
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
        if seen < ELITES or better(cost, violation, elites[-1, 0], elites[-1, 1]):
            place = _make_room(elites, min(seen, ELITES - 1), cost, violation)
            best = row if place == 0 else best
            elites[place, 0], elites[place, 1] = cost, violation
            for axis in range(values.shape[1]):
                elites[place, 2 + axis] = values[row, axis]
        nfev, seen = nfev + 1, seen + 1
    return nfev, failures, best, used, steps[used - 1, 1]


@inline_kernel
def _make_room(elites: Floats, place: int, cost: float, violation: float) -> int:
    """Move down the elites above `place` that this score beats, and return the free place."""
    while place > 0 and better(cost, violation, elites[place - 1, 0], elites[place - 1, 1]):
        for column in range(elites.shape[1]):
            elites[place, column] = elites[place - 1, column]
        place -= 1
    return place
