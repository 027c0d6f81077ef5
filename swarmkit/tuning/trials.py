"""The cross-validated score of a width, with the dense model at its best ridge."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import NamedTuple, Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.fitness import rounded
from swarmkit.rvm.kernels import Kernel, Width, checked_width
from swarmkit.rvm.machine import Machine
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.tasks import spread_rows
from swarmkit.tuning.dense import Features, Sums, calibrate

METRICS = ("accuracy", "balanced_accuracy")
_CENTRES = 500
_RIDGE, _STEP, _STEPS = 0.2, 5.0, range(-13, 6)  # the first is a share of the features' variance
_LEAST_FOLD = 5  # rows
_FLOORS = 0.1, 0.01, 1e-3, 1e-5  # of a whitening, as shares of the largest variance
_PILOT_WIDTHS, _PILOT_CENTRES = (0.5, 1.2, 3.5), 200  # in typical widths
_CLEAR_GAIN = 0.97  # of a whitening's loss over the plain one's


class Trial(NamedTuple):
    """What cross-validation showed at one width.

    Attributes:
        score: Higher is better.
        loss: The outputs' squared error, which is smooth where scores tie.
        factor: With `offsets`, turns a classifier's outputs into log-probabilities.
    """

    score: float
    loss: float
    ridge: float
    factor: float
    offsets: Floats


@dataclass(eq=False)
class Trials:
    """Gives minus the score for each row of widths, and remembers its trial.

    Attributes:
        features: The rows, which `whitening` turns before the kernel sees them.
        targets: A column for each class, with a 1 in the row's own; or one column of values.
        metric: One of `METRICS`, "r2", or a function of a fold's predictor and its test rows.
        threads: How many widths to fit at once. The results do not depend on it.
    """

    features: Floats
    targets: Floats
    weights: Floats
    splits: list[tuple[Ints, Ints]]
    kernel: Kernel
    metric: str | Callable[[Predictor, Ints], float]
    threads: int
    whitening: Floats | None = None
    first_step: int = 0
    tried: dict[tuple[float, ...], Trial] = field(default_factory=dict)

    def __call__(self, points: Floats) -> Floats:
        """The cost of each row of (n, 1) or (n, features) widths."""
        keys = [tuple(row) for row in rounded(points).tolist()]
        new = [key for key in dict.fromkeys(keys) if key not in self.tried]
        widths = [checked_width(key, self.features.shape[1]) for key in new]
        with ThreadPoolExecutor(self.threads) as pool:
            self.tried.update(zip(new, pool.map(self._try, widths), strict=True))
        return np.array([-self.tried[key].score for key in keys])

    @property
    def turned(self) -> Floats:
        """The rows as the kernel sees them."""
        return self.features if self.whitening is None else self.features @ self.whitening

    def as_good_as(self, best: float) -> float:
        """The least score that ties with the best. Accuracies do within a standard error."""
        rows = sum(len(test) for _, test in self.splits)
        return (
            best - ((best * (1 - best) + 1 / rows) / rows) ** 0.5
            if self.metric in METRICS
            else best
        )

    def whitened(self, whiten: Callable[[float], Floats]) -> Self:
        """With the whitening that a short pilot finds best, if any is clearly of use."""
        typical = self.kernel.typical_width(self.features)

        def pilot(trials: Self) -> tuple[float, int]:
            return min(trials._best_ridge(typical * k, _PILOT_CENTRES)[:2] for k in _PILOT_WIDTHS)

        rivals = [self, *(replace(self, whitening=whiten(floor), tried={}) for floor in _FLOORS)]
        with ThreadPoolExecutor(self.threads) as pool:
            results = [*pool.map(pilot, rivals)]
        losses = [
            loss * (_CLEAR_GAIN if rival is self else 1)
            for (loss, _), rival in zip(results, rivals, strict=True)
        ]
        best = int(np.argmin(losses))
        return replace(rivals[best], first_step=results[best][1])

    def _best_ridge(
        self, width: Width, centres: int
    ) -> tuple[float, int, float, Floats, Callable[[int], Machine], Features]:
        """Step the ridge while that helps. Gives the loss, the step, the ridge and the outputs."""
        rows, y, weights = self.turned, self.targets, self.weights
        features = Features(self.kernel, width, rows, spread_rows(rows, centres))
        x = features.of(rows)
        x -= (origin := np.median(x[:200], axis=0))
        total = Sums.of(x, y, weights)
        unit = _RIDGE * max(float(np.median(np.einsum("ij,ij->i", x, x))), 1e-12)
        tests = np.concatenate([test for _, test in self.splits])

        @lru_cache(maxsize=10)
        def sums(fold: int) -> Sums:
            missing = 1 - np.bincount(self.splits[fold][0], minlength=len(x))
            rest = np.flatnonzero(missing)
            return total.plus(Sums.of(x[rest], y[rest], (weights * missing)[rest]), -1).centred()

        @cache
        def at(step: int) -> tuple[float, Floats]:
            fits = (sums(fold).solve(unit * _STEP**step) for fold in range(len(self.splits)))
            parts = [x[b] @ w + c for (w, c), (_, b) in zip(fits, self.splits, strict=True)]
            errors = (outputs := np.concatenate(parts)) - y[tests]
            if y.shape[1] > 1:  # an output beyond its label is no error
                errors *= (errors < 0) == (y[tests] > 0)
            return float(weights[tests] @ np.square(errors).sum(axis=1)) / len(tests), outputs

        step = self.first_step
        way = -1 if at(step - 1)[0] < at(step)[0] else 1
        while step + way in _STEPS and at(step + way)[0] < at(step)[0]:
            step += way

        def machine(fold: int) -> Machine:
            slopes, intercepts = sums(fold).solve(unit * _STEP**step)
            return Machine.dense(features.on_kernel(slopes), intercepts - origin @ slopes)

        return at(step)[0], step, unit * _STEP**step, at(step)[1], machine, features

    def _try(self, width: Width) -> Trial:
        loss, _, ridge, outputs, machine, features = self._best_ridge(width, _CENTRES)
        tests = [test for _, test in self.splits]
        truth, weights = self.targets[np.concatenate(tests)], self.weights[np.concatenate(tests)]
        factor, offsets = 1.0, np.zeros(1)
        if truth.shape[1] > 1:
            factor, offsets = calibrate(outputs, truth, weights)
        if callable(self.metric):
            kept = self.features[features.places], features.places
            machines = (machine(fold).rescaled(factor, offsets) for fold in range(len(tests)))
            folds = (each._replace(noise_std=loss**0.5) for each in machines)
            predictors = (
                Predictor(self.kernel, width, *kept, each, self.whitening, False) for each in folds
            )
            scores = [*map(self.metric, predictors, tests)]
        else:
            ends = np.cumsum([*map(len, tests)])[:-1]
            parts = zip(
                *(np.split(each, ends) for each in (factor * outputs + offsets, truth, weights)),
                strict=True,
            )
            scores = self._scores([*parts])
        # Rounded, so that equal counts of errors tie whatever folds they fall in.
        return Trial(round(float(np.mean(scores)), 12), loss, ridge, factor, offsets)

    def _scores(self, folds: list[tuple[Floats, Floats, Floats]]) -> list[float]:
        """From each fold's outputs, targets and weights."""
        if self.metric != "r2":
            is_balanced = self.metric == "balanced_accuracy"
            return [_accuracy(*fold, is_balanced=is_balanced) for fold in folds]
        variances = [_variance(truth, weights) for _, truth, weights in folds]
        if not all(variances) or min(len(fold[0]) for fold in folds) < _LEAST_FOLD:
            _, truth, weights = map(np.concatenate, zip(*folds, strict=True))
            variances = [_variance(truth, weights)] * len(folds)
        errors = [np.average((guess - y)[:, 0] ** 2, weights=w) for guess, y, w in folds]
        return [1 - e / v if v else 0.0 for e, v in zip(errors, variances, strict=True)]


def _accuracy(outputs: Floats, truth: Floats, weights: Floats, *, is_balanced: bool) -> float:
    numbers = truth.argmax(axis=1)
    if is_balanced:
        weights = weights / np.bincount(numbers, weights)[numbers]
    return float(np.average(outputs.argmax(axis=1) == numbers, weights=weights))


def _variance(values: Floats, weights: Floats) -> float:
    return float(np.cov(values[:, 0], aweights=weights, ddof=0)) if np.ptp(values) else 0.0
