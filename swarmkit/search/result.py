"""What a search returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from swarmkit._core.arrays import Floats

Reason = Literal["budget", "target", "max_time", "callback", "failures", "unbounded", "interrupted"]


@dataclass(frozen=True, eq=False)
class Result:
    """The best point of a search, and how the search went.

    Attributes:
        x: The best point, as the objective takes it; None before any evaluation.
        fun: Its value.
        nfev: The number of evaluations.
        nit: The number of batches, or generations.
        success: Whether `x` is feasible with a finite value, and nothing broke off the search.
        message: Why the search stopped, and what is wrong with the result if anything is.
        reason: Why it stopped, in one word; None while it runs.
        violation: The sum of the amounts by which `x` misses its constraints.
        failures: How many evaluations gave NaN, raised, timed out or lost their worker.
        seed: The seed that repeats this run.
    """

    x: Any
    fun: float
    nfev: int
    nit: int
    success: bool
    message: str
    reason: Reason | None
    violation: float
    failures: int
    seed: int
    _steps: Floats = field(repr=False)
    _sign: float = field(repr=False)

    @property
    def feasible(self) -> bool:
        """Whether `x` was evaluated without failure and meets every constraint."""
        return self.violation == 0

    @cached_property
    def history(self) -> Floats:
        """The best feasible value after each evaluation; infinite until there is one."""
        lengths = np.diff(self._steps[:, 0], append=self.nfev).astype(np.int64)
        return np.repeat(self._sign * self._steps[:, 1], lengths)
