"""Checking what users give the estimators.

scikit-learn's checks take longer than a small fit, so arrays that are plainly valid skip them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.limits import check_classes, check_rows, check_values


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Undo a fit that fails, or an earlier model would be left with the new data's shape."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def labelled_rows(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints, NDArray[Any]]:
    """The features, each row's class number, and the class labels."""
    features, labels = _training_rows(estimator, X, y, "biuU")
    if labels.dtype.kind not in "biuU":
        check_classification_targets(labels)
    classes, numbers = np.unique(labels, return_inverse=True)
    check_classes(classes)
    return features, numbers.astype(np.int64), classes


def measured_rows(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The features and the target values."""
    features, targets = _training_rows(estimator, X, y, "f", y_numeric=True)
    values = targets.astype(float)
    check_values("y", values)
    return features, values


def rows_to_predict(estimator: Any, X: ArrayLike, fitted: str) -> Floats:
    """The features, which must match those of training. `fitted` is set by a finished fit."""
    if not hasattr(estimator, fitted):
        check_is_fitted(estimator, fitted)
    if _plain_features(X, estimator) and X.shape[1] == estimator.n_features_in_:
        return np.ascontiguousarray(X)
    return np.asarray(validate_data(estimator, X, dtype=np.float64, order="C", reset=False))


def _training_rows(
    estimator: Any, X: ArrayLike, y: ArrayLike, kinds: str, **options: bool
) -> tuple[Floats, NDArray[Any]]:
    check_rows(X)
    if (
        _plain_features(X, estimator)
        and _plain(y, 1)
        and y.dtype.kind in kinds
        and len(y) == len(X)
    ):
        estimator.n_features_in_ = X.shape[1]
        features, targets = X, y
    else:
        features, targets = validate_data(estimator, X, y, dtype=np.float64, **options)
    check_values("X", features)
    return np.ascontiguousarray(features), targets  # sums round differently in the other order


def _plain_features(X: object, estimator: Any) -> TypeGuard[Floats]:
    return _plain(X, 2) and X.dtype == np.float64 and not hasattr(estimator, "feature_names_in_")


def _plain(values: object, dimensions: int) -> TypeGuard[NDArray[Any]]:
    return (
        type(values) is np.ndarray
        and values.ndim == dimensions
        and values.size > 0
        and (values.dtype.kind != "f" or bool(np.isfinite(values).all()))
    )


def row_weights(
    targets: NDArray[Any], sample_weight: Any, class_weight: Any = None
) -> Floats | None:
    """Both kinds of weight as one, with a mean of 1 over the rows that count; None without any."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(len(targets)) if sample_weight is None else np.array(sample_weight, float)
    weights = np.full(len(targets), weights) if not weights.ndim else weights
    if weights.shape != targets.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, but y has {targets.shape}")
    if class_weight is not None:
        weights *= compute_sample_weight(class_weight, targets)
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError("weights must be finite and not negative")
    if not weights.any():
        raise ValueError("all weights are zero: at least one must be above zero")
    return np.array(weights / weights[weights > 0].mean())
