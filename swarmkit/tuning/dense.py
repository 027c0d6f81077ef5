"""A dense kernel ridge model on some centres (Williams and Seeger 2001), and its probabilities.

It is quick to cross-validate and has few ways to go wrong, so it is what the tuners tune.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Kernel, Width

_RANK = 1e-12  # a centre that adds less than this share of the kernel's size is left out
_BLOCK = 4000  # rows


class Features:
    """Coordinates in which the kernel is a dot product, as far as the centres span it.

    A user's kernel need not be one anywhere, so its values are the coordinates.
    """

    def __init__(self, kernel: Kernel, width: Width, rows: Floats, places: Ints) -> None:
        self.kernel, self.width, self.places = kernel, width, places
        self._factor = np.eye(len(places)) * len(places) ** 0.5
        if not callable(kernel.form):
            inner = kernel.values(rows[places], rows[places], width) + kernel.radial
            sizes = np.sqrt(inner.diagonal().clip(1e-300))  # or one wild row would set the rank
            factor, order, rank, _ = lapack.dpstrf(inner / sizes / sizes[:, None], _RANK, lower=1)
            kept = order[: max(rank, 1)] - 1
            self.places = places[kept]
            self._factor = np.tril(factor[: len(kept), : len(kept)]) * sizes[kept, None]
            self._factor[0, 0] = self._factor[0, 0] or 1.0
        self.centres = rows[self.places]

    def of(self, rows: Floats) -> Floats:
        """A row for each row."""
        values = self.kernel.values(self.centres, rows, self.width)
        return solve_triangular(self._factor, values, lower=True, check_finite=False).T

    def on_kernel(self, weights: Floats) -> Floats:
        """The weights of the centres' kernel values that equal these of the coordinates."""
        return solve_triangular(self._factor, weights, trans="T", lower=True, check_finite=False)


class Sums(NamedTuple):
    """The weighted sums that a ridge regression needs of its rows."""

    rows: float
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats) -> Self:
        """The weights may be negative, to take rows out."""
        if (weights < 0).any():
            xx = x.T @ (x * weights[:, None])
        else:  # the symmetric product takes half the time
            xx = (root := x * np.sqrt(weights)[:, None]).T @ root
        return cls(weights.sum(), weights @ x, weights @ y, xx, x.T @ (y * weights[:, None]))

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        """With the other's rows or, if `sign` is -1, without them."""
        pairs: Iterable[Any] = zip(self, other, strict=True)
        return Sums(*(ours + sign * theirs for ours, theirs in pairs))

    def centred(self) -> "Sums":
        """The products about the means, and the means in the place of the sums."""
        x, y = self.x / self.rows, self.y / self.rows
        return Sums(self.rows, x, y, self.xx - np.outer(self.x, x), self.xy - np.outer(self.x, y))

    def solve(self, ridge: float) -> tuple[Floats, Floats]:
        """The weights and the intercepts, once it is `centred`."""
        matrix = self.xx.copy()
        matrix.flat[:: len(matrix) + 1] += ridge + 1e-14 * abs(matrix.trace())
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, self.xy, check_finite=False)
        return weights, self.y - self.x @ weights


def outputs_at(
    features: Features, rows: Floats, targets: Floats, weights: Floats, ridge: float, at: Ints
) -> Floats:
    """Fit all rows, a block at a time, and give the outputs at some."""
    blocks: Iterable[slice] = (slice(i, i + _BLOCK) for i in range(0, len(rows), _BLOCK))
    total, origin = None, features.of(rows[at[:200]]).mean(axis=0)
    for block in blocks:
        part = Sums.of(features.of(rows[block]) - origin, targets[block], weights[block])
        total = total.plus(part) if total else part
    assert total
    slopes, intercepts = total.centred().solve(ridge)
    return np.array((features.of(rows[at]) - origin) @ slopes + intercepts)


def calibrate(outputs: Floats, truth: Floats, weights: Floats) -> tuple[float, Floats]:
    """The factor and the offsets that make log-probabilities of held-out outputs.

    As in Platt's (1999) method, the labels are softened by the doubt that so many rows leave.
    """
    rows, classes = outputs.shape
    wanted = (truth + (1 / classes - truth) / (rows + 2)) * weights[:, None]

    def loss(x: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.exp(x[0]) * outputs + x[1:], axis=1)
        slopes = np.exp(logs) * weights[:, None] - wanted
        by_factor = np.exp(x[0]) * np.vdot(slopes, outputs)
        return x[1:] @ x[1:] / 2 - np.vdot(wanted, logs), np.r_[by_factor, slopes.sum(0) + x[1:]]

    start, bounds = np.r_[1.5, np.zeros(classes)], [(-5, 7)] + [(-50, 50)] * classes
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return float(np.exp(found.x[0])), found.x[1:]
