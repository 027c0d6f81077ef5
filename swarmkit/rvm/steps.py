"""Adding, re-estimating and deleting one column at a time (Tipping and Faul 2003).

Apart from the rest of the model, a column has a sparsity s and a quality q, and adds
½ (q² / (α + s) - log(1 + s / α)) to the log evidence. If q² > s the best α is s² / (q² - s);
otherwise the column is best left out.
"""

import numpy as np

from swarmkit.arrays import Bools, Ints
from swarmkit.compiled import fast_kernel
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
        best, chosen, chosen_alpha = tolerance, 0, 0.0
        for j in range(1, size):
            if barred[columns[j]] or (alpha[j] == np.inf and diagonal[j] <= table.floors[j]):
                continue
            gain, new_alpha = _best_step(diagonal[j], last[j], alpha[j], best, tolerance)
            if gain > best:
                best, chosen, chosen_alpha = gain, j, new_alpha
        if chosen == 0:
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
    s, q = 1 / variance - alpha, last / variance
    present = 0.5 * (q * last + np.log(alpha * variance))
    attainable = worth(s, q, PRUNE * tolerance) if s > 0 else 0.0
    if attainable == 0:
        return (1 + PRUNE) * tolerance - present, np.inf
    return attainable - present, s * s / (q * q - s)


@fast_kernel
def worth(s: float, q: float, least: float) -> float:
    """What a column adds at its best α, or 0 if that is not above `least`."""
    excess = q * q / s - 1
    if excess < 2 * least:  # spares most logarithms
        return 0.0
    gain = 0.5 * (excess - np.log(1 + excess))
    return gain if gain > least else 0.0
