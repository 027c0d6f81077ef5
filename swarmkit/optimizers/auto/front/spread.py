"""Choosing points that are near a front and spread along it, for any number of goals.

A point's *lead* over another is the length of the amounts by which it is better, goal by goal. The
next point to choose is the one with the greatest lead over all that were chosen before. A beaten
point has none, and one beside a chosen point has little.
"""

import math

import numpy as np

from swarmkit._core.arrays import Floats, Floats32, Ints
from swarmkit._core.compiled import fast_kernel, kernel

_FAR = 1e12  # ranges
_MIXED, _MOST_MIXED = 0.01, 10.0  # the share of the other goals in each; and up to how many ranges


@kernel
def choose(costs: Floats, violations: Floats, frame: Floats, given: int, chosen: Ints) -> int:
    """Fill `chosen` with rows, best first, and return how many of them are on the front.

    `frame` holds each goal's best value and range, which are brought up to date unless the first
    `given` rows count as chosen already.
    """
    size, goals = costs.shape
    leads, shares = np.empty(size, np.float32), np.empty((goals, size), np.float32)
    _scale(costs, violations, frame, not given, shares)
    is_open = np.empty(size, np.bool_)
    for row in range(size):
        is_open[row] = row >= given and violations[row] == 0
        leads[row] = math.inf if is_open[row] else -1.0
    for row in range(given):
        if violations[row] == 0:
            _shorten(shares, row, leads)
    on_front, began = -1, -goals if given else 0
    for place in range(len(chosen)):
        row = _furthest(leads)
        if leads[row] == 0:  # the rest are beaten, and make the next layer
            on_front, began = place if on_front < 0 else on_front, place
            for other in range(size):
                leads[other] = math.inf if is_open[other] else -1.0
        if leads[row] < 0:
            on_front = place if on_front < 0 else on_front
            row = _least_violation(violations, given, chosen[:place])
        elif place - began < goals:
            row = _best_in(shares[place - began], leads)
        chosen[place], is_open[row], leads[row] = row, False, -1.0
        _shorten(shares, row, leads)
    on_front = len(chosen) if on_front < 0 else on_front
    if not given:
        _fit(costs, chosen[:on_front], frame)
    return on_front


@kernel
def _scale(costs: Floats, violations: Floats, frame: Floats, renew: bool, shares: Floats32) -> None:
    """Write the goals as shares of their ranges.

    Each gets a little of the others, or a point far worse in one could win by a hair in another.
    """
    size, goals = costs.shape
    for goal in range(goals):
        low, high = math.inf, -math.inf
        for row in range(size):
            if violations[row] == 0:
                low, high = min(low, costs[row, goal]), max(high, costs[row, goal])
        if renew and low <= high:
            frame[0, goal], frame[1, goal] = low, frame[1, goal] or high - low
    for row in range(size):
        total = 0.0
        for goal in range(goals):
            share = (costs[row, goal] - frame[0, goal]) / (frame[1, goal] or 1.0)
            shares[goal, row] = min(max(share, -_FAR), _FAR)
            total += min(shares[goal, row], _MOST_MIXED)
        for goal in range(goals):
            shares[goal, row] += _MIXED * total


@kernel
def _fit(costs: Floats, front: Ints, frame: Floats) -> None:
    """Move each range towards the front's. It shrinks slowly, as a front may collapse briefly."""
    for goal in range(costs.shape[1] if len(front) else 0):
        span = 0.0
        for row in front:
            span = max(span, costs[row, goal] - frame[0, goal])
        frame[1, goal] = max(span, 0.8 * frame[1, goal]) if span else frame[1, goal]


@fast_kernel
def _shorten(shares: Floats32, chosen: int, leads: Floats32) -> None:
    """Cut each squared lead to that over a newly chosen row."""
    zero = np.float32(0)
    if len(shares) == 2:
        x, y = shares[0, chosen], shares[1, chosen]
        for row in range(len(leads)):
            lead = max(x - shares[0, row], zero) ** 2 + max(y - shares[1, row], zero) ** 2
            leads[row] = min(leads[row], lead)
        return
    total = np.zeros(len(leads), np.float32)
    for goal in range(len(shares)):
        x = shares[goal, chosen]
        for row in range(len(leads)):
            total[row] += max(x - shares[goal, row], zero) ** 2
    for row in range(len(leads)):
        leads[row] = min(leads[row], total[row])


@kernel
def _furthest(leads: Floats32) -> int:
    bits, most = leads.view(np.int32), np.int32(-(2**31))  # whose maximum vectorises
    for row in range(len(bits)):
        most = max(most, bits[row])
    row = 0
    while bits[row] != most:
        row += 1
    return row


@kernel
def _best_in(shares: Floats32, leads: Floats32) -> int:
    best = -1
    for row in range(len(leads)):
        if leads[row] > 0 and (best < 0 or shares[row] < shares[best]):
            best = row
    return best


@kernel
def _least_violation(violations: Floats, given: int, chosen: Ints) -> int:
    """The next after the last that was chosen."""
    floor = (violations[chosen[-1]], chosen[-1]) if len(chosen) else (0.0, 0)
    best = -1
    for row in range(given, len(violations)):
        if violations[row] > 0 and (violations[row], row) > floor:
            best = row if best < 0 or violations[row] < violations[best] else best
    return best
