"""The one order of evaluated points: the smaller violation wins, then the smaller cost."""

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel


@kernel
def better(cost: float, violation: float, other_cost: float, other_violation: float) -> bool:
    """Whether the first point strictly beats the other."""
    return cost < other_cost if violation == other_violation else violation < other_violation


@kernel
def best_index(costs: Floats, violations: Floats) -> int:
    """The best point; the first among ties."""
    best = 0
    for row in range(1, len(costs)):
        if better(costs[row], violations[row], costs[best], violations[best]):
            best = row
    return best


@kernel
def worst_index(costs: Floats, violations: Floats) -> int:
    """The worst point; the last among ties."""
    worst = 0
    for row in range(1, len(costs)):
        if not better(costs[row], violations[row], costs[worst], violations[worst]):
            worst = row
    return worst


@kernel
def ranked(costs: Floats, violations: Floats) -> Ints:
    """The points' indices, best first. Ties keep their order."""
    # A merge sort, because numba's own sorts take one key and seconds to compile.
    size = len(costs)
    order, merged = np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(size):
        order[row] = row
    width = 1
    while width < size:
        for start in range(0, size, 2 * width):
            middle, stop = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, stop):
                a, b = order[min(left, size - 1)], order[min(right, size - 1)]
                ahead = better(costs[b], violations[b], costs[a], violations[a])
                take_right = (left == middle) | ((right < stop) & ahead)
                merged[place] = b if take_right else a
                right += take_right
                left += not take_right
        order, merged = merged, order
        width *= 2
    return order
