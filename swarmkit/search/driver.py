"""The driver that every way to run an algorithm is built on."""

import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Sized
from typing import Any, NamedTuple

import numpy as np

from swarmkit import registry
from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, check_population
from swarmkit.search.archive import Archive
from swarmkit.search.clock import Clock
from swarmkit.search.endings import Ending, Errand, Errands, Verdict
from swarmkit.search.frame import Row
from swarmkit.search.memory import Memory
from swarmkit.search.noise import Noise
from swarmkit.search.result import Reason, Result, result_of
from swarmkit.search.segment import Generation, Segment, Setting, derived
from swarmkit.search.task import Task
from swarmkit.search.trials import Trials
from swarmkit.space import Space

_SWEPT = 100_000  # a space of so many points is covered before one is repeated to look for noise


def default_budget(dim: int) -> int:
    """The evaluations that a search gets if nothing limits it."""
    return max(1000 * dim, 2000)


class Plan(NamedTuple):
    """A segment: the number of its first trial, and how many it is planned for."""

    first: int
    planned: int


class Driver:
    """Proposes numbered trials, accepts their scores in any order, and knows when to stop.

    It takes the arguments of `minimize`, and these:

    Args:
        task: Reads the `known` values, and tells whether there are several goals.
        ending: What to measure at the best point, once the search has found it.
        repair: Moves rows of values in place, onto the equality constraints.
        asynchronous: How many evaluations are under way at once, if they finish in any order.
    """

    def __init__(
        self,
        space: Space,
        optimizer: str | Optimizer[Any],
        task: Task,
        *,
        budget: int | None = None,
        seed: int | None = None,
        x0: Any = None,
        known: Iterable[tuple[Any, Any]] = (),
        target: float | None = None,
        max_time: float | None = None,
        patience: int | None = None,
        batch: int = 1,
        maximize: Any = False,
        goals: int | None = None,
        noisy: bool | None = None,
        keep_trials: bool = False,
        ending: Ending | None = None,
        repair: Callable[[Floats], None] | None = None,
        asynchronous: int = 0,
    ) -> None:
        self.space, self.optimizer = space, registry.optimizer(optimizer)
        self.seed = secrets.randbits(32) if seed is None else checks.whole("seed", seed, 0)
        batch = checks.whole("batch", batch, 1)
        check_population(self.optimizer, batch, space.dim)
        if max_time:  # numba's own start-up would use up a short limit before the search began
            space.decode(np.empty((0, space.dim)), np.empty((0, space.dim)))
        self.clock = Clock(max_time)
        self.budget = math.inf if max_time else default_budget(space.dim)
        if budget is not None:
            self.budget = checks.whole("budget", budget, 1)
        self.starts = space.starts(x0)
        if len(self.starts) > self.budget:
            raise ValueError(f"x0 holds {len(self.starts)} points, but the budget is {self.budget}")
        self._result_of: Callable[..., Any] = result_of
        if task.returns == "goals":
            from swarmkit.search.front import front_of
            from swarmkit.search.goals import FrontArchive, FrontNoise, check_front

            check_front(self.optimizer, target)
            archive = FrontArchive(space.dim, goals, maximize, is_eager=bool(patience))
            self.archive: Archive = archive
            self.noise: Noise = FrontNoise(noisy, self.budget, archive)
            self._result_of = front_of
        elif goals or isinstance(maximize, Sized):
            raise ValueError("there are several goals: call sk.pareto, or give Search its goals=")
        else:
            self.archive = Archive(space.dim, -1.0 if maximize else 1.0)
            self.noise = Noise(noisy, self.budget)
        self._target = -math.inf
        if target is not None:
            self._target = self.archive.sign * checks.number("target", target)
        self._patience = math.inf if patience is None else checks.whole("patience", patience, 1)
        self._ending = ending
        self._setting = Setting(
            self.optimizer, space, batch, asynchronous, task.tolerance, repair, self.archive
        )
        self.reason: Reason | None = None
        self.plans: list[Plan] = []
        self.pending = 0
        self._number, self._stored_plans = 0, deque[Plan]()
        self._segment: Segment | None = None
        self._horizon = self._reserved = 0  # where the segment ends, and what its ending then gets
        self._errand: Errand | None = None
        self._closing: Reason | None = None  # why the search will stop once the ending has run
        self._verdict: Verdict | None = None
        self._bar = self._target  # under noise, what a single value must reach to be looked into
        self._kept: list[Row] | None = [] if keep_trials else None
        self._memory = Memory(space) if space.can_repeat else None
        self.known = self._take_in(known, task)
        self._remember(self.known.values)
        self._remember(self.starts)
        self._check_limits()
        if self._is_exhausted():
            self.stop("exhausted")

    @property
    def result(self) -> Result:
        """The best point so far."""
        verdict = self._verdict or Verdict.of(self.archive, self.noise.is_present)
        segment = self._segment if self.reason in ("budget", "max_time") else None
        remark = segment.optimizer.remark(segment.runs[0].state) if segment else ""
        return self._result_of(  # type: ignore[no-any-return]
            self.archive, self.space, self.reason, self.seed, verdict, remark, self._kept
        )

    def propose(self, most: float = math.inf) -> Trials | None:
        """A generation, or up to `most` trials. None while no more can go out until some return."""
        room = self._horizon - self.archive.nfev - self.pending
        trials = None
        if room > 0 and self._segment and not (self._errand or self._closing):  # the usual way
            trials = self._segment.runs[0].propose(most if most < room else room)
        if trials := trials or self._propose_otherwise(most):
            trials.first, size = self._number, len(trials.values)
            self._number, self.pending = self._number + size, self.pending + size
        return trials

    def accept(self, trials: Trials) -> None:
        """Count the finished rows and, unless that ends the search, learn from them."""
        if self._kept is not None:
            self._keep(trials)
        archive, origin = self.archive, trials.origin
        is_finished = archive.add(trials)
        if origin:
            self.pending -= len(trials.costs)
        else:
            self._remember(trials.values)
        is_errand = self._errand and origin is self._errand.round
        if is_errand and is_finished:  # even the last trials of an ending count
            self._errand = self._errand and self._errand.collect(trials)
        if archive.nfev >= self._next_check or archive.least <= self._bar:
            self._check_limits()
        if self.reason or not is_finished:
            return
        if origin and not is_errand:
            origin.teach(trials)
        elif self._segment and not origin:
            self._segment.runs[0].inform(trials)
        if self.noise.is_unknown:
            self._look_for_noise(trials)
        if self._memory and self._is_exhausted():
            self.close("exhausted")

    def offer(self, values: Floats) -> Generation:
        """Have an outside solver's points proposed next, as many as there is `room` for."""
        self._errand = Errand(None, Generation(values[: int(min(self.room, len(values)))]))
        self._remember(self._errand.round.trials.values)
        return self._errand.round

    @property
    def room(self) -> float:
        """How many more points an outside solver may offer."""
        if self.reason or self._closing:
            return 0
        reserve = self._reserve(int(self.budget)) if self.budget < math.inf else 0
        return max(self.budget - reserve - self.archive.nfev, 0)

    @property
    def has_errand(self) -> bool:
        """Whether points that no algorithm proposed are yet to be scored."""
        return self._errand is not None

    def stop(self, reason: Reason) -> None:
        """End the search, unless it has already ended for another reason."""
        self.reason = self.reason or reason

    def follow(self, seed: int, plans: Iterable[Plan]) -> None:
        """Before the first trial, take over the seed and the segments of an earlier search."""
        self.seed, self._stored_plans = seed, deque(plans)

    def start_over(self, number: int, out: Iterable[Trials]) -> None:
        """Forget the trials that are out. The next, `number`, begins a new segment."""
        for trials in out:
            if self._memory:
                self._memory.forget(trials.values[trials.pending()])
        self._errand = self._closing = None
        self.pending, self._horizon, self._reserved, self._number = 0, 0, 0, number

    def write_off(self, count: int) -> None:
        """Stop waiting for some trials, so that others may take their share of the budget."""
        self.pending -= count

    def restart_pace(self) -> None:
        """Measure the pace of evaluations from now on."""
        self.clock.restart_pace(self.archive.nfev)

    def _check_limits(self) -> None:
        archive = self.archive
        self._next_check = min(self.budget, archive.improved + self._patience)
        if archive.least <= self._bar:
            if archive.least == -math.inf:
                self.stop("unbounded")
            self.close("target")
        if archive.nfev >= self.budget:
            self.stop(self._closing or ("budget" if self._left_to_see() else "exhausted"))
        elif archive.nfev - archive.improved >= self._patience:
            self.close("stalled")
        if self.clock.deadline < math.inf:
            self._next_check = 0
            if self.clock.is_over:
                self.stop("max_time")
            elif self.clock.is_last_call(archive.nfev, self._reserve(archive.nfev)):
                self.close("max_time")

    def close(self, reason: Reason) -> None:
        """Stop, after the ending if there is one."""
        has_ending = self._reserve(self.archive.nfev) or self.noise.is_unknown
        if self._closing or (has_ending and self.archive.nfev):
            self._closing = self._closing or reason
        else:
            self.stop(reason)

    def _propose_otherwise(self, most: float) -> Trials | None:
        """From an errand or, when a segment is spent, from its ending or from the next segment."""
        spent = self.archive.nfev + self.pending
        while spent < self.budget and not self.reason:
            if self._errand:
                return self._errand.round.hand_out(min(most, self.budget - spent))
            if self._segment and spent < self._horizon and not self._closing:
                return self._segment.propose(
                    min(most, self._horizon - spent), self._horizon - spent
                )
            if self._is_exhausted():
                self.close("exhausted")
            elif not (self._closing or self._reserved) and self._left_to_see():
                self._begin(spent)
            elif self.pending:
                break
            else:
                self._errand = Errand.of(self._end())
        return None

    def _begin(self, spent: int) -> None:
        """Start the algorithm afresh, from the best points so far."""
        if self._stored_plans:
            plan = self._stored_plans.popleft()
        else:
            planned, least = (
                self.budget - spent,
                max(self._setting.batch, self._setting.asynchronous),
            )
            if planned == math.inf:
                planned = max(self.clock.plan(self.archive.nfev), least)
            if not self.archive.goals:  # until an evaluation shows how many there are
                planned = min(planned, least)
            plan = Plan(self._number, int(min(planned, self._left_to_see())))
        is_short = self._left_to_see() < self.budget - spent or not self.archive.goals
        is_last = self.budget < math.inf and not is_short
        reserve = self._reserve(spent + plan.planned) if is_last else 0
        self._number, self._reserved = plan.first, reserve if reserve < plan.planned else 0
        planned = plan.planned - self._reserved
        self._horizon = int(min(spent + planned, self.budget))
        known = self.archive.leaders() if self.archive.nfev else self.known
        seed, starts = derived(self.seed, len(self.plans)), self.starts[spent:]
        if self.noise.is_present and not 0 < self._unseen() <= self.budget - spent < math.inf:
            self._memory = None  # repeats are of use, once a small space has been covered
        self._segment = Segment(
            self._setting, seed, planned, known, starts, self.noise.is_present, self._memory
        )
        self.plans.append(plan)
        self.noise.forget()
        self.restart_pace()

    def _remember(self, values: Floats) -> None:
        if self._memory:
            self._memory.add(values)

    def _unseen(self) -> float:
        """How many different points are still to go out."""
        waiting = max(len(self.starts) - self.archive.nfev - self.pending, 0)
        return self._memory.unseen + waiting if self._memory else math.inf

    def _left_to_see(self) -> float:
        return self._unseen() or (math.inf if self.noise.is_present else 0)

    def _is_exhausted(self) -> bool:
        return not (self._left_to_see() or self.pending or self._closing)

    def _take_in(self, known: Iterable[tuple[Any, Any]], task: Task) -> Trials:
        """The known points, best first."""
        if not (pairs := [*known]):
            return Trials(self.starts[:0])
        if any(not isinstance(pair, tuple | list) or len(pair) != 2 for pair in pairs):
            raise TypeError("known is a list of (point, value) pairs")
        values = self.space.starts([x for x, _ in pairs], "known")
        trials = Trials.scored(values, [task.read(value) for _, value in pairs])
        self.archive.add_known(trials)
        return trials.part(np.lexsort((trials.costs, trials.violations)))

    def _keep(self, trials: Trials) -> None:
        assert self._kept is not None
        rows = sorted({*range(len(trials.costs))} - {*trials.pending()})
        segment = max(len(self.plans) - 1, 0)
        self._kept += [Row(trials.values[row].tolist(), trials.get(row), segment) for row in rows]

    def _look_for_noise(self, trials: Trials) -> None:
        segment, room = self._segment, self.budget - self.archive.nfev - self.pending
        is_sweeping = self._unseen() <= min(room, _SWEPT)
        again = self.noise.watch(trials, self.archive, is_sweeping)
        if again is not None and not (segment and segment.runs[0].repeat(again)):
            self._errand = Errand(None, Generation(again[None]))
        if self.noise.is_present:  # a new segment is told so, and leaves room for the ending
            self._horizon = self._reserved = 0

    def _endings(self) -> list[Ending]:
        return [
            each for each in (self.noise if self.noise.is_present else None, self._ending) if each
        ]

    def _reserve(self, total: int) -> int:
        return sum(ending.reserve(total) for ending in self._endings())

    def _end(self) -> Errands:
        """Measure what is still to be known of the best point."""
        if self.noise.is_unknown and self._closing:
            yield from self.noise.settle(self.archive)
            if self.noise.is_present and self._closing == "exhausted":
                self._closing, self._horizon, self._reserved = None, 0, 0
                return
        archive, total = self.archive, self.archive.nfev + self._reserved * (not self._closing)
        total = int(self.budget) if self._closing == "budget" and self.budget < math.inf else total
        verdict = Verdict.of(archive, self.noise.is_present)
        favourite = self._segment and self._segment.runs[0].favourite()
        for ending in self._endings():
            room = int(min(ending.reserve(total), self.budget - archive.nfev))
            yield from ending.run(verdict, self.space, room, archive.elites, favourite)
        reason, self._closing, self._verdict = self._closing, None, verdict
        self._horizon = self._reserved = 0
        if reason == "target" and not verdict.cost <= self._target:
            self._bar = math.nextafter(archive.least, -math.inf)  # it was a lucky draw
        elif reason:
            self.stop(reason)
