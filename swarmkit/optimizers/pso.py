"""Particle swarm optimization with a falling inertia weight (Shi and Eberhart 1998)."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.hops import Hops, hop, hops_of
from swarmkit.optimizers.ranking import best_index, better
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng


@dataclass(slots=True)
class Particles:
    """Where the particles are and are heading, and the best point that each has seen."""

    rng: Rng
    budget: int
    hops: Hops | None
    positions: Floats
    velocities: Floats
    bests: Floats
    costs: Floats
    violations: Floats
    draws: Floats  # room for the random numbers of one move
    everyone: Ints  # 0, 1, 2, ...
    leader: int = 0
    has_begun: bool = False
    spent: int = 0


class PSO(Optimizer[Particles]):
    """Particles are drawn to their own best point and to the swarm's.

    Attributes:
        population: The number of particles.
        c1: The pull of a particle's own best point.
        c2: The pull of the swarm's best point.
        inertia: The share of its velocity that a particle keeps, at first.
        final_inertia: That share at the end of the budget. It changes linearly.
        max_speed: The longest step, as a share of each variable's range.
    """

    population: int = Field(default=20, ge=2)
    c1: float = Field(default=1.5, ge=0)
    c2: float = Field(default=1.7, ge=0)
    inertia: float = Field(default=0.9, ge=0)
    final_inertia: float = Field(default=0.4, ge=0)
    max_speed: float = Field(default=0.2, gt=0)

    def start(self, problem: Problem, seed: int) -> Particles:
        """Give the particles uniform positions and velocities."""
        rng, size = new_rng(seed), max(self.population, problem.batch)
        positions, velocities = np.empty((2, size, problem.dim))
        fill_uniform(rng, positions)
        fill_uniform(rng, velocities)
        velocities = self.max_speed * (2.0 * velocities - 1.0)
        costs, violations = np.full((2, size), math.inf)
        bests, draws = positions.copy(), np.empty((2, size, problem.dim))
        return Particles(
            rng,
            problem.budget,
            hops_of(problem),
            positions,
            velocities,
            bests,
            costs,
            violations,
            draws,
            np.arange(size),
        )

    def ask(self, state: Particles) -> Floats:
        """Move every particle one step."""
        if not state.has_begun:
            state.has_begun = True
            return state.positions
        inertia = self.inertia + (self.final_inertia - self.inertia) * state.spent / state.budget
        _move(
            state.rng,
            state.draws,
            state.positions,
            state.velocities,
            state.bests,
            state.leader,
            inertia,
            self.c1,
            self.c2,
            self.max_speed,
        )
        if state.hops:
            hop(state.rng, state.positions, *state.hops)
        return state.positions

    def tell(self, state: Particles, points: Floats, costs: Floats, violations: Floats) -> None:
        """Update each particle's best point, and the swarm's."""
        state.positions = points
        state.spent += len(points)
        state.leader = _remember(
            state.bests, state.costs, state.violations, state.everyone, points, costs, violations
        )

    def learn(self, state: Particles, scored: Scored) -> None:
        """The same for some particles, which may have moved on since."""
        state.spent += len(scored.rows)
        state.leader = _remember(
            state.bests, state.costs, state.violations,
            scored.rows, scored.points, scored.costs, scored.violations,
        )  # fmt: skip


@light_kernel
def _move(
    rng: Rng,
    draws: Floats,
    positions: Floats,
    velocities: Floats,
    bests: Floats,
    leader: int,
    inertia: float,
    c1: float,
    c2: float,
    max_speed: float,
) -> None:
    size, dim = positions.shape
    fill_uniform(rng, draws)
    for particle in range(size):
        for axis in range(dim):
            x = positions[particle, axis]
            own = c1 * draws[0, particle, axis] * (bests[particle, axis] - x)
            social = c2 * draws[1, particle, axis] * (bests[leader, axis] - x)
            speed = inertia * velocities[particle, axis] + own + social
            speed = min(max(speed, -max_speed), max_speed)
            inside = reflect(x + speed)
            positions[particle, axis] = inside
            velocities[particle, axis] = speed if inside == x + speed else -speed


@light_kernel
def _remember(
    bests: Floats,
    costs: Floats,
    violations: Floats,
    particles: Ints,
    points: Floats,
    new_costs: Floats,
    new_violations: Floats,
) -> int:
    """Keep each particle's best point, and return the leading particle.

    Ties go to the new point, so that particles travel on across plateaus and failures.
    """
    for row, particle in enumerate(particles):
        if not better(costs[particle], violations[particle], new_costs[row], new_violations[row]):
            costs[particle], violations[particle] = new_costs[row], new_violations[row]
            for axis in range(points.shape[1]):
                bests[particle, axis] = points[row, axis]
    return best_index(costs, violations)
