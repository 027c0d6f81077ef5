"""The cross-validated error of a width: what the `rvm` objective and the tuners minimise."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.folds import Folds
from swarmkit.rvm.kernels import Kernel, checked_width
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.votes import probabilities

Key = tuple[float, ...]
METRICS = ("accuracy", "balanced_accuracy")
_LEAST_FOLD = 5  # rows


class Measure(NamedTuple):
    """Means over the folds."""

    score: float  # higher is better
    loss: float  # squared error of the probabilities or values, which is smooth where scores tie
    vectors: float = 0.0


def rounded(widths: ArrayLike) -> Floats:
    """Widths to three significant digits: finer changes are noise, and so each is fitted once."""
    widths = np.asarray(widths, dtype=float)
    return np.reshape([float(f"{width:.3g}") for width in widths.flat], widths.shape)


@dataclass(eq=False)
class Fitness:
    """Gives 1 - score for each row of widths, and remembers it.

    Attributes:
        targets: Class numbers, or values if `classes` is 0.
        metric: One of `METRICS`, "r2", or a function of a fold's predictor and its test rows.
        multiclass: How the pairs of classes vote.
        threads: How many widths to fit at once. The results do not depend on it.
    """

    features: Floats
    targets: NDArray[Any]
    classes: int
    splits: list[tuple[Ints, Ints]]
    kernel: Kernel = field(default_factory=Kernel)
    metric: str | Callable[[Predictor, Ints], float] = "accuracy"
    multiclass: str = "coupling"
    threads: int = 1
    measures: dict[Key, Measure] = field(default_factory=dict)

    def __call__(self, points: Floats) -> Floats:
        """The cost of each row of (n, 1) or (n, features) widths."""
        return np.array([1 - measure.score for measure in self.measures_of(points)])

    def measures_of(self, points: Floats) -> list[Measure]:
        """All that is known of each row."""
        keys = [tuple(row) for row in rounded(points).tolist()]
        new = [key for key in dict.fromkeys(keys) if key not in self.measures]
        if self.threads > 1 and len(new) > 1:
            self._folds  # noqa: B018  # built once, before the threads share it
            with ThreadPoolExecutor(self.threads) as pool:
                self.measures.update(zip(new, pool.map(self.measure, new), strict=True))
        else:
            self.measures.update((key, self.measure(key)) for key in new)
        return [self.measures[key] for key in keys]

    def measure(self, widths: ArrayLike) -> Measure:
        """Cross-validate afresh."""
        width = checked_width(widths, self.features.shape[1])
        scores, losses, vectors = [], [], []
        for machine, test, outputs in self._folds.fit(width):
            score, loss = self._judge(outputs, self.targets[test])
            if callable(self.metric):
                score = self.metric(Predictor.of(machine, self.features, self.kernel, width), test)
            scores.append(score)
            losses.append(loss)
            vectors.append(len(machine.vectors))
        # Rounded, so that equal counts of errors tie whatever folds they fall in.
        return Measure(round(sum(scores) / len(scores), 12), fmean(losses), fmean(vectors))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key[0] != "_"} | {"measures": {}}

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self.features, self.targets, self.classes, self.splits, self.kernel)

    @cached_property
    def _pooled_variance(self) -> float | None:
        """That of all test rows, if a fold has too little of its own to give an R²."""
        folds = [self.targets[test] for _, test in self.splits]
        if all(len(fold) >= _LEAST_FOLD and fold.var() for fold in folds):
            return None
        return float(np.concatenate(folds).var())

    def _judge(self, outputs: Floats, truth: NDArray[Any]) -> tuple[float, float]:
        if not self.classes:
            loss = float(np.mean((outputs[0] - truth) ** 2))
            variance = self._pooled_variance or float(truth.var())
            return 1 - loss / variance if variance else 0.0, loss
        shares = probabilities(outputs, self.classes, self.multiclass)
        right = shares.argmax(axis=1) == truth
        shares[np.arange(len(truth)), truth] -= 1
        loss = float(np.vdot(shares, shares)) / len(truth)
        if self.metric != "balanced_accuracy":
            return np.count_nonzero(right) / len(truth), loss
        counts = np.bincount(truth)
        return float(np.mean(np.bincount(truth, right)[counts > 0] / counts[counts > 0])), loss
