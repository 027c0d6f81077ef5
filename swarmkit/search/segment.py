"""One run of an algorithm from start to planned end. A search is one or more of these."""

import math
from typing import Any

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, Problem
from swarmkit.search.batch import Batch
from swarmkit.search.sweep import Sweep
from swarmkit.space import Space


class Segment:
    """Gets an algorithm's points as values, and tells it their scores.

    Args:
        planned: The evaluations that the algorithm's schedule spans.
        elites: Points that are already scored, laid out as `Record.elites`. They stand in for the
            first points asked for, and are told without being evaluated again.
        starts: The values of the points to evaluate next.
    """

    def __init__(
        self,
        optimizer: Optimizer[Any],
        space: Space,
        seed: int,
        batch: int,
        planned: int,
        elites: Floats,
        starts: Floats,
    ) -> None:
        self.planned = self.left = planned
        self._space, self._name, self._elites = space, type(optimizer).__name__, elites
        self._ask, self._tell = optimizer.ask, optimizer.tell  # slow to look up on a pydantic model
        self._starts = np.concatenate([elites[:, 2:], starts])
        points = space.encode(self._starts)
        points.flags.writeable = False
        bounds = space.levels, space.unordered, space.lower, space.upper
        problem = Problem(space.dim, planned + len(elites), *bounds, points, min(batch, planned))
        self._state = optimizer.start(problem, seed)
        size = math.prod(space.counts.tolist())
        self._sweep = Sweep(space, seed) if 0 < size <= min(planned, Sweep.LARGEST) else None
        self._substituting = bool(len(self._starts) or self._sweep)
        self._batch = Batch(np.empty((1, space.dim)))  # reused while the shape stays the same
        self._points = self._batch.values  # what the algorithm will be told,
        self._whole = True  # unless the budget cut it short

    def ask(self, most: float) -> Batch:
        """The next points to evaluate: at least one, and at most `most`."""
        self._points = points = np.ascontiguousarray(self._ask(self._state), float)
        batch = self._batch
        if points.shape == batch.values.shape:
            batch.clear()
        else:
            self._batch = batch = self._new_batch(points)
        if not self._space.decode(points, batch.values):
            raise self._fault("a point outside the unit cube, or NaN")
        self._whole = len(points) <= most and len(points) <= self.left
        if self._whole and not self._substituting:
            return batch
        return self._edited(batch.values, int(min(most, self.left)))

    def tell(self, batch: Batch) -> None:
        """Pass on the scores of the last batch, unless it was cut short."""
        costs, violations = batch.costs, batch.violations
        self.left -= len(costs)
        if not self._whole:
            return
        if known := len(self._points) - len(costs):
            costs = np.concatenate([self._elites[:known, 0], costs])
            violations = np.concatenate([self._elites[:known, 1], violations])
            self._elites = self._elites[known:]
        self._tell(self._state, self._points, costs, violations)

    def _new_batch(self, points: Floats) -> Batch:
        if points.ndim != 2 or points.shape[1] != self._space.dim or not len(points):
            raise self._fault(f"the shape {points.shape}, not (n, {self._space.dim})")
        return Batch(np.empty(points.shape))

    def _fault(self, what: str) -> ValueError:
        return ValueError(f"{self._name}.ask returned {what}")

    def _edited(self, values: Floats, room: int) -> Batch:
        """The batch with its substitutes, less the elites and whatever exceeds the budget."""
        if self._substituting:
            self._substitute(values)
        known = len(self._elites)
        batch = Batch(values[known : known + room])
        self._whole = len(values) - known <= room
        if len(batch.values):
            return batch
        self.tell(batch)
        return self.ask(room)

    def _substitute(self, values: Floats) -> None:
        """Put in the starting points, exactly as given, and new points in place of repeats."""
        starts, self._starts = self._starts[: len(values)], self._starts[len(values) :]
        proposed = values.copy()
        values[: len(starts)] = starts
        if self._sweep and not self._sweep.replace_repeats(values, len(starts)):
            self._sweep = None
        self._substituting = bool(len(self._starts) or self._sweep)
        changed = (values != proposed).any(axis=1, keepdims=True)
        self._points = np.where(changed, self._space.encode(values), self._points)
