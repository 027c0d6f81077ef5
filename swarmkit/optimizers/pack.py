"""What wolves and whales share: a pack that follows the best points so far.

Their equations multiply a position by a random number, so a step's length depends on where the
origin is. They therefore work in the user's coordinates, as published.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.ranking import better
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng


@dataclass(slots=True)
class Pack:
    """Where the hunters are, and the three best points so far, with their cost and violation."""

    rng: Rng
    budget: int
    bounds: Floats  # a row of lower ones, and a row of upper ones
    positions: Floats
    leaders: Floats
    scores: Floats
    draws: Floats  # room for the random numbers of one hunter's move
    spent: int = 0


class Hunt(Optimizer[Pack]):
    """A pack whose coefficient `a` falls from 2 to 0 over the budget.

    Attributes:
        population: The number of hunters.
    """

    user_coordinates: ClassVar[bool] = True
    population: int = Field(default=30, ge=3)

    def start(self, problem: Problem, seed: int) -> Pack:
        """Make a pack that has no leader yet."""
        bounds, size = np.array([problem.lower, problem.upper]), max(self.population, problem.batch)
        positions, leaders, draws = (np.zeros((rows, problem.dim)) for rows in (size, 3, 6))
        scores = np.full((3, 2), math.inf)
        return Pack(new_rng(seed), problem.budget, bounds, positions, leaders, scores, draws)

    def ask(self, state: Pack) -> Floats:
        """Move every hunter; anywhere, until one has found something."""
        cost, violation = state.scores.item(0), state.scores.item(1)
        if (violation or cost) < math.inf:
            self._move(state, 2 * max(1 - state.spent / state.budget, 0.0))
        else:
            fill_uniform(state.rng, shares := np.empty_like(state.positions))
            lower, upper = state.bounds
            state.positions = np.minimum(lower + shares * (upper - lower), upper)
        return state.positions

    @abstractmethod
    def _move(self, pack: Pack, a: float) -> None: ...

    def tell(self, state: Pack, points: Floats, costs: Floats, violations: Floats) -> None:
        """Update the leaders."""
        state.positions = points
        state.spent += len(points)
        _promote(state.leaders, state.scores, points, costs, violations)

    def learn(self, state: Pack, scored: Scored) -> None:
        """The same for some hunters, which may have moved on since."""
        state.spent += len(scored.rows)
        _promote(state.leaders, state.scores, scored.points, scored.costs, scored.violations)


@light_kernel
def _promote(
    leaders: Floats, scores: Floats, points: Floats, costs: Floats, violations: Floats
) -> None:
    for row in range(len(points)):
        for place in range(len(leaders) - 1, -1, -1):
            if not better(costs[row], violations[row], scores[place, 0], scores[place, 1]):
                break
            down = min(place + 1, len(leaders) - 1)
            scores[down, 0], scores[down, 1] = scores[place, 0], scores[place, 1]
            scores[place, 0], scores[place, 1] = costs[row], violations[row]
            for axis in range(points.shape[1]):
                leaders[down, axis], leaders[place, axis] = leaders[place, axis], points[row, axis]
