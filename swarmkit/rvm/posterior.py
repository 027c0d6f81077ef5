"""The posterior and the evidence of one model (Tipping 2001, JMLR 1:211, sections 2 and 3).

Φ is the design, A = diag(α) the prior precisions and B the likelihood's curvature at each row.
The posterior is normal, with covariance Σ = (Φ'BΦ + A)⁻¹.
"""

from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.exponential import exp
from swarmkit._core.linalg import accumulate, cholesky, dot, invert, products, solve

_MAX_ITERATIONS = 50
_LEAST_NOISE = 1e-8  # a variance, for targets of variance 1


class Data(NamedTuple):
    """A training problem. `design` is Φ transposed: the bias, then one row for each candidate.

    Its rows have length 1, are padded with zeros, and but for the bias are centred. `targets` are
    +1 and -1 for classes, and are standardised for regression. The rows' `weights` are
    padded too. `noise` is a regression's fixed variance, or 0 to estimate it. `rows` is how
    many there are, or were before they were condensed.
    """

    design: Floats
    targets: Floats
    classify: bool
    weights: Floats
    noise: float
    rows: int


class Model(NamedTuple):
    """The columns in use, the bias first, with their prior precisions and weights."""

    columns: Ints
    alpha: Floats
    weights: Floats
    noise: float  # the variance 1/β; regression only


class Posterior(NamedTuple):
    """A model whose weights are the posterior mode, and what is known there."""

    model: Model
    evidence: float
    factor: Floats  # of Σ⁻¹, from `cholesky`
    curvature: Floats  # B
    residual: Floats  # the log-likelihood's slope at each row: t - y, times β for regression


@fast_kernel
def infer(data: Data, guess: Model, tolerance: float) -> Posterior:
    """Go from the guessed weights and noise to the best ones, to `tolerance` in the log."""
    if data.classify:
        return _laplace(data, guess, tolerance)
    return _gaussian(data, guess, tolerance)


@fast_kernel
def _laplace(data: Data, guess: Model, tolerance: float) -> Posterior:
    """Newton's method on the Bernoulli likelihood, then the Laplace approximation."""
    design, (columns, alpha, weights, _) = data.design, guess
    curvature, residual = np.zeros(design.shape[1]), np.zeros(design.shape[1])
    weights = weights.copy()
    model = Model(columns, alpha, weights, 0.0)
    height = _log_posterior(data, model, curvature, residual)
    if height < -np.log(2.0) * len(data.targets):  # worse than no guess at all
        weights[:] = 0.0
        height = _log_posterior(data, model, curvature, residual)
    for iteration in range(_MAX_ITERATIONS + 1):
        factor = gram(design, columns, curvature)
        log_determinant = cholesky(factor, alpha)
        slope = slopes(design, model, residual)
        step = solve(factor, slope)
        promise = 0.5 * dot(step, slope, len(step))
        if promise < tolerance or iteration == _MAX_ITERATIONS:
            break
        floor, move = height, 1.0
        for _ in range(_MAX_ITERATIONS):  # the full step, then back by halves until it gains
            for j in range(len(step)):
                weights[j] += move * step[j]
            height = _log_posterior(data, model, curvature, residual)
            if height >= floor:
                break
            move = -abs(move) / 2
    return Posterior(model, height + _occam(alpha, log_determinant), factor, curvature, residual)


@fast_kernel
def _log_posterior(data: Data, model: Model, curvature: Floats, residual: Floats) -> float:
    """The log of likelihood times prior. Fills in `curvature` and `residual`."""
    targets, latent = data.targets, outputs(data.design, model)
    total = 0.0
    for start in range(0, len(targets), 512):
        # One logarithm for 512 rows: each factor is at least 1/2, so the product cannot vanish.
        product = 1.0
        t, z = targets[start : start + 512], latent[start:]
        b, e = curvature[start:], residual[start:]
        for i in range(len(t)):
            margin = t[i] * z[i]
            odds = exp(-abs(margin))
            likelier = 1 / (1 + odds)
            b[i] = odds * likelier * likelier
            e[i] = t[i] * (odds * likelier if margin > 0 else likelier)
            total += min(margin, 0.0)
            product *= likelier
        total += np.log(product)
    for i in range(len(targets)):
        if data.weights[i] != 1.0:
            margin, weight = targets[i] * latent[i], data.weights[i]
            total += (weight - 1) * (min(margin, 0.0) - np.log1p(np.exp(-abs(margin))))
            curvature[i], residual[i] = weight * curvature[i], weight * residual[i]
    return total - _penalty(model)


