"""The Artificial Bee Colony (Karaboga and Basturk 2007, J. Global Optimization 39:459).

The employed bees of a cycle are one batch, and its onlookers the next.
"""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.ranking import better
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, uniform

_COST, _VIOLATION, _FAILURES, _WHEEL = range(4)  # the rows of `Colony.records`


@dataclass(slots=True)
class Colony:
    """The food sources, and which of them each employed bee and each onlooker visits."""

    rng: Rng
    limit: int
    sources: Floats
    records: Floats
    bees: Floats
    employed: Ints
    onlookers: Ints
    asks: int = 0

    def visited(self, ask: int) -> Ints:
        """The source of each bee. The first batch finds the sources."""
        return self.onlookers if ask % 2 and ask > 1 else self.employed


class ABC(Optimizer[Colony]):
    """Bees change one variable of a food source at a time, and visit the better ones more often.

    Attributes:
        population: The number of bees. Half are employed, each at a source of its own.
        limit: The visits without a gain after which a source is left. By default, the number of
            sources times that of variables.
    """

    population: int = Field(default=50, ge=4)
    limit: int | None = Field(default=None, ge=1)

    def start(self, problem: Problem, seed: int) -> Colony:
        """Spread the sources uniformly."""
        rng, size = new_rng(seed), max(self.population // 2, problem.batch)
        sources, records = np.empty((size, problem.dim)), np.zeros((4, size))
        fill_uniform(rng, sources)
        records[[_COST, _VIOLATION]] = math.inf
        limit = self.limit or size * problem.dim
        return Colony(rng, limit, sources, records, sources.copy(), *np.tile(range(size), (2, 1)))

    def ask(self, state: Colony) -> Floats:
        """Send out the employed bees, with at most one scout; or else the onlookers."""
        state.asks += 1
        if state.asks > 1:
            _send(
                state.rng, state.sources, state.records, state.visited(state.asks),
                state.asks % 2, state.limit, state.bees,
            )  # fmt: skip
        return state.bees

    def tell(self, state: Colony, points: Floats, costs: Floats, violations: Floats) -> None:
        """Move each source to its bee, if that found better."""
        _select(state.sources, state.records, state.visited(state.asks), points, costs, violations)

    def learn(self, state: Colony, scored: Scored) -> None:
        """The same for some bees."""
        visited, scores = state.visited(scored.ask)[scored.rows], (scored.costs, scored.violations)
        _select(state.sources, state.records, visited, scored.points, *scores)


@light_kernel
def _send(
    rng: Rng, x: Floats, records: Floats, visited: Ints, onlooking: int, limit: int, v: Floats
) -> None:
    size, dim = x.shape
    if onlooking:
        _choose(rng, records, visited)
    scout = 0
    for bee, i in enumerate(visited):
        for axis in range(dim):
            v[bee, axis] = x[i, axis]
        j, k, phi = below(rng, dim), below(rng, size - 1), 2 * uniform(rng) - 1
        k += k >= i
        v[bee, j] = min(max(x[i, j] + phi * (x[i, j] - x[k, j]), 0.0), 1.0)  # (2.2)
        scout = i if records[_FAILURES, i] > records[_FAILURES, scout] else scout
    if not onlooking and records[_FAILURES, scout] > limit:
        fill_uniform(rng, v[scout])
        records[_COST, scout], records[_VIOLATION, scout] = math.inf, math.inf
        records[_FAILURES, scout] = 0


@light_kernel
def _choose(rng: Rng, records: Floats, visited: Ints) -> None:
    """Each source with a chance in proportion to its fitness, (2.1); an infeasible one hardly."""
    wheel, total = records[_WHEEL], 0.0
    for i in range(len(wheel)):
        cost = records[_COST, i]
        fitness = 1 / (1 + cost) if cost >= 0 else 1 + min(-cost, 1e300)
        wheel[i] = total = total + max(fitness * (records[_VIOLATION, i] == 0), 1e-300)
    for bee in range(len(visited)):
        spin, i, left = uniform(rng) * total, 0, len(wheel)
        while left > 1:  # a bisection without a branch
            i += left // 2 * (wheel[i + left // 2 - 1] <= spin)
            left -= left // 2
        visited[bee] = i


@light_kernel
def _select(
    x: Floats, records: Floats, visited: Ints, v: Floats, costs: Floats, violations: Floats
) -> None:
    for bee, i in enumerate(visited):
        records[_FAILURES, i] += 1
        if better(costs[bee], violations[bee], records[_COST, i], records[_VIOLATION, i]):
            records[_COST, i], records[_VIOLATION, i] = costs[bee], violations[bee]
            records[_FAILURES, i] = 0
            for axis in range(x.shape[1]):
                x[i, axis] = v[bee, axis]
