"""A hash table of rows of numbers, for kernels. It holds 64 bits of each row, and no more.

The table is an array whose length is a power of two, and which must stay half empty.
"""

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel

Keys = NDArray[np.uint64]

EMPTY, REMOVED = np.uint64(0), np.uint64(1)
STRIDE = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's hash (Steele, Lea and Flood 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def key_of(row: Floats) -> np.uint64:
    """Equal rows, and no others but by a rare chance, have the same key."""
    key, salt = np.uint64(0), np.uint64(0)
    for axis in range(len(row)):
        salt += STRIDE
        key += scramble(np.float64(row[axis] + 0.0).view(np.uint64) + salt)
    return key | np.uint64(2)


@kernel
def slot_of(keys: Keys, key: np.uint64) -> int:
    """Where the key is or, if that slot is `EMPTY`, belongs."""
    mask = len(keys) - 1
    slot = int(key >> np.uint64(8)) & mask
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + 1) & mask
    return slot
