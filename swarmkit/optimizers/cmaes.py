"""Active CMA-ES, restarted with a doubled population each time (Auger and Hansen 2005)."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit._core.linalg import padded
from swarmkit.optimizers.base import MAX_CELLS, Optimizer, Problem, Scored
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.covariance import adapt, defaults, inject, sample
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng

_MOST_FULL = 100  # variables, above which C is diagonal by default
MOST_GROWTH = 512
_PATIENCE = 3  # reviews
# The first generations learn from points as mirrored, or an optimum near a bound would compete with
# its own image. Later ones learn from them as sampled, or one on a bound would never be reached.
_EARLY = 8


def usual_size(dim: int) -> int:
    """Hansen's default population."""
    return 4 + int(3 * math.log(dim))


def somewhere(rng: Rng, shape: tuple[int, ...]) -> Floats:
    """Random places to start from, with room to move in every direction."""
    points = np.empty(shape)
    fill_uniform(rng, points)
    return 0.1 + 0.8 * points


class Evolution:
    """One run. It is `done` once it has converged or stalled, or cannot catch up with `rival`."""

    def __init__(
        self,
        rng: Rng,
        problem: Problem,
        mean: Floats,
        sigma: float,
        size: int,
        rival: float = math.inf,
        diagonal: bool | None = None,
    ) -> None:
        n, size = problem.dim, max(size, problem.batch)
        diagonal = n > _MOST_FULL if diagonal is None else diagonal
        checks.within_limit(
            "numbers in a full covariance matrix", n * n * (not diagonal), MAX_CELLS
        )
        self.rng, self.sigma, self.rival, self.done = rng, sigma, rival, False
        self.weights, self.rates = defaults(n, size, diagonal)
        self.mean = np.array(mean, float)
        self.p_sigma, self.p_c, self.least_deviation = np.zeros((3, n))
        # Integers keep enough spread to reach their neighbours now and then, and choices more.
        self.discrete = problem.levels > 0
        spread = min(0.25, self.rates.mu_eff / n)
        self.least_deviation[self.discrete] = spread / problem.levels[self.discrete]
        self.least_deviation += 0.15 * problem.unordered / max(1, problem.unordered.sum())
        self.covariance = np.ones((1, padded(n))) if diagonal else np.eye(n, padded(n))
        self.factor = self.covariance.copy()
        self.z, self.y = np.zeros((2, size, padded(n)))
        self.points = np.empty((size, n))
        self.arrived: list[tuple[int, Floats, float, float]] = []
        self.generation, self.period, self.stalls = 0, 10 + 30 * n // size, 0
        # As (violation, cost), which Python orders as `better` does.
        self.best = self.reviewed_best = self.reviewed_median = (math.inf, math.inf)

    @property
    def centre(self) -> Floats:
        """The mean, mirrored into the cube. Within a deviation of a wall, it is on the wall."""
        mean, spread = np.array([*map(reflect, self.mean)]), self.sigma * self.y.std(axis=0)
        return np.where(
            abs(mean - mean.round()) < spread[: len(mean)].clip(max=0.02), mean.round(), mean
        )

    def ask(self) -> Floats:
        """Sample a generation."""
        sample(self.rng, self.mean, self.sigma, self.factor, self.z, self.y, self.points)
        return self.points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Adapt the distribution."""
        self.generation += 1
        is_own = points is self.points or points.base is self.points
        if self.generation <= _EARLY or not is_own:
            inject(points, self.mean, self.sigma, self.factor, self.z, self.y)
        self.sigma, best, median = adapt(
            self.rates, self.weights, self.generation,
            self.mean, self.p_sigma, self.p_c, self.least_deviation, self.sigma,
            self.covariance, self.factor, self.z, self.y, costs, violations,
        )  # fmt: skip
        self.best = min(self.best, (violations.item(best), costs.item(best)))
        if self.generation % self.period == 0:
            self._review((violations.item(median), costs.item(median)))

    def learn(self, scored: Scored) -> None:
        """Adapt whenever a generation's worth has come back. Late points are injected."""
        self.arrived += [(row, x.copy(), cost, violation) for row, x, cost, violation in scored]
        while len(self.arrived) >= (size := len(self.points)):
            _, *generation = map(np.array, zip(*self.arrived[:size], strict=True))
            del self.arrived[:size]
            self.tell(*generation)

    def _review(self, median: tuple[float, float]) -> None:
        violation, cost = self.best
        slight = max(1e-12 * abs(cost), 1e-3 * (cost - self.rival))
        converged = all(
            v == violation and c - cost <= slight for v, c in (median, self.reviewed_best)
        )
        improved = self.best < self.reviewed_best or median < self.reviewed_median
        self.stalls = 0 if improved else self.stalls + 1
        self.reviewed_best, self.reviewed_median = self.best, min(median, self.reviewed_median)
        steps = self.sigma * np.abs(self.y[:, : len(self.discrete)]).max(axis=0)
        frozen = not self.discrete.all() and not (steps[~self.discrete] > 1e-15).any()
        self.done = converged or frozen or self.stalls >= _PATIENCE


@dataclass(slots=True)
class Restarts:
    """The present run, and what the next needs."""

    problem: Problem
    run: Evolution
    growth: int = 1


class CMAES(Optimizer[Restarts]):
    """A normal distribution that learns the function's shape. For variables that interact.

    Attributes:
        population: The first run's population; by default 4 + 3 ln(dim).
        sigma: The first standard deviation, as a share of each variable's range.
        diagonal: Learn only each variable's scale, at a cost linear in the dimension. By default,
            above 100 variables.
    """

    population: int | None = Field(default=None, ge=4)
    sigma: float = Field(default=0.2, gt=0, le=1)
    diagonal: bool | None = None

    def start(self, problem: Problem, seed: int) -> Restarts:
        """Centre the first run on the first starting point, or anywhere."""
        rng = new_rng(seed)
        mean = problem.starts[0] if len(problem.starts) else somewhere(rng, (problem.dim,))
        return Restarts(problem, self._run(rng, problem, mean, 1, math.inf))

    def ask(self, state: Restarts) -> Floats:
        """Sample, after a restart if the run has ended."""
        run, problem = state.run, state.problem
        if run.done:
            state.growth = min(2 * state.growth, MOST_GROWTH)
            rival = min(run.rival, math.inf if run.best[0] else run.best[1])
            mean = somewhere(run.rng, (problem.dim,))
            state.run = run = self._run(run.rng, problem, mean, state.growth, rival)
        return run.ask()

    def tell(self, state: Restarts, points: Floats, costs: Floats, violations: Floats) -> None:
        """Adapt the present run."""
        state.run.tell(points, costs, violations)

    def learn(self, state: Restarts, scored: Scored) -> None:
        """The same, as results come."""
        state.run.learn(scored)

    def recommend(self, state: Restarts) -> Floats | None:
        """The mean of the present run."""
        return state.run.centre

    def _run(
        self, rng: Rng, problem: Problem, mean: Floats, growth: int, rival: float
    ) -> Evolution:
        size = growth * (self.population or usual_size(problem.dim))
        return Evolution(rng, problem, mean, self.sigma, size, rival, self.diagonal)
