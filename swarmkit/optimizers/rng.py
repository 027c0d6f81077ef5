"""Random numbers for kernels, whose whole state is one integer in an array.

Passing NumPy's generator to a kernel costs more than a population update does. This is SplitMix64
(Steele, Lea and Flood 2014): each number is a hash of a counter, so a fill vectorises.
"""

import math

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import inline_kernel, kernel
from swarmkit._core.keys import STRIDE, scramble

Rng = NDArray[np.uint64]

_ONE = np.uint64(0x3FF0000000000000)  # the bits of 1.0

# Marsaglia and Tsang's (2000) ziggurat: layers of equal area under exp(-x²/2), the lowest of which
# includes the tail.
_LAYERS = 256
_TAIL = 3.6541528853610088
_AREA = 0.00492867323399


def _layer_widths() -> Floats:
    widths = [_AREA / math.exp(-(_TAIL**2) / 2), _TAIL]
    while len(widths) < _LAYERS:
        height = _AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2)
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _layer_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


def new_rng(seed: int) -> Rng:
    """The state for a seed. Neighbouring seeds give unrelated streams."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@kernel
def _fraction(bits: np.uint64) -> float:
    """The high 52 bits as a number in [0, 1)."""
    return float(np.uint64((bits >> np.uint64(12)) | _ONE).view(np.float64)) - 1.0


@kernel
def uniform(rng: Rng) -> float:
    """A number in [0, 1)."""
    rng[0] += STRIDE
    return _fraction(scramble(rng[0]))


@kernel
def below(rng: Rng, n: int) -> int:
    """An integer from 0 to n - 1."""
    return int(uniform(rng) * n)


@kernel
def fill_uniform(rng: Rng, out: Floats) -> None:
    """Fill a contiguous array of any shape with numbers in [0, 1)."""
    flat, counter = out.flat, rng[0]
    for index in range(out.size):
        counter += STRIDE
        flat[index] = _fraction(scramble(counter))
    rng[0] = counter


@inline_kernel
def _normal_at(counter: np.uint64) -> float:
    bits = scramble(counter)
    layer = bits & np.uint64(_LAYERS - 1)
    x = (2.0 * _fraction(bits) - 1.0) * _WIDTHS[layer]
    return x if abs(x) < _WIDTHS[layer + np.uint64(1)] else _normal_at_edge(bits)


@kernel
def _normal_at_edge(bits: np.uint64) -> float:
    """Finish the one draw in 70 that may lie above the curve, on a stream seeded by its bits."""
    while True:
        layer = int(bits & np.uint64(_LAYERS - 1))
        x = float((2.0 * _fraction(bits) - 1.0) * _WIDTHS[layer])
        if abs(x) < _WIDTHS[layer + 1]:
            return x
        bits = scramble(bits + STRIDE)
        if layer == 0:
            return math.copysign(_normal_tail(bits), x)
        height = _HEIGHTS[layer] + _fraction(bits) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-x * x / 2):
            return x
        bits = scramble(bits + STRIDE)


@kernel
def _normal_tail(bits: np.uint64) -> float:
    while True:
        excess = -math.log(1.0 - _fraction(bits)) / _TAIL
        bits = scramble(bits + STRIDE)
        if excess * excess < -2.0 * math.log(1.0 - _fraction(bits)):
            return _TAIL + excess
        bits = scramble(bits + STRIDE)


@inline_kernel
def normal(rng: Rng) -> float:
    """A standard normal number."""
    rng[0] += STRIDE
    return _normal_at(rng[0])


@kernel
def fill_normal(rng: Rng, out: Floats) -> None:
    """Fill a contiguous array of any shape with standard normal numbers."""
    flat, counter = out.flat, rng[0]
    for index in range(out.size):
        counter += STRIDE
        flat[index] = _normal_at(counter)
    rng[0] = counter
