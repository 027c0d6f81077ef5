"""The kernels that turn points of the unit cube into values."""

import math

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel


@light_kernel
def decode(points: Floats, table: Floats, values: Floats) -> bool:
    """Each axis by itself, given a space's `table`. Returns whether all were in its box."""
    start, span, lower, upper = table[0], table[1], table[2], table[3]
    log, step, origin, tidy = table[4], table[5], table[6], table[7]
    floor, ceiling, inside = table[8], table[9], True
    size, dim = points.shape
    for row in range(size):
        for axis in range(dim):
            x = points[row, axis]
            inside &= bool((x >= floor[axis]) & (x <= ceiling[axis]))
            # Rounding could overstep the bound. A logarithm is always below it.
            values[row, axis] = min(start[axis] + x * span[axis], upper[axis])
    has_steps = False
    for axis in range(dim):
        has_steps |= step[axis] > 0
        for row in range(size if log[axis] else 0):
            values[row, axis] = min(max(math.exp(values[row, axis]), lower[axis]), upper[axis])
    for row in range(size if has_steps else 0):
        for axis in range(dim):  # without a branch, so that it vectorises
            steps = np.floor((values[row, axis] - origin[axis]) / step[axis] + 0.5)
            value = origin[axis] + steps * step[axis]
            value = np.rint(value * tidy[axis]) / tidy[axis] if tidy[axis] else value
            value = min(max(value, lower[axis]), upper[axis])
            values[row, axis] = value if step[axis] else values[row, axis]
    return inside


@light_kernel
def arrange(points: Floats, orders: Ints, rules: Floats, rest: Floats, values: Floats) -> None:
    """After `decode`, sort each order's items by their keys, and put to `rest` what does not apply.

    A row of `rules` is a first and a last axis, a parent's axis, and the values that it may have.
    """
    for row in range(len(points)):
        for ends in orders:
            sort_items(points[row, ends[0] : ends[1]], values[row, ends[0] : ends[1]])
        for rule in rules:
            if not holds(rule, values[row]):
                for axis in range(int(rule[0]), int(rule[1])):
                    values[row, axis] = rest[axis]


@light_kernel
def holds(rule: Floats, values: Floats) -> bool:
    """Whether the parent has one of the values."""
    is_met = False
    for allowed in rule[3:]:
        is_met |= allowed == values[int(rule[2])]
    return is_met


@light_kernel
def sort_items(keys: Floats, items: Floats) -> None:
    """Write 0, 1, ... in the order of their keys. Keys that each have a cell need no sorting."""
    size, missing = len(keys), 0
    for place in range(size):
        items[place] = -1.0
    for item in range(size):
        items[min(int(keys[item] * size), size - 1)] = item
    for place in range(size):
        missing += int(items[place] < 0)
    if not missing:
        return
    for place in range(size):
        items[place] = place
    gap = size
    while gap > 1:  # Shell's sort, because numba's own take seconds to compile
        gap = max(gap * 5 // 13, 1) | 1
        for last in range(gap, size):
            moved, place = items[last], last
            while place >= gap and keys[int(items[place - gap])] > keys[int(moved)]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = moved


@light_kernel
def write_keys(items: Floats, keys: Floats) -> None:
    """The keys that `sort_items` turns into these items."""
    width = 1.0 / len(items)
    for place in range(len(items)):
        keys[int(items[place])] = (place + 0.5) * width
