"""The Fruit Fly Optimization Algorithm (Pan 2012, Knowledge-Based Systems 26:69)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Bools, Floats
from swarmkit._core.compiled import inline_kernel, light_kernel
from swarmkit.optimizers import reciprocal
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.hops import Hops, hop, hops_of
from swarmkit.optimizers.ranking import best_index, better
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng


@dataclass(slots=True)
class Swarm:
    """The last generation of flies with their scores, and the best location found so far."""

    problem: Problem
    rng: Rng
    hops: Hops | None
    flies: Floats
    costs: Floats
    violations: Floats
    location: Floats
    score: Floats  # the location's cost and violation
    in_better: Bools  # which flies are in LFOA's better subswarm
    draws: Floats  # room for the random numbers of one generation
    located: bool = False
    spent: int = 0


class FOA(Optimizer[Swarm]):
    """Flies search at random around the best location, within a radius that shrinks.

    Attributes:
        population: The flies in each generation.
        radius: The first search radius, as a share of each variable's range.
        final_radius: The radius at the end of the budget. It shrinks geometrically.
        coding: "direct" flies live in the search space. "reciprocal" is Pan's published form,
            which can only find positive values and drifts to 0: see `optimizers.reciprocal`.
    """

    population: int = Field(default=20, ge=2)
    radius: float = Field(default=0.5, gt=0)
    final_radius: float = Field(default=0.5e-6, gt=0)
    coding: Literal["direct", "reciprocal"] = "direct"

    def start(self, problem: Problem, seed: int) -> Swarm:
        """Make a swarm that has no location yet."""
        size = max(self.population, problem.batch)
        dim = problem.dim if self.coding == "direct" else 2 * problem.dim
        costs, violations = np.full((2, size), math.inf)
        return Swarm(
            problem,
            new_rng(seed),
            hops_of(problem),
            np.empty((size, dim)),
            costs,
            violations,
            location=np.zeros(dim),
            score=np.full(2, math.inf),
            in_better=np.zeros(size, bool),
            draws=np.empty((2, size, dim)),
        )

    def ask(self, state: Swarm) -> Floats:
        """Send out the next generation; anywhere, until a fly has found something."""
        direct = self.coding == "direct"
        if state.located:
            progress = state.spent / state.problem.budget
            self._fly(state, self.radius * (self.final_radius / self.radius) ** progress, direct)
            if state.hops and direct:
                hop(state.rng, state.flies, *state.hops)
        else:
            fill_uniform(state.rng, state.flies)
        return state.flies if direct else reciprocal.to_points(state.flies, state.problem)

    def _fly(self, swarm: Swarm, radius: float, bounded: bool) -> None:
        _scatter(swarm.rng, swarm.flies, swarm.location, radius, bounded)

    def tell(self, state: Swarm, points: Floats, costs: Floats, violations: Floats) -> None:
        """Move the location to the best fly, if that is an improvement."""
        if self.coding == "direct":
            state.flies = points
        else:
            reciprocal.move_to(state.flies, points, state.problem)
        state.costs, state.violations = costs, violations
        state.spent += len(points)
        state.located = _relocate(state.flies, costs, violations, state.location, state.score)

    def learn(self, state: Swarm, scored: Scored) -> None:
        """The same for some flies."""
        rows, flies, scores = scored.rows, scored.points, (scored.costs, scored.violations)
        if self.coding != "direct":
            reciprocal.move_to(flies := state.flies[rows], scored.points, state.problem)
        state.flies[rows], state.costs[rows], state.violations[rows] = flies, *scores
        state.spent += len(rows)
        state.located = _relocate(flies, *scores, state.location, state.score)


@light_kernel
def _scatter(rng: Rng, flies: Floats, location: Floats, radius: float, bounded: bool) -> None:
    fill_uniform(rng, flies)
    for fly in range(len(flies)):
        x = flies[fly]
        foa_move(x, location, radius, x, bounded)


@inline_kernel
def foa_move(x: Floats, b: Floats, radius: float, uniform: Floats, bounded: bool) -> None:
    """x' = b + a uniform step within the radius, where b is the location."""
    for axis in range(len(b)):
        moved = b[axis] + radius * (2.0 * uniform[axis] - 1.0)
        x[axis] = reflect(moved) if bounded else moved


@light_kernel
def _relocate(
    flies: Floats, costs: Floats, violations: Floats, location: Floats, score: Floats
) -> bool:
    """Update the location and its score, and return whether that score gives any guidance."""
    best = best_index(costs, violations)
    if better(costs[best], violations[best], score[0], score[1]):
        score[0], score[1] = costs[best], violations[best]
        for axis in range(len(location)):
            location[axis] = flies[best, axis]
    return bool(score[1] < math.inf and (score[1] > 0 or score[0] < math.inf))
