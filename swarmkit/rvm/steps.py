"""Adding, re-estimating and deleting one column at a time (Tipping and Faul 2003).

With B held fixed, all that a step needs stands in one symmetric table over a working set: the
model's columns and a shortlist of others. Sweeping the model's columns out of Φ'BΦ + A leaves

    in the model:   -Σ[j, j] on the diagonal, and the weight μ[j] in the last column
    outside it:      S[j] on the diagonal, and Q[j] in the last column

Every step is a rank-one update of that table, whose cost does not depend on the rows.
"""

import numpy as np

from swarmkit.arrays import Bools, Floats, Ints
from swarmkit.compiled import fast_kernel
from swarmkit.rvm.numerics import dot, invert, padded, products
from swarmkit.rvm.posterior import Data, Model, Posterior, correlations, gram, weighted

# A column that the model explains but for this share is rounding noise, and is never added.
_ALIGNED = 1e-11


@fast_kernel
def prospects(data: Data, posterior: Posterior, tolerance: float) -> Floats:
    """For each column outside the model, what adding it should gain; 0 unless over `tolerance`."""
    design, columns = data.design, posterior.model.columns
    everything = np.arange(len(design))
    shared = products(design, everything, weighted(design, columns, posterior.curvature), False)
    explained = products(shared, everything, invert(posterior.factor, len(columns)), False)
    gains = np.zeros(len(design))
    for j in range(len(design)):
        column, whole, q = design[j], 0.0, 0.0
        for i in range(len(column)):
            whole += column[i] * column[i] * posterior.curvature[i]
            q += column[i] * posterior.residual[i]
        s = whole - dot(explained[j], explained[j], explained.shape[1])
        if s > _ALIGNED * whole:
            gains[j] = _gain_of_adding(s, q, tolerance)
    for j in columns:
        gains[j] = 0.0
    return gains


@fast_kernel
def take_steps(
    data: Data, posterior: Posterior, shortlist: Ints, barred: Bools, limit: int, tolerance: float
) -> tuple[Model, int, int]:
    """Take the best step, up to `limit` times, while one should gain more than `tolerance`.

    Returns the new model, the number of steps, and the column of the last.
    """
    model = posterior.model
    size = len(model.columns) + len(shortlist)
    columns, alpha = np.empty(size, np.int64), np.full(size, np.inf)
    for j in range(size):
        if j < len(model.columns):
            columns[j], alpha[j] = model.columns[j], model.alpha[j]
        else:
            columns[j] = shortlist[j - len(model.columns)]
    table, floors = _table(data, posterior, columns)
    row = np.empty(table.shape[1])
    steps = last = 0
    while steps < limit:
        best, chosen, chosen_alpha = tolerance, 0, 0.0
        for j in range(1, size):
            if barred[columns[j]] or (alpha[j] == np.inf and table[j, j] <= floors[j]):
                continue
            gain, new_alpha = _best_step(table[j, j], table[j, size], alpha[j], best, tolerance)
            if gain > best:
                best, chosen, chosen_alpha = gain, j, new_alpha
        if chosen == 0:
            break
        _change(table, chosen, alpha[chosen], chosen_alpha, row)
        alpha[chosen], steps, last = chosen_alpha, steps + 1, columns[chosen]
    kept = 0
    for j in range(size):
        if alpha[j] < np.inf:
            columns[kept], alpha[kept], row[kept] = columns[j], alpha[j], table[j, size]
            kept += 1
    return Model(columns[:kept], alpha[:kept], row[:kept], model.noise), steps, last


@fast_kernel
def _gain_of_adding(s: float, q: float, least: float) -> float:
    """The gain at the best α = s² / (q² - s), or 0 if that is not above `least`."""
    excess = q * q / s - 1
    if excess < 2 * least:  # spares most logarithms
        return 0.0
    gain = 0.5 * (excess - np.log(1 + excess))
    return gain if gain > least else 0.0


@fast_kernel
def _best_step(
    diagonal: float, last: float, alpha: float, least: float, tolerance: float
) -> tuple[float, float]:
    """The gain and the new α of one column, from its two entries in the table."""
    if alpha == np.inf:
        return _gain_of_adding(diagonal, last, least), diagonal**2 / (last**2 - diagonal)
    variance = -diagonal
    s, q = 1 / variance - alpha, last / variance
    present = 0.5 * (q * last + np.log(alpha * variance))
    attainable = _gain_of_adding(s, q, PRUNE * tolerance) if s > 0 else 0.0
    if attainable == 0:
        # Too weak to be added, so it goes even if that gains nothing: the model is sparser.
        return (1 + PRUNE) * tolerance - present, np.inf
    return attainable - present, s * s / (q * q - s)


PRUNE = 0.5


@fast_kernel
def _table(data: Data, posterior: Posterior, columns: Ints) -> tuple[Floats, Floats]:
    """The swept table, and for each column the least S that can be trusted."""
    model, size = posterior.model, len(columns)
    inner = gram(data.design, columns, posterior.curvature)
    slope = correlations(data.design, columns, posterior.residual)
    table, floors = np.zeros((size, padded(size + 1))), np.empty(size)
    for j in range(size):
        for k in range(j + 1):
            table[j, k] = table[k, j] = inner[j, k]
        table[j, size], floors[j] = slope[j], _ALIGNED * inner[j, j]
    # The last column holds slopes, not targets, which keeps its digits. Swept, it gives the
    # change in the weights.
    row = np.empty(table.shape[1])
    for j in range(len(model.columns)):
        table[j, size] -= model.alpha[j] * model.weights[j]
        table[j, j] = max(table[j, j], 1e-3 * floors[j])
        _change(table, j, np.inf, model.alpha[j], row)
    for j in range(len(model.columns)):
        table[j, size] += model.weights[j]
    return table, floors


@fast_kernel
def _change(table: Floats, j: int, old: float, new: float, row: Floats) -> None:
    """Change column j's α from `old` to `new`, either of which is inf outside the model."""
    for k in range(len(row)):
        row[k] = table[j, k]
    if old == np.inf:
        scale = -1 / (row[j] + new)
    elif new == np.inf:
        scale = -1 / row[j]
    else:
        scale = (new - old) / (1 - (new - old) * row[j])
    for i in range(len(table)):
        share = scale * row[i]
        for k in range(len(row)):
            table[i, k] += share * row[k]
    if old == np.inf or new == np.inf:  # a sweep, or its reverse
        share = -scale if old == np.inf else scale
        for k in range(len(row)):
            table[j, k] = share * row[k]
        for i in range(len(table)):
            table[i, j] = share * row[i]
        table[j, j] = scale if old == np.inf else scale - old
