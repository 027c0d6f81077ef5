"""Runs the stages that Auto's schedule names, and keeps workers that they leave idle in use."""

import math
from dataclasses import dataclass

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.auto.evidence import Point, point_at
from swarmkit.optimizers.auto.schedule import Leg, Schedule, Score
from swarmkit.optimizers.auto.stages import Generations
from swarmkit.optimizers.base import Problem, Scored
from swarmkit.optimizers.ranking import best_index
from swarmkit.optimizers.rng import new_rng

_RESTARTS = "anew", "evolve", "breed", "restart"


@dataclass(slots=True)
class Order:
    """One `ask`: its first `own` points are `leg`'s, and the rest are `spare`'s."""

    leg: Leg
    own: int
    spare: Leg | None
    missing: int


class Relay:
    """The state of an `Auto` run."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.schedule = problem, Schedule(new_rng(seed), problem)
        self.leg = self.schedule.next_leg()
        self._spare: Leg | None = None
        self._spare_points = np.empty((0, problem.dim))
        self._asks, self._orders = 0, dict[int, Order]()
        self._gained = self._legs_since = 0  # the last gain that mattered
        self._mark = self.schedule.score

    def ask(self) -> Floats:
        """The present stage's points and, up to the batch, those of a CMA-ES beside it."""
        schedule, leg, batch = self.schedule, self.leg, self.problem.batch
        if self._orders:
            schedule.is_parallel = True
        if leg.stage.done or schedule.spent >= leg.until:
            leg = self.leg = schedule.next_leg()
            self._legs_since += leg.name in _RESTARTS
        points = leg.stage.ask(batch)
        own, spare = 0 if points is None else len(points), None
        if points is not None and leg.warp:
            points = leg.warp.out(points)
        if points is None or own < batch:
            extra = self._from_spare(batch - own)
            points, spare = (
                extra if points is None else np.concatenate([points, extra]),
                self._spare,
            )
        self._asks += 1
        self._orders[self._asks] = Order(leg, own, spare, len(points))
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """The short way for all of the last points, when they have nothing but a cost."""
        order, schedule = self._orders[self._asks], self.schedule
        stage = order.leg.stage
        if not isinstance(stage, Generations) or order.spare or order.leg.warp:
            return self.learn(Scored(self._asks, np.arange(len(costs)), points, costs, violations))
        del self._orders[self._asks]
        best = best_index(costs, violations)
        schedule.spent += len(costs)
        if (score := (violations.item(best), costs.item(best))) < schedule.score:
            self._improve(score, points[best].copy(), None)
        stage.tell(points, costs, violations)
        return None

    def learn(self, scored: Scored) -> None:
        """Keep the best point, and pass each point to the stage that asked for it."""
        schedule, best = self.schedule, best_index(scored.costs, scored.violations)
        schedule.spent += len(scored.costs)
        if (score := (scored.violations.item(best), scored.costs.item(best))) < schedule.score:
            point = point_at(scored, best, self.problem.tolerance)
            self._improve(score, point.x, point)
        order = self._orders.get(scored.ask)
        if order is None:
            return _teach(self.leg, scored)
        order.missing -= len(scored.costs)
        if not order.missing:
            del self._orders[scored.ask]
        if order.spare is None:
            return _teach(order.leg, scored)
        for leg, rows in (
            (order.leg, scored.rows < order.own),
            (order.spare, scored.rows >= order.own),
        ):
            if rows.any():
                _teach(leg, scored.part(np.flatnonzero(rows)))
        return None

    def remark(self) -> str:
        """Whether more evaluations are likely to help."""
        schedule, restarts = self.schedule, self._legs_since
        if self.problem.noisy:
            return ""
        if len(schedule.scores) == 1:
            return "all points that were tried score the same"
        lately = max(schedule.spent / 20, 5 * schedule.dim, 3 * self.problem.batch)
        if schedule.spent - self._gained <= lately:
            return "it was still improving, so a larger budget should help"
        again = f", and restarted {restarts:,} time{'s' * (restarts > 1)} without a gain"
        return f"it converged after {self._gained:,} evaluations{again if restarts else ''}"

    def _improve(self, score: Score, x: Floats, point: Point | None) -> None:
        schedule = self.schedule
        first = schedule.ended_at.get("sample", score)[1]
        slight = 1e-9 * abs(score[1]) + 1e-13 * (abs(first - score[1]) if first < math.inf else 0)
        if score[0] < self._mark[0] or not self._mark[1] - score[1] <= slight:
            self._gained, self._legs_since, self._mark = schedule.spent, 0, score
        schedule.score, schedule.x, schedule.point = score, x, point
        schedule.improved = schedule.spent

    def _from_spare(self, count: int) -> Floats:
        if self._spare is None or self._spare.stage.done:
            self._spare, self._spare_points = self.schedule.spare_leg(), self._spare_points[:0]
        while len(self._spare_points) < count:
            self._spare_points = np.concatenate([self._spare_points, self._spare.stage.ask(count)])
        points, self._spare_points = np.split(self._spare_points, [count])
        return points


def _teach(leg: Leg, scored: Scored) -> None:
    if leg.warp:
        scored = scored.copy()
        scored.points = leg.warp.back(scored.points)
    leg.stage.learn(scored)
