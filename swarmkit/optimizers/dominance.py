"""NSGA-II's order of points with several goals."""

import math

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel, light_kernel


def crowded_order(costs: Floats, violations: Floats) -> Ints:
    """The rows, best first: by violation, then by the rank of their front, then by their room."""
    # NumPy's fastest sort may order ties differently on another processor, and that is all.
    keys, is_feasible = _keys(costs, violations, costs.T.argsort())
    return keys.argsort() if is_feasible else np.lexsort((keys, violations))


@kernel
def _keys(costs: Floats, violations: Floats, orders: Ints) -> tuple[Floats, bool]:
    """Each rank plus a fraction that falls with the room; and whether all rows are feasible."""
    ranks, scratch = np.empty(len(costs), np.int64), np.empty((3, len(costs) + 1), np.int64)
    keys, is_feasible = np.zeros(len(costs)), True
    _break_ties(costs, orders[0])
    _rank(costs, violations, orders[0], scratch[0], scratch[1], ranks)
    for goal in range(len(orders)):
        _crowd(costs[:, goal], orders[goal], ranks, scratch, keys)
    for row in range(len(costs)):
        keys[row] = ranks[row] + 1 / (2 + keys[row])
        is_feasible &= ranks[row] >= 0
    return keys, is_feasible


@light_kernel
def _break_ties(costs: Floats, order: Ints) -> None:
    """Order the ties in the first goal by the others, so that no row beats an earlier one."""
    for last in range(1, len(order)):
        for place in range(last, 0, -1):
            a, b, goal = order[place - 1], order[place], 0
            while goal < costs.shape[1] - 1 and costs[a, goal] == costs[b, goal]:
                goal += 1
            if costs[a, goal] <= costs[b, goal]:
                break
            order[place - 1], order[place] = b, a


@light_kernel
def _rank(
    costs: Floats, violations: Floats, order: Ints, newest: Ints, before: Ints, ranks: Ints
) -> None:
    """Each row joins the first front that does not beat it (Zhang, Tian, Cheng and Jin 2015).

    A front is a chain from its `newest` row, through the one `before` each. Infeasible rows get -1.
    """
    fronts, goals = 0, costs.shape[1]
    for row in order:
        ranks[row] = -1
        if violations[row]:
            continue
        low, high = 0, fronts
        while low < high:
            middle = (low + high) // 2
            other, is_beaten = newest[middle], False
            while other >= 0 and not is_beaten:
                no_worse, differs = True, False
                for goal in range(goals):
                    no_worse &= costs[other, goal] <= costs[row, goal]
                    differs |= costs[other, goal] != costs[row, goal]
                is_beaten = no_worse & differs
                other = before[other] if goals > 2 else -1  # with two, the newest speaks for all
            low, high = (middle + 1, high) if is_beaten else (low, middle)
        before[row] = newest[low] if low < fronts else -1
        ranks[row], newest[low], fronts = low, row, max(fronts, low + 1)


@light_kernel
def _crowd(costs: Floats, order: Ints, ranks: Ints, scratch: Ints, rooms: Floats) -> None:
    """Add the gap between each point's neighbours on its front, as a share of the front's range."""
    first, last, previous = scratch[0], scratch[1], scratch[2]  # of each front
    for row in order:
        last[ranks[row]], previous[ranks[row]] = row, -1
    for row in order[::-1]:
        first[ranks[row]] = row
    for row in order:
        rank = ranks[row]
        span = costs[last[rank]] - costs[first[rank]]
        if previous[rank] >= 0 and 0 < span < math.inf:
            gap = (costs[row] - costs[previous[rank]]) / span
            rooms[row] += gap
            rooms[previous[rank]] += gap
        if row == first[rank] or row == last[rank]:
            rooms[row] = math.inf
        previous[rank] = row
