"""Splitting a training set into the solver's tasks: one for each pair of classes, or just one."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import kernel


class Task(NamedTuple):
    """The rows to fit, their targets and weights, and the candidate vectors in order of trial."""

    rows: Ints
    targets: Floats
    candidates: Ints
    classify: bool
    weights: Floats
    noise: float = 0.0  # a fixed variance


def first_twins(features: Floats) -> Ints:
    """For each row, the first that equals it. Only those become vectors, so each is distinct."""
    bits = np.add(features, 0.0, order="C").view(np.uint64)  # adding 0 turns -0.0 into 0.0
    return _first_twins(bits)


def plan(
    rows: Ints, targets: NDArray[Any], classes: int, twins: Ints, weights: Floats | None = None
) -> list[Task]:
    """The tasks for these rows. `targets` holds class numbers, or values if `classes` is 0.

    Pairs come in the order of `itertools.combinations`, and the later class of each is +1.
    """
    weights = np.ones(len(targets)) if weights is None else weights
    if not classes:
        candidates = _in_order(rows, _spread(len(rows)), twins)
        return [Task(rows, targets[rows], candidates, False, weights[rows])]
    members = [rows[targets[rows] == number] for number in range(classes)]
    # The classes take turns, so that a rare one has its share of any first few candidates.
    turns = [_spread(len(member)) * len(member) for member in members]
    tasks = []
    for a, b in combinations(range(classes), 2):
        both = np.concatenate((members[a], members[b]))
        candidates = _in_order(both, np.concatenate((turns[a], turns[b])), twins)
        both.sort()
        tasks.append(
            Task(both, np.where(targets[both] == b, 1.0, -1.0), candidates, True, weights[both])
        )
    return tasks


def spread_rows(features: Floats, most: int, classes: Floats | None = None) -> Ints:
    """Different rows from all over the data, of which each class has some.

    `classes` has a column for each, or just one.
    """
    rows, turns = np.arange(len(features)), _spread(len(features))
    if classes is not None and classes.shape[1] > 1:  # a class's share goes by the root of its size
        turns = turns * np.sqrt(classes @ classes.sum(axis=0))
    return np.sort(_in_order(rows, turns, first_twins(features))[:most])


def _spread(count: int) -> Floats:
    """Turns by the golden ratio: the first few lie evenly over the rows, even sorted ones."""
    return np.arange(count, dtype=np.float64) * 0.6180339887498949 % 1


def _in_order(rows: Ints, turns: Floats, twins: Ints) -> Ints:
    return _distinct(twins[rows[turns.argsort(kind="stable")]], len(twins))


@kernel
def _distinct(rows: Ints, bound: int) -> Ints:
    seen, count = np.zeros(bound, np.bool_), 0
    for row in rows:
        if not seen[row]:
            seen[row], rows[count] = True, row
            count += 1
    return rows[:count]


@kernel
def _first_twins(bits: np.ndarray) -> Ints:
    """An open hash table: `np.unique(axis=0)` would take longer than a small fit."""
    size = 2 * len(bits) + 1
    table, twins = np.zeros(size, np.int64), np.empty(len(bits), np.int64)  # holds row + 1
    for row in range(len(bits)):
        code = np.uint64(0)
        for word in bits[row]:
            code = (code ^ word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(code >> np.uint64(16)) % size
        while table[slot] and not _equal(bits[table[slot] - 1], bits[row]):
            slot = (slot + 1) % size
        table[slot] = table[slot] or row + 1
        twins[row] = table[slot] - 1
    return twins


@kernel
def _equal(a: np.ndarray, b: np.ndarray) -> bool:
    differences = 0
    for i in range(len(a)):
        differences += a[i] != b[i]
    return differences == 0
