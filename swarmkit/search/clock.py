"""A search's deadline, and how many evaluations fit before it."""

import math
from time import perf_counter

from swarmkit._core import checks

_PILOT = 8  # the evaluations that first measure the pace
_HICCUP = 0.25  # seconds that an ending begins early, so that a busy machine cannot cut it off


class Clock:
    """Its methods take `nfev`, the evaluations so far."""

    def __init__(self, max_time: float | None) -> None:
        self.max_time = math.inf if max_time is None else checks.positive("max_time", max_time)
        self.deadline = perf_counter() + self.max_time
        self.restart_pace(0)

    @property
    def is_over(self) -> bool:
        """Whether the deadline has passed."""
        return perf_counter() >= self.deadline

    def restart_pace(self, nfev: int) -> None:
        """Measure the pace of evaluations from now on."""
        self._nfev, self._then = nfev, perf_counter()

    def postpone(self, seconds: float) -> None:
        """Leave some time that has passed out of the deadline and the pace."""
        self.deadline += seconds
        self._then += seconds

    def plan(self, nfev: int) -> int:
        """How many evaluations the next segment gets, when only the time is limited.

        Short segments measure the pace, ten times longer each, until it can be trusted for one
        that takes most of the time left. So a schedule still gets to its end.
        """
        count, fitting = nfev - self._nfev, 0.85 * self._fitting(nfev, 0.0)
        return max(int(fitting) if fitting < 100 * count else 10 * count, _PILOT)

    def is_last_call(self, nfev: int, reserve: int) -> bool:
        """Whether an ending of `reserve` evaluations must begin now."""
        spare = min(self.max_time / 10, _HICCUP)
        return 0 < 1.5 * reserve < nfev and self._fitting(nfev, spare) < 1.5 * reserve

    def _fitting(self, nfev: int, spare: float) -> float:
        now, count = perf_counter(), nfev - self._nfev
        left = self.deadline - spare - now
        return left * count / max(now - self._then, 1e-9) if count else math.inf
