"""The 13 classic test functions of Yao, Liu and Lin (1999), and Schaffer's.

Each formula takes z = x - location, an (n, dim) array, and is least at z = 0, where it is 0. Many
swarm methods look good only when the optimum is at the centre of the box, so by default the seed
moves it.
"""

# NumPy's reductions are typed as Any.
# mypy: disable-error-code="no-any-return"

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy import pi

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective
from swarmkit.space import MAX_VARIABLES

Formula = Callable[[Floats], Floats]
Factory = Callable[..., Objective]


@dataclass(frozen=True, eq=False)
class Shifted:
    """A formula whose optimum lies at `location`."""

    formula: Formula
    location: Floats

    def __call__(self, points: Floats) -> Floats:
        """The cost of each row."""
        if points.shape[-1] != len(self.location):
            raise ValueError(f"expected {len(self.location)} variables, not {points.shape[-1]}")
        return self.formula(np.subtract(points, self.location, order="C"))


def _factory(
    formula: Formula, summary: str, bound: float, *, centre: float = 0.0, least_dim: int = 1
) -> Factory:
    """The factory of `formula` on [-bound, bound], whose published optimum is at `centre`."""
    name = formula.__name__.removeprefix("_")

    def make(dim: int = 30, seed: int = 0, shift: bool = True) -> Objective:
        if isinstance(dim, bool) or not isinstance(dim, Integral) or dim < least_dim:
            raise ValueError(f"{name} needs a whole dimension of {least_dim} or more, not {dim!r}")
        location = np.full(checks.within_limit("variables", int(dim), MAX_VARIABLES), centre)
        if shift:
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            location = rng.uniform(-0.8 * bound, 0.8 * bound, dim)
        return Objective(
            Shifted(formula, location),
            [(-bound, bound)] * dim,
            f"{name}:{dim}",
            vectorized=True,
            optimum=0.0,
            noisy=False,
            facts={"variables": dim, "bounds": f"±{bound:g}", "shifted": shift},
        )

    make.__doc__ = summary
    return make


def _total(terms: Floats) -> Floats:
    return np.add.reduce(terms, axis=1)


def _sphere(z: Floats) -> Floats:
    return _total(z**2)


def _schwefel_2_22(z: Floats) -> Floats:
    sizes = np.abs(z)
    with np.errstate(over="ignore"):  # from some 250 variables on, the product can be inf
        return _total(sizes) + np.prod(sizes, axis=1)


def _schwefel_1_2(z: Floats) -> Floats:
    return _total(np.cumsum(z, axis=1) ** 2)


def _schwefel_2_21(z: Floats) -> Floats:
    return np.abs(z).max(axis=1)


def _rosenbrock(z: Floats) -> Floats:
    x = z + 1
    return _total(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + z[:, :-1] ** 2)


def _step(z: Floats) -> Floats:
    return _total(np.floor(z + 0.5) ** 2)


def _quartic(z: Floats) -> Floats:
    return _total(np.arange(1, z.shape[1] + 1) * (z**2) ** 2) + _noise(z)


