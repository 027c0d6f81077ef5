"""Training and running a machine: the solver's results, in the data's own units."""

import math
from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import invert
from swarmkit.rvm.design import build_design, condensed
from swarmkit.rvm.kernels import Basis
from swarmkit.rvm.limits import ALL_CANDIDATES, FIRST_POOL, SECOND_POOL
from swarmkit.rvm.posterior import Data, Model, Posterior
from swarmkit.rvm.solver import solve
from swarmkit.rvm.tasks import Task

_CANDIDATES_PER_VECTOR = 16
_MANY_VECTORS = 128  # with fewer, condensing the rows costs more than it saves


class Machine(NamedTuple):
    """Output p is intercepts[p] plus the sum of weight * kernel(vector, x) over its terms.

    A regression's one output has the posterior variance |covariance_factor @ [1, k(x)]|².
    """

    intercepts: Floats
    outputs: Ints
    vectors: Ints
    weights: Floats
    noise_std: float = 0.0
    covariance_factor: Floats = np.zeros((0, 0))

    @classmethod
    def dense(cls, weights: Floats, intercepts: Floats) -> "Machine":
        """From (vectors, outputs) weights, for the vectors 0, 1, ..."""
        vectors, outputs = np.indices(weights.shape).reshape(2, -1)
        return cls(intercepts, outputs, vectors, weights.flatten())

    def rescaled(self, factor: float, offsets: Floats) -> "Machine":
        """With each output times `factor`, plus its offset."""
        return self._replace(
            intercepts=factor * self.intercepts + offsets, weights=factor * self.weights
        )


class Fit(NamedTuple):
    """One solved task, with what undoes the standardising of its columns."""

    posterior: Posterior
    vectors: Ints
    means: Floats
    scales: Floats

    def coefficients(self) -> Floats:
        """The intercept, then the weight of each vector, for kernel values as they come."""
        weights = self.posterior.model.weights * self.scales
        weights[0] -= weights @ self.means
        return weights

    def covariance_factor(self) -> Floats:
        """R, such that R'R is the covariance of the coefficients."""
        size = len(self.means)
        factor = invert(self.posterior.factor, size)[:, :size] * self.scales
        factor[:, 0] -= factor @ self.means
        return factor


def train(
    basis: Basis, tasks: list[Task], tolerance: float | None = None, noise_std: float = 0.0
) -> Machine:
    """Solve each task, and collect the terms of all. A `noise_std` of 0 is estimated."""
    if not tasks[0].classify:
        return _regression(basis, tasks[0], tolerance, noise_std)
    intercepts, vectors, weights = np.zeros(len(tasks)), [], []
    for number, task in enumerate(tasks):
        if len(task.rows):
            solved = fit(basis, task, tolerance)
            used, coefficients = solved.vectors, solved.coefficients()
        else:  # a fold without either class of the pair
            used, coefficients = task.rows, np.zeros(1)
        intercepts[number] = coefficients[0]
        vectors.append(used)
        weights.append(coefficients[1:])
    outputs = np.repeat(np.arange(len(tasks)), [len(used) for used in vectors])
    return Machine(intercepts, outputs, np.concatenate(vectors), np.concatenate(weights))


def _regression(basis: Basis, task: Task, tolerance: float | None, noise_std: float) -> Machine:
    """Solve for standardised targets, and give the result in their own units."""
    offset = float(task.targets.sum()) / len(task.rows)
    centred = task.targets - offset
    spread = math.sqrt(centred @ centred / len(centred))
    spread = spread or noise_std
    noise = max(noise_std / spread, 1e-5) ** 2 if noise_std else 0.0
    solved = fit(basis, task._replace(targets=centred / (spread or 1.0), noise=noise), tolerance)
    weights, outputs = solved.coefficients() * spread, np.zeros(len(solved.vectors), np.int64)
    noise_std, factor = solved.posterior.model.noise**0.5, solved.covariance_factor()
    terms = outputs, solved.vectors, weights[1:]
    return Machine(weights[:1] + offset, *terms, noise_std * spread, factor * spread)


def fit(basis: Basis, task: Task, tolerance: float | None) -> Fit:
    """Solve one task. On many rows the candidates are bounded, so the cost grows linearly."""
    if len(task.rows) <= ALL_CANDIDATES:
        return _fit_pool(basis, task, ALL_CANDIDATES, None, tolerance)
    solved = _fit_pool(basis, task, FIRST_POOL, None, tolerance)
    model = solved.posterior.model
    if len(model.columns) * _CANDIDATES_PER_VECTOR <= FIRST_POOL:
        return solved
    return _fit_pool(basis, task, SECOND_POOL, model, tolerance)


def _fit_pool(
    basis: Basis, task: Task, pool: int, start: Model | None, tolerance: float | None
) -> Fit:
    design, means, scales = build_design(basis, task.candidates[:pool], task.rows)
    weights = np.zeros(design.shape[1])
    weights[: len(task.rows)] = task.weights
    data = Data(design, task.targets, task.classify, weights, task.noise, len(task.rows))
    is_large = start and len(start.columns) > _MANY_VECTORS and len(task.rows) > 4 * len(design)
    if is_large and not task.classify:
        data = condensed(data)
    posterior = solve(data, start, tolerance)
    used = posterior.model.columns
    return Fit(posterior, task.candidates[used[1:] - 1], means[used], scales[used])


def run(machine: Machine, values: Floats, places: Ints, rows: Ints) -> Floats:
    """The outputs as (outputs, rows), where term t has its kernel values in values[places[t]]."""
    return _run(machine.intercepts, machine.outputs, machine.weights, values, places, rows)


@fast_kernel
def _run(
    intercepts: Floats, outputs: Ints, weights: Floats, values: Floats, places: Ints, rows: Ints
) -> Floats:
    result = np.empty((len(intercepts), len(rows)))
    for output in range(len(intercepts)):
        result[output] = intercepts[output]
    for term in range(len(weights)):
        total, source = result[outputs[term]], values[places[term]]
        for i in range(len(rows)):
            total[i] += weights[term] * source[np.uint64(rows[i])]
    return result
