"""The default optimizer, which hands the budget from one method to the next."""

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, Problem
from swarmkit.optimizers.cmaes import somewhere
from swarmkit.optimizers.plan import Plan
from swarmkit.optimizers.ranking import best_index
from swarmkit.optimizers.rng import new_rng


class Auto(Optimizer[Plan]):
    """BFGS, a search along the axes, CMA-ES and DE, each where it is likely to pay.

    It goes by the dimension, the budget, the kinds of variable and its progress, and has no
    settings.
    """

    def start(self, problem: Problem, seed: int) -> Plan:
        """Begin with a small random sample."""
        return Plan(new_rng(seed), problem)

    def ask(self, state: Plan) -> Floats:
        """The present stage's points, with random ones for any workers that it leaves idle."""
        if state.stage.done or state.spent >= state.until:
            state.advance()
        points = state.stage.ask()
        state.asked = len(points)
        if (idle := state.problem.batch - state.asked) > 0:
            return np.concatenate([points, somewhere(state.rng, (idle, state.dim))])
        return points

    def tell(self, state: Plan, points: Floats, costs: Floats, violations: Floats) -> None:
        """Keep the best point, and tell the stage the scores that it asked for."""
        best = best_index(costs, violations)
        state.spent += len(points)
        if (score := (violations.item(best), costs.item(best))) < state.best:
            state.best, state.x, state.improved = score, points[best].copy(), state.spent
        if (asked := state.asked) < len(points):
            points, costs, violations = points[:asked], costs[:asked], violations[:asked]
        state.stage.tell(points, costs, violations)
