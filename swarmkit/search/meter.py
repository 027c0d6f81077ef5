"""The function that an outside solver is given. Each call has the driver score some points."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from swarmkit.objective import Outcome
from swarmkit.optimizers.external import External
from swarmkit.search.driver import Driver, default_budget
from swarmkit.search.segment import derived
from swarmkit.search.trials import Trials

# An infeasible point costs this much and more, so that a solver of boxes ranks points as we do.
INFEASIBLE = 1e30


class _Over(BaseException):
    """Ends the solver. Like Ctrl-C, it passes through an `except Exception`."""


class Meter:
    """Stands between an outside solver and the driver.

    Args:
        score: Runs the search's loop until the driver has no errand.
    """

    def __init__(self, driver: Driver, score: Callable[[], None]) -> None:
        self._driver, self._score, self._space = driver, score, driver.space.unscaled
        self._fault: BaseException | None = None
        self._outcome = lru_cache(2 * self._space.dim + 4)(self._new_outcome)

    def run(self, solver: External) -> None:
        """Start the solver again and again, until only the driver's own ending is left."""
        driver = self._driver
        for restart in count():
            if not (room := driver.room):
                return driver.close("budget")
            room = max(room - driver.noise.is_unknown, 1)  # looking for noise takes one
            budget = int(room) if room < math.inf else default_budget(self._space.dim)
            bounds, before = [*map(tuple, self._space.box.T.tolist())], driver.archive.nfev
            self._outcome.cache_clear()
            try:
                solver.solve(self, bounds, budget, derived(driver.seed, restart) % 2**31)
            except _Over:
                pass
            except BaseException as error:
                # A compiled solver turns any exception into one of its own.
                we_ended_it = self._fault or not driver.room
                if not we_ended_it or isinstance(error, KeyboardInterrupt):
                    raise
            if self._fault:
                raise self._fault
            if driver.archive.nfev == before and not restart:
                raise ValueError(f"{solver.name} ended without a call of the function at any point")
            if driver.archive.nfev == before:  # what is left is less than one of its generations
                return driver.close("budget")
        return None

    def __call__(self, x: Any) -> Any:
        """The cost of a point, or an array with that of each row. A failure's is infinite."""
        trials = self._scored(x)
        costs = trials.costs
        if trials.violations.any():
            with np.errstate(over="ignore"):
                costs = np.where(trials.violations, INFEASIBLE * (1 + trials.violations), costs)
        return costs if np.ndim(x) == 2 else costs.item()

    def outcome(self, x: Any) -> Outcome:
        """A point's cost and constraints. A solver may ask for each in turn at no more cost."""
        evaluate = self._new_outcome if self._driver.noise.is_present else self._outcome
        return evaluate(tuple(np.ravel(x).tolist()))

    def _new_outcome(self, x: tuple[float, ...]) -> Outcome:
        cost, _, details = self._scored(x).get(0)
        limits = np.array(details.constraints), np.array(details.equalities)
        return Outcome(cost, *limits, details.info)

    def _scored(self, x: Any) -> Trials:
        driver, space, points = self._driver, self._space, np.array(x, float, ndmin=2, order="C")
        if self._fault or not driver.room:
            raise _Over
        if points.ndim > 2 or points.shape[1] != space.dim or not len(points):
            raise ValueError(f"f takes {space.dim} numbers, or rows of them, not {np.shape(x)}")
        values = np.empty(points.shape)
        if not space.decode(points, values):  # the nearest point within the bounds stands in
            if np.isnan(points).any():  # it has lost its way, and starts again
                raise _Over
            space.decode(points.clip(*space.box), values)
        batch = driver.offer(values)
        try:
            self._score()
        except BaseException as error:
            self._fault = error
            raise _Over from error
        if batch.missing or len(batch.points) < len(points):
            raise _Over
        return batch.trials
