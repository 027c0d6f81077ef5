"""Auto's schedule for several goals.

1. A random sample.
2. If the budget allows, a descent and an axis search on one blend of the goals. What brings one
   point to the front often brings all there.
3. A growing flock. On a small budget it evolves on surrogates, and only its best are evaluated.
"""

from dataclasses import dataclass, replace

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.auto.axes import AxisSearch
from swarmkit.optimizers.auto.descent import Descent
from swarmkit.optimizers.auto.front.flock import Flock
from swarmkit.optimizers.auto.front.surrogate import Record
from swarmkit.optimizers.auto.stages import Turns
from swarmkit.optimizers.base import Problem, Scored, joined
from swarmkit.optimizers.rng import new_rng, uniform

_MOST_SAMPLE = 50
_LEAST_SIZE, _MOST_SIZE, _SPENT_PER_MEMBER, _HEAD_START = 10, 100, 30, 5
# The descent's share of the budget; its least and most evaluations for each variable.
_DESCENT_SHARE, _DESCENT, _MOST_DESCENDED = 0.5, (60, 150), 2000
_AXIS_PATIENCE = 25  # rounds
_SHARPNESS = 2.0  # of the blend, which lies between the sum and the worst of the goals
_MODELLED_BUDGET, _MOST_MODELLED = 3000, 100
_SPENT_PER_POINT, _UNSCREENED = 40, 0.25  # in a batch from the surrogates, which may be wrong


@dataclass(slots=True)
class Order:
    """One `ask`: its first `own` points are the descent's, and the rest the flock's."""

    descent: Turns | None
    own: int
    births: Floats
    missing: int


class Frontier:
    """The state of an `Auto` run for a front."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem, self._rng, dim = problem, new_rng(seed), problem.dim
        self._flock, self._spent = Flock(self._rng, problem), 0
        self._asks, self._orders = 0, dict[int, Order]()
        is_exact = not (problem.noisy or len(problem.orders))
        is_modelled = is_exact and problem.budget <= _MODELLED_BUDGET and dim <= _MOST_MODELLED
        self._record = Record(problem) if is_modelled else None
        self._until = min(_DESCENT_SHARE * problem.budget, _DESCENT[1] * dim)
        if (
            not is_exact
            or problem.levels.any()
            or dim > min(self._until / _DESCENT[0], _MOST_DESCENDED)
        ):
            self._until = 0
        self._descent: Turns | None = None
        self._frame, self._leader = self._flock.frame, (np.inf, np.empty(0))
        self._waiting: list[Scored] = []  # the descent's points, which join the flock all at once

    def ask(self) -> Floats:
        """The descent's points and, up to the batch, the flock's."""
        problem, flock, descent = self._problem, self._flock, self._next_descent()
        own = descent.ask(problem.batch) if descent else None
        if own is not None and len(own) >= problem.batch:
            points, births = own, own[:0]
        elif own is not None:
            points, births = flock.breed(problem.batch - len(own))
            points = np.concatenate([own, points])
        elif not self._asks:
            sample = min(2 * problem.dim + 5, problem.budget // 4, _MOST_SAMPLE)
            points, births = flock.breed(max(sample, len(problem.starts), problem.batch, 3))
        else:
            points, births = self._offspring()
        self._asks += 1
        self._orders[self._asks] = Order(descent, len(points) - len(births), births, len(points))
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """All of the last points."""
        self.learn(Scored(self._asks, np.arange(len(costs)), points, costs, violations))

    def learn(self, scored: Scored) -> None:
        """Any points."""
        order, births = self._orders.get(scored.ask), None
        self._spent += len(scored.rows)
        if self._record:
            self._record.add(scored)
        if order:
            order.missing -= len(scored.rows)
            if not order.missing:
                del self._orders[scored.ask]
            if order.descent and order.own:
                return self._learn_descent(order.descent, order.own, scored)
            births = order.births.take(scored.rows, 0)
        size = self._size if self._asks > 1 else _MOST_SIZE
        return self._flock.admit(scored.points, scored.costs, scored.violations, size, births)

    @property
    def _size(self) -> int:
        # Without surrogates to look ahead, a small flock soon loses the far parts of a front.
        spent = self._spent + (0 if self._record else self._problem.budget // _HEAD_START)
        grown = _LEAST_SIZE + 2 * self._problem.goals + spent // _SPENT_PER_MEMBER
        return max(min(grown, _MOST_SIZE), self._problem.batch // 2)

    def _offspring(self) -> tuple[Floats, Floats]:
        flock, batch = self._flock, self._problem.batch
        self._admit_waiting()
        if not (self._record and self._record.count > 2):
            return flock.breed(max(self._size, batch))
        count = max(batch, 2, self._spent // _SPENT_PER_POINT)
        screened = self._record.promising(
            flock, count - int(count * _UNSCREENED + uniform(self._rng))
        )
        points, births = flock.breed(count)
        points[: len(screened)], births[: len(screened), 0] = screened, -1
        return points, births

    def _next_descent(self) -> Turns | None:
        flock, descent = self._flock, self._descent
        if not 2 < len(flock.x) <= self._spent < self._until:
            return None
        if descent is None and not flock.violations.any():
            self._frame = np.array([flock.frame[0], np.where(flock.frame[1], flock.frame[1], 1)])
            blend = self._blend(flock.costs)
            self._leader = blend.min(), flock.x[blend.argmin()]
            descent = Turns(Descent(self._problem, self._leader[1], self._leader[0]))
        elif descent and isinstance(descent.method, Descent):
            if descent.done:
                descent = Turns(AxisSearch(self._rng, self._leader[1], always=True))
        elif not descent or descent.done or descent.method.idle >= _AXIS_PATIENCE:
            descent, self._until = None, 0
        self._descent = descent
        return descent

    def _learn_descent(self, descent: Turns, own: int, scored: Scored) -> None:
        self._waiting.append(scored := scored.copy())
        if len(self._waiting) * self._problem.dim > 10 * _MOST_SIZE:
            self._admit_waiting()
        part = scored if scored.rows.max() < own else scored.part(np.flatnonzero(scored.rows < own))
        if len(part.rows):
            blend = self._blend(part.costs)
            if blend.min() < self._leader[0]:
                self._leader = blend.min(), part.points[blend.argmin()]
            descent.learn(replace(part, costs=blend))

    def _admit_waiting(self) -> None:
        if self._waiting:
            self._flock.admit(*joined(self._waiting), self._size)
            self._waiting = []

    def _blend(self, costs: Floats) -> Floats:
        shares = (costs - self._frame[0]) / self._frame[1]
        return np.array(np.logaddexp.reduce(_SHARPNESS * shares, axis=1))
