"""`RVC` and `RVR`: the Relevance Vector Machine as scikit-learn estimators."""

from collections.abc import Callable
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

    def _train(self, features: Floats, targets: NDArray[Any], classes: int) -> Self:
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
        tasks = plan(np.arange(len(features)), targets, classes, first_twins(features))
        return self._keep(Predictor.of(train(basis, tasks, self.tol), features, kernel, width))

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
    ) -> None:
        super().__init__(width, kernel=kernel, degree=degree, coef0=coef0, tol=tol)
        self.multiclass = multiclass

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on the rows of X and their class labels."""
        if self.multiclass not in METHODS:
            raise ValueError(f"multiclass must be one of {METHODS}, not {self.multiclass!r}")
        with inputs.all_or_nothing(self):
            features, numbers, self.classes_ = inputs.labelled_rows(self, X, y)
            return self._train(features, numbers, len(self.classes_))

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

    Attributes:
        noise_std_: The estimated standard deviation of the noise in the targets.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on the rows of X and their target values."""
        with inputs.all_or_nothing(self):
            return self._train(*inputs.measured_rows(self, X, y), 0)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The posterior mean and, on request, the standard deviation of a new measurement."""
        rows = inputs.rows_to_predict(self, X, "predictor_")
        if return_std:
            return self.predictor_.means_and_deviations(rows)
        return self.predictor_.means(rows)

    def _keep(self, predictor: Predictor) -> Self:
        self.noise_std_ = predictor.machine.noise_std
        return super()._keep(predictor)
