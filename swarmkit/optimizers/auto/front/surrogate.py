"""Cheap stand-ins for the goals and the constraints, on which a flock can evolve for free."""

from copy import copy

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.auto.front.flock import Flock
from swarmkit.optimizers.auto.front.spread import choose
from swarmkit.optimizers.base import Problem, Scored

_MOST_POINTS, _GENERATIONS, _CHILDREN = 200, 8, 60
_PULL = 3.0  # usual sizes, beyond which a value counts by its logarithm


class Surrogate:
    """A cubic radial basis for each column of `y`, over a trend with a square for each variable."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self._x = x = x - 0.5
        self._squares = (x * x).sum(axis=1)
        self._is_curved = len(x) > 2 * x.shape[1] + 4
        basis, size = self._basis(x), len(x)
        system = np.zeros((basis.shape[1],) * 2)
        system[:size], system[size:, :size] = basis, basis[:, size:].T
        system.flat[:: len(system) + 1] += np.where(np.arange(len(system)) < size, 1e-9, -1e-7)
        self._weights = np.linalg.solve(system, np.pad(y, [(0, len(system) - size), (0, 0)]))

    def __call__(self, points: Floats) -> Floats:
        """The guess at each point."""
        return np.array(self._basis(points - 0.5) @ self._weights)

    def _basis(self, points: Floats) -> Floats:
        own = points * points
        squares = abs(own.sum(axis=1)[:, None] + self._squares - 2 * points @ self._x.T)
        trend = [np.ones((len(points), 1)), points, *[own] * self._is_curved]
        return np.hstack([squares * np.sqrt(squares), *trend])


class Record:
    """The evaluated points with their goals and limits, which are met at or below 0."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rows: dict[int, list[Floats]] = {}  # by their length: a known point may lack limits

    @property
    def count(self) -> int:
        """How many points a fit can use."""
        return max(map(len, self._rows.values()), default=0)

    def add(self, scored: Scored) -> None:
        """Keep the points whose numbers are all finite."""
        for place, details in enumerate(scored.details or [None] * len(scored.rows)):
            row = [scored.points[place], scored.costs[place]]
            if details:
                equalities, tolerance = np.array(details.equalities), self._problem.tolerance
                row += [details.constraints, equalities - tolerance, -equalities - tolerance]
            if (abs(joined := np.concatenate(row)) < 1e150).all():
                self._rows.setdefault(len(joined), []).append(joined)

    def promising(self, flock: Flock, count: int) -> Floats:
        """The points that the surrogates expect to add most to the front."""
        x, costs, limits = self._nearest(flock)
        goals, (best, ranges) = costs.shape[1], flock.frame
        # Far values are pulled in, or they would shake the fit where it matters.
        spans = np.where(ranges > 0, ranges, np.ptp(costs, axis=0))
        units = _PULL * np.append(spans, np.median(abs(limits), axis=0)) + 1e-150
        model = Surrogate(x, np.arcsinh(np.hstack([costs - best, limits]) / units))
        dream, found = copy(flock), [(x, costs, limits.clip(0).sum(axis=1))]
        dream.frame, dream.rates = flock.frame.copy(), flock.rates.copy()
        for _ in range(_GENERATIONS):
            points, births = dream.breed(max(_CHILDREN, count))
            guesses = np.sinh(model(points).clip(-30, 30)) * units
            found.append(
                (points, guesses[:, :goals] + best, guesses[:, goals:].clip(0).sum(axis=1))
            )
            dream.admit(*found[-1], max(len(flock.x), 20), births)
        points, guessed, missed = map(np.concatenate, zip(*found, strict=True))
        choose(guessed, missed, flock.frame, len(x), chosen := np.empty(count, np.int64))
        return np.array(points[chosen])

    def _nearest(self, flock: Flock) -> list[Floats]:
        """The members, and then the latest points, as far as a quick fit allows."""
        rows, dim = np.array(max(self._rows.values(), key=len)), self._problem.dim
        is_member = np.isin(rows[:, :dim].sum(axis=1), flock.x.sum(axis=1))
        rows = rows[np.lexsort((-np.arange(len(rows)), ~is_member))[:_MOST_POINTS]]
        return np.split(rows, [dim, dim + self._problem.goals], axis=1)
