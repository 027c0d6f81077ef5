"""Adding, re-estimating and deleting one column at a time (Tipping and Faul 2003).

Apart from the rest of the model, a column has a sparsity s and a quality q, and adds
½ (q² / (α + s) - log(1 + s / α)) to the log evidence. If q² > s the best α is s² / (q² - s);
otherwise the column is best left out.
"""

import math

import numpy as np

from swarmkit._core.arrays import Bools, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit.rvm.posterior import Data, Model, Posterior
from swarmkit.rvm.table import change, new_table

# A column must gain the tolerance to be added, and is deleted once it is worth less than this
# share of that. The gap between the two keeps a column from going in and out.
PRUNE = 0.2


@fast_kernel
def take_steps(
    data: Data, posterior: Posterior, shortlist: Ints, barred: Bools, limit: int, tolerance: float
) -> tuple[Model, int, int]:
    """Take the best step, up to `limit` times, while one should gain more than `tolerance`.

    Returns the new model, the number of steps, and the column of the last.
    """
    model = posterior.model
    used, size = len(model.columns), len(model.columns) + len(shortlist)
    columns, alpha = np.empty(size, np.int64), np.empty(size)
    for j in range(size):
        columns[j] = model.columns[j] if j < used else shortlist[j - used]
        alpha[j] = model.alpha[j] if j < used else np.inf
    limit = min(limit, 2 * size)
    table = new_table(data, posterior, columns, limit)
    diagonal, last = table.diagonal, table.last
    steps = latest = 0
    while steps < limit:
        best, chosen, chosen_alpha = tolerance, size, 0.0
        for j in range(1, size):
            if barred[columns[j]] or (alpha[j] == np.inf and diagonal[j] <= table.floors[j]):
                continue
            gain, new_alpha = _best_step(diagonal[j], last[j], alpha[j], best, tolerance)
            if gain > best:
                best, chosen, chosen_alpha = gain, j, new_alpha
        if chosen == size:
            break
        change(table, used + steps, chosen, alpha[chosen], chosen_alpha)
        alpha[chosen], steps, latest = chosen_alpha, steps + 1, columns[chosen]
    kept = 0
    for j in range(size):
        if alpha[j] < np.inf:
            columns[kept], alpha[kept], last[kept] = columns[j], alpha[j], last[j]
            kept += 1
    return Model(columns[:kept], alpha[:kept], last[:kept], model.noise), steps, latest


@fast_kernel
def _best_step(
    diagonal: float, last: float, alpha: float, least: float, tolerance: float
) -> tuple[float, float]:
    """The gain and the new α of one column, from its two entries in the table."""
    if alpha == np.inf:
        return worth(diagonal, last, least), diagonal**2 / (last**2 - diagonal)
    variance = -diagonal
    determined = 1 - alpha * variance  # s = determined / variance, and q = last / variance
    surplus = last * last - determined * variance  # q² - s, times variance²
    # For small values, a column's worth is (q² / s - 1)² / 4.
    if determined > 0 and surplus > 2 * np.sqrt(PRUNE * tolerance) * determined * variance:
        return _gain(alpha * last * last / determined, least), determined**2 / surplus
    present = 0.5 * (last * last / variance + np.log(alpha * variance))
    return (1 + PRUNE) * tolerance - present, np.inf


@fast_kernel
def worth(s: float, q: float, least: float) -> float:
    """What a column adds at its best α. It may be given as 0 if it is not above `least`."""
    return _gain(q * q / s, least) if q * q > s else 0.0


@fast_kernel
def _gain(ratio: float, least: float) -> float:
    """What the best α gains over the present one, where Q² / S is `ratio`."""
    if (ratio - 1) ** 2 <= 4 * least * min(ratio, 1.0):  # a bound, which spares most logarithms
        return 0.0
    return 0.5 * (ratio - 1 - math.log(ratio))
