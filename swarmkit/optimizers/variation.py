"""Simulated binary crossover (Deb and Agrawal 1995) and polynomial mutation (Deb and Goyal 1996).

Both are in the bounded forms of Deb's NSGA-II, for the unit cube.
"""

import math

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.rng import Rng, uniform

_NEGLIGIBLE = 14  # a bound that cuts off less than exp(-14) of a distribution is left to the clip


@light_kernel
def cross_binary(rng: Rng, eta: float, first: Floats, second: Floats) -> None:
    """Turn two parents into their children. Half of the variables are crossed."""
    far = math.exp(_NEGLIGIBLE / (eta + 1))
    for axis in range(len(first)):
        coin, gap = uniform(rng), abs(first[axis] - second[axis])
        if coin < 0.5 and gap > 1e-14:
            middle, u = (first[axis] + second[axis]) / 2, uniform(rng)
            below, above = min(2 * middle / gap, far), min(2 * (1 - middle) / gap, far)
            down = _spread(u, eta, below, far)
            up = down if above == below else _spread(u, eta, above, far)
            low, high = max(middle - down * gap / 2, 0.0), min(middle + up * gap / 2, 1.0)
            first[axis], second[axis] = (low, high) if coin < 0.25 else (high, low)


@light_kernel
def _spread(u: float, eta: float, most: float, far: float) -> float:
    """The children's distance over the parents', from a distribution that is cut off at `most`."""
    u *= 2.0 - (_power(most, -eta - 1) if most < far else 0.0)
    return _power(u if u <= 1 else 1 / (2 - u), 1 / (eta + 1))


@light_kernel
def mutate_polynomially(rng: Rng, eta: float, chance: float, x: Floats) -> None:
    """Change each variable with this chance."""
    gaps = -1 / math.log1p(-chance) if chance < 1 else 0.0  # between two that change, on average
    axis = -1
    while chance > 0:
        axis += 1 + int(min(-gaps * math.log(1.0 - uniform(rng)), len(x)))
        if axis >= len(x):
            break
        u, side = 2 * uniform(rng), -1.0
        if u > 1:
            u, side = 2 - u, 1.0
        room = x[axis] if side < 0 else 1 - x[axis]
        step = 1 - _power(u + (1 - u) * _power(1 - room, eta + 1), 1 / (eta + 1))
        x[axis] = min(max(x[axis] + side * step, 0.0), 1.0)


@light_kernel
def _power(base: float, exponent: float) -> float:
    return math.exp(exponent * math.log(base))  # faster than pow
