"""exp and expm1 without a branch, so that loops vectorise: numba's own are scalar."""

import math

import numpy as np

from swarmkit._core.compiled import fast_kernel, kernel

_SERIES = tuple(1 / math.factorial(power) for power in range(12, 0, -1))
_LN2 = math.log(2)


@kernel
def exp(x: float) -> float:
    """exp(x)."""
    scale, rest = _split(x)
    return scale * rest + scale


@kernel
def expm1(x: float) -> float:
    """exp(x) - 1, to full precision near 0."""
    scale, rest = _split(x)
    return scale * rest + (scale - 1.0)


@fast_kernel
def _split(x: float) -> tuple[float, float]:
    """exp(x) as scale * (1 + rest), where scale is a power of 2."""
    x = min(max(x, -700.0), 700.0)
    twos = np.rint(x * (1 / _LN2))
    reduced, rest = x - twos * _LN2, 0.0
    for coefficient in _SERIES:
        rest = rest * reduced + coefficient
    return np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64), rest * reduced
