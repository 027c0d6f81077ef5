"""Levy-distributed steps, by Mantegna's method (1994, Physical Review E 49:4677)."""

import math
from functools import cache

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import fast_kernel, light_kernel
from swarmkit._core.exponential import exp
from swarmkit.optimizers.rng import Rng, fill_normal

_LN2 = math.log(2.0)
_ATANH_SERIES = tuple(2.0 / n for n in range(11, 0, -2))


@light_kernel
def fill_levy(rng: Rng, beta: float, sigma: float, out: Floats, spare: Floats) -> None:
    """L = u / |v|^(1/beta), with v standard normal and u normal with the deviation `sigma`.

    `spare` is room for v, as large as `out`.
    """
    fill_normal(rng, out)
    fill_normal(rng, spare)
    u, v, exponent = out.flat, spare.flat, -1.0 / beta
    for index in range(out.size):
        u[index] *= sigma * exp(exponent * _log(abs(v[index])))


@cache
def mantegna_sigma(beta: float) -> float:
    """The deviation of u that gives L the tails of a standard Levy-stable law."""
    numerator = math.gamma(1 + beta) * math.sin(math.pi * beta / 2)
    denominator = math.gamma((1 + beta) / 2) * beta * math.pow(2.0, (beta - 1) / 2)
    return math.pow(numerator / denominator, 1 / beta)


# The C library's `pow` does not vectorise, and would take most of LFOA's time. `exp` does, and so
# does this logarithm, which is right to nine digits.


@fast_kernel
def _log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    twos = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a factor between sqrt(1/2) and sqrt(2)
    factor = np.int64(bits - (twos << 52)).view(np.float64)
    ratio, series = (factor - 1.0) / (factor + 1.0), 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return float(np.int32(twos) * _LN2 + ratio * series)