def _noise(z: Floats) -> Floats:
    """Uniform on [0, 1), and 0 at z = 0: a hash of the point, so no order of calls changes it."""
    bits = z.view(np.uint64) * np.arange(1, 2 * z.shape[1], 2, dtype=np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (np.add.reduce(bits, axis=1) >> np.uint64(11)) * 2.0**-53


_SCHWEFEL_CENTRE = 420.968746359982
_SCHWEFEL_PEAK = _SCHWEFEL_CENTRE * np.sin(np.sqrt(_SCHWEFEL_CENTRE))


def _schwefel_2_26(z: Floats) -> Floats:
    # Beyond ±500 the published formula has deeper wells, which a shift would bring into the box.
    # There x stops at the edge, and pays for the excess.
    free = z + _SCHWEFEL_CENTRE
    x = free.clip(-500, 500)
    wells = np.maximum(_SCHWEFEL_PEAK - x * np.sin(np.sqrt(np.abs(x))), 0)
    return _total(wells + (free - x) ** 2 / 1e4)


def _rastrigin(z: Floats) -> Floats:
    return _total(z**2 + 10 * (1 - np.cos(2 * pi * z)))


def _ackley(z: Floats) -> Floats:
    radius = np.sqrt(_total(z**2) / z.shape[1])
    ripple = _total(np.cos(2 * pi * z)) / z.shape[1]
    return -20 * np.expm1(-0.2 * radius) - np.e * np.expm1(ripple - 1)


def _griewank(z: Floats) -> Floats:
    ripple = np.cos(z / np.sqrt(np.arange(1, z.shape[1] + 1))).prod(axis=1)
    return _total(z**2) / 4000 + (1 - ripple)


def _penalty(x: Floats, edge: float) -> Floats:
    return 100 * _total((np.maximum(np.abs(x) - edge, 0) ** 2) ** 2)


def _penalized_1(z: Floats) -> Floats:
    y = z / 4  # the paper's y - 1
    waves = 10 * np.sin(pi * y) ** 2
    inner = waves[:, 0] + _total(y[:, :-1] ** 2 * (1 + waves[:, 1:])) + y[:, -1] ** 2
    return pi / z.shape[1] * inner + _penalty(z - 1, 10)


def _penalized_2(z: Floats) -> Floats:
    waves = np.sin(3 * pi * z) ** 2
    last = z[:, -1] ** 2 * (1 + np.sin(2 * pi * z[:, -1]) ** 2)
    inner = waves[:, 0] + _total(z[:, :-1] ** 2 * (1 + waves[:, 1:])) + last
    return 0.1 * inner + _penalty(z + 1, 5)


def _schaffer(z: Floats) -> Floats:
    square = _total(z**2)
    return 0.5 + (np.sin(np.sqrt(square)) ** 2 - 0.5) / (1 + 0.001 * square) ** 2


sphere = _factory(_sphere, "F1: a round bowl.", 100)
schwefel_2_22 = _factory(_schwefel_2_22, "F2: the sum plus the product of magnitudes.", 10)
schwefel_1_2 = _factory(_schwefel_1_2, "F3: a bowl whose variables interact.", 100)
schwefel_2_21 = _factory(_schwefel_2_21, "F4: the largest magnitude.", 100)
rosenbrock = _factory(_rosenbrock, "F5: a narrow, curved valley.", 30, centre=1.0, least_dim=2)
step = _factory(_step, "F6: a bowl of plateaus.", 100)
quartic = _factory(_quartic, "F7: a quartic bowl with uniform noise.", 1.28)
schwefel_2_26 = _factory(_schwefel_2_26, "F8: deep wells far apart.", 500, centre=_SCHWEFEL_CENTRE)
rastrigin = _factory(_rastrigin, "F9: a bowl with a grid of local minima.", 5.12)
ackley = _factory(_ackley, "F10: a rippled plain with one funnel.", 32)
griewank = _factory(_griewank, "F11: a wide bowl with fine ripples.", 600)
penalized_1 = _factory(_penalized_1, "F12: ripples between steep walls.", 50, centre=-1.0)
penalized_2 = _factory(_penalized_2, "F13: finer ripples between steep walls.", 50, centre=1.0)
schaffer = _factory(_schaffer, "Schaffer's F6: rings around the optimum.", 100)

_CLASSIC = (
    *(sphere, schwefel_2_22, schwefel_1_2, schwefel_2_21, rosenbrock, step, quartic),
    *(schwefel_2_26, rastrigin, ackley, griewank, penalized_1, penalized_2),
)


def classic(dim: int = 30, seed: int = 0, shift: bool = True, function: int = 1) -> Objective:
    """F1 to F13 by number; a study takes all 13."""
    if function not in range(1, len(_CLASSIC) + 1):
        raise ValueError(f"the classic functions are numbered 1 to 13, not {function!r}")
    return _CLASSIC[int(function) - 1](dim, seed, shift)


vars(classic)["suite"] = {f"f{number}": {"function": number} for number in range(1, 14)}
