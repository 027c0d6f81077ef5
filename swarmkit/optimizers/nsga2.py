"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002)."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import moocore
import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.heredity import Heredity, inherit
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, uniform
from swarmkit.optimizers.variation import cross_binary, mutate_polynomially


@dataclass(slots=True)
class Parents:
    """The population, best first. A row is a point, its goals and its violation."""

    rng: Rng
    heredity: Heredity | None
    children: Floats
    couples: Ints
    rows: Floats
    arrived: list[Floats] = field(default_factory=list)


class NSGA2(Optimizer[Parents]):
    """Parents and children compete by the rank of their front, and then by the room around them.

    Attributes:
        population: The children in each generation.
        crossover: The chance that two parents are crossed.
        mutation: The chance that each variable mutates; by default, one over their number.
        crossover_eta: The larger, the nearer children lie to their parents.
        mutation_eta: The larger, the smaller the mutations.
    """

    takes_goals: ClassVar[bool] = True

    population: int = Field(default=100, ge=2)
    crossover: float = Field(default=0.9, ge=0, le=1)
    mutation: float | None = Field(default=None, ge=0, le=1)
    crossover_eta: float = Field(default=15.0, ge=0)
    mutation_eta: float = Field(default=20.0, ge=0)

    def start(self, problem: Problem, seed: int) -> Parents:
        """With no parents yet."""
        size = max(self.population, problem.batch)
        size += size % 2
        children, couples = np.empty((size, problem.dim)), np.empty((size, 2), np.int64)
        rows = np.empty((0, problem.dim + problem.goals + 1))
        return Parents(new_rng(seed), Heredity.of(problem), children, couples, rows)

    def ask(self, state: Parents) -> Floats:
        """Breed the next generation. The first is uniform."""
        rng, rows, children = state.rng, state.rows, state.children
        if not len(rows):
            fill_uniform(rng, children)
            return children
        chance = min(1 / children.shape[1], 0.5) if self.mutation is None else self.mutation
        settings = self.crossover, self.crossover_eta, chance, self.mutation_eta
        _breed(rng, rows, *settings, state.couples, children)
        if state.heredity:
            parents = np.ascontiguousarray(rows[:, : children.shape[1]])
            inherit(rng, parents, state.couples, 0, 0.5, children, *state.heredity)
        return children

    def tell(self, state: Parents, points: Floats, costs: Floats, violations: Floats) -> None:
        """Keep the better half of parents and children."""
        self._select(state, [np.column_stack((points, costs, violations))])

    def learn(self, state: Parents, scored: Scored) -> None:
        """The same, whenever a generation's worth has come back."""
        rows = np.column_stack((scored.points, scored.costs, scored.violations))
        state.arrived += [*rows[:, None]]
        if len(state.arrived) >= len(state.children):
            self._select(state, state.arrived)
            state.arrived = []

    def _select(self, state: Parents, new: list[Floats]) -> None:
        rows, (size, dim) = np.concatenate([state.rows, *new]), state.children.shape
        state.rows = rows[crowded_order(np.array(rows[:, dim:-1]), rows[:, -1])[:size]]


def crowded_order(costs: Floats, violations: Floats) -> Ints:
    """The rows, best first: by violation, then by the rank of their front, then by their room."""
    is_feasible = violations == 0
    ranks, rooms = np.full(len(costs), -1), np.zeros(len(costs))
    if is_feasible.any():
        ranks[is_feasible] = moocore.pareto_rank(costs[is_feasible].clip(-1e308, 1e308))
    _crowd(
        costs, ranks, costs.T.argsort(kind="stable"), np.empty((3, len(costs) + 1), np.int64), rooms
    )
    return np.lexsort((-rooms, ranks, violations))


@light_kernel
def _crowd(costs: Floats, ranks: Ints, orders: Ints, scratch: Ints, rooms: Floats) -> None:
    """Add up the gap between each point's neighbours on its front, as a share of each range."""
    first, last, previous = scratch[0], scratch[1], scratch[2]  # of each front
    for goal, order in enumerate(orders):
        for row in order:
            last[ranks[row]], previous[ranks[row]] = row, -1
        for row in order[::-1]:
            first[ranks[row]] = row
        for row in order:
            rank = ranks[row]
            span = costs[last[rank], goal] - costs[first[rank], goal]
            if previous[rank] >= 0 and 0 < span < math.inf:
                gap = (costs[row, goal] - costs[previous[rank], goal]) / span
                rooms[row] += gap
                rooms[previous[rank]] += gap
            if row == first[rank] or row == last[rank]:
                rooms[row] = math.inf
            previous[rank] = row


@light_kernel
def _breed(
    rng: Rng,
    rows: Floats,
    crossover: float,
    crossover_eta: float,
    mutation: float,
    mutation_eta: float,
    couples: Ints,
    children: Floats,
) -> None:
    for child in range(len(children)):
        parent = min(below(rng, len(rows)), below(rng, len(rows)))  # a tournament of two
        couples[child, 0] = couples[child, 1] = parent
        for axis in range(children.shape[1]):
            children[child, axis] = rows[parent, axis]
        if child % 2 and uniform(rng) < crossover:
            couples[child, 1], couples[child - 1, 1] = couples[child - 1, 0], parent
            cross_binary(rng, crossover_eta, children[child - 1], children[child])
    for child in range(len(children)):
        mutate_polynomially(rng, mutation_eta, mutation, children[child])
