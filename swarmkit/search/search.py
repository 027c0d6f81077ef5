"""The ask/tell search, which every other way to run an algorithm is built on."""

import math
import secrets
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from swarmkit import registry
from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, check_population
from swarmkit.search.batch import Batch
from swarmkit.search.record import Record
from swarmkit.search.result import Reason, Result
from swarmkit.search.scores import read_many
from swarmkit.search.segment import Segment
from swarmkit.space import Space

_PILOT = 8  # the evaluations that first measure the pace, when only the time is limited
_MESSAGES: dict[Reason | None, str] = {
    None: "the search is still running",
    "budget": "the budget is spent",
    "target": "the target is reached",
    "max_time": "the time (max_time) is up",
    "callback": "the callback stopped the search",
    "failures": "too many evaluations in a row failed",
    "unbounded": "the objective is unbounded: it returned an infinite value that nothing can beat",
    "interrupted": "the search was interrupted",
}


def default_budget(dim: int) -> int:
    """The evaluations that a search gets if nothing limits it."""
    return max(1000 * dim, 2000)


class Search:
    """A search whose evaluations you run yourself: `ask` for points, then `tell` their values.

    The arguments are those of `minimize`, and the same seed gives the same run.
    """

    def __init__(
        self,
        space: Any,
        optimizer: str | Optimizer[Any] = "auto",
        *,
        budget: int | None = None,
        seed: int | None = None,
        x0: Any = None,
        target: float | None = None,
        max_time: float | None = None,
        batch: int = 1,
        maximize: bool = False,
    ) -> None:
        self.space = Space(space)
        self.optimizer = registry.optimizer(optimizer)
        self.seed = secrets.randbits(32) if seed is None else checks.whole("seed", seed, 0)
        self.starts = self.space.starts(x0)
        self.record = Record(self.space.dim, -1.0 if maximize else 1.0)
        self.max_time = math.inf if max_time is None else checks.positive("max_time", max_time)
        if max_time:  # numba's own start-up would use up a short limit before the search began
            self.space.decode(np.empty((0, self.space.dim)), np.empty((0, self.space.dim)))
        self.deadline = perf_counter() + self.max_time
        self.budget = math.inf if max_time else default_budget(self.space.dim)
        if budget is not None:
            self.budget = checks.whole("budget", budget, 1)
        if len(self.starts) > self.budget:
            raise ValueError(f"x0 holds {len(self.starts)} points, but the budget is {self.budget}")
        self._target = -math.inf
        if target is not None:
            self._target = self.record.sign * checks.number("target", target)
        self._batch_size = checks.whole("batch", batch, 1)
        check_population(self.optimizer, self._batch_size, self.space.dim)
        self.repair: Callable[[Floats], None] | None = None
        self.segments = 0
        self.segment: Segment | None = None
        self.batch: Batch | None = None
        self.reason: Reason | None = None
        self.last_error = ""
        self.restart_pace()

    @property
    def done(self) -> bool:
        """Whether the search has stopped."""
        return self.reason is not None

    def ask(self) -> Any:
        """The next points: an (n, d) array or a list of dicts. They stay the same until `tell`."""
        if self.reason:
            raise RuntimeError(f"the search is done: {_MESSAGES[self.reason]}")
        return self.space.arguments(self.propose().values)

    def tell(self, values: Any) -> None:
        """Give a number or an `Outcome` for each point asked, in order; NaN where one failed."""
        if self.batch is None:
            raise RuntimeError("there is nothing to tell: call ask first")
        self.batch.costs, self.batch.violations = read_many(values, len(self.batch.values))
        self.accept()

    @property
    def result(self) -> Result:
        """The best point so far."""
        record = self.record
        cost, violation = record.elites[0, :2].tolist()
        fault = self._fault(cost, violation)
        failure = self.last_error and f"the last failure: {self.last_error}"
        return Result(
            x=self.space.arguments(record.elites[:1, 2:])[0] if record.nfev else None,
            fun=record.sign * cost,
            nfev=record.nfev,
            nit=record.batches,
            success=not fault and self.reason not in ("failures", "unbounded", "interrupted"),
            message="; ".join(
                filter(None, [_MESSAGES[self.reason], fault, failure, self._coarseness()])
            ),
            reason=self.reason,
            violation=violation,
            failures=record.failures,
            seed=self.seed,
            _steps=record.steps,
            _sign=record.sign,
        )

    def _coarseness(self) -> str:
        if not (self.reason and (names := self.space.too_coarse(self.record.elites[0, 2:]))):
            return ""
        return (
            f"the bounds of {', '.join(map(str, names[:5]))} are so wide that their resolution "
            "may hide a better point: narrow them, or use sk.Float(lower, upper, log=True)"
        )

    def _fault(self, cost: float, violation: float) -> str:
        if not self.record.nfev:
            return "no evaluation has finished"
        if self.record.failures == self.record.nfev:
            return "every evaluation failed or gave NaN, so there is no finite value"
        if violation > 0:
            return f"no feasible point was found: the best violates constraints by {violation:.3g}"
        return "no finite value was found, only inf or NaN" if cost == math.inf else ""

    # What follows is for drivers that fill in a batch's scores themselves.

    def propose(self) -> Batch:
        """The batch that waits for its scores."""
        if self.batch is None:
            segment = self.segment
            if segment is None or not segment.left:
                segment = self.begin(self._plan())
            self.batch = segment.ask(self.budget - self.record.nfev)
            if self.repair:
                self.repair(self.batch.values[len(self.starts[self.record.nfev :]) :])
        return self.batch

    def accept(self) -> None:
        """Count the waiting batch's finished rows. Unless all are finished, the segment ends."""
        batch, self.batch = self.batch, None
        if batch is not None and not self.record.add(batch):
            self.segment = None
        self.check_limits()
        if batch is not None and self.segment and not self.reason:
            self.segment.tell(batch)

    def check_limits(self) -> None:
        """Stop if the target, the budget or the deadline is reached."""
        if self.record.least <= self._target:
            self.stop("target" if self.record.least > -math.inf else "unbounded")
        elif self.record.nfev >= self.budget:
            self.stop("budget")
        elif self.deadline < math.inf and perf_counter() >= self.deadline:
            self.stop("max_time")

    def stop(self, reason: Reason) -> None:
        """End the search, unless it has already ended for another reason."""
        self.reason = self.reason or reason

    def begin(self, planned: int) -> Segment:
        """Start the algorithm afresh, from the best points so far, for `planned` evaluations."""
        seed = self.seed
        if self.segments:
            seed = int(np.random.SeedSequence([seed, self.segments]).generate_state(1)[0])
        elites = self.record.elites[self.record.elites[:, 0] < math.inf]
        starts = self.starts[self.record.nfev :]
        self.segment = Segment(
            self.optimizer, self.space, seed, self._batch_size, planned, elites, starts
        )
        self.segments += 1
        self.restart_pace()
        return self.segment

    def restart_pace(self) -> None:
        """Measure the pace of evaluations from now on."""
        self._mark = self.record.nfev, perf_counter()

    def postpone(self, seconds: float) -> None:
        """Leave some time that has passed out of the deadline and the pace."""
        self.deadline += seconds
        self._mark = self._mark[0], self._mark[1] + seconds

    def _plan(self) -> int:
        """The length of the next segment: the budget that is left, or what fits in the time.

        Short segments measure the pace, ten times longer each, until it can be trusted for one
        that takes most of the time left. So a schedule still gets to its end.
        """
        if self.budget < math.inf:
            return int(self.budget) - self.record.nfev
        now, (nfev, then) = perf_counter(), self._mark
        count = self.record.nfev - nfev
        fitting = 0.85 * (self.deadline - now) * count / max(now - then, 1e-9)
        return max(int(fitting) if fitting < 100 * count else 10 * count, self._batch_size, _PILOT)
