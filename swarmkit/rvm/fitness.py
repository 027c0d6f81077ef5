"""The cross-validated error of a width: what the `rvm` objective minimises."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.folds import Folds
from swarmkit.rvm.kernels import Kernel, checked_width
from swarmkit.rvm.votes import probabilities

Key = tuple[float, ...]

KERNEL, VOTE = Kernel("rbf"), "sum"  # the paper's


class Measure(NamedTuple):
    """Means over the folds."""

    score: float  # the accuracy
    vectors: float


def rounded(widths: ArrayLike) -> Floats:
    """Widths to three significant digits: finer changes are noise, and so each is fitted once."""
    widths = np.asarray(widths, dtype=float)
    return np.reshape([float(f"{width:.3g}") for width in widths.flat], widths.shape)


@dataclass(eq=False)
class Fitness:
    """Gives 1 - accuracy for each row of widths, and remembers it.

    Attributes:
        targets: Class numbers.
    """

    features: Floats
    targets: Ints
    classes: int
    splits: list[tuple[Ints, Ints]]
    measures: dict[Key, Measure] = field(default_factory=dict)

    def __call__(self, points: Floats) -> Floats:
        """The cost of each row of (n, 1) or (n, features) widths."""
        return np.array([1 - measure.score for measure in self.measures_of(points)])

    def measures_of(self, points: Floats) -> list[Measure]:
        """All that is known of each row."""
        keys = [tuple(row) for row in rounded(points).tolist()]
        self.measures.update((key, self.measure(key)) for key in keys if key not in self.measures)
        return [self.measures[key] for key in keys]

    def measure(self, widths: ArrayLike) -> Measure:
        """Cross-validate afresh."""
        scores, vectors = [], []
        for machine, test, odds in self._folds.fit(checked_width(widths, self.features.shape[1])):
            guesses = probabilities(odds, self.classes, VOTE).argmax(axis=1)
            scores.append(np.count_nonzero(guesses == self.targets[test]) / len(test))
            vectors.append(len({*machine.vectors.tolist()}))
        # Rounded, so that equal counts of errors tie whatever folds they fall in.
        return Measure(round(sum(scores) / len(scores), 12), fmean(vectors))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key[0] != "_"} | {"measures": {}}

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self.features, self.targets, self.classes, self.splits, KERNEL)
