"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002)."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored, joined
from swarmkit.optimizers.dominance import crowded_order
from swarmkit.optimizers.heredity import Heredity, inherit
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, uniform
from swarmkit.optimizers.variation import cross_binary, mutate_polynomially


@dataclass(slots=True)
class Parents:
    """The population, best first, and the children that wait to compete with it."""

    rng: Rng
    heredity: Heredity | None
    children: Floats
    couples: Ints
    x: Floats
    costs: Floats
    violations: Floats
    arrived: list[Scored] = field(default_factory=list)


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
        none = np.empty((0, problem.dim)), np.empty((0, problem.goals)), np.empty(0)
        return Parents(new_rng(seed), Heredity.of(problem), children, couples, *none)

    def ask(self, state: Parents) -> Floats:
        """Breed the next generation. The first is uniform."""
        rng, children = state.rng, state.children
        if not len(state.x):
            fill_uniform(rng, children)
            return children
        chance = min(1 / children.shape[1], 0.5) if self.mutation is None else self.mutation
        settings = self.crossover, self.crossover_eta, chance, self.mutation_eta
        _breed(rng, state.x, *settings, state.couples, children)
        if state.heredity:
            inherit(rng, state.x, state.couples, 0, 0.5, children, *state.heredity)
        return children

    def tell(self, state: Parents, points: Floats, costs: Floats, violations: Floats) -> None:
        """Keep the better half of parents and children."""
        costs = np.concatenate((state.costs, costs.reshape(len(points), -1)))
        violations = np.concatenate((state.violations, violations))
        kept = crowded_order(costs, violations)[: len(state.children)]
        state.x = np.concatenate((state.x, points)).take(kept, 0)
        state.costs, state.violations = costs.take(kept, 0), violations[kept]

    def learn(self, state: Parents, scored: Scored) -> None:
        """The same, whenever a generation's worth has come back."""
        state.arrived.append(scored.copy())
        if sum(len(each.rows) for each in state.arrived) >= len(state.children):
            self.tell(state, *joined(state.arrived))
            state.arrived = []


@light_kernel
def _breed(
    rng: Rng,
    parents: Floats,
    crossover: float,
    crossover_eta: float,
    mutation: float,
    mutation_eta: float,
    couples: Ints,
    children: Floats,
) -> None:
    for child in range(len(children)):
        parent = min(below(rng, len(parents)), below(rng, len(parents)))  # a tournament of two
        couples[child, 0] = couples[child, 1] = parent
        for axis in range(children.shape[1]):
            children[child, axis] = parents[parent, axis]
        if child % 2 and uniform(rng) < crossover:
            couples[child, 1], couples[child - 1, 1] = couples[child - 1, 0], parent
            cross_binary(rng, crossover_eta, children[child - 1], children[child])
    for child in range(len(children)):
        mutate_polynomially(rng, mutation_eta, mutation, children[child])
