"""Quadratic models of all outputs around one point, fitted to the nearest evaluated points.

The fit is the one whose Hessian changes least (Powell 2004), in its Bayesian form: a prior with the
kernel γ u·v + (u·v)², and an error that grows with the cube of a point's distance. So it takes any
number of points in any arrangement, and knows in which directions its slope is in doubt.
"""

from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel
from swarmkit._core.linalg import cholesky, dot, solve

VAGUE = 1e4  # γ, the variance of a slope that nothing is known of
CUBIC = 1e-4  # the variance of the cubic error at distance 1
OUTLIER = 20.0  # a change of this many times the usual one is a wall, and counts for less


class Doubts(NamedTuple):
    """The variances of a slope, largest first, and their directions as rows."""

    variances: Floats
    directions: Floats


class Model:
    """Each output's change from the centre, as a function of the step u.

    Args:
        steps: The points, as steps from the centre in units of the trust region.
        changes: Each output's change there. The first is the cost's.
        blur: The variance of a cost's own error, as a share of the usual curvature's.

    Attributes:
        slopes: A column for each output.
    """

    def __init__(self, steps: Floats, changes: Floats, blur: float = 0.0) -> None:
        self.steps, self.changes = steps, changes
        self._factor, self._weights = _fit(steps, changes[:, 0].copy(), VAGUE, CUBIC, OUTLIER, blur)
        self.slopes = self._weights @ changes

    def amplitude(self) -> float:
        """The likeliest scale of the prior for the costs: their typical curvature."""
        changes = self.changes[:, 0].copy()
        return float(np.sqrt(abs(changes @ solve(self._factor, changes)) / max(len(changes), 1)))

    def doubts(self) -> Doubts:
        """What the points leave open of the slope."""
        unexplained = np.eye(len(self._weights)) - self._weights @ self.steps
        variances, directions = np.linalg.eigh(VAGUE * unexplained)
        return Doubts(variances[::-1], directions.T[::-1])

    def quadratic(self, changes: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The slope and the Hessian, near `prior`, of something with these changes."""
        steps = self.steps
        rest = changes - 0.5 * np.einsum("ij,ij->i", steps @ prior, steps)
        return self._weights @ rest, prior + (steps.T * (2 * solve(self._factor, rest))) @ steps

    def bend(self, u: Floats) -> Floats:
        """The part of each output's change at u that its slope does not give."""
        return solve(self._factor, np.square(self.steps @ u)) @ self.changes


@kernel
def _fit(
    steps: Floats, costs: Floats, vague: float, cubic: float, outlier: float, blur: float
) -> tuple[Floats, Floats]:
    """The factor of the kernel matrix K, and γ U'K⁻¹, which turns changes into slopes."""
    count, n = steps.shape
    matrix, errors, rates = np.empty((count, count)), np.empty(count), np.empty(count)
    for i in range(count):
        for j in range(i + 1):
            inner = dot(steps[i], steps[j], n)
            matrix[i, j] = vague * inner + inner * inner + blur
        errors[i] = square = dot(steps[i], steps[i], n)
        rates[i] = abs(costs[i]) / (np.sqrt(square) + square)
    usual = _median(rates[: 2 * n + 2]) + 1e-300
    for i in range(count):
        square, excess = errors[i], min(max(rates[i] / (outlier * usual) - 1, 0.0), 1e20)
        errors[i] = cubic * square**3 + 1e-11 * vague * square + blur
        errors[i] += excess**2 * (square + square**2)
    cholesky(matrix, errors)
    weights, column = np.empty((n, count)), np.empty(count)
    for axis in range(n):
        for i in range(count):
            column[i] = vague * steps[i, axis]
        solved = solve(matrix, column)
        for i in range(count):
            weights[axis, i] = solved[i]
    return matrix, weights


@kernel
def _median(values: Floats) -> float:
    """The upper median. numba's own takes seconds to compile."""
    median = np.inf
    for value in values:
        below = 0
        for other in values:
            below += other <= value
        if 2 * below > len(values):
            median = min(median, value)
    return median
