"""Kernels, and the two ways in which the solver gets their values: stored or computed."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel, kernel
from swarmkit._core.exponential import expm1
from swarmkit.rvm.scaling import tamed

Width = float | Floats
# basis(vectors, rows) gives a matrix, and the places of those vectors and rows within it.
Basis = Callable[[Ints, Ints], tuple[Floats, Ints, Ints]]

NAMES = ("rbf", "laplacian", "linear", "poly", "precomputed")
_NARROWEST = 1e-150  # stands in for a width of 0, and gives the same limit


@dataclass(frozen=True)
class Kernel:
    """A kernel without its width. The width divides the features: one for all, or one for each.

    The radial kernels are given less 1. The bias absorbs that, and wide kernels, whose values
    differ from 1 only in the last digits, keep their precision.
    """

    form: str | Callable[[Floats, Floats], Any] = "rbf"
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.form) and self.form not in NAMES:
            raise ValueError(f"kernel must be a callable or one of {NAMES}, not {self.form!r}")
        if not isinstance(self.degree, Integral) or self.degree < 1:
            raise ValueError(f"degree must be a whole number of 1 or more, not {self.degree!r}")
        if not isinstance(self.coef0, Real) or not np.isfinite(self.coef0):
            raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}")

    @property
    def radial(self) -> bool:
        """Whether the kernel falls with a distance."""
        return self.form in ("rbf", "laplacian")

    def typical_width(self, features: Floats) -> float:
        """About the distance between two random rows; 1 for kernels with no natural width."""
        if not self.radial and self.form != "poly":
            return 1.0
        spread = np.sqrt(2 * tamed(features).var(axis=0))
        return float(spread.sum() if self.form == "laplacian" else np.sqrt(spread @ spread)) or 1.0

    def distances(self, vectors: Floats, rows: Floats) -> Floats:
        """What a radial kernel falls with, before the width: squared, or city-block."""
        features = rows.shape[1]
        fours = -(-features // 4) * 4  # zeros fill up the last four, which are summed at once
        centres, columns = np.zeros((len(vectors), fours)), np.zeros((fours, len(rows)))
        centres[:, :features], columns[:features] = vectors, rows.T
        return _distances(centres, columns, self.form == "rbf")

    def of_distances(self, distances: Floats, width: float, out: Floats) -> Floats:
        """A radial kernel's values, written to `out`, which may be `distances`."""
        rate = (1 / max(width, _NARROWEST)) ** (2 if self.form == "rbf" else 1)
        _decay(distances.reshape(-1), rate, out.reshape(-1))
        return out

    def values(self, vectors: Floats, rows: Floats, width: Width) -> Floats:
        """The kernel between each vector and each row, as (vectors, rows)."""
        if not len(vectors):  # a user's kernel need not take an empty array
            return np.empty((0, len(rows)))
        if isinstance(width, np.ndarray) or not self.radial:
            width = np.maximum(width, _NARROWEST)
            vectors, rows, width = vectors / width, rows / width, 1.0
        if self.radial:
            distances = self.distances(vectors, rows)
            return self.of_distances(distances, width, distances)
        with np.errstate(over="ignore", invalid="ignore"):
            if callable(self.form):
                values = np.array(np.transpose(self.form(rows, vectors)), float, order="C")
            elif self.form == "poly":
                values = (vectors @ rows.T + self.coef0) ** self.degree
            else:
                values = vectors @ rows.T
        if values.shape != (len(vectors), len(rows)):
            raise ValueError(
                f"kernel(A, B) must have the shape {len(rows), len(vectors)} for A of {len(rows)} "
                f"rows and B of {len(vectors)}, not {values.T.shape}"
            )
        if not np.isfinite(values).all():
            raise ValueError("the kernel gave NaN or infinity; scale the features or widen it")
        return values

    def between(self, vectors: Floats, rows: Floats, width: Width) -> Basis:
        """A basis that computes just the values asked for."""

        def basis(at_vectors: Ints, at_rows: Ints) -> tuple[Floats, Ints, Ints]:
            block = self.values(vectors[at_vectors], rows[at_rows], width)
            return block, np.arange(len(at_vectors)), np.arange(len(at_rows))

        return basis


def stored(values: Floats) -> Basis:
    """A basis that looks its values up in a (vectors, rows) matrix."""
    return lambda at_vectors, at_rows: (values, at_vectors, at_rows)


def checked_width(width: Any, features: int) -> Width:
    """One width as a float, or one for each feature as an array."""
    try:
        widths = np.array(width, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"width must be a number, or one for each feature: {width!r}") from None
    if widths.shape not in ((), (1,), (features,)):
        raise ValueError(f"width has {widths.size} values, but there are {features} features")
    if not ((widths >= 0) & (widths < np.inf)).all():
        raise ValueError(f"width must be finite and not negative, not {width!r}")
    return float(widths.item()) if widths.size == 1 else widths


@fast_kernel
def _distances(vectors: Floats, columns: Floats, squared: bool) -> Floats:
    """Sums of differences, not |a|² + |b|² - 2ab, so that equal rows are exactly 0 apart."""
    out = np.zeros((len(vectors), columns.shape[1]))
    for start in range(0, columns.shape[1], 512):
        for j in range(len(vectors)):
            total, centre = out[j, start : start + 512], vectors[j]
            for f in range(0, len(centre), 4):
                a, b = columns[f, start:], columns[f + 1, start:]
                c, d = columns[f + 2, start:], columns[f + 3, start:]
                p, q, r, s = centre[f], centre[f + 1], centre[f + 2], centre[f + 3]
                for i in range(len(total)):
                    w, x, y, z = a[i] - p, b[i] - q, c[i] - r, d[i] - s
                    if squared:
                        total[i] += w * w + x * x + y * y + z * z
                    else:
                        total[i] += abs(w) + abs(x) + abs(y) + abs(z)
    return out


@kernel
def _decay(distances: Floats, rate: float, out: Floats) -> None:
    stretch = np.empty(512)  # the compiler will not vectorise from an array into itself
    for start in range(0, len(out), len(stretch)):
        source, target = distances[start:], out[start : start + len(stretch)]
        for i in range(len(target)):
            stretch[i] = expm1(-rate * source[i])
        for i in range(len(target)):
            target[i] = stretch[i]
