"""One run of an algorithm from start to planned end. A search is one or more of these."""

import math
from typing import Any

import numpy as np

from swarmkit.arrays import Floats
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
        self._space, self._optimizer, self._elites = space, optimizer, elites
        self._starts = np.concatenate([elites[:, 2:], starts])
        points = space.encode(self._starts)
        points.flags.writeable = False
        bounds = space.levels, space.unordered, space.lower, space.upper
        problem = Problem(space.dim, planned + len(elites), *bounds, points, min(batch, planned))
        self._state = optimizer.start(problem, seed)
        size = math.prod(space.levels.tolist())
        self._sweep = Sweep(space, seed) if 0 < size <= min(planned, Sweep.LARGEST) else None

    def ask(self, most: float) -> Batch:
        """The next points to evaluate: at least one, and at most `most`."""
        values = self._next_values()
        while len(self._elites) >= len(values):
            self._tell(np.empty(0), np.empty(0))
            values = self._next_values()
        known, room = len(self._elites), min(most, self.left)
        self._cut = len(values) - known > room
        return Batch(values[known : known + int(room)] if known or self._cut else values)

    def tell(self, batch: Batch) -> None:
        """Pass on the scores of the last batch, unless it was cut short."""
        self.left -= len(batch.costs)
        if not self._cut:
            self._tell(batch.costs, batch.violations)

    def _next_values(self) -> Floats:
        points = np.ascontiguousarray(self._optimizer.ask(self._state), float)
        try:
            if points.ndim != 2 or points.shape[1] != self._space.dim or not len(points):
                raise ValueError(f"the shape is {points.shape}, not (n, {self._space.dim})")
            values = self._space.decode(points)
        except ValueError as error:
            raise ValueError(f"{type(self._optimizer).__name__}.ask is at fault: {error}") from None
        self._points = points
        if len(self._starts) or self._sweep:
            self._substitute(values)
        return values

    def _substitute(self, values: Floats) -> None:
        """Put in the starting points, exactly as given, and new points in place of repeats."""
        starts, self._starts = self._starts[: len(values)], self._starts[len(values) :]
        proposed = values.copy()
        values[: len(starts)] = starts
        if self._sweep and not self._sweep.replace_repeats(values, len(starts)):
            self._sweep = None
        changed = (values != proposed).any(axis=1, keepdims=True)
        self._points = np.where(changed, self._space.encode(values), self._points)

    def _tell(self, costs: Floats, violations: Floats) -> None:
        if known := len(self._points) - len(costs):
            costs = np.concatenate([self._elites[:known, 0], costs])
            violations = np.concatenate([self._elites[:known, 1], violations])
            self._elites = self._elites[known:]
        self._optimizer.tell(self._state, self._points, costs, violations)
