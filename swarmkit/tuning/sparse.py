"""A sparse model that gives nearly the outputs of the dense one, from a few training rows."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Width
from swarmkit.rvm.machine import Machine
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.tasks import spread_rows
from swarmkit.tuning.dense import Features, outputs_at
from swarmkit.tuning.trials import Trial, Trials

MOST_VECTORS = 1000
_CENTRES, _MATCHED_ROWS = 2000, 5000
# The price of a vector, times the root of the rows, in the root of a classifier's divergence.
_PRICE = 0.04
_SURE_ROWS = 0.3  # the weight of a row whose class is beyond doubt, as a share of the mean
_EXCESS = 0.01  # a regression's squared gap to the dense model, as a share of that one's error
_NEW = 1e-13  # a column with less than this share of its own is lost in rounding


def sparse_model(trials: Trials, width: Width, trial: Trial) -> Predictor:
    """Fit the dense model to all rows, and then the sparse one to its outputs."""
    rows, kernel = trials.turned, trials.kernel
    places, matched = (
        spread_rows(rows, _CENTRES, trials.targets),
        spread_rows(rows, _MATCHED_ROWS, trials.targets),
    )
    features = Features(kernel, width, rows, places)
    wanted = outputs_at(features, rows, trials.targets, trials.weights, trial.ridge, matched)
    wanted, values = (
        trial.factor * wanted + trial.offsets,
        kernel.values(rows[places], rows[matched], width),
    )
    weights = trials.weights[matched]
    if wanted.shape[1] > 1:
        chosen, machine = _classifier(values, wanted, weights, _PRICE / math.sqrt(len(rows)))
    else:
        chosen, machine = _regressor(values, wanted, weights, trial.loss, len(rows))
    dense = machine._replace(vectors=places[chosen][machine.vectors])
    return Predictor.of(dense, trials.features, kernel, width, trials.whitening, is_pairwise=False)


class Selection:
    """Orthogonal least squares (Chen, Cowan and Grant 1991), with an intercept.

    Iterating adds the column that explains most of what is left, and gives the outputs so far.
    `values` has a row for each column, and is used up.
    """

    def __init__(self, values: Floats, wanted: Floats, weights: Floats) -> None:
        self._roots = np.sqrt(shares := weights / weights.sum())
        self._means, self.middle = values @ shares, shares @ wanted
        values -= self._means[:, None]
        values *= self._roots
        self._columns, self._wanted = values, (wanted - self.middle) * self._roots[:, None]
        self._axes = np.empty((min(MOST_VECTORS, *values.shape), values.shape[1]))
        self._chosen: list[int] = []

    def __iter__(self) -> Iterator[Floats]:
        columns, outputs = self._columns, np.zeros(self._wanted.shape)
        sizes = np.einsum("ij,ij->i", columns, columns)
        least, products = _NEW * sizes + 1e-200, columns @ self._wanted
        yield outputs + self.middle
        for count in range(len(self._axes)):
            gains = np.square(products).sum(axis=1) / np.where(sizes > least, sizes, np.inf)
            if not gains[best := int(gains.argmax())] > 0:
                return
            axis, earlier = columns[best], self._axes[:count]
            for _ in range(2):  # once leaves too much rounding in a wide kernel
                axis = axis - earlier @ axis @ earlier
            self._axes[count] = axis = axis / np.linalg.norm(axis)
            overlaps, share = columns @ axis, axis @ self._wanted
            sizes, products = sizes - overlaps**2, products - np.outer(overlaps, share)
            sizes[best], outputs = 0.0, outputs + np.outer(axis, share)
            self._chosen.append(best)
            yield outputs / self._roots[:, None] + self.middle

    def first(self, count: int) -> tuple[Floats, Floats]:
        """For so many columns: uncorrelated ones that span them, and the best weights of those."""
        return (self._axes[:count] / self._roots).T, self._axes[:count] @ self._wanted

    def machine(self, weights: Floats, intercepts: Floats) -> tuple[Ints, Machine]:
        """The chosen columns, and the model on them that has these weights on the `first`."""
        chosen = np.array(self._chosen[: len(weights)], np.int64)
        weights = solve_triangular(self._axes[: len(chosen)] @ self._columns[chosen].T, weights)
        return chosen, Machine.dense(weights, intercepts - self._means[chosen] @ weights)


def _classifier(
    values: Floats, wanted: Floats, weights: Floats, price: float
) -> tuple[Ints, Machine]:
    """Add vectors while they bring the probabilities nearer by more than their price."""
    logs = log_softmax(wanted, axis=1)
    chances, doubts = np.exp(logs) * weights[:, None], 1 - np.exp(2 * logs).sum(axis=1)
    attention = weights * (doubts + _SURE_ROWS * doubts.mean() + 1e-12)
    selection, costs = Selection(values, logs - logs.mean(axis=1, keepdims=True), attention), []
    for count, outputs in enumerate(selection):
        divergence = np.vdot(chances, logs - log_softmax(outputs, axis=1)) / weights.sum()
        costs.append(math.sqrt(max(divergence, 0.0)) + price * count)
        if price * count > min(costs):
            break
    columns, slopes = selection.first(int(np.argmin(costs)))
    columns, start = np.c_[columns, np.ones(len(columns))], np.vstack([slopes, selection.middle])

    def loss(flat: Floats) -> tuple[float, Floats]:
        """The cross-entropy to the dense model, with a pull to the least-squares answer."""
        outputs, moved = columns @ (x := flat.reshape(start.shape)), x - start
        errors = softmax(outputs, axis=1) * weights[:, None] - chances
        entropy = -np.vdot(chances, log_softmax(outputs, axis=1))
        return entropy + np.vdot(moved, moved) / 2, (columns.T @ errors + moved).ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 40})
    x = found.x.reshape(start.shape)
    return selection.machine(x[:-1], x[-1])


def _regressor(
    values: Floats, wanted: Floats, weights: Floats, error: float, rows: int
) -> tuple[Ints, Machine]:
    """Add vectors until the gap to the dense model is small beside its held-out squared `error`."""
    selection, count, gap = Selection(values, wanted, weights), -1, 0.0
    enough = max(_EXCESS * error, 1e-10 * float(wanted.var()), (1e-13 * wanted.mean()) ** 2)
    for outputs in selection:
        count, gap = count + 1, float(np.average((outputs - wanted)[:, 0] ** 2, weights=weights))
        if gap <= enough:
            break
    chosen, machine = selection.machine(selection.first(count)[1], selection.middle)
    # The error was the least of many that were tried, which flatters it on few rows.
    return chosen, machine._replace(noise_std=math.sqrt(error * (1 + 10 / rows) + gap))
