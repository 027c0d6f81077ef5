"""A population that grows along a front, and learns which way of breeding adds to it most."""

import math

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.auto.front.spread import choose
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.heredity import Heredity, inherit
from swarmkit.optimizers.moves import levels_of, snapped
from swarmkit.optimizers.rng import Rng, below, fill_uniform, normal, uniform

MIX, DIFFERENCE, LINE, AXIS, CLOUD = WAYS = range(5)

_LEAST_CHANCE = 0.1  # as a share of the best way's
_FROM_FRONT, _NEAR = 0.7, 0.5  # how often a parent is on the front, and its mate is a neighbour
_RATE, _FOR_FILLING = 0.01, 0.04  # of learning; the reward for a child that only joins the front


class Flock:
    """The members, best first.

    Attributes:
        frame: Each goal's best value, and its range along the front.
        on_front: How many members no other beats.
        rates: For each way of breeding, how well its children have done.
    """

    def __init__(self, rng: Rng, problem: Problem) -> None:
        self._rng, self._heredity = rng, Heredity.of(problem)
        self._levels = levels_of(problem)
        self._is_stepped = bool(self._levels.any())
        self.x, self.costs = np.empty((0, problem.dim)), np.empty((0, problem.goals))
        self.violations, self.frame = np.empty(0), np.zeros((2, problem.goals))
        self.on_front, self.rates = 0, np.full(len(WAYS), 0.02)

    def breed(self, count: int) -> tuple[Floats, Floats]:
        """Children, and their births: the way, or -1, and the parent's violation and goals."""
        children, couples = np.empty((count, self.x.shape[1])), np.empty((count, 2), np.int64)
        births = np.full((count, 2 + self.costs.shape[1]), -1.0)
        fill_uniform(self._rng, children)
        if len(self.x) > 2 and self.violations[2] < math.inf:
            _breed(
                self._rng, self.x, self.costs, self.violations, self.frame[1], self.on_front,
                self.rates, self._levels, couples, births, children,
            )  # fmt: skip
            if self._heredity:
                inherit(self._rng, self.x, couples, 0, 0.3, children, *self._heredity)
        if self._is_stepped:  # or a surrogate would see differences that the function does not
            _snap(children, self._levels)
        return children, births

    def admit(
        self,
        points: Floats,
        costs: Floats,
        violations: Floats,
        size: int,
        births: Floats | None = None,
    ) -> None:
        """Keep the best `size` of the members and these points."""
        x, costs = np.concatenate((self.x, points)), np.concatenate((self.costs, costs))
        violations = np.concatenate((self.violations, violations))
        chosen = np.empty(min(size, len(x)), np.int64)
        self.on_front = choose(costs, violations, self.frame, 0, chosen)
        if births is not None:
            _credit(births, chosen, self.on_front, costs, violations, self.frame[1], self.rates)
        self.x, self.costs = x.take(chosen, 0), costs.take(chosen, 0)
        self.violations = violations[chosen]


@light_kernel
def _snap(points: Floats, levels: Ints) -> None:
    for point in points:
        for axis in range(len(point)):
            point[axis] = snapped(point[axis], levels[axis])


@light_kernel
def _credit(
    births: Floats,
    chosen: Ints,
    on_front: int,
    costs: Floats,
    violations: Floats,
    ranges: Floats,
    rates: Floats,
) -> None:
    """Reward each surviving child's way by its gain on its parent. Children are the last rows."""
    for birth in births:
        rates[int(birth[0])] *= 1 - _RATE * (birth[0] >= 0)
    for place, row in enumerate(chosen):
        child = row - len(costs) + len(births)
        if child >= 0 and births[child, 0] >= 0:
            gain = 0.0
            for goal in range(costs.shape[1]):
                own = (births[child, 2 + goal] - costs[row, goal]) / ranges[goal]
                gain += own if own >= 0 else 10 * own
            if violations[row] != births[child, 1]:
                gain = 0.01 * (violations[row] < births[child, 1])
            reward = math.sqrt(min(gain, 1.0)) if gain > 0 else 0.0
            rates[int(births[child, 0])] += _RATE * (reward + _FOR_FILLING * (place < on_front))


@light_kernel
def _breed(
    rng: Rng,
    x: Floats,
    costs: Floats,
    violations: Floats,
    ranges: Floats,
    on_front: int,
    rates: Floats,
    levels: Ints,
    couples: Ints,
    births: Floats,
    children: Floats,
) -> None:
    size, floor, total = len(x), 1e-300, 0.0
    for rate in rates:
        floor = max(floor, _LEAST_CHANCE * rate)
    for rate in rates:
        total += max(rate, floor)
    for row in range(len(children)):
        left, way = uniform(rng) * total, 0
        while way < CLOUD and left >= max(rates[way], floor):
            left, way = left - max(rates[way], floor), way + 1
        own = min(below(rng, size), below(rng, size))
        own = below(rng, on_front) if on_front and uniform(rng) < _FROM_FRONT else own
        tries = 1 + size // 8 if uniform(rng) < _NEAR else 1
        mate = _neighbour(rng, costs, ranges, own, own, tries) if way < AXIS else own
        third = _neighbour(rng, costs, ranges, own, mate, tries) if way == DIFFERENCE else own
        _vary(rng, way, x[own], x[mate], x[third], levels, children[row])
        couples[row, 0], couples[row, 1] = own, mate if way == MIX else own
        births[row, 0], births[row, 1] = way, violations[own]
        for goal in range(costs.shape[1]):
            births[row, 2 + goal] = costs[own, goal]


@light_kernel
def _vary(rng: Rng, way: int, a: Floats, b: Floats, c: Floats, levels: Ints, child: Floats) -> None:
    """Make a child of `a`. It holds uniform numbers until then."""
    dim = len(a)
    if way == MIX:  # some variables from the mate, with a little scatter
        sparseness, scatter = 2 / (1 - uniform(rng)), 0.3 * uniform(rng)
        for axis in range(dim):
            u = child[axis] * sparseness
            child[axis] = (
                b[axis] + scatter * (2 * u - 1) * (a[axis] - b[axis]) if u < 1 else a[axis]
            )
    elif way in (DIFFERENCE, LINE):  # on a line, `c` is `a`
        length = 0.3 + 0.6 * uniform(rng) if way == DIFFERENCE else 0.5 * normal(rng)
        for axis in range(dim):
            child[axis] = a[axis] + length * (b[axis] - c[axis])
    else:
        length = math.exp(-5 * uniform(rng)) / math.sqrt(dim) if way == CLOUD else 0.0
        for axis in range(dim):
            child[axis] = a[axis] + length * (child[axis] - 0.5)
    if way == AXIS or (way == MIX and uniform(rng) < 0.5):
        axis, step = below(rng, dim), 0.5 * math.exp(-6 * uniform(rng) ** 2) * normal(rng)
        child[axis] += step + (math.copysign(0.5 / levels[axis], step) if levels[axis] else 0.0)
    for axis in range(dim):
        child[axis] = min(max(child[axis], 0.0), 1.0)


@light_kernel
def _neighbour(rng: Rng, costs: Floats, ranges: Floats, own: int, other: int, tries: int) -> int:
    """The nearest to `own` in its goals of a few members, apart from `other`."""
    best, least = (other + 1) % len(costs), math.inf
    for _ in range(tries):
        row, distance = below(rng, len(costs)), 0.0
        for goal in range(costs.shape[1]):
            distance += abs(costs[row, goal] - costs[own, goal]) / ranges[goal]
        if not distance >= least and row != other:
            best, least = row, distance
    return best