@fast_kernel
def _gaussian(data: Data, guess: Model, tolerance: float) -> Posterior:
    """The exact posterior of a regression, with the noise re-estimated until it settles."""
    design, targets, (columns, alpha, _, noise) = data.design, data.targets, guess
    rows, size = data.rows, len(columns)
    curvature, residual = data.weights.copy(), np.zeros(design.shape[1])
    for i in range(len(targets)):
        residual[i] = data.weights[i] * targets[i]
    inner, right = gram(design, columns, curvature), correlations(design, columns, residual)
    noise = data.noise or noise
    for _ in range(_MAX_ITERATIONS):
        beta = 1 / noise
        factor = inner * beta
        log_determinant = cholesky(factor, alpha)
        model = Model(columns, alpha, solve(factor, right * beta), noise)
        latent, error = outputs(design, model), 0.0
        for i in range(len(targets)):
            curvature[i] = beta * data.weights[i]
            residual[i] = curvature[i] * (targets[i] - latent[i])
            error += data.weights[i] * (targets[i] - latent[i]) ** 2
        determined = size - dot(alpha, variances(factor, size), size)
        noise = data.noise or max(error / max(rows - determined, 1e-3), _LEAST_NOISE)
        if rows / 4 * np.log(noise * beta) ** 2 < tolerance:  # what the new noise would gain
            break
    height = 0.5 * (rows * np.log(beta / (2 * np.pi)) - beta * error) - _penalty(model)
    return Posterior(model, height + _occam(alpha, log_determinant), factor, curvature, residual)


@fast_kernel
def _penalty(model: Model) -> float:
    total = 0.0
    for j in range(len(model.alpha)):
        total += 0.5 * model.alpha[j] * model.weights[j] ** 2
    return total


@fast_kernel
def _occam(alpha: Floats, log_determinant: float) -> float:
    """½ (log |A| + log |Σ|), the evidence's charge for the freedom that the model has used."""
    total = -log_determinant
    for precision in alpha:
        total += np.log(precision)
    return 0.5 * total


@fast_kernel
def outputs(design: Floats, model: Model) -> Floats:
    """Φw."""
    latent = np.zeros(design.shape[1])
    accumulate(latent, design, model.columns, model.weights)
    return latent


@fast_kernel
def correlations(design: Floats, columns: Ints, vector: Floats) -> Floats:
    """Φ'v for the given columns."""
    result = np.empty(len(columns))
    for j in range(len(columns)):
        result[j] = dot(design[columns[j]], vector, len(vector))
    return result


@fast_kernel
def slopes(design: Floats, model: Model, residual: Floats) -> Floats:
    """The log-posterior's slope along each weight: Φ'(t - y) - Aw."""
    result = correlations(design, model.columns, residual)
    for j in range(len(result)):
        result[j] -= model.alpha[j] * model.weights[j]
    return result


@fast_kernel
def weighted(design: Floats, columns: Ints, curvature: Floats) -> Floats:
    """BΦ, transposed, for the given columns."""
    result = np.empty((len(columns), design.shape[1]))
    for j in range(len(columns)):
        column = design[columns[j]]
        for i in range(len(curvature)):
            result[j, i] = column[i] * curvature[i]
    return result


@fast_kernel
def gram(design: Floats, columns: Ints, curvature: Floats) -> Floats:
    """The lower triangle of Φ'BΦ for the given columns."""
    return products(design, columns, weighted(design, columns, curvature), True)


@fast_kernel
def variances(factor: Floats, size: int) -> Floats:
    """The diagonal of Σ."""
    inverse, result = invert(factor, size), np.zeros(size)
    for j in range(size):
        for i in range(j + 1):
            result[i] += inverse[j, i] ** 2
    return result
