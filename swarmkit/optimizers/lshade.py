"""L-SHADE (Tanabe and Fukunaga 2014, IEEE Congress on Evolutionary Computation, 1658)."""

from typing import ClassVar

from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.rng import new_rng
from swarmkit.optimizers.shade import Population, Rules, Shade

_RULES = Rules(elite=0.11)  # p


class Published(Population):
    """With the paper's tuned constants."""

    first_memory: ClassVar = [(0.5, 0.5)] * 6  # H
    renewed, rate = 6, 1.0
    room = 2.6  # r_arc

    def usual_size(self, dim: int, budget: int) -> float:
        """18 a variable, of which none is past the budget."""
        return min(18 * dim, budget)

    def rules(self, progress: float) -> Rules:
        """The same all through the run."""
        return _RULES


class LSHADE(Shade):
    """The winner of CEC 2014, as published for 10,000 evaluations a variable. A baseline.

    Attributes:
        population: The first number of members, which falls to 4. By default 18 a variable.
    """

    def start(self, problem: Problem, seed: int) -> Population:
        """Spread the members uniformly."""
        return Published(new_rng(seed), problem, self.population, problem.budget)
