"""A trained RVM and its scaling as plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.machine import Machine
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.reach import Reach

KERNELS = "rbf", "laplacian", "poly", "linear"


@dataclass(frozen=True, eq=False)
class Weights:
    """The arrays of a model file, under their fields' names. docs/tables.md has the formulas.

    Those with a default are new in format 2, and an empty one is not in use.
    """

    mean: Floats
    scale: Floats
    width: Floats
    vectors: Floats
    intercepts: Floats
    term_outputs: Ints
    term_vectors: Ints
    term_weights: Floats
    noise: Floats
    covariance_factor: Floats
    kernel: Any = field(default_factory=lambda: np.array("rbf"))
    is_pairwise: Any = field(default_factory=lambda: np.array(True))
    whitening: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    landmarks: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    target_std: Floats = field(default_factory=lambda: np.array(0.0))

    @classmethod
    def of(cls, tuner: Any) -> Self:
        """Take the arrays from a fitted TunedRVC or TunedRVR."""
        predictor, none = tuner.estimator_.predictor_, np.zeros((0, 0))
        machine, reach = predictor.machine, predictor.reach
        return cls(
            tuner.scaler_.mean_,
            tuner.scaler_.scale_,
            np.array(predictor.width),
            predictor.vectors,
            machine.intercepts,
            machine.outputs,
            machine.vectors,
            machine.weights,
            np.array(machine.noise_std),
            machine.covariance_factor,
            np.array(predictor.kernel.form),
            np.array(predictor.is_pairwise),
            none if predictor.whitening is None else predictor.whitening,
            reach.landmarks if reach else none,
            np.array(reach.target_std if reach else 0.0),
        )

    def fits(self, inputs: int, classes: int) -> bool:
        """Whether the arrays agree with each other; the compiled code does not check indices."""
        if self.kernel.item() not in KERNELS or self.is_pairwise.dtype != bool:
            return False
        terms, pairs = self.term_weights.size, classes * (classes - 1) // 2
        outputs = max(pairs if self.is_pairwise else classes, 1)
        floats = [
            (self.mean, (inputs,)),
            (self.scale, (inputs,)),
            (self.width, ()),
            (self.vectors, (len(self.vectors), inputs)),
            (self.intercepts, (outputs,)),
            (self.term_weights, (terms,)),
            (self.noise, ()),
            (self.covariance_factor, (terms + 1,) * 2 if self.covariance_factor.size else (0, 0)),
            (
                self.whitening,
                (inputs, self.whitening.size // inputs) if self.whitening.size else (0, 0),
            ),
            (
                self.landmarks,
                (self.landmarks.size // inputs, inputs) if self.landmarks.size else (0, 0),
            ),
            (self.target_std, ()),
        ]
        indices = [(self.term_outputs, outputs), (self.term_vectors, len(self.vectors))]
        return all(
            array.dtype == np.float64 and array.shape == shape and np.isfinite(array).all()
            for array, shape in floats
        ) and all(
            array.dtype == np.int64 and array.shape == (terms,) and np.isin(array, range(end)).all()
            for array, end in indices
        )

    def predict(self, matrix: Floats, classes: int) -> Floats:
        """For each row its class probabilities or, with no classes, its mean and deviation."""
        rows = (matrix - self.mean) / self.scale
        if classes:
            return self._predictor.probabilities(rows, classes)
        return np.column_stack(self._predictor.means_and_deviations(rows))

    def beyond_reach(self, matrix: Floats, deviations: Floats) -> Ints:
        """For each row that distance makes very doubtful, the input most to blame; else -1."""
        inputs = np.full(len(matrix), -1)
        if (reach := self._predictor.reach) and (
            is_far := deviations > np.hypot(self.noise, 0.5 * self.target_std)
        ).any():
            inputs[is_far] = reach.farthest_features((matrix[is_far] - self.mean) / self.scale)
        return inputs

    @cached_property
    def _predictor(self) -> Predictor:
        terms = self.term_outputs, self.term_vectors, self.term_weights
        return Predictor(
            Kernel(self.kernel.item()),
            float(self.width),
            self.vectors,
            np.arange(len(self.vectors)),
            Machine(self.intercepts, *terms, float(self.noise), self.covariance_factor),
            self.whitening if self.whitening.size else None,
            bool(self.is_pairwise),
            Reach(self.landmarks, float(self.target_std)) if self.landmarks.size else None,
        )
