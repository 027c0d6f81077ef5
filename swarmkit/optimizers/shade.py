"""What L-SHADE and jSO share: differential evolution that remembers which controls have paid.

Each member breeds a trial with its own step F and crossover rate CR, drawn about a pair from the
memory. The population shrinks linearly with the budget.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel, light_kernel
from swarmkit.optimizers.base import Delegating, Problem, Scored
from swarmkit.optimizers.hops import hop, hops_of
from swarmkit.optimizers.ranking import better, ranked, worst_index
from swarmkit.optimizers.rng import Rng, below, fill_uniform, normal, uniform

_LEAST_SIZE = 4
_MOST_CELLS = 50_000_000  # in a population whose size the user has not set
_NO_CROSSING = -1e9  # L-SHADE's terminal value of a remembered CR


class Rules(NamedTuple):
    """How one generation is bred.

    Attributes:
        elite: The share of the members among which pbest is drawn.
        pull: How much further than F a trial goes towards pbest.
        redraws: Whether a variable that leaves its range is drawn anew, or goes halfway there.
    """

    elite: float
    pull: float = 1.0
    most_f: float = 1.0
    least_cr: float = 0.0
    redraws: bool = False


class Population(ABC):
    """One run. A subclass gives the constants and the rules of its paper.

    Attributes:
        memory: Pairs of F and CR, of which the first `renewed` are, in turn, moved by `rate` to
            those that have paid. The next is at `slot`.
        archive: Members that were replaced: `archived` of them, and up to `room` for each member.
        controls: The F and the CR of each member's latest trial.
    """

    first_memory: ClassVar[list[tuple[float, float]]]
    renewed: ClassVar[int]
    rate: ClassVar[float]
    room: ClassVar[float]

    def __init__(self, rng: Rng, problem: Problem, size: int | None, budget: int) -> None:
        usual = min(self.usual_size(problem.dim, budget), _MOST_CELLS / problem.dim)
        size = max(size or round(max(10, usual)), problem.batch)
        self.first_size, self.last_size = size, max(_LEAST_SIZE, problem.batch)
        self.rng, self.hops, self.budget = rng, hops_of(problem), budget
        self.archived = self.spent = self.slot = 0
        self.members, self.trials = np.zeros((2, size, problem.dim))
        self.archive = np.zeros((int(self.room * size), problem.dim))
        self.costs, self.violations = np.full((2, size), math.inf)
        self.controls, self.everyone = np.full((size, 2), 0.5), np.arange(size)
        self.memory = np.array(self.first_memory)
        fill_uniform(rng, self.members)

    @abstractmethod
    def usual_size(self, dim: int, budget: int) -> float:
        """The first number of members, unless the user sets it."""

    @abstractmethod
    def rules(self, progress: float) -> Rules:
        """When this share of the budget is spent."""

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
        _breed(
            self.rng, self.members, self.costs, self.violations, self.archive, self.archived,
            self.memory, self.controls, self.trials, *self.rules(self.spent / self.budget),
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
            self.rng, self.members, self.costs, self.violations,
            self.archive, self.archived, int(self.room * len(self.members)),
            self.memory, self.slot % self.renewed, self.rate, self.controls,
            rows, points, costs, violations,
        )  # fmt: skip
        if self.first_size > self.last_size:
            left = max(0.0, 1 - self.spent / self.budget)
            self._shrink(round(self.last_size + (self.first_size - self.last_size) * left))

    def learn(self, scored: Scored) -> None:
        """The same for some trials."""
        self.tell(scored.points, scored.costs, scored.violations, scored.rows)

    def _shrink(self, size: int) -> None:
        if size < len(self.members):
            _drop_worst(self.members, self.costs, self.violations, self.controls, size)
            self.members, self.trials = self.members[:size], self.trials[:size]
            self.costs, self.violations = self.costs[:size], self.violations[:size]
            self.everyone = self.everyone[:size]
            self.archived = min(self.archived, int(self.room * size))


class Shade(Delegating[Population]):
    """The optimizer around a `Population`."""

    population: int | None = Field(default=None, ge=_LEAST_SIZE)


@kernel
def _breed(
    rng: Rng,
    members: Floats,
    costs: Floats,
    violations: Floats,
    archive: Floats,
    archived: int,
    memory: Floats,
    controls: Floats,
    trials: Floats,
    elite: float,
    pull: float,
    most_f: float,
    least_cr: float,
    redraws: bool,
) -> None:
    """current-to-pbest/1 with binomial crossover: v = x + pull F (pbest - x) + F (a - b)."""
    size, dim = trials.shape
    order, leaders = ranked(costs, violations), max(2, round(size * elite))
    fill_uniform(rng, trials)
    chances = trials  # each is read just before its gene is written
    for row in range(size):
        slot, f = below(rng, len(memory)), 0.0
        while not f > 0:
            f = min(memory[slot, 0] + 0.1 * normal(rng) / normal(rng), most_f)  # Cauchy
        cr = min(max(memory[slot, 1] + 0.1 * normal(rng), least_cr), 1.0)
        controls[row, 0], controls[row, 1] = f, cr
        pbest, a, b = order[below(rng, leaders)], below(rng, size - 1), row
        a += a >= row
        while (b == row) | (b == a):
            b = below(rng, size + archived)
        chances[row, below(rng, dim)] = -1.0  # one variable always crosses
        outside = False
        for axis in range(dim):
            x, other = members[row, axis], members[b, axis] if b < size else archive[b - size, axis]
            v = x + pull * f * (members[pbest, axis] - x) + f * (members[a, axis] - other)
            trials[row, axis] = gene = v if chances[row, axis] < cr else x
            outside |= (gene < 0) | (gene > 1)
        for axis in range(dim if outside else 0):
            if not 0 <= trials[row, axis] <= 1:
                halfway = (members[row, axis] + (trials[row, axis] > 1)) / 2
                trials[row, axis] = uniform(rng) if redraws else halfway


@kernel
def _select(
    rng: Rng,
    members: Floats,
    costs: Floats,
    violations: Floats,
    archive: Floats,
    archived: int,
    room: int,
    memory: Floats,
    slot: int,
    rate: float,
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
            place = archived if archived < room else below(rng, room)
            gains[row], archived = gain, min(archived + 1, room)
            for axis in range(dim):
                archive[place, axis] = members[row, axis]
        costs[row], violations[row] = cost, violation
        for axis in range(dim):
            members[row, axis] = trials[trial, axis]
    return archived, slot + _remember(memory[slot], rate, controls, gains)


@kernel
def _remember(pair: Floats, rate: float, controls: Floats, gains: Floats) -> bool:
    """Move to the Lehmer mean of the controls, weighted by their gains. Return whether any did."""
    most = 0.0
    for gain in gains:
        most = max(most, gain)
    for control in range(2 if most else 0):
        squares = total = 0.0
        for row in range(len(gains)):
            squares += gains[row] / most * controls[row, control] ** 2
            total += gains[row] / most * controls[row, control]
        if rate == 1 and not (total and pair[control] >= 0):
            pair[control] = _NO_CROSSING
        else:
            pair[control] += rate * ((squares / total if total else 0.0) - pair[control])
    return most > 0


@light_kernel
def _drop_worst(
    members: Floats, costs: Floats, violations: Floats, controls: Floats, size: int
) -> None:
    """The last member takes the place of the worst, so that the others keep their rows."""
    for last in range(len(members) - 1, size - 1, -1):
        worst = worst_index(costs[: last + 1], violations[: last + 1])
        costs[worst], violations[worst] = costs[last], violations[last]
        controls[worst, 0], controls[worst, 1] = controls[last, 0], controls[last, 1]
        for axis in range(members.shape[1]):
            members[worst, axis] = members[last, axis]
