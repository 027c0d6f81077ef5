"""`RVC` and `RVR`: the Relevance Vector Machine as scikit-learn estimators."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.rvm import inputs
from swarmkit.rvm.kernels import Kernel, checked_width, stored
from swarmkit.rvm.machine import train
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.reach import Reach
from swarmkit.rvm.tasks import first_twins, plan
from swarmkit.rvm.votes import METHODS

KernelChoice = str | Callable[[Floats, Floats], Any]


class _RVM(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    def __init__(
        self,
        width: ArrayLike | None = None,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float | None = None,
    ) -> None:
        self.width = width
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _train(
        self,
        features: Floats,
        targets: NDArray[Any],
        classes: int,
        weights: Floats | None,
        noise_std: float = 0.0,
    ) -> Self:
        if self.tol is not None and checks.number("tol", self.tol) < 1e-6:
            raise ValueError(f"tol must be at least 1e-6, not {self.tol!r}")
        kernel = Kernel(self.kernel, self.degree, self.coef0)
        given = kernel.typical_width(features) if self.width is None else self.width
        width = checked_width(given, features.shape[1])
        if self.kernel != "precomputed":
            basis = kernel.between(features, features, width)
        elif self.width is not None:
            raise ValueError("a precomputed kernel has no width to set; leave width=None")
        elif features.shape[0] != features.shape[1]:
            raise ValueError(f"a precomputed kernel must be a square matrix, not {features.shape}")
        else:
            features = np.array(features.T, order="C")
            basis = stored(features)
        rows = np.arange(len(features)) if weights is None else np.flatnonzero(weights)
        tasks = plan(rows, targets, classes, first_twins(features), weights)
        predictor = Predictor.of(train(basis, tasks, self.tol, noise_std), features, kernel, width)
        if not classes and self.kernel != "precomputed":
            predictor = replace(predictor, reach=Reach.of(features[rows], targets[rows]))
        return self._keep(predictor)

    @property
    def coef_(self) -> Floats:
        """With a linear kernel, each feature's weight: a row for each pair of classes."""
        predictor = self._linear()
        machine = predictor.machine
        weights = np.zeros((len(machine.intercepts), predictor.vectors.shape[1]))
        terms = machine.weights[:, None] * predictor.vectors[machine.vectors]
        np.add.at(weights, machine.outputs, terms / np.square(predictor.width))
        return weights if isinstance(self, ClassifierMixin) else weights[0]

    @property
    def intercept_(self) -> Any:
        """The constant that goes with `coef_`."""
        intercepts = self._linear().machine.intercepts
        return intercepts.copy() if isinstance(self, ClassifierMixin) else intercepts.item()

    def _linear(self) -> Predictor:
        if self.kernel != "linear":
            raise AttributeError("only a linear kernel has coef_ and intercept_")
        return self.predictor_

    def _keep(self, predictor: Predictor) -> Self:
        self.predictor_ = predictor
        self.width_ = predictor.width
        self.relevance_ = predictor.places
        self.relevance_vectors_ = predictor.vectors
        return self


class RVC(ClassifierMixin, _RVM):  # type: ignore[misc]
    """A Relevance Vector Machine classifier, with one binary model for each pair of classes.

    It does not scale the features; `TunedRVC` does, and finds the width too.

    Args:
        width: What the features are divided by: a number, or one for each feature. The RBF kernel
            is exp(-d² / width²). By default, about the distance between two training rows.
        kernel: "rbf", "laplacian", "linear", "poly", "precomputed", or any callable that takes
            arrays A and B and returns (len(A), len(B)). It need not be positive definite.
        degree: The power of the polynomial kernel, (x·y / width² + coef0) ** degree.
        coef0: The constant of the polynomial kernel.
        tol: Training ends when no step raises the log evidence by more than this; by default
            0.15 for classes and 0.02 for regression.
        multiclass: "coupling" gives probabilities by pairwise coupling; "sum" is the paper's vote.
        class_weight: "balanced", or a dict from labels to the weights of their rows.

    Attributes:
        classes_: The class labels.
        width_: The width that was used.
        relevance_vectors_: The training rows that the model keeps, each distinct one once.
        relevance_: Their places in the training data.
    """

    def __init__(
        self,
        width: ArrayLike | None = None,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float | None = None,
        multiclass: str = "coupling",
        class_weight: Any = None,
    ) -> None:
        super().__init__(width, kernel=kernel, degree=degree, coef0=coef0, tol=tol)
        self.multiclass = multiclass
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the rows of X and their class labels. Only the weights' ratios count."""
        if self.multiclass not in METHODS:
            raise ValueError(f"multiclass must be one of {METHODS}, not {self.multiclass!r}")
        with inputs.all_or_nothing(self):
            features, numbers, self.classes_ = inputs.labelled_rows(self, X, y)
            weights = inputs.row_weights(self.classes_[numbers], sample_weight, self.class_weight)
            return self._train(features, numbers, len(self.classes_), weights)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        rows = inputs.rows_to_predict(self, X, "predictor_")
        return self.predictor_.probabilities(rows, len(self.classes_), self.multiclass)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class."""
        numbers = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[numbers])

    def decision_function(self, X: ArrayLike) -> Floats:
        """With two classes the log-odds of the second; with more, each one's log-probability."""
        logs = np.log(self.predict_proba(X))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs


class RVR(RegressorMixin, _RVM):  # type: ignore[misc]
    """A Relevance Vector Machine regressor. Its settings and attributes are those of `RVC`.

    Args:
        noise_std: The standard deviation of the noise in the targets. By default it is estimated.

    Attributes:
        noise_std_: The one that was used.
    """

    def __init__(
        self,
        width: ArrayLike | None = None,
        *,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float | None = None,
        noise_std: float | None = None,
    ) -> None:
        super().__init__(width, kernel=kernel, degree=degree, coef0=coef0, tol=tol)
        self.noise_std = noise_std

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the rows of X and their target values. Only the weights' ratios count."""
        noise = 0.0 if self.noise_std is None else checks.positive("noise_std", self.noise_std)
        with inputs.all_or_nothing(self):
            features, values = inputs.measured_rows(self, X, y)
            return self._train(
                features, values, 0, inputs.row_weights(values, sample_weight), noise
            )

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The posterior mean and, on request, the standard deviation of a new measurement."""
        rows = inputs.rows_to_predict(self, X, "predictor_")
        if return_std:
            return self.predictor_.means_and_deviations(rows)
        return self.predictor_.means(rows)

    def _keep(self, predictor: Predictor) -> Self:
        self.noise_std_ = predictor.machine.noise_std
        return super()._keep(predictor)
