"""The default optimizer, which hands the budget from one method to the next."""

from typing import ClassVar

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.auto.front.schedule import Frontier
from swarmkit.optimizers.auto.relay import Relay
from swarmkit.optimizers.base import Delegating, Problem

State = Relay | Frontier


class Auto(Delegating[State]):
    """Local models, BFGS, an axis search, CMA-ES and DE, each where it is likely to pay.

    It goes by the dimension, the budget, the kinds of variable and of output, and its progress. It
    has no settings.
    """

    reads_details: ClassVar[bool] = True
    takes_goals: ClassVar[bool] = True

    def start(self, problem: Problem, seed: int) -> State:
        """Begin with a small random sample."""
        return Frontier(problem, seed) if problem.goals > 1 else Relay(problem, seed)

    def recommend(self, state: State) -> Floats | None:
        """The centre of the last run."""
        return state.schedule.favourite() if isinstance(state, Relay) else None

    def remark(self, state: State) -> str:
        """Whether it had converged, or was still improving."""
        return state.remark() if isinstance(state, Relay) else ""
