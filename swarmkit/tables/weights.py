"""A trained RVM and its scaling as plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.machine import Machine
from swarmkit.rvm.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Weights:
    """The arrays of a model file, each under the name of its field.

    With z = (x - mean) / scale and k[v] = exp(-|z - vectors[v]|² / width²) - 1, output p is
    intercepts[p] plus term_weights[t] * k[term_vectors[t]] for each t with term_outputs[t] = p.

    A classifier has one output for each pair of classes, in the order (0, 1), (0, 2), ... (1, 2),
    ...: the log-odds of the later class. A regressor has one, whose variance is
    noise² + |covariance_factor @ [1, *k[term_vectors]]|².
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

    @classmethod
    def of(cls, scaler: Any, rvm: Any) -> Self:
        """Take the arrays from a fitted StandardScaler and an RVC or RVR with the RBF kernel."""
        machine = rvm.predictor_.machine
        return cls(
            scaler.mean_,
            scaler.scale_,
            np.array(rvm.width_),
            rvm.relevance_vectors_,
            machine.intercepts,
            machine.outputs,
            machine.vectors,
            machine.weights,
            np.array(machine.noise_std),
            machine.covariance_factor,
        )

    def fits(self, inputs: int, classes: int) -> bool:
        """Whether the arrays agree with each other; the compiled code does not check indices."""
        terms, outputs = self.term_weights.size, classes * (classes - 1) // 2 if classes else 1
        floats = [
            (self.mean, (inputs,)),
            (self.scale, (inputs,)),
            (self.width, ()),
            (self.vectors, (len(self.vectors), inputs)),
            (self.intercepts, (outputs,)),
            (self.term_weights, (terms,)),
            (self.noise, ()),
            (self.covariance_factor, (0, 0) if classes else (terms + 1, terms + 1)),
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
        terms = self.term_outputs, self.term_vectors, self.term_weights
        machine = Machine(self.intercepts, *terms, float(self.noise), self.covariance_factor)
        places = np.arange(len(self.vectors))
        predictor = Predictor(Kernel(), float(self.width), self.vectors, places, machine)
        rows = (matrix - self.mean) / self.scale
        if classes:
            return predictor.probabilities(rows, classes)
        return np.column_stack(predictor.means_and_deviations(rows))
