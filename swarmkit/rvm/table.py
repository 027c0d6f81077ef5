"""All that a step needs to know, for a working set: the model's columns and a shortlist of others.

With B held fixed, sweeping the model's columns out of Φ'BΦ + A leaves a symmetric table with

    in the model:   -Σ[j, j] on the diagonal, and the weight μ[j] in the last column
    outside it:      S[j] on the diagonal, and Q[j] in the last column

Each step changes it by rank one, at a cost that does not depend on the number of rows. Only the
diagonal and the last column are kept current; a step sums the one other row that it needs.
"""

from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import accumulate, invert, padded, products
from swarmkit.rvm.posterior import Data, Posterior, correlations, slopes, weighted

# A column that the model explains but for this share is rounding noise, and is never added.
ALIGNED = 1e-11


class Table(NamedTuple):
    """The table is `base` plus, for each change so far, scale * outer(change, change)."""

    diagonal: Floats
    last: Floats
    floors: Floats  # for each column, the least S that can be trusted
    base: Floats
    changes: Floats
    scales: Floats


@fast_kernel
def new_table(data: Data, posterior: Posterior, columns: Ints, steps: int) -> Table:
    """The table of `columns`, the model's first, with room for `steps` changes.

    With Σ = R'R and U = RΦ'Bφ for each shortlisted φ, the rows of [R, -U] are its first changes.
    """
    design, model = data.design, posterior.model
    used, size = len(model.columns), len(columns)
    root = invert(posterior.factor, used)
    inner = products(design, columns[used:], weighted(design, columns, posterior.curvature), False)
    explained = products(inner, np.arange(size - used), root, False)
    last, floors, diagonal = np.zeros(padded(size)), np.zeros(size), np.zeros(padded(size))
    base, changes = np.zeros((size, padded(size))), np.zeros((used + steps, padded(size)))
    slope = slopes(design, model, posterior.residual)
    quality = correlations(design, columns[used:], posterior.residual)
    for j in range(used):
        last[j] = model.weights[j]
    for j in range(used, size):
        for k in range(used, size):
            base[j, k] = inner[j - used, k]
        last[j], diagonal[j], floors[j] = quality[j - used], base[j, j], ALIGNED * base[j, j]
    table = Table(diagonal, last, floors, base, changes, np.zeros(used + steps))
    for i in range(used):
        newton = 0.0  # what is left of the way to the exact mode
        for j in range(i + 1):
            changes[i, j] = root[i, j]
            newton += root[i, j] * slope[j]
        for j in range(used, size):
            changes[i, j] = -explained[j - used, i]
        _apply(table, i, -1.0, -newton)
    return table


@fast_kernel
def change(table: Table, count: int, j: int, old: float, new: float) -> None:
    """After `count` changes, take column j's α from `old` to `new`; it is inf outside the model."""
    diagonal, last, _, base, changes, scales = table
    row, shares, pivot, end = changes[count], np.empty(count), diagonal[j], last[j]
    for i in range(count):
        shares[i] = scales[i] * changes[i, j]
    for k in range(len(row)):
        row[k] = base[j, k]
    accumulate(row, changes, np.arange(count), shares)
    if old < np.inf and new < np.inf:
        row[j], scale = pivot, (new - old) / (1 - (new - old) * pivot)
    else:  # a sweep or its reverse, which writes row and column j anew
        changes[:count, j] = base[j, :] = base[:, j] = last[j] = 0.0
        if old == np.inf:
            row[j], scale, diagonal[j] = -1.0, -1 / (pivot + new), 0.0
        else:
            row[j], scale, diagonal[j] = 1.0, -1 / pivot, -old
    _apply(table, count, scale, end)


@fast_kernel
def _apply(table: Table, number: int, scale: float, end: float) -> None:
    """Count in a change, whose entry for the last column is `end`."""
    row, diagonal, last = table.changes[number], table.diagonal, table.last
    table.scales[number] = scale
    for k in range(len(row)):
        diagonal[k] += scale * row[k] * row[k]
        last[k] += scale * row[k] * end
