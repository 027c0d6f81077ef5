"""Success-history adaptive differential evolution with a shrinking population.

This is jSO (Brest, Maučec and Bošković 2017), which refines L-SHADE (Tanabe and Fukunaga 2014).
"""

import math

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel, light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.hops import hop, hops_of
from swarmkit.optimizers.ranking import better, ranked, worst_index
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, normal, uniform

_MEMORY = 5  # the last entry stays at 0.9
_LEAST_SIZE = 4
_BUDGET_PER_MEMBER = 150
_MOST_CELLS = 50_000_000  # in a population whose size the user has not set
# A variable that leaves its range is drawn anew in this first part of the run, which keeps the
# bounds from attracting. Later it goes halfway to the bound, as in jSO, to reach optima there.
_EXPLORING = 0.4


class Population:
    """One run.

    Attributes:
        archive: Members that were replaced, of which the first `archived` are in use.
        controls: The F and the CR of each member's latest trial.
        memory: Pairs of F and CR that have paid. The next to be renewed is at `slot`.
    """

    def __init__(self, rng: Rng, problem: Problem, size: int | None, budget: int) -> None:
        usual = 25 * math.log(problem.dim + 1) * math.sqrt(problem.dim)
        most = min(budget / _BUDGET_PER_MEMBER, _MOST_CELLS / problem.dim)
        size = max(size or round(max(10, min(usual, most))), problem.batch)
        self.first_size, self.last_size = size, max(_LEAST_SIZE, problem.batch)
        self.rng, self.hops, self.budget = rng, hops_of(problem), budget
        self.archived = self.spent = self.slot = 0
        self.members, self.trials, self.archive = np.zeros((3, size, problem.dim))
        self.costs, self.violations = np.full((2, size), math.inf)
        self.controls, self.everyone = np.full((size, 2), 0.5), np.arange(size)
        self.memory = np.array([[0.3, 0.8]] * (_MEMORY - 1) + [[0.9, 0.9]])
        fill_uniform(rng, self.members)

    @property
    def done(self) -> bool:
        """Whether the planned budget is spent."""
        return self.spent >= self.budget

    def adopt(self, x: Floats, cost: float, violation: float) -> None:
        """Before the first generation, make a known point a member."""
        self.members[0], self.costs[0], self.violations[0] = x, cost, violation

    def ask(self) -> Floats:
        """One trial for each member. The first are uniform."""
        if not self.spent:
            fill_uniform(self.rng, self.trials)
            return self.trials
        order = ranked(self.costs, self.violations)
        _breed(
            self.rng, self.members, order, self.archive, self.archived,
            self.memory, self.spent / self.budget, self.controls, self.trials,
        )  # fmt: skip
        if self.hops:
            hop(self.rng, self.trials, *self.hops)
        return self.trials

    def tell(
        self, points: Floats, costs: Floats, violations: Floats, rows: Ints | None = None
    ) -> None:
        """Keep the better of each member and its trial, then shrink linearly with the budget."""
        self.spent, rows = self.spent + len(points), self.everyone if rows is None else rows
        self.archived, self.slot = _select(
            self.rng, self.members, self.costs, self.violations, self.archive, self.archived,
            self.memory, self.slot, self.controls, rows, points, costs, violations,
        )  # fmt: skip
        if self.first_size > self.last_size:
            left = max(0.0, 1 - self.spent / self.budget)
            self._shrink(round(self.last_size + (self.first_size - self.last_size) * left))

    def learn(self, scored: Scored) -> None:
        """The same for some trials."""
        self.tell(scored.points, scored.costs, scored.violations, scored.rows)

    def _shrink(self, size: int) -> None:
        """The last member takes the place of the worst, so that the others keep their rows."""
        for last in range(len(self.members) - 1, size - 1, -1):
            worst = worst_index(self.costs, self.violations)
            for array in self.members, self.costs, self.violations, self.controls:
                array[worst] = array[last]
            self.members, self.trials = self.members[:last], self.trials[:last]
            self.costs, self.violations = self.costs[:last], self.violations[:last]
            self.everyone, self.archived = self.everyone[:last], min(self.archived, last)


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

    def learn(self, state: Population, scored: Scored) -> None:
        """The same for some trials."""
        state.learn(scored)


@light_kernel
def _breed(
    rng: Rng,
    members: Floats,
    order: Ints,
    archive: Floats,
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
    chances = trials  # each is read just before its gene is written
    for row in range(size):
        slot = below(rng, _MEMORY)
        f, cr = _draw_controls(rng, memory[slot, 0], memory[slot, 1], progress)
        controls[row, 0], controls[row, 1] = f, cr
        pbest, a, b = order[below(rng, elite)], below(rng, size - 1), row
        a += a >= row
        while (b == row) | (b == a):
            b = below(rng, size + archived)
        chances[row, below(rng, dim)] = -1.0  # one variable always crosses
        outside = False
        for axis in range(dim):
            x, other = members[row, axis], members[b, axis] if b < size else archive[b - size, axis]
            v = x + weight * f * (members[pbest, axis] - x) + f * (members[a, axis] - other)
            trials[row, axis] = gene = v if chances[row, axis] < cr else x
            outside |= (gene < 0) | (gene > 1)
        for axis in range(dim if outside else 0):
            if not 0 <= trials[row, axis] <= 1:
                halfway = (members[row, axis] + (trials[row, axis] > 1)) / 2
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
    members: Floats,
    costs: Floats,
    violations: Floats,
    archive: Floats,
    archived: int,
    memory: Floats,
    slot: int,
    controls: Floats,
    rows: Ints,
    trials: Floats,
    new_costs: Floats,
    new_violations: Floats,
) -> tuple[int, int]:
    """Return the new size of the archive, and the memory's next slot."""
    size, dim = members.shape
    gains = np.zeros(size)
    for trial, asked in enumerate(rows):
        row = asked if asked < size else asked % size  # it may have shrunk since
        cost, violation = new_costs[trial], new_violations[trial]
        if better(costs[row], violations[row], cost, violation):
            continue
        gain = costs[row] - cost if violations[row] == violation else violations[row] - violation
        if 0 < gain < math.inf:
            place = archived if archived < size else below(rng, size)
            gains[row], archived = gain, min(archived + 1, size)
            for axis in range(dim):
                archive[place, axis] = members[row, axis]
        costs[row], violations[row] = cost, violation
        for axis in range(dim):
            members[row, axis] = trials[trial, axis]
    return archived, _remember(memory, slot, controls, gains)


@kernel
def _remember(memory: Floats, slot: int, controls: Floats, gains: Floats) -> int:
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
