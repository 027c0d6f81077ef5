"""The model that the sequential solver starts from.

A greedy start from no columns underfits: wide kernels help only in groups, of which no member
raises the evidence alone. So a ridge regression on many columns picks a group, which is fitted
under a loose prior, and one of MacKay's fixed-point updates gives each column its own α.
"""

import numpy as np

from swarmkit._core.arrays import Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import cholesky, largest, solve
from swarmkit.rvm.posterior import Data, Model, correlations, gram, infer, outputs, variances

# Precisions are given times the number of rows, since columns have length 1.
_BIAS_PRIOR = 1e-6
_LOOSE_PRIOR = 1e-4
_RIDGE = 0.04
_SURVEYED = 128
_CHOSEN = 48
_CHOSEN_IF_SEPARATED = 12  # more would cost time and vectors, and gain no accuracy
_FIRST_NOISE = 0.1


@fast_kernel
def first_model(data: Data) -> Model:
    """Choose the first columns and their priors."""
    columns, rows = _first_columns(data), len(data.targets)
    alpha = np.ones(len(columns))
    alpha[:], alpha[0] = _LOOSE_PRIOR / rows, _BIAS_PRIOR / rows
    posterior = infer(data, Model(columns, alpha, np.zeros(len(columns)), _FIRST_NOISE), 1.0)
    model, variance = posterior.model, variances(posterior.factor, len(columns))
    for j in range(1, len(columns)):
        determined = max(1 - alpha[j] * variance[j], 1e-9)
        model.alpha[j] = determined / max(model.weights[j] ** 2, 1e-12 * variance[j])
    return model


@fast_kernel
def _first_columns(data: Data) -> Ints:
    """The bias, and the columns with the largest weights in a ridge regression."""
    design, targets, rows = data.design, data.targets, len(data.targets)
    chosen = min(_CHOSEN, rows // (4 if data.classify else 8))
    columns = np.arange(min(len(design), _SURVEYED, 1 + (4 if data.classify else 3) * chosen))
    ridge = np.zeros(len(columns))
    ridge[:] = _RIDGE / rows
    factor = gram(design, columns, np.ones(design.shape[1]))
    cholesky(factor, ridge)
    weights = solve(factor, correlations(design, columns, targets))
    latent, separated = outputs(design, Model(columns, ridge, weights, 0.0)), data.classify
    for i in range(rows):
        separated &= latent[i] * targets[i] > 0
    for j in range(len(weights)):
        weights[j] = abs(weights[j]) if j else np.inf
    return largest(weights, 1 + (min(chosen, _CHOSEN_IF_SEPARATED) if separated else chosen))
