"""The mathematics of one CMA-ES generation. Symbols and numbers are Hansen's (arXiv 1604.00772).

C is factored by Cholesky, C = LL', in place of an eigendecomposition (Krause, Arbonès and Igel
2016), so the step-size path sums the z of y = Lz. In the diagonal form (Ros and Hansen 2008), C and
L have a single row.
"""

import math
from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import cholesky, dot, padded, products
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.ranking import ranked
from swarmkit.optimizers.rng import Rng, normal

_MOST_DEVIATION = 1 / 3  # wider than this, the mirrored cube looks flat


class Rates(NamedTuple):
    """The learning rates, and the expected length of a standard normal vector."""

    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    chi: float


def defaults(n: int, size: int, diagonal: bool) -> tuple[Floats, Rates]:
    """The weights of the ranks, negative for the worse half, and the rates: (49) to (58)."""
    raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
    good, bad = raw[raw > 0], raw[raw <= 0]
    mu_eff, mu_eff_bad = (float(part.sum() ** 2 / (part @ part)) for part in (good, bad))
    speed = (n + 2) / 3 if diagonal else 1
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)
    d_sigma = 1 + 2 * max(0.0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    c_1 = speed * 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, speed * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    negative = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
    weights = np.concatenate([good / good.sum(), -negative * bad / bad.sum()])
    chi = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    return weights, Rates(mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu, chi)


@fast_kernel
def sample(
    rng: Rng, mean: Floats, sigma: float, factor: Floats, z: Floats, y: Floats, points: Floats
) -> None:
    """(38) to (40). Points outside the cube are mirrored into it."""
    size, n = points.shape
    for k in range(size):
        for i in range(n):
            z[k, i] = normal(rng)
    steps = z if len(factor) == 1 else products(z, np.arange(size), factor, False)
    for k in range(size):
        for i in range(n):
            y[k, i] = steps[k, i] * factor[0, i] if len(factor) == 1 else steps[k, i]
            points[k, i] = reflect(mean[i] + sigma * y[k, i])


@fast_kernel
def inject(
    points: Floats, mean: Floats, sigma: float, factor: Floats, z: Floats, y: Floats
) -> None:
    """Take a mirrored or replaced point as if sampled, but not too far out (Hansen 2011)."""
    size, n = points.shape
    for k in range(size):
        gap = 0.0
        for i in range(n):
            gap += abs(mean[i] + sigma * y[k, i] - points[k, i])
        if gap <= 1e-15 * n:
            continue
        for i in range(n):
            y[k, i] = (points[k, i] - mean[i]) / sigma
            if len(factor) == 1:
                z[k, i] = y[k, i] / factor[0, i]
            else:
                z[k, i] = (y[k, i] - dot(factor[i], z[k], i)) / factor[i, i]
        shrink = min(1.0, (math.sqrt(n) + 2 * n / (n + 2)) / math.sqrt(dot(z[k], z[k], n)))
        for i in range(n):
            z[k, i] *= shrink
            y[k, i] *= shrink


@fast_kernel
def adapt(
    rates: Rates,
    weights: Floats,
    generation: int,
    mean: Floats,
    p_sigma: Floats,
    p_c: Floats,
    least_deviation: Floats,
    sigma: float,
    covariance: Floats,
    factor: Floats,
    z: Floats,
    y: Floats,
    costs: Floats,
    violations: Floats,
) -> tuple[float, int, int]:
    """Learn from a generation. Returns the new sigma, and the best and the median point."""
    n, order = len(mean), ranked(costs, violations)
    length, h_sigma = _move(rates, weights, order, generation, mean, p_sigma, p_c, sigma, z, y)
    _reshape(rates, weights, order, h_sigma, p_c, covariance, z, y)
    sigma *= math.exp(min(1.0, rates.c_sigma / rates.d_sigma * (length / rates.chi - 1)))  # (44)
    diagonal, widest = len(covariance) == 1, 0.0
    for i in range(n):
        row = 0 if diagonal else i
        widest = max(widest, covariance[row, i])
        covariance[row, i] = max(covariance[row, i], (least_deviation[i] / sigma) ** 2)
    _factorise(covariance, factor, n)
    return min(sigma, _MOST_DEVIATION / math.sqrt(widest)), order[0], order[len(order) // 2]


@fast_kernel
def _move(
    rates: Rates,
    weights: Floats,
    order: Ints,
    generation: int,
    mean: Floats,
    p_sigma: Floats,
    p_c: Floats,
    sigma: float,
    z: Floats,
    y: Floats,
) -> tuple[float, bool]:
    """The mean (42) and the two paths, (43) and (45). Returns |p_sigma| and h_sigma."""
    n, c_sigma, c_c = len(mean), rates.c_sigma, rates.c_c
    sums = np.zeros((2, z.shape[1]))
    z_w, y_w = sums[0], sums[1]
    for rank in range(len(order) // 2):
        k, weight = order[rank], weights[rank]
        for i in range(z.shape[1]):
            z_w[i] += weight * z[k, i]
            y_w[i] += weight * y[k, i]
    gain = math.sqrt(c_sigma * (2 - c_sigma) * rates.mu_eff)
    for i in range(n):
        mean[i] += sigma * y_w[i]
        p_sigma[i] = (1 - c_sigma) * p_sigma[i] + gain * z_w[i]
    length = math.sqrt(dot(p_sigma, p_sigma, n))
    settled = math.sqrt(1 - (1 - c_sigma) ** (2.0 * generation))
    h_sigma = length / settled < (1.4 + 2 / (n + 1)) * rates.chi
    gain = h_sigma * math.sqrt(c_c * (2 - c_c) * rates.mu_eff)
    for i in range(n):
        p_c[i] = (1 - c_c) * p_c[i] + gain * y_w[i]
    return length, h_sigma


@fast_kernel
def _reshape(
    rates: Rates,
    weights: Floats,
    order: Ints,
    h_sigma: bool,
    p_c: Floats,
    covariance: Floats,
    z: Floats,
    y: Floats,
) -> None:
    """The rank-one and the active rank-mu update of C's lower triangle: (46) and (47)."""
    n, size = len(p_c), len(order)
    steps, shares = np.zeros((n, padded(size + 1))), np.zeros((n, padded(size + 1)))
    keep = 1 - rates.c_1 * (1 - (1 - h_sigma) * rates.c_c * (2 - rates.c_c))
    for rank in range(size):
        k, weight = order[rank], rates.c_mu * weights[rank]
        keep -= weight
        if weight < 0:
            weight *= n / max(dot(z[k], z[k], z.shape[1]), 1e-30)
        for i in range(n):
            steps[i, rank], shares[i, rank] = y[k, i], weight * y[k, i]
    for i in range(n):
        steps[i, size], shares[i, size] = p_c[i], rates.c_1 * p_c[i]
    if len(covariance) == 1:
        for i in range(n):
            covariance[0, i] = keep * covariance[0, i] + dot(steps[i], shares[i], steps.shape[1])
        return
    update = products(steps, np.arange(n), shares, True)
    for i in range(n):
        for j in range(covariance.shape[1]):
            covariance[i, j] = keep * covariance[i, j] + update[i, j] if j <= i else 0.0


@fast_kernel
def _factorise(covariance: Floats, factor: Floats, n: int) -> None:
    for i in range(len(factor)):
        for j in range(factor.shape[1]):
            factor[i, j] = covariance[i, j]
    if len(factor) == 1:
        for i in range(n):
            factor[0, i] = math.sqrt(covariance[0, i])
        return
    cholesky(factor, np.zeros(n))
    for i in range(n):
        factor[i, i] = 1 / factor[i, i]
