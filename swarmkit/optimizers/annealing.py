"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983)."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Delegating, Problem
from swarmkit.optimizers.moves import Name
from swarmkit.optimizers.rng import fill_uniform, new_rng
from swarmkit.optimizers.walk import Walk

_FALL = 100  # of a given temperature, over the budget


class SimulatedAnnealing(Delegating[Walk]):
    """Steps to a neighbour that is better or, with a chance that falls with time, worse.

    Attributes:
        temperature: The first, in the units of the cost. By default it follows the usual change of
            cost, and rises while the walk is stuck.
        final_temperature: By default, a hundredth of the first.
        moves: The kinds of move. By default all that suit the variables. Those that pay are drawn
            most.
        neighbours: How many to try at once, of which the best that passes is taken. 1 is the
            textbook's form, and by default there are more on a larger budget.
    """

    temperature: float | None = Field(default=None, gt=0)
    final_temperature: float | None = Field(default=None, gt=0)
    moves: tuple[Name, ...] = ()
    neighbours: int | None = Field(default=None, ge=1, le=10_000)

    @model_validator(mode="after")
    def _check_temperatures(self) -> Self:
        if self.final_temperature and not self.temperature:
            raise ValueError("final_temperature needs a temperature to fall from")
        return self

    def start(self, problem: Problem, seed: int) -> Walk:
        """From the first starting point, or anywhere."""
        fill_uniform(rng := new_rng(seed), x := np.empty(problem.dim))
        x, hot = problem.starts[0] if len(problem.starts) else x, self.temperature
        temperatures = (hot, self.final_temperature or hot / _FALL) if hot else None
        return Walk(rng, problem, x, problem.budget, self.neighbours, temperatures, self.moves)

    def recommend(self, state: Walk) -> Floats:
        """Where it stands."""
        return state.centre
