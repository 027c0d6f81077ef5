"""The points that a search has handed out, so that an exact function gets none of them twice."""

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit._core.keys import EMPTY, REMOVED, Keys, key_of, slot_of
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.rng import Rng, below, normal, uniform
from swarmkit.space import Space
from swarmkit.space.decoding import arrange, decode

MOST_POINTS = 2**22  # in 64 MB. Then it forgets them, and begins again.
_NEAR = 24  # tries close to a repeated point, before any point will do


class Memory:
    """Swaps each repeated point for an unseen one nearby."""

    def __init__(self, space: Space) -> None:
        self._keys = np.zeros(1024, np.uint64)
        self._size = space.size if space.size <= MOST_POINTS else np.inf
        self._axes = np.flatnonzero(space.counts != 1)
        self._steps = np.where(space.unordered | (space.levels < 3), 0.0, 1 / space.counts.clip(1))
        self._count = self._used = 0

    @property
    def unseen(self) -> float:
        """How many points of the space are left."""
        return self._size - self._count

    def add(self, values: Floats) -> None:
        """Remember rows as they are."""
        row = 0
        while row < len(values):
            row = self.add_new(values, row, min(len(values), row + 1024))
            row += row < len(values) and self._holds(values[row])

    def add_new(self, values: Floats, start: int, stop: int) -> int:
        """Remember rows up to the first repeat, and return its place, or else `stop`."""
        self._make_room(stop - start)
        end = _add_new(self._keys, values, start, stop)
        self._count, self._used = self._count + end - start, self._used + end - start
        return end

    def renew(self, rng: Rng, space: Space, points: Floats, values: Floats) -> None:
        """Go on where `add_new` ended, and change each repeat in place. `space` decodes them."""
        tries = int(100 * self._size + 1000) if self._size < np.inf else 1000
        added = _renew(
            rng, self._keys, points, values, np.empty(space.dim),
            self._axes, self._steps, space.table, space.orders, space.rules, space.rest,
            int(min(self.unseen, len(points))), tries,
        )  # fmt: skip
        self._count, self._used = self._count + added, self._used + added

    def forget(self, values: Floats) -> None:
        """Of rows that were handed out, but will not be evaluated."""
        for row in filter(self._holds, values):
            self._keys[self._slot(row)], self._count = REMOVED, self._count - 1

    def _slot(self, row: Floats) -> int:
        return slot_of(self._keys, np.uint64(key_of(row)))

    def _holds(self, row: Floats) -> bool:
        return bool(self._keys[self._slot(row)] != EMPTY)

    def _make_room(self, count: int) -> None:
        if 2 * (self._used + count) <= len(self._keys):
            return
        is_full = self._count + count > MOST_POINTS and self._size > MOST_POINTS
        kept = self._keys[:0] if is_full else self._keys[self._keys > REMOVED]
        self._count = self._used = len(kept)
        self._keys = np.zeros(
            max(len(self._keys), 2 << (len(kept) + count).bit_length()), np.uint64
        )
        _put_all(self._keys, kept)


@light_kernel
def _put(keys: Keys, key: np.uint64) -> bool:
    """Returns whether the key is new."""
    slot = slot_of(keys, key)
    is_new, keys[slot] = keys[slot] == EMPTY, key
    return bool(is_new)


@light_kernel
def _put_all(keys: Keys, new: Keys) -> None:
    for key in new:
        _put(keys, key)


@light_kernel
def _add_new(keys: Keys, values: Floats, start: int, stop: int) -> int:
    while start < stop and _put(keys, key_of(values[start])):
        start += 1
    return start


@light_kernel
def _renew(
    rng: Rng,
    keys: Keys,
    points: Floats,
    values: Floats,
    first: Floats,
    axes: Ints,
    steps: Floats,
    table: Floats,
    orders: Ints,
    rules: Floats,
    rest: Floats,
    unseen: int,
    tries: int,
) -> int:
    """Change ever more of a point's axes until it is new. Returns how many rows are."""
    added, floor, ceiling = 0, table[8], table[9]
    for row in range(len(points)):
        point, value = points[row : row + 1], values[row : row + 1]
        for axis in range(len(first)):
            first[axis] = point[0, axis]
        for attempt in range(tries * (added < unseen)):
            if _put(keys, key_of(value[0])):
                added += 1
                break
            for axis in range(len(first)):
                point[0, axis] = first[axis]
            for change in range(1 + attempt // 6 if attempt < _NEAR else len(axes)):
                axis = axes[below(rng, len(axes)) if attempt < _NEAR else change]
                width = ceiling[axis] - floor[axis]
                near = (first[axis] - floor[axis]) / width
                near += steps[axis] * (1 + attempt / 3) * normal(rng)
                share = reflect(near) if steps[axis] and attempt < _NEAR else uniform(rng)
                point[0, axis] = floor[axis] + share * width
            decode(point, table, value)
            arrange(point, orders, rules, rest, value)
    return added
