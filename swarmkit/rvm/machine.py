"""Training and running a machine: from kernel values to the solver's design, and back."""

from typing import NamedTuple

import numpy as np

from swarmkit.arrays import Floats, Ints
from swarmkit.compiled import fast_kernel
from swarmkit.linalg import LANES, dot, invert
from swarmkit.rvm.kernels import Basis
from swarmkit.rvm.limits import ALL_CANDIDATES, CANDIDATE_POOLS
from swarmkit.rvm.posterior import Data, Posterior
from swarmkit.rvm.solver import solve
from swarmkit.rvm.tasks import Task

_BLOCK = 200_000  # kernel values computed at a time
_CANDIDATES_PER_VECTOR = 16


class Machine(NamedTuple):
    """Output p is intercepts[p] plus the sum of weight * kernel(vector, x) over its terms."""

    intercepts: Floats
    outputs: Ints
    vectors: Ints
    weights: Floats


class Fit(NamedTuple):
    """One solved task, with what undoes the standardising of its columns and targets."""

    data: Data
    posterior: Posterior
    vectors: Ints
    means: Floats
    scales: Floats
    offset: float
    spread: float

    def coefficients(self) -> Floats:
        """The intercept, then the weight of each vector, for kernel values as they come."""
        weights = self.posterior.model.weights * self.scales * self.spread
        weights[0] += self.offset - weights @ self.means
        return weights

    def covariance_factor(self) -> Floats:
        """R, such that |R [1, k(x)]|² is the posterior variance of the output at x."""
        size = len(self.means)
        factor = invert(self.posterior.factor, size)[:, :size] * (self.scales * self.spread)
        factor[:, 0] -= factor @ self.means
        return factor


def fit(basis: Basis, task: Task, tolerance: float | None) -> Fit:
    """Solve one task. On many rows the candidates are bounded, so the cost grows linearly."""
    targets, offset, spread = task.targets, 0.0, 1.0
    if not task.classify:
        offset = float(targets.sum()) / len(targets)
        targets = targets - offset
        spread = float(np.sqrt(targets @ targets / len(targets))) or 1.0
        targets /= spread
    model = None
    for pool in CANDIDATE_POOLS if len(task.rows) > ALL_CANDIDATES else (ALL_CANDIDATES,):
        design, means, scales = _design(basis, task.candidates[:pool], task.rows)
        data = Data(design, targets, task.classify)
        posterior = solve(data, model, tolerance)
        model = posterior.model
        if len(model.columns) * _CANDIDATES_PER_VECTOR <= pool:
            break
    used = model.columns  # type: ignore[union-attr]
    vectors = task.candidates[used[1:] - 1]
    return Fit(data, posterior, vectors, means[used], scales[used], offset, spread)


def train(basis: Basis, tasks: list[Task], tolerance: float | None = None) -> Machine:
    """Solve each task, and collect the terms of all."""
    intercepts, vectors, weights = np.zeros(len(tasks)), [], []
    for number, task in enumerate(tasks):
        if len(task.rows):
            solved = fit(basis, task, tolerance)
            used, coefficients = solved.vectors, solved.coefficients()
            del solved  # its design is large
        else:  # a fold without either class of the pair
            used, coefficients = task.rows, np.zeros(1)
        intercepts[number] = coefficients[0]
        vectors.append(used)
        weights.append(coefficients[1:])
    outputs = np.repeat(np.arange(len(tasks)), [len(used) for used in vectors])
    return Machine(intercepts, outputs, np.concatenate(vectors), np.concatenate(weights))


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


def _design(basis: Basis, candidates: Ints, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """The bias and each candidate's column, centred and scaled on these rows alone."""
    design = np.empty((1 + len(candidates), -(-len(rows) // LANES) * LANES))
    means, scales = np.zeros(len(design)), np.empty(len(design))
    design[0, : len(rows)] = scales[0] = len(rows) ** -0.5
    design[0, len(rows) :] = 0.0
    step = max(16, _BLOCK // len(rows))
    for start in range(0, len(candidates), step):
        block = basis(candidates[start : start + step], rows)
        _standardise(*block, design, means, scales, 1 + start)
    return design, means, scales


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
        for i in range(count):
            total += column[i]
        mean = total / count
        for i in range(len(column)):
            column[i] = column[i] - mean if i < count else 0.0
        length = np.sqrt(dot(column, column, len(column)))
        # A column that is constant but for rounding becomes 0, which the solver never picks.
        scale = 1 / length if length > max(1e-12 * np.sqrt(count) * abs(mean), 1e-150) else 0.0
        for i in range(len(column)):
            column[i] *= scale
        means[first + j], scales[first + j] = mean, scale
