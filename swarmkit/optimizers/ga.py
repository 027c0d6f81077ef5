"""A real-coded genetic algorithm.

Tournaments of two, blend crossover (Eshelman and Schaffer 1993), non-uniform mutation
(Michalewicz 1992) and one elite. `heredity.py` has what differs for orders, bits and choices.
"""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel, light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.crossovers import Name
from swarmkit.optimizers.heredity import Heredity, inherit
from swarmkit.optimizers.hops import Hops, hop, hops_of
from swarmkit.optimizers.ranking import best_index, better, worst_index
from swarmkit.optimizers.rng import Rng, below, fill_uniform, new_rng, uniform


@dataclass(slots=True)
class Family:
    """The parents of the next generation, with their scores."""

    rng: Rng
    budget: int
    hops: Hops | None
    heredity: Heredity | None
    couples: Ints  # each child's parents
    children: Floats
    parents: Floats
    costs: Floats
    violations: Floats
    mutants: Ints  # room for the genes that mutate
    draws: Floats  # and for a random number a gene
    spent: int = 0


class GA(Optimizer[Family]):
    """Children blend two parents that won tournaments, and mutate less as the budget runs out.

    Attributes:
        population: The children in each generation.
        crossover: The chance that a child blends two parents, rather than copying one.
        mutation: The chance that each gene mutates; for orders, bits and choices, that a child
            makes one move.
        blend: How far beyond its parents a gene may fall, as a share of their distance.
        decay: How fast mutations shrink over the budget.
        order_crossover: For permutations: order, partly mapped or cycle crossover.
    """

    population: int = Field(default=20, ge=2)
    crossover: float = Field(default=0.7, ge=0, le=1)
    mutation: float = Field(default=0.1, ge=0, le=1)
    blend: float = Field(default=0.5, ge=0)
    decay: float = Field(default=5.0, ge=0)
    order_crossover: Name = "ox"

    def start(self, problem: Problem, seed: int) -> Family:
        """Make a population that any scored child replaces."""
        size = max(self.population, problem.batch)
        costs, violations = np.full((2, size), math.inf)
        children, parents, draws = np.zeros((3, size, problem.dim))
        return Family(
            new_rng(seed),
            problem.budget,
            hops_of(problem),
            Heredity.of(problem),
            np.empty((size, 2), np.int64),
            children,
            parents,
            costs,
            violations,
            mutants=np.empty(children.size, np.int64),
            draws=draws.ravel(),
        )

    def ask(self, state: Family) -> Floats:
        """Breed the next generation. The first is uniform."""
        if state.spent == 0:
            fill_uniform(state.rng, state.children)
            state.parents[:] = state.children
        else:
            _breed(
                state.rng,
                state.parents,
                state.costs,
                state.violations,
                self.crossover,
                self.blend,
                self.mutation,
                max(1.0 - state.spent / state.budget, 0.0) ** self.decay,
                state.couples,
                state.children,
                state.mutants,
                state.draws,
            )
            if state.hops:
                hop(state.rng, state.children, *state.hops)
            if state.heredity:
                kind = get_args(Name).index(self.order_crossover)
                inherit(
                    state.rng, state.parents, state.couples, kind, self.mutation,
                    state.children, *state.heredity,
                )  # fmt: skip
        return state.children

    def tell(self, state: Family, points: Floats, costs: Floats, violations: Floats) -> None:
        """Replace the parents by their children."""
        _succeed(state.parents, state.costs, state.violations, points, costs, violations)
        state.spent += len(points)

    def learn(self, state: Family, scored: Scored) -> None:
        """Each child replaces the parent in its row as it comes, unless that is a better elite."""
        for row, x, cost, violation in scored:
            is_elite = row == best_index(state.costs, state.violations)
            if not (is_elite and better(state.costs[row], state.violations[row], cost, violation)):
                state.parents[row], state.costs[row], state.violations[row] = x, cost, violation
            state.spent += 1


@light_kernel
def _breed(
    rng: Rng,
    parents: Floats,
    costs: Floats,
    violations: Floats,
    crossover: float,
    blend: float,
    mutation: float,
    reach: float,
    couples: Ints,
    children: Floats,
    mutants: Ints,
    draws: Floats,
) -> None:
    fill_uniform(rng, children)
    for child in range(len(children)):
        mother, father = _tournament(rng, costs, violations), _tournament(rng, costs, violations)
        if uniform(rng) >= crossover:
            father = mother
        couples[child, 0], couples[child, 1] = mother, father
        for gene in range(children.shape[1]):
            share = children[child, gene] * (1.0 + 2.0 * blend) - blend
            distance = parents[father, gene] - parents[mother, gene]
            children[child, gene] = reflect(parents[mother, gene] + share * distance)
    _mutate(rng, children, mutation, reach, mutants, draws)


@kernel
def _tournament(rng: Rng, costs: Floats, violations: Floats) -> int:
    a, b = below(rng, len(costs)), below(rng, len(costs))
    return a if better(costs[a], violations[a], costs[b], violations[b]) else b


@light_kernel
def _mutate(
    rng: Rng, children: Floats, mutation: float, reach: float, mutants: Ints, draws: Floats
) -> None:
    """Move some genes towards a bound, by the share 1 - r^reach of the way, with r uniform."""
    genes, count = children.flat, 0
    fill_uniform(rng, draws)
    # Listing the mutants first spares a branch for each gene that the processor cannot predict.
    for gene in range(children.size):
        mutants[count] = gene
        count += draws[gene] < mutation
    for gene in mutants[:count]:
        bound = float(below(rng, 2))
        genes[gene] += (bound - genes[gene]) * (1.0 - math.pow(uniform(rng), reach))


@light_kernel
def _succeed(
    parents: Floats,
    costs: Floats,
    violations: Floats,
    children: Floats,
    new_costs: Floats,
    new_violations: Floats,
) -> None:
    """Children replace parents, but the best parent stays in place of a worse worst child."""
    elite, worst = best_index(costs, violations), worst_index(new_costs, new_violations)
    stays = better(costs[elite], violations[elite], new_costs[worst], new_violations[worst])
    for row in range(len(parents)):
        if stays and row == elite:
            continue
        child = elite if stays and row == worst else row
        costs[row], violations[row] = new_costs[child], new_violations[child]
        for gene in range(parents.shape[1]):
            parents[row, gene] = children[child, gene]
