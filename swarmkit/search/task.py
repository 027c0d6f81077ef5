"""The user's function and constraints, as one thing that scores points here or in a worker."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from swarmkit._core.arrays import Floats
from swarmkit.objective import column
from swarmkit.search.constraints import Constraint
from swarmkit.search.scores import read_many, read_one, violation


@dataclass(frozen=True)
class Task:
    """Scores arguments, which are the rows of an array or a list of dicts."""

    function: Callable[[Any], Any]
    constraints: Sequence[Constraint]
    vectorized: bool

    def __call__(self, arguments: Any) -> tuple[list[float], list[float]]:
        """The cost and the violation of each argument."""
        costs, violations = np.empty(len(arguments)), np.empty(len(arguments))
        self.fill(arguments, costs, violations)
        return costs.tolist(), violations.tolist()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """On arrival in a worker, compile an `@njit` function, which no timeout should pay for."""
        vars(self).update(state)
        if is_jitted(self.function):
            argument = numba.float64[:, ::1] if self.vectorized else numba.float64[::1]
            with suppress(Exception):  # the first call meets the same error, and reports it
                self.function.compile((argument,))

    def fill(
        self, arguments: Any, costs: Floats, violations: Floats, deadline: float = math.inf
    ) -> None:
        """Write each score as soon as it is known, until the deadline passes."""
        if self.vectorized:
            return self._fill_at_once(arguments, costs, violations)
        function, constrained, timed = self.function, bool(self.constraints), deadline < math.inf
        cost_of, violation_of = costs.data, violations.data  # faster to index than the arrays
        for row, x in enumerate(arguments):
            missed = self._violation(x) if constrained else 0.0
            cost = function(x)
            if not isinstance(cost, float):
                cost, also_missed = read_one(cost)
                missed += also_missed
            cost_of[row], violation_of[row] = cost, missed  # type: ignore[call-overload]
            if timed and perf_counter() > deadline:
                break
        return None

    def _fill_at_once(self, arguments: Any, costs: Floats, violations: Floats) -> None:
        missed = [*map(self._violation, arguments)] if self.constraints else 0.0
        if isinstance(arguments, list):
            arguments = {name: column([x[name] for x in arguments]) for name in arguments[0]}
        costs[:], also_missed = read_many(self.function(arguments), len(costs))
        violations[:] = also_missed + missed

    def _violation(self, x: Any) -> float:
        try:
            return violation([constraint(x.copy()) for constraint in self.constraints])
        except Exception as error:
            error.add_note("Raised by a constraint, which always gets one point at a time.")
            raise
