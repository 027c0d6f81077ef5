"""BFGS on batched finite differences: the fastest way down a smooth slope."""

import math

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import fast_kernel, kernel, light_kernel
from swarmkit._core.linalg import dot
from swarmkit.optimizers.base import Problem

_DIFFERENCE = 1e-8
_FIRST_REACH = 0.1
_BOLDNESS = 1000.0  # BFGS shortens steps that are too long far sooner than it lengthens short ones
_RUGGED = 1e-3  # three steps that get no further than this are on a rough surface, not a slope
_MOST_TRIALS, _NEAR_ENOUGH = 12, 0.15  # along one line. A gradient costs so much that a few pay.


class Descent:
    """One descent from a feasible point whose cost is known.

    It alternates between a batch of differences and a search along a line. When a line fails it
    turns to central differences, and when those fail, or it cannot catch up with `rival`, it is
    `done`.
    """

    def __init__(self, problem: Problem, x: Floats, cost: float, rival: float = math.inf) -> None:
        self.start = self.x = x
        self.costs, self.rival, self.done = [cost], rival, False
        self.inverse = np.zeros((len(x), len(x)))  # of the Hessian; 0 until a step shows its scale
        self.gradient, self.step, self.direction = np.zeros((3, len(x)))
        self.central, self.reach, self.slope = False, _FIRST_REACH, 0.0
        self.is_blind = False  # whether small steps changed no digit, as in rounded output
        self.line: dict[float, float] = {}  # the cost at each length, during a line search
        # Lengths are tried two at a time, or more if there are the workers for it.
        spare = np.arange(np.clip(problem.batch, 2, 16))
        self.lengths = self.factors = 2.5 ** (np.where(spare % 2, spare + 1, -spare) / 2)

    @property
    def converged(self) -> bool:
        """Whether it followed a slope to its end."""
        return self.done and len(self.costs) > 4

    def ask(self) -> Floats:
        """Points along the line, or else the differences."""
        if self.line:
            return _along(self.x, self.direction, self.lengths)
        _fill_stencil(self.x, points := np.empty((len(self.x) * (1 + self.central), len(self.x))))
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Infeasible points count as infinitely costly."""
        costs = _feasible_costs(costs, violations)
        if self.line:
            self.line.update(zip(self.lengths.tolist(), costs.tolist(), strict=True))
            length = _next_length(self.line, self.slope)
        else:
            if len(self.costs) == 1:
                self.is_blind = bool(np.mean(costs == self.costs[0]) > 0.5)
            self.slope = _aim(
                self.x, self.costs[-1], points, costs,
                self.step, self.reach, self.gradient, self.inverse, self.direction,
            )  # fmt: skip
            self.line, length = {0.0: self.costs[-1]}, float(-math.inf < self.slope < 0)
        if length:
            self.lengths = length * self.factors
        else:
            self._land(min(self.line, key=self.line.__getitem__))

    def _land(self, length: float) -> None:
        x = _along(self.x, self.direction, np.array([length]))[0] if length else self.x
        cost, self.step, self.x, self.line = self.line[length], x - self.x, x, {}
        gain, moved = self.costs[-1] - cost, float(abs(self.step).max())
        self.costs.append(cost)
        if gain <= 1e-13 * abs(cost) or moved < _DIFFERENCE / (1000 if self.central else 1):
            self.done, self.central = self.central or cost > self.rival, True
            self.step[:] = 0.0  # a change in the kind of difference is no curvature
            return
        self.reach = min(max(4 * moved, self.reach / 2), 1.0)
        if len(self.costs) == 4:
            self.done = abs(x - self.start).max() < _RUGGED
        elif len(self.costs) > 5:
            self.done = self.costs[-6] - cost < 1e-3 * (cost - self.rival)


def _feasible_costs(costs: Floats, violations: Floats) -> Floats:
    return np.where(violations, math.inf, costs) if any(violations.data) else costs


def _along(x: Floats, direction: Floats, lengths: Floats) -> Floats:
    _fill_along(x, direction, lengths, points := np.empty((len(lengths), len(x))))
    return points


@light_kernel
def _fill_along(x: Floats, direction: Floats, lengths: Floats, points: Floats) -> None:
    for row in range(len(lengths)):
        for i in range(len(x)):
            points[row, i] = min(max(x[i] + lengths[row] * direction[i], 0.0), 1.0)


@light_kernel
def _fill_stencil(x: Floats, points: Floats) -> None:
    """A small step along each axis towards the middle and, in any further rows, away from it."""
    for row in range(len(points)):
        for i in range(len(x)):
            points[row, i] = x[i]
        axis = row % len(x)
        step = _DIFFERENCE if (x[axis] < 0.5) == (row < len(x)) else -_DIFFERENCE
        points[row, axis] = min(max(x[axis] + step, 0.0), 1.0)


@kernel
def _aim(
    x: Floats,
    cost: float,
    points: Floats,
    costs: Floats,
    step: Floats,
    reach: float,
    gradient: Floats,
    inverse: Floats,
    direction: Floats,
) -> float:
    """Renew the gradient, the inverse Hessian and the direction. Returns the slope along it."""
    n = len(x)
    change = np.empty(n)
    for i in range(n):
        place, height = (points[n + i, i], costs[n + i]) if len(costs) > n else (x[i], cost)
        slope = (costs[i] - height) / (points[i, i] - place)
        slope = slope if abs(slope) < math.inf else 0.0
        change[i], gradient[i] = slope - gradient[i], slope
    _update(inverse, step, change)
    _turn(direction, inverse, gradient, x, reach)
    return dot(gradient, direction, n)


@fast_kernel
def _update(inverse: Floats, s: Floats, y: Floats) -> None:
    """The BFGS update for a step s and a change y in the gradient."""
    n = len(s)
    sy, yy = dot(s, y, n), dot(y, y, n)
    if not sy > 1e-10 * math.sqrt(dot(s, s, n) * yy):
        return
    if inverse[0, 0] == 0:
        for i in range(n):
            inverse[i, i] = _BOLDNESS * sy / yy
    hy = np.empty(n)
    for i in range(n):
        hy[i] = dot(inverse[i], y, n) / sy
    stretch = (1 + dot(y, hy, n)) / sy
    for i in range(n):
        for j in range(n):
            inverse[i, j] += stretch * s[i] * s[j] - hy[i] * s[j] - s[i] * hy[j]


@fast_kernel
def _turn(direction: Floats, inverse: Floats, gradient: Floats, x: Floats, reach: float) -> None:
    """Newton's step within `reach`, without the variables that press against a bound."""
    n, free, longest = len(x), np.empty(len(x)), 0.0
    for i in range(n):
        free[i] = 0.0 if _blocked(x[i], -gradient[i]) else gradient[i]
    for i in range(n):
        step = -dot(inverse[i], free, n) if inverse[0, 0] else -free[i]
        direction[i] = 0.0 if _blocked(x[i], -gradient[i]) or _blocked(x[i], step) else step
        longest = max(longest, abs(direction[i]))
    if longest > reach or (longest > 0 and inverse[0, 0] == 0):
        for i in range(n):
            direction[i] *= reach / longest


@kernel
def _blocked(x: float, step: float) -> bool:
    return (x == 0 and step < 0) or (x == 1 and step > 0)


def _next_length(line: dict[float, float], slope: float) -> float:
    """The length to try next, given three costs or more and the slope at 0; 0 for no more."""
    if len(line) > _MOST_TRIALS:
        return 0.0
    lengths = sorted(line)
    best = min(lengths, key=line.__getitem__)
    place = lengths.index(best)
    if place == 0:
        far = lengths[1]
        bend = line[far] - line[0.0] - slope * far
        guess = -slope * far * far / (2 * bend) if bend > 0 else math.inf
        return min(far / 2, max(far / 50, guess))
    a, b, c = lengths[min(place - 1, len(line) - 3) :][:3]
    left, right = (line[b] - line[a]) / (b - a), (line[c] - line[b]) / (c - b)
    bend = (right - left) / (c - a)
    guess = (a + b - left / bend) / 2 if bend > 0 else math.inf
    if best < lengths[-1] and (len(line) > 3 or not guess < lengths[place + 1]):
        return 0.0
    guess = min(guess, 5 * best)
    is_new = guess > 0 and abs(guess - best) > _NEAR_ENOUGH * best and guess not in line
    return guess if is_new else 0.0
