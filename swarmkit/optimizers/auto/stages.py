"""What Auto's schedule needs of a method, and the small methods that have no file of their own."""

# NumPy's arithmetic is often typed as Any.
# mypy: disable-error-code="no-any-return"

import math
from typing import Any, Protocol

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.auto.evidence import Point, point_at
from swarmkit.optimizers.base import Problem, Scored
from swarmkit.optimizers.rng import Rng, below, fill_uniform, uniform


class Stage(Protocol):
    """One run of one method."""

    @property
    def done(self) -> bool:
        """Whether it has no more to gain."""

    def ask(self, count: int) -> Floats | None:
        """Its next points, of which `count` are wanted; or None if it waits for earlier ones."""

    def learn(self, scored: Scored) -> None:
        """Take any of them back."""


class Sample:
    """Random points. It is done when half are back, so that it keeps no worker waiting."""

    def __init__(self, rng: Rng, problem: Problem, size: int, margin: float = 0.1) -> None:
        self.rng, self.problem, self.size, self.margin = rng, problem, size, margin
        self.batches: list[Scored] = []
        self.asked = self.told = 0

    @property
    def done(self) -> bool:
        """Whether enough are back."""
        return 2 * self.told > self.size

    def ask(self, count: int) -> Floats:
        """The points keep `margin` from the walls, so that they have room to move."""
        points = np.empty((count if self.asked else max(self.size, count), self.problem.dim))
        fill_uniform(self.rng, points)
        self.asked += len(points)
        margins = np.where(self.problem.levels > 0, 0.0, self.margin)
        return margins + (1 - 2 * margins) * points

    def learn(self, scored: Scored) -> None:
        """Keep them."""
        self.batches.append(scored.copy())
        self.told += len(scored.costs)

    def best(self, count: int) -> list[Point]:
        """The best points, best first."""
        places = [(batch, row) for batch in self.batches for row in range(len(batch.costs))]
        order = np.lexsort(self._scores()[::-1])[:count]
        return [
            point_at(batch, row, self.problem.tolerance)
            for batch, row in map(places.__getitem__, order)
        ]

    def extremes(self) -> set[tuple[float, float]]:
        """The best and the worst score, each as a violation and a cost."""
        scores = [*zip(*self._scores().tolist(), strict=True)]
        return {min(scores), max(scores)} if scores else set()

    def _scores(self) -> Floats:
        parts = ([batch.violations, batch.costs] for batch in self.batches)
        return np.hstack([np.empty((2, 0)), *parts])


class Kick(Sample):
    """A point with one or two of its discrete variables drawn anew."""

    def __init__(self, rng: Rng, problem: Problem, x: Floats) -> None:
        super().__init__(rng, problem, 1, margin=0)
        self.x = x

    def ask(self, count: int) -> Floats:
        """Such points."""
        points = super().ask(count)
        # A model moves integers by itself, so choices need it more.
        choices_only = self.problem.unordered.any() and uniform(self.rng) < 0.8
        axes = np.flatnonzero(self.problem.unordered if choices_only else self.problem.counts > 1)
        for x in points:
            drawn = axes[[below(self.rng, len(axes)) for _ in range(2)]]
            x[:] = np.where(np.isin(np.arange(len(x)), drawn), x, self.x)
        return points


class Neighbours:
    """Tries each choice's other values and, if `integers`, their next ones, one at a time."""

    _MOST = 12  # values of one choice

    def __init__(self, rng: Rng, problem: Problem, centre: Point, integers: bool) -> None:
        self.rng, self.problem, self.x, self.score = rng, problem, centre.x, centre.score
        is_movable = (problem.counts > 1) & (problem.unordered | integers)
        self.axes = np.flatnonzero(is_movable).tolist()

    @property
    def done(self) -> bool:
        """Whether each variable has had its turn."""
        return not self.axes

    def ask(self, count: int) -> Floats | None:
        """The values of the next variables."""
        points: list[Floats] = []
        while self.axes and len(points) < count:
            axis = self.axes.pop(0)
            levels = self.problem.levels[axis]
            own = min(int(self.x[axis] * levels), levels - 1)
            values = [value for value in (own - 1, own + 1) if 0 <= value < levels]
            if self.problem.unordered[axis]:
                fill_uniform(self.rng, order := np.empty(levels))
                values = [value for value in order.argsort()[: self._MOST] if value != own]
            for value in values:
                points.append(self.x.copy())
                points[-1][axis] = (value + 0.5) / levels
        return np.array(points) if points else None

    def learn(self, scored: Scored) -> None:
        """Go on from the best."""
        for _, x, cost, violation in scored:
            if (violation, cost) < self.score:
                self.x, self.score = x.copy(), (violation, cost)


class Generations:
    """A population method, whose `learn` takes points as they come."""

    def __init__(self, method: Any) -> None:
        self.method = method

    @property
    def done(self) -> bool:
        """Whether the method is."""
        return bool(self.method.done)

    def ask(self, count: int) -> Floats | None:
        """Its next generation."""
        return self.method.ask()

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """All of it at once."""
        self.method.tell(points, costs, violations)

    def learn(self, scored: Scored) -> None:
        """Any of its points."""
        self.method.learn(scored)


class Turns(Generations):
    """A method that must have all of its points back before it gives more."""

    def __init__(self, method: Any) -> None:
        self.method, self._missing = method, 0
        self._points, self._scores = np.empty((2, 0, 0))

    def ask(self, count: int) -> Floats | None:
        """Its next points, unless some are still out."""
        if self._missing:
            return None
        self._points = self.method.ask()
        self._missing = len(self._points)
        return self._points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """All at once."""
        self._missing = 0
        self.method.tell(self._points, costs, violations)

    def learn(self, scored: Scored) -> None:
        """Some of them."""
        if scored.ask < 0:
            return
        if self._missing == len(self._points):
            self._scores = np.full((2, self._missing), math.inf)
        self._scores[:, scored.rows] = scored.costs, scored.violations
        self._missing -= len(scored.rows)
        if not self._missing:
            self.tell(self._points, *self._scores)
