"""`Search`: the driver, for users who run the evaluations themselves."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.constraints import TOLERANCE
from swarmkit.search.driver import Driver
from swarmkit.search.result import MESSAGES, Result
from swarmkit.search.task import Task
from swarmkit.search.trials import Trials
from swarmkit.space import Space


class Search:
    """A search whose evaluations you run yourself: `ask` for points, then `tell` their values.

    The arguments are those of `minimize`, and the same seed gives the same run. With several
    `goals`, each value is a list of them, and the result is a `Front`.
    """

    def __init__(
        self,
        space: Any,
        optimizer: str | Optimizer[Any] = "auto",
        *,
        budget: int | None = None,
        seed: int | None = None,
        x0: Any = None,
        known: Iterable[tuple[Any, Any]] = (),
        target: float | None = None,
        max_time: float | None = None,
        patience: int | None = None,
        batch: int = 1,
        maximize: bool | Sequence[bool] = False,
        goals: int = 1,
        noisy: bool | None = None,
        equality_tolerance: float = TOLERANCE,
        keep_trials: bool = False,
    ) -> None:
        self._space = Space(space)
        tolerance = checks.positive("equality_tolerance", equality_tolerance)
        several = None if checks.whole("goals", goals, 1) == 1 else goals
        self._task = Task(float, tolerance=tolerance, returns="goals" if several else "cost")
        self._driver = Driver(
            self._space, optimizer, self._task, budget=budget, seed=seed, x0=x0, known=known,
            target=target, max_time=max_time, patience=patience, batch=batch, maximize=maximize,
            goals=several, noisy=noisy, keep_trials=keep_trials,
        )  # fmt: skip
        self._out: list[Trials] = []
        self._written_off = 0

    @property
    def done(self) -> bool:
        """Whether the search has stopped."""
        return self._driver.reason is not None

    @property
    def result(self) -> Result:
        """The best point so far."""
        return self._driver.result

    def ask(self, n: int | None = None) -> Any:
        """Points to evaluate: an (n, d) array or a list of dicts.

        With `n`, that many more, while others are still out; fewer only when the search must wait
        for those, as at the end of the budget. Without it, the next generation, or else the points
        that are out.
        """
        driver, out = self._driver, self._out
        if driver.reason:
            raise RuntimeError(f"the search is done: {MESSAGES[driver.reason]}")
        if n is None and not out and (trials := driver.propose()):
            out.append(trials)
            return self._space.arguments(trials.values)
        first, n = (0, 0) if n is None else (len(out), checks.whole("n", n, 0))
        while n and (trials := driver.propose(n)):
            out.append(trials)
            n -= len(trials.values)
        none = np.empty((0, self._space.dim))
        return self._space.arguments(np.concatenate([none, *(each.values for each in out[first:])]))

    def tell(self, values: Any, points: Any = None) -> None:
        """Give a number or an `Outcome` for each point, or NaN where one failed.

        The `points` are any that are out, in any order, or new ones, which count as evaluations.
        By default they are all that are out, in the order asked.
        """
        out = self._out
        values = [*values] if isinstance(values, tuple) else values  # one for each point
        if points is None and len(out) == 1:
            self._read(values, out[0])
            return self._driver.accept(out.pop())
        if points is None and not out:
            if np.size(values) == 0:  # `ask` had no points left to give
                return None
            raise RuntimeError("there is nothing to tell: call ask first, or give the points")
        told = Trials(
            np.concatenate([each.values for each in out])
            if points is None
            else self._space.starts(points, "points")
        )
        self._read(values, told)
        for row in range(len(told.values)):
            trial = self._take(told.values[row])
            trial.open()
            trial.put(0, told.get(row))
            self._driver.accept(trial)
        return None

    def _read(self, values: Any, trials: Trials) -> None:
        """Values that are refused leave their points out, to be told again."""
        try:
            self._task.read_many(values, trials)
            self._driver.archive.check(trials)
        except Exception:
            trials.clear()
            raise

    def _take(self, values: Floats) -> Trials:
        """The trial that is out with these values, to the digits of a printout; or a new one."""
        slack = 1e-6 * np.maximum(abs(values), (self._space.upper - self._space.lower) * 1e-3)
        for near in 0.0, np.where(self._space.levels, 0.0, 10 * slack):
            for place, trials in enumerate(self._out):
                if len(rows := np.flatnonzero((abs(trials.values - values) <= near).all(axis=1))):
                    rest = np.delete(np.arange(len(trials.values)), rows[0])
                    self._out[place : place + 1] = [trials.part(rest)] * bool(len(rest))
                    trial = trials.part(rows[:1])
                    trial.values[0] = values
                    self._write_off(0)
                    return trial
        self._write_off(1)
        return Trials(values[None].copy())

    def _write_off(self, strangers: int) -> None:
        """A new point may be one that was out and has been rounded, so it frees a place."""
        if not (strangers or self._written_off):
            return
        out = sum(len(trials.values) for trials in self._out)
        count = min(self._written_off + strangers, out)
        self._driver.write_off(count - self._written_off)
        self._written_off = count
