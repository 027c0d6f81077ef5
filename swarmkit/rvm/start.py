"""The model that the sequential solver starts from.

A greedy start from no columns underfits: wide kernels help only in groups, of which no member
raises the evidence alone. So a ridge regression on many columns picks a group, and a few of
MacKay's fixed-point updates of α share out the work within it.
"""

import numpy as np

from swarmkit.arrays import Ints
from swarmkit.compiled import fast_kernel
from swarmkit.rvm.numerics import cholesky, solve
from swarmkit.rvm.posterior import Data, Model, correlations, gram, infer, outputs, variances

# Precisions are given times the number of rows, since columns have length 1.
_BIAS_PRIOR = 1e-6
_RIDGE = 0.04
_LOOSE_PRIOR = 1e-3
_SURVEYED = 128
_CHOSEN = 40
_CHOSEN_IF_EASY = 12
_UPDATES = 3
_NEWTON = 1.0


@fast_kernel
def first_model(data: Data) -> Model:
    """Choose the first columns and their priors."""
    columns, rows = _first_columns(data), len(data.targets)
    alpha = np.full(len(columns), _LOOSE_PRIOR / rows)
    alpha[0] = _BIAS_PRIOR / rows
    model = Model(columns, alpha, np.zeros(len(columns)), 0.1)
    for _ in range(_UPDATES):
        posterior = infer(data, model, _NEWTON)
        model = posterior.model
        variance = variances(posterior.factor, len(columns))
        for j in range(1, len(columns)):
            determined = max(1 - alpha[j] * variance[j], 1e-9)
            alpha[j] = determined / max(model.weights[j] ** 2, 1e-12 * variance[j])
    return model


@fast_kernel
def _first_columns(data: Data) -> Ints:
    """The bias, and the columns with the largest weights in a ridge regression."""
    design, targets = data.design, data.targets
    rows, columns = len(targets), np.arange(min(len(design), _SURVEYED))
    ridge = np.full(len(columns), _RIDGE / rows)
    factor = gram(design, columns, np.ones(design.shape[1]))
    cholesky(factor, ridge)
    weights = solve(factor, correlations(design, columns, targets))
    latent = outputs(design, Model(columns, ridge, weights, 0.0))
    easy = data.classify
    for i in range(rows):
        easy &= latent[i] * targets[i] > 0
    sizes = np.abs(weights)
    sizes[0] = np.inf
    return largest(sizes, 1 + min(_CHOSEN_IF_EASY if easy else _CHOSEN, rows // 4))


@fast_kernel
def largest(values: np.ndarray, count: int) -> Ints:
    """The places of the largest positive values, at most `count`, largest first."""
    places, found = np.empty(count + 1, np.int64), 0
    for j in range(len(values)):
        if values[j] > 0:
            slot = found
            while slot > 0 and values[places[slot - 1]] < values[j]:
                places[slot] = places[slot - 1]
                slot -= 1
            places[slot], found = j, min(found + 1, count)
    return places[:found]
