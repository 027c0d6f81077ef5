"""Success-history adaptive differential evolution with a shrinking population.

This is jSO (Brest, Maučec and Bošković 2017), which refines L-SHADE (Tanabe and Fukunaga 2014).
"""

import math

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel, light_kernel
from swarmkit.optimizers.base import Optimizer, Problem
from swarmkit.optimizers.hops import hop, hops_of
from swarmkit.optimizers.ranking import better, ranked
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, normal, uniform

_MEMORY = 5  # the last entry stays at 0.9
_LEAST_SIZE = 4
_BUDGET_PER_MEMBER = 150
_MOST_CELLS = 50_000_000  # in a population whose size the user has not set
# A variable that leaves its range is drawn anew in this first part of the run, which keeps the
# bounds from attracting. Later it goes halfway to the bound, as in jSO, to reach optima there.
_EXPLORING = 0.4


class Population:
    """One run. `pool` holds the members, best first, then an archive of those they replaced."""

    def __init__(self, rng: Rng, problem: Problem, size: int | None, budget: int) -> None:
        usual = 25 * math.log(problem.dim + 1) * math.sqrt(problem.dim)
        size = size or round(
            max(10, min(usual, budget / _BUDGET_PER_MEMBER, _MOST_CELLS / problem.dim))
        )
        self.first_size, self.last_size = max(size, problem.batch), max(_LEAST_SIZE, problem.batch)
        self.rng, self.hops, self.budget = rng, hops_of(problem), budget
        self.archived = self.spent = self.slot = 0
        self.pool = np.zeros((2 * self.first_size, problem.dim))
        self.trials = np.empty((self.first_size, problem.dim))
        self.scores = np.full((2, self.first_size), math.inf)  # costs and violations
        self.controls = np.zeros((self.first_size, 2))  # each trial's F and CR
        self.memory = np.array([[0.3, 0.8]] * (_MEMORY - 1) + [[0.9, 0.9]])
        fill_uniform(rng, self.trials)

    @property
    def done(self) -> bool:
        """Whether the planned budget is spent."""
        return self.spent >= self.budget

    def adopt(self, x: Floats, cost: float, violation: float) -> None:
        """Before the first generation, make a known point a member."""
        self.pool[0], self.scores[:, 0] = x, (cost, violation)

    def ask(self) -> Floats:
        """One trial for each member."""
        if self.spent:
            progress = self.spent / self.budget
            _breed(
                self.rng,
                self.pool,
                self.archived,
                self.memory,
                progress,
                self.controls,
                self.trials,
            )
            if self.hops:
                hop(self.rng, self.trials, *self.hops)
        return self.trials

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Keep the better of each member and its trial, then shrink linearly with the budget."""
        self.spent += len(points)
        left = max(0.0, 1 - self.spent / self.budget)
        size = round(self.last_size + (self.first_size - self.last_size) * left)
        self.archived, self.slot = _select(
            self.rng, self.pool, self.scores, self.archived, size,
            self.memory, self.slot, self.controls, points, costs, violations,
        )  # fmt: skip
        if size < len(self.trials):
            self.trials = self.trials[:size]


class DE(Optimizer[Population]):
    """Differential evolution that learns its own step and crossover rates. For large budgets.

    Attributes:
        population: The first number of members, which falls to 4. By default it follows from the
            dimension, and is smaller if the budget is.
    """

    population: int | None = Field(default=None, ge=_LEAST_SIZE)

    def start(self, problem: Problem, seed: int) -> Population:
        """Spread the members uniformly."""
        return Population(new_rng(seed), problem, self.population, problem.budget)

    def ask(self, state: Population) -> Floats:
        """Mutate and cross."""
        return state.ask()

    def tell(self, state: Population, points: Floats, costs: Floats, violations: Floats) -> None:
        """Select, and learn from the successes."""
        state.tell(points, costs, violations)


@light_kernel
def _breed(
    rng: Rng,
    pool: Floats,
    archived: int,
    memory: Floats,
    progress: float,
    controls: Floats,
    trials: Floats,
) -> None:
    """current-to-pbest-w/1 with binomial crossover: v = x + Fw (pbest - x) + F (a - b)."""
    size, dim = trials.shape
    elite = max(2, round(size * (0.25 - 0.125 * progress)))
    weight = 0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2
    fill_uniform(rng, trials)
    for row in range(size):
        slot = below(rng, _MEMORY)
        f, cr = _draw_controls(rng, memory[slot, 0], memory[slot, 1], progress)
        controls[row, 0], controls[row, 1] = f, cr
        best, a, b = below(rng, elite), below(rng, size - 1), row
        a += a >= row
        while (b == row) | (b == a):
            b = below(rng, size + archived)
        b += (b >= size) * (len(pool) // 2 - size)
        trials[row, below(rng, dim)] = -1.0  # one variable always crosses
        outside = False
        for axis in range(dim):
            x = pool[row, axis]
            v = x + weight * f * (pool[best, axis] - x) + f * (pool[a, axis] - pool[b, axis])
            gene = v if trials[row, axis] < cr else x
            trials[row, axis] = gene
            outside |= (gene < 0) | (gene > 1)
        for axis in range(dim if outside else 0):
            if not 0 <= trials[row, axis] <= 1:
                halfway = (pool[row, axis] + (trials[row, axis] > 1)) / 2
                trials[row, axis] = uniform(rng) if progress < _EXPLORING else halfway


@kernel
def _draw_controls(rng: Rng, mean_f: float, mean_cr: float, progress: float) -> tuple[float, float]:
    """A Cauchy F and a normal CR. Early on, F is held down and CR up."""
    f = 0.0
    while not f > 0:
        f = mean_f + 0.1 * normal(rng) / normal(rng)
    least_cr = 0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0.0
    return min(f, 0.7 if progress < 0.6 else 1.0), min(
        max(mean_cr + 0.1 * normal(rng), least_cr), 1.0
    )


@kernel
def _select(
    rng: Rng,
    pool: Floats,
    scores: Floats,
    archived: int,
    new_size: int,
    memory: Floats,
    slot: int,
    controls: Floats,
    points: Floats,
    costs: Floats,
    violations: Floats,
) -> tuple[int, int]:
    """Return the new size of the archive, and the memory's next slot."""
    size, dim = points.shape
    gains, changed = np.zeros(size), False
    for row in range(size):
        cost, violation = scores[0, row], scores[1, row]
        if better(cost, violation, costs[row], violations[row]):
            continue
        gain = cost - costs[row] if violation == violations[row] else violation - violations[row]
        changed |= gain > 0
        if 0 < gain < math.inf:
            place = len(pool) // 2 + (archived if archived < size else below(rng, size))
            gains[row], archived = gain, min(archived + 1, size)
            for axis in range(dim):
                pool[place, axis] = pool[row, axis]
        scores[0, row], scores[1, row] = costs[row], violations[row]
        for axis in range(dim):
            pool[row, axis] = points[row, axis]
    if changed:
        _sort(pool, scores, size)
    return min(archived, new_size), _learn(memory, slot, controls, gains)


@kernel
def _sort(pool: Floats, scores: Floats, size: int) -> None:
    order = ranked(scores[0, :size], scores[1, :size])
    members, marks = pool[:size].copy(), scores.copy()
    for row in range(size):
        scores[0, row], scores[1, row] = marks[0, order[row]], marks[1, order[row]]
        for axis in range(pool.shape[1]):
            pool[row, axis] = members[order[row], axis]


@kernel
def _learn(memory: Floats, slot: int, controls: Floats, gains: Floats) -> int:
    """Move one slot halfway to the Lehmer mean of the controls, weighted by what they gained."""
    most = 0.0
    for gain in gains:
        most = max(most, gain)
    if most == 0:
        return slot
    for control in range(2):
        squares = total = 0.0
        for row in range(len(gains)):
            squares += gains[row] / most * controls[row, control] ** 2
            total += gains[row] / most * controls[row, control]
        memory[slot, control] = (memory[slot, control] + (squares / total if total else 0.0)) / 2
    return (slot + 1) % (_MEMORY - 1)
