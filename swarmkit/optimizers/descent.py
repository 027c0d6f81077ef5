"""BFGS on batched finite differences: the fastest way down a smooth slope."""

import math

import numpy as np

from swarmkit.arrays import Floats, Ints
from swarmkit.compiled import fast_kernel, kernel
from swarmkit.linalg import dot
from swarmkit.optimizers.base import Problem

_DIFFERENCE = 1e-8
_FIRST_STEP = 0.1
_MOST_TRIALS = 12  # along one line
_BOLD = 100.0
_NEAR = 0.3
_GROW = 4.0
_RUGGED = 1e-3


class Descent:
    """One descent over the continuous variables from a feasible point whose cost is known.

    It alternates between a batch of differences and a search along a line. When a line fails it
    turns to central differences, and when those fail it is `done`.
    """

    def __init__(self, problem: Problem, x: Floats, cost: float, rival: float = math.inf) -> None:
        self.axes, self.batch = np.flatnonzero(problem.levels == 0), problem.batch
        self.x, self.cost, self.rival, self.done = x.copy(), cost, rival, False
        n = len(self.axes)
        self.inverse = np.zeros((n, n))  # of the Hessian; 0 until a step has shown its scale
        self.gradient, self.step, self.direction = np.zeros((3, n))
        self.central, self.reach, self.slope = False, _FIRST_STEP, 0.0
        self.line: dict[float, float] = {}  # the cost at each length, during a line search
        self.lengths: list[float] = []
        self.start, self.costs = self.x, [cost]

    def ask(self) -> Floats:
        """Points along the line, or else the differences."""
        if self.line:
            return _along(self.x, self.axes, self.direction, np.array(self.lengths))
        return _stencil(self.x, self.axes, self.central)

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Infeasible points count as infinitely costly."""
        costs = np.where(violations > 0, math.inf, costs)
        if not self.line:
            self._aim(points, costs)
            return
        self.line.update(zip(self.lengths, costs.tolist(), strict=True))
        length = _next_length(self.line, self.slope)
        if length:
            self._try(length)
        else:
            self._land(min(self.line, key=self.line.__getitem__))

    def _aim(self, points: Floats, costs: Floats) -> None:
        gradient = _gradient(self.x, self.cost, self.axes, points, costs)
        _update(self.inverse, self.step, gradient - self.gradient, _BOLD)
        self.gradient = gradient
        self.direction = _direction(self.inverse, gradient, self.x[self.axes], self.reach)
        self.slope = dot(gradient, self.direction, len(gradient))
        if -math.inf < self.slope < 0:
            self.line = {0.0: self.cost}
            self._try(1.0)
        else:
            self._land(0.0)

    def _try(self, length: float) -> None:
        """Spare workers try longer and shorter steps too."""
        spare = min(self.batch, 16)
        self.lengths = [length * 1.5 ** ((-1) ** k * ((k + 1) // 2)) for k in range(spare)]

    def _land(self, length: float) -> None:
        x = _along(self.x, self.axes, self.direction, np.array([length]))[0] if length else self.x
        self.step, cost = (x - self.x)[self.axes], self.line.get(length, self.cost)
        gain, moved = self.cost - cost, float(np.abs(self.step).max())
        self.x, self.cost, self.line = x, cost, {}
        self.costs.append(cost)
        if gain <= 1e-13 * abs(cost) or moved < _DIFFERENCE / (1000 if self.central else 1):
            self.done, self.central = self.central or cost > self.rival, True
            self.step[:] = 0.0  # a change in the kind of difference is no curvature
            return
        self.reach = min(max(_GROW * moved, self.reach / 2), 1.0)
        if len(self.costs) > 5:
            self.done = self.costs[-6] - cost < 1e-3 * (cost - self.rival)
        if len(self.costs) == 4:
            self.done = np.abs(x - self.start).max() < _RUGGED


def _next_length(line: dict[float, float], slope: float) -> float:
    """Where a parabola puts the least cost along the line; 0 if that is not worth a trial."""
    lengths = sorted(line)
    best = min(lengths, key=line.__getitem__)
    place = lengths.index(best)
    if len(line) > _MOST_TRIALS:
        return 0.0
    if place == 0 or len(line) == 2:
        far = lengths[1]
        bend = line[far] - line[0.0] - slope * far
        guess = -slope * far * far / (2 * bend) if bend > 0 else math.inf
        if place == 0:
            return min(max(guess, far / 50), far / 2) if far / 50 < math.inf else 0.0
    else:
        a, b, c = lengths[min(place - 1, len(line) - 3) :][:3]
        left, right = (line[b] - line[a]) / (b - a), (line[c] - line[b]) / (c - b)
        bend = (right - left) / (c - a)
        guess = (a + b - left / bend) / 2 if bend > 0 else math.inf
    if best < lengths[-1] and (len(line) > 3 or not guess < lengths[place + 1]):
        return 0.0
    guess = min(guess, 5 * best)
    return guess if abs(guess - best) > _NEAR * best and guess not in line else 0.0


@kernel
def _along(x: Floats, axes: Ints, direction: Floats, lengths: Floats) -> Floats:
    points = _copies(x, len(lengths))
    for row in range(len(lengths)):
        for i, axis in enumerate(axes):
            points[row, axis] = min(max(x[axis] + lengths[row] * direction[i], 0.0), 1.0)
    return points


@kernel
def _stencil(x: Floats, axes: Ints, central: bool) -> Floats:
    points = _copies(x, len(axes) * (1 + central))
    for i, axis in enumerate(axes):
        step = _DIFFERENCE if x[axis] < 0.5 else -_DIFFERENCE
        points[i, axis] += step
        if central:
            points[len(axes) + i, axis] = min(max(x[axis] - step, 0.0), 1.0)
    return points


@kernel
def _copies(x: Floats, count: int) -> Floats:
    points = np.empty((count, len(x)))
    for row in range(count):
        for axis in range(len(x)):
            points[row, axis] = x[axis]
    return points


@kernel
def _gradient(x: Floats, cost: float, axes: Ints, points: Floats, costs: Floats) -> Floats:
    gradient = np.zeros(len(axes))
    for i, axis in enumerate(axes):
        other = len(axes) + i
        place, height = (points[other, axis], costs[other]) if other < len(costs) else (x[axis], cost)
        slope = (costs[i] - height) / (points[i, axis] - place)
        gradient[i] = slope if abs(slope) < math.inf else 0.0
    return gradient


@fast_kernel
def _update(inverse: Floats, s: Floats, y: Floats, bold: float) -> None:
    """The BFGS update. It shortens too long steps far sooner than the reverse, so it starts bold."""
    n = len(s)
    sy, yy = dot(s, y, n), dot(y, y, n)
    if not sy > 1e-10 * math.sqrt(dot(s, s, n) * yy):
        return
    if inverse[0, 0] == 0:
        for i in range(n):
            inverse[i, i] = bold * sy / yy
    hy = np.empty(n)
    for i in range(n):
        hy[i] = dot(inverse[i], y, n)
    stretch = 1 + dot(y, hy, n) / sy
    for i in range(n):
        for j in range(n):
            inverse[i, j] += (stretch * s[i] * s[j] - hy[i] * s[j] - s[i] * hy[j]) / sy


@fast_kernel
def _direction(inverse: Floats, gradient: Floats, x: Floats, reach: float) -> Floats:
    """Newton's step within `reach`, without the variables that press against a bound."""
    n, free, direction, longest = len(x), gradient.copy(), np.zeros(len(x)), 0.0
    for i in range(n):
        if (x[i] == 0 and gradient[i] > 0) or (x[i] == 1 and gradient[i] < 0):
            free[i] = 0.0
    for i in range(n):
        step = -dot(inverse[i], free, n) if inverse[0, 0] else -free[i]
        if free[i] == gradient[i] and not ((x[i] == 0 and step < 0) or (x[i] == 1 and step > 0)):
            direction[i], longest = step, max(longest, abs(step))
    if longest > reach or (longest > 0 and inverse[0, 0] == 0):
        for i in range(n):
            direction[i] *= reach / longest
    return direction
