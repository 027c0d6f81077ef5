"""Guesses what a move will cost, from the moves that were tried.

A move makes some *features* and undoes as many: that two items are neighbours, or that an item or a
value is in a place. The cost is taken to be a sum of their weights, which holds exactly for a tour
and roughly for much else. Each weight has a Kalman filter of its own.
"""

import math

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.moves import EXCHANGE, FLIP, MOVE, MOVE_STRETCH, REVERSE, SWAP, Move, draw
from swarmkit.optimizers.rng import Rng

MOST_FEATURES = 6
_MOST_WEIGHTS = 2**21
# Variances, as shares of an unknown weight's: a change's noise, and a weight's drift.
_NOISE, _DRIFT = 0.05, 0.01
_SURPRISE = 0.1
# How many deviations to hope for. Places go stale as other items move, so trying them all pays.
_HOPE_FOR_NEIGHBOURS, _HOPE_FOR_PLACES, _HOPE_FOR_VALUES = 1.5, 4.0, 1.5


def new_weights(features: int) -> Floats:
    """For each feature its weight, and how sure that is from 0 to 1. Past a size, they share."""
    return np.zeros((min(1 << features.bit_length(), _MOST_WEIGHTS), 2))


@light_kernel
def best_move(
    rng: Rng,
    kind: int,
    tries: int,
    scale: float,
    axes: Ints,
    levels: Ints,
    genome: Floats,
    weights: Floats,
    features: Ints,
) -> Move:
    """The most promising of some draws, for a kind that changes the cost by about `scale`."""
    hope = _HOPE_FOR_PLACES if kind in (MOVE, SWAP) else _HOPE_FOR_NEIGHBOURS
    hope = _HOPE_FOR_VALUES if kind >= FLIP else hope
    best, least = (0, 0, 0), math.inf
    for _ in range(tries):
        move = draw(rng, kind, axes, levels, genome)
        count = list_features(kind, move, axes, levels, genome, features)
        change, doubt = _guess(weights, features, count)
        change -= hope * scale * math.sqrt(doubt / max(count, 1))
        if not change >= least:
            best, least = move, change
    return best


@light_kernel
def list_features(
    kind: int, move: Move, axes: Ints, levels: Ints, genome: Floats, out: Ints
) -> int:
    """Write pairs of a feature that is made and one that is undone, and return how many in all."""
    (i, j, k), first, size = move, axes[0], len(axes)
    if kind in (FLIP, EXCHANGE):
        a, b = axes[i], axes[j]
        old, new = int(genome[a] * levels[a]), k if kind == FLIP else int(genome[b] * levels[b])
        out[0], out[1] = _value(a, new, len(genome)), _value(a, old, len(genome))
        out[2], out[3] = _value(b, old, len(genome)), _value(b, new, len(genome))
        return 2 if kind == FLIP else 4
    items, base = genome[first : first + size], 2 * first * len(genome)
    if kind in (MOVE, SWAP):
        a, b = base + int(items[i]) * size, base + int(items[j]) * size
        out[0], out[1], out[2], out[3] = a + j, a + i, b + i, b + j
        return 2 if kind == MOVE else 4
    base += size * size
    if kind == REVERSE:
        i, j = min(i, j), max(i, j)
        out[0], out[1] = base + _pair(items, i - 1, j), base + _pair(items, i - 1, i)
        out[2], out[3] = base + _pair(items, i, j + 1), base + _pair(items, j, j + 1)
        return 4
    if kind == MOVE_STRETCH:
        last, gap = i + k - 1, j + k if i < j else j
        out[0], out[1] = base + _pair(items, i - 1, last + 1), base + _pair(items, i - 1, i)
        out[2], out[3] = base + _pair(items, gap - 1, i), base + _pair(items, last, last + 1)
        out[4], out[5] = base + _pair(items, last, gap), base + _pair(items, gap - 1, gap)
        return 6
    return 0


@light_kernel
def _value(axis: int, value: int, dim: int) -> int:
    """These count down from the table's end, and those of orders up from its start."""
    return -1 - axis - value * dim


@light_kernel
def _pair(items: Floats, i: int, j: int) -> int:
    """The first and the last item count as neighbours."""
    a, b = int(items[i]), int(items[j if j < len(items) else 0])
    return min(a, b) * len(items) + max(a, b)


@light_kernel
def _guess(weights: Floats, features: Ints, count: int) -> tuple[float, float]:
    """The change of cost, and its variance."""
    change, doubt, mask = 0.0, float(count), len(weights) - 1
    for place in range(0, count, 2):
        made, undone = features[place] & mask, features[place + 1] & mask
        change += weights[made, 0] - weights[undone, 0]
        doubt -= weights[made, 1] + weights[undone, 1]
    return change, doubt


@light_kernel
def correct(weights: Floats, features: Ints, count: int, change: float, scale: float) -> None:
    """Learn a move's real change of cost. A surprise makes its weights less sure."""
    guess, doubt = _guess(weights, features, count)
    error, total = change - guess, doubt + _NOISE
    surprise = min(_SURPRISE * (error / scale) ** 2 / total, 2.0)
    for place in range(count):
        weight = weights[features[place] & (len(weights) - 1)]
        gain = (1.0 - weight[1]) / total
        weight[0] += gain * (-error if place % 2 else error)
        variance = (1.0 - weight[1]) * (1.0 - gain * (1.0 - surprise)) + _DRIFT
        weight[1] = max(1.0 - variance, 0.0)
