"""Small changes to orders, bits, choices and numbers.

A move acts on a *genome*: a point whose orders hold their items in the place of keys, and whose
discrete values lie at the middle of their stretches. It is a kind and three integers, so that it
can be drawn and looked at before it is made.
"""

import math
from typing import Literal

import numpy as np

from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.rng import Rng, below, normal, uniform
from swarmkit.space.decoding import sort_items, write_keys

Name = Literal[
    "reverse", "move", "move_stretch", "swap",  # for orders
    "flip", "exchange", "flip_some", "flip_stretch",  # for bits and choices
    "nudge",  # for numbers
]  # fmt: skip
REVERSE, MOVE, MOVE_STRETCH, SWAP, FLIP, EXCHANGE, FLIP_SOME, FLIP_STRETCH, NUDGE = range(9)

Move = tuple[int, int, int]

_NEAR = 0.15  # the share of moves that lean to short distances


def is_switch(problem: Problem) -> Bools:
    """Which axes are bits or choices, whose values have no distance between them."""
    return (problem.counts == 2) | (problem.unordered & (problem.counts > 1))  # type: ignore[no-any-return]


def moves_of(problem: Problem) -> tuple[Ints, Ints]:
    """The kinds of move that suit a problem, and a list of axes.

    Each row is a kind, and where the part of the list that it acts on starts and stops. The list
    begins with every axis, so that an order's part of it is the order's own axes.
    """
    is_number = (problem.counts != 1) & ~is_switch(problem) & ~problem.is_key
    switches, numbers = np.flatnonzero(is_switch(problem)), np.flatnonzero(is_number)
    first, second = problem.dim, problem.dim + len(switches)
    rows = [(kind, *ends) for ends in problem.orders if np.ptp(ends) > 1 for kind in range(FLIP)]
    kinds = range(FLIP, NUDGE) if len(switches) > 1 else [FLIP] * len(switches)
    rows += [(kind, first, second) for kind in kinds]
    rows += [(NUDGE, second, second + len(numbers))] * bool(len(numbers))
    axes = np.concatenate([np.arange(problem.dim), switches, numbers])
    return np.array(rows or [(NUDGE, 0, 1)], np.int64), axes


def levels_of(problem: Problem) -> Ints:
    """For moves, an integer on a log scale is continuous: its stretches are of unequal length."""
    return np.where(problem.log & (problem.counts > 2), 0, problem.levels)


@light_kernel
def to_genome(point: Floats, orders: Ints, levels: Ints, genome: Floats) -> None:
    """Write the genome of a point."""
    for axis in range(len(point)):
        genome[axis] = snapped(point[axis], levels[axis])
    for ends in orders:
        sort_items(point[ends[0] : ends[1]], genome[ends[0] : ends[1]])


@light_kernel
def to_point(genome: Floats, orders: Ints, point: Floats) -> None:
    """Write the point of a genome."""
    for axis in range(len(point)):
        point[axis] = genome[axis]
    for ends in orders:
        write_keys(genome[ends[0] : ends[1]], point[ends[0] : ends[1]])


@light_kernel
def middle(value: int, count: int) -> float:
    """Of the stretch that belongs to one of `count` values."""
    return (value + 0.5) / count


@light_kernel
def draw(rng: Rng, kind: int, axes: Ints, levels: Ints, genome: Floats) -> Move:
    """Two different places among `axes`, and a length or a value."""
    size = len(axes)
    i, share = below(rng, size), uniform(rng)
    distance = (share / _NEAR) ** 4 if share < _NEAR else (share - _NEAR) * (1 / (1 - _NEAR))
    j = i + (1 + int(distance * (size - 1))) * (2 * below(rng, 2) - 1)
    j += size * (int(j < 0) - int(j >= size))
    if kind == MOVE_STRETCH:
        return i, j, min(1 + below(rng, 3), size - max(i, j))
    if kind == FLIP:
        count = levels[axes[i]]
        other = below(rng, count - 1)
        return i, j, other + int(other >= int(genome[axes[i]] * count))
    for _ in range(20 * (kind == EXCHANGE)):
        if levels[axes[i]] == levels[axes[j]] and genome[axes[i]] != genome[axes[j]]:
            break
        i, j = below(rng, size), below(rng, size)
    return i, j, 1


@light_kernel
def make(
    rng: Rng, kind: int, move: Move, axes: Ints, levels: Ints, depth: float, genome: Floats
) -> None:
    """Change a genome. A number's step is between its range and exp(-`depth`) of that."""
    i, j, k = move
    if kind < FLIP:
        items = genome[axes[0] : axes[-1] + 1]
        if kind == REVERSE:
            _reverse(items, min(i, j), max(i, j) + 1)
        elif kind == SWAP:
            items[i], items[j] = items[j], items[i]
        else:  # the k items at i go to j
            start, stop = min(i, j), max(i, j) + k
            _reverse(items, start, stop)
            cut = j if i < j else start + k
            _reverse(items, start, cut)
            _reverse(items, cut, stop)
    elif kind == FLIP:
        genome[axes[i]] = middle(k, levels[axes[i]])
    elif kind == EXCHANGE and levels[axes[i]] == levels[axes[j]]:
        genome[axes[i]], genome[axes[j]] = genome[axes[j]], genome[axes[i]]
    elif kind == NUDGE:
        _nudge(rng, axes[i], levels[axes[i]], depth, genome)
    else:  # 2, 3, 4, ... switches, with a heavy tail
        for step in range(min(int(2 / (1 - uniform(rng)) ** 0.7), len(axes))):
            axis = axes[(i + step) % len(axes) if kind == FLIP_STRETCH else below(rng, len(axes))]
            count = levels[axis]
            value = int(genome[axis] * count) + 1 + below(rng, count - 1)
            genome[axis] = middle(value % count, count)


@light_kernel
def _reverse(items: Floats, start: int, stop: int) -> None:
    for step in range((stop - start) // 2):
        a, b = start + step, stop - 1 - step
        items[a], items[b] = items[b], items[a]


@light_kernel
def _nudge(rng: Rng, axis: int, count: int, depth: float, genome: Floats) -> None:
    depth = min(depth, math.log(count)) if count else depth
    step = 0.5 * math.exp(-depth * uniform(rng)) * normal(rng)
    x = reflect(genome[axis] + step + (math.copysign(0.5 / count, step) if count else 0.0))
    genome[axis] = snapped(x, count)


@light_kernel
def snapped(x: float, count: int) -> float:
    """The middle of the stretch that `x` lies in; or, if `count` is 0, `x`."""
    return middle(min(int(x * count), count - 1), count) if count else x
