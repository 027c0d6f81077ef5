"""The solver's design: kernel columns, centred and scaled, so that wide kernels still learn."""

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import padded
from swarmkit.rvm.kernels import Basis
from swarmkit.rvm.posterior import Data

_BLOCK = 200_000  # kernel values computed at a time
_ROUNDING = 1e-14  # of inner products of columns of length 1


def build_design(basis: Basis, candidates: Ints, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """The bias and each candidate's column on these rows, then their means and scales."""
    design = np.empty((1 + len(candidates), padded(len(rows))))
    means, scales = np.zeros(len(design)), np.empty(len(design))
    design[0, : len(rows)] = scales[0] = len(rows) ** -0.5
    design[0, len(rows) :] = 0.0
    step = max(16, _BLOCK // len(rows))
    for start in range(0, len(candidates), step):
        block = basis(candidates[start : start + step], rows)
        _standardise(*block, design, means, scales, 1 + start)
    return design, means, scales


def condensed(data: Data) -> Data:
    """A regression with at most a row for each column, and the same inner products.

    Those are all that its evidence depends on. The design is overwritten.
    """
    from scipy.linalg.lapack import dpstrf

    design, roots = data.design, np.sqrt(data.weights)
    design *= roots
    targets = np.pad(data.targets, (0, len(roots) - data.rows)) * roots / data.rows**0.5
    shared = design @ targets
    inner = np.block([[design @ design.T, shared[:, None]], [shared, targets @ targets]])
    factor, order, rank, _ = dpstrf(inner, tol=_ROUNDING, lower=True)
    rows = np.zeros((len(inner), padded(rank)))
    rows[order - 1, :rank] = np.tril(factor)[:, :rank]
    weights, targets = 1.0 * (np.arange(rows.shape[1]) < rank), rows[-1, :rank] * data.rows**0.5
    return data._replace(design=rows[:-1], targets=targets, weights=weights)


@fast_kernel
def _standardise(
    values: Floats,
    vectors: Ints,
    rows: Ints,
    design: Floats,
    means: Floats,
    scales: Floats,
    first: int,
) -> None:
    count = len(rows)
    for j in range(len(vectors)):
        source, column, total = values[vectors[j]], design[first + j], 0.0
        for i in range(count):
            column[i] = source[np.uint64(rows[i])]
        for i in range(count):  # by itself, this loop vectorises
            total += column[i]
        mean, squares = total / count, 0.0
        for i in range(count):
            squares += (column[i] - mean) ** 2
        # A column that is constant but for rounding becomes 0, which the solver never picks.
        scale = 1 / np.sqrt(squares) if squares > max(1e-24 * count * mean**2, 1e-300) else 0.0
        for i in range(count):
            column[i] = (column[i] - mean) * scale
        for i in range(count, len(column)):
            column[i] = 0.0
        means[first + j], scales[first + j] = mean, scale
