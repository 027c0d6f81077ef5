"""Auto's plan: which method runs next, from where, and for how long.

Allowances are in evaluations per variable, or in shares of what is left.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Protocol

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.axes import AxisSearch
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.cmaes import MOST_GROWTH, Evolution, somewhere, usual_size
from swarmkit.optimizers.de import Population
from swarmkit.optimizers.descent import Descent
from swarmkit.optimizers.ranking import best_index
from swarmkit.optimizers.rng import Rng

_MOST_SQUARE = 2000  # variables, for the methods whose batches grow with their square
_DESCENT = 400
_AMPLE = 3000  # a budget with room for what seldom pays
_CONVERGENCE = 270  # about what CMA-ES needs to converge, for each usual population
_FIRST_GROWTH = 4
_DE_LEAST, _DE_SHARE = 450, 0.45
_LOCAL_SHARE = 0.15
_POLISH, _POLISH_SHARES = 100, (0.04, 0.15)


class Stage(Protocol):
    """One run of one method."""

    @property
    def done(self) -> bool:
        """Whether it has no more to gain."""

    def ask(self) -> Floats:
        """Its next points."""

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Their scores."""


class Sample:
    """One batch of random points, of which it keeps the best."""

    def __init__(self, rng: Rng, problem: Problem, size: int) -> None:
        self.points = somewhere(rng, (max(size, problem.batch), problem.dim))
        self.x, self.cost, self.constrained, self.done = self.points[0], math.inf, False, False

    def ask(self) -> Floats:
        """The points."""
        return self.points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Keep the best, and note whether a constraint was broken."""
        best = best_index(costs, violations)
        self.x, self.cost = points[best].copy(), math.inf if violations[best] else costs.item(best)
        self.constrained, self.done = bool(violations[violations < math.inf].any()), True


Step = tuple[Stage, float] | None  # a stage and its allowance, or None if it does not apply


class Plan:
    """The present stage, the best point so far, and the steps that are still to come."""

    def __init__(self, rng: Rng, problem: Problem) -> None:
        self.rng, self.problem, self.dim = rng, problem, problem.dim
        self.sample = Sample(rng, problem, max(len(problem.starts), usual_size(self.dim)))
        self.stage: Stage = self.sample
        self.x, self.best = self.sample.x, (math.inf, math.inf)  # as (violation, cost)
        self.spent = self.asked = 0
        self.began, self.improved, self.until = 0, 0, math.inf  # as counts of evaluations
        self.step: Callable[[Plan], Step] = Plan._begin
        self.agenda: list[Callable[[Plan], Step]] = [Plan._begin]
        self.used = Counter[Callable[[Plan], Step]]()
        self.growth, self.smooth = 1.0, False
        reserve = np.clip(_POLISH * self.dim / problem.budget, *_POLISH_SHARES)
        self.polish_at = float(problem.budget * (1 - reserve))

    @property
    def left(self) -> float:
        """The budget that is left, for each variable."""
        return (self.problem.budget - self.spent) / self.dim

    @property
    def cost(self) -> float:
        """The least feasible cost so far."""
        return math.inf if self.best[0] else self.best[1]

    def advance(self) -> None:
        """Start the next step that applies."""
        self.used[self.step] += self.spent - self.began
        if isinstance(self.stage, Descent):
            self.smooth = self.stage.converged
        if self.spent >= self.polish_at > self.began > 0:
            self.agenda = [Plan._polish]
        step = None
        while step is None:
            self.step = self.agenda.pop(0) if self.agenda else self._choose()
            step = self.step(self)
        self.stage, allowance = step
        self.began, self.until = self.spent, self.spent + allowance * self.dim
        if self.spent < self.polish_at and not isinstance(self.stage, Population):
            self.until = min(self.until, self.polish_at)

    def _choose(self) -> Callable[["Plan"], Step]:
        """After the opening: restarts, local ones among them if descents converge."""
        local = self.used[Plan._scout] + self.used[Plan._descend_anew]
        if self.smooth and (local < _LOCAL_SHARE * self.spent or self.left < _CONVERGENCE):
            return Plan._scout
        return Plan._restart

    def _begin(self) -> Step:
        """Slopes and sums mean little among discrete values or at the edge of the feasible."""
        if self.problem.levels.max() > 1:
            self.agenda = [Plan._breed_only]
        elif self.sample.constrained or self.dim > _MOST_SQUARE:
            self.agenda = [Plan._evolve_small, Plan._breed]
        else:
            self.agenda = [Plan._descend, Plan._search_axes, Plan._evolve, Plan._breed]
        return None

    def _descend(self) -> Step:
        if self.cost == math.inf or self.left < 4:
            return None
        return Descent(self.problem, self.x, self.cost), _DESCENT

    def _search_axes(self) -> Step:
        if self.cost == math.inf or self.left < 20:
            return None
        return AxisSearch(self.rng, self.x, always=self.left > _AMPLE), max(self.left / 2, 100)

    def _evolve(self) -> Step:
        """The easy functions are solved by now, so the first population is a large one."""
        return self._evolution(self.x, min(_FIRST_GROWTH, self.left / _CONVERGENCE), math.inf)

    def _evolve_small(self) -> Step:
        return self._evolution(self.x, 1, math.inf)

    def _breed(self) -> Step:
        if self.left < _DE_LEAST:
            return None
        allowance = max(_DE_LEAST, _DE_SHARE * self.left)
        return Population(self.rng, self.problem, None, int(allowance * self.dim)), allowance

    def _breed_only(self) -> Step:
        allowance = 0.6 * self.left if self.left > _AMPLE else self.left
        population = Population(self.rng, self.problem, None, max(1, int(allowance * self.dim)))
        population.adopt(self.x, self.best[1], self.best[0])
        return population, allowance

    def _scout(self) -> Step:
        self.agenda, self.sample = [Plan._descend_anew], Sample(self.rng, self.problem, self.dim)
        return self.sample, math.inf

    def _descend_anew(self) -> Step:
        if self.sample.cost == math.inf:
            return None
        return Descent(self.problem, self.sample.x, self.sample.cost, self.cost), _DESCENT / 4

    def _restart(self) -> Step:
        """Twice the population, if it has time to find its basin; the polish does the rest."""
        growth = min(2 * self.growth, 2 * self.left / _CONVERGENCE, MOST_GROWTH)
        return self._evolution(somewhere(self.rng, (self.dim,)), growth, self.cost)

    def _polish(self) -> Step:
        """Let a leading run finish, or search closely around the best point."""
        if self.improved > self.began and not self.stage.done:
            return self.stage, math.inf
        return Evolution(self.rng, self.problem, self.x, 0.003, usual_size(self.dim)), math.inf

    def _evolution(self, mean: Floats, growth: float, rival: float) -> Step:
        self.growth = max(growth, 1.0)
        size = 2 * round(self.growth * usual_size(self.dim) / 2)  # even, to share among workers
        return Evolution(self.rng, self.problem, mean, 0.2, size, rival), math.inf
