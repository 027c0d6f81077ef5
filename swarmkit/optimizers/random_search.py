"""Random search, the baseline that every algorithm should beat."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, Problem, Scored
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng


@dataclass(slots=True)
class Sampler:
    """The state of a random search."""

    rng: Rng
    shape: tuple[int, int]


class RandomSearch(Optimizer[Sampler]):
    """Independent uniform points.

    Attributes:
        population: The points in each batch.
    """

    takes_goals: ClassVar[bool] = True

    population: int = Field(default=20, ge=1)

    def start(self, problem: Problem, seed: int) -> Sampler:
        """Seed the sampler."""
        return Sampler(new_rng(seed), (max(self.population, problem.batch), problem.dim))

    def ask(self, state: Sampler) -> Floats:
        """Draw a batch."""
        points = np.empty(state.shape)
        fill_uniform(state.rng, points)
        return points

    def tell(self, state: Sampler, points: Floats, costs: Floats, violations: Floats) -> None:
        """Learn nothing."""

    def learn(self, state: Sampler, scored: Scored) -> None:
        """In any order."""
