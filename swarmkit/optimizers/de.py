"""jSO (Brest, Maučec and Bošković 2017), which refines L-SHADE with rules for each stage."""

import math
from typing import ClassVar

from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.rng import new_rng
from swarmkit.optimizers.shade import Population, Rules, Shade

_BUDGET_PER_MEMBER = 150


class JSO(Population):
    """Early on, F is held down and CR up."""

    first_memory: ClassVar = [(0.3, 0.8)] * 4 + [(0.9, 0.9)]
    renewed, rate, room = 4, 0.5, 1.0

    def usual_size(self, dim: int, budget: int) -> float:
        """The paper's, unless the budget is too small for it."""
        return min(25 * math.log(dim + 1) * math.sqrt(dim), budget / _BUDGET_PER_MEMBER)

    def rules(self, progress: float) -> Rules:
        """The paper's, but for the early redrawing, which keeps the bounds from attracting."""
        elite = 0.25 - 0.125 * progress
        pull = 0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2
        most_f = 0.7 if progress < 0.6 else 1.0
        least_cr = 0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0.0
        return Rules(elite, pull, most_f, least_cr, progress < 0.4)


class DE(Shade):
    """Differential evolution that learns its own step and crossover rates. For large budgets.

    Attributes:
        population: The first number of members, which falls to 4. By default it follows from the
            dimension, and is smaller if the budget is.
    """

    def start(self, problem: Problem, seed: int) -> Population:
        """Spread the members uniformly."""
        return JSO(new_rng(seed), problem, self.population, problem.budget)
