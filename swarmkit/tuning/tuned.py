"""`TunedRVC` and `TunedRVR`: tune a dense kernel model, and then make it sparse."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import check_consistent_length
from threadpoolctl import ThreadpoolController

from swarmkit._core import checks
from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.pool import cores
from swarmkit.optimizers.base import Optimizer
from swarmkit.rvm import inputs
from swarmkit.rvm.estimators import RVC, RVR, KernelChoice
from swarmkit.rvm.kernels import Kernel, checked_width
from swarmkit.rvm.limits import SEARCH_ROWS
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.reach import Reach
from swarmkit.rvm.scaling import fitted_scaler
from swarmkit.tuning.sparse import sparse_model
from swarmkit.tuning.splits import ties_of
from swarmkit.tuning.trials import METRICS, Trials
from swarmkit.tuning.whitening import whitenings
from swarmkit.tuning.widths import search_widths


class _Tuned(BaseEstimator):  # type: ignore[misc]
    """What the two tuners share."""

    def __init__(
        self,
        optimizer: str | Optimizer[Any] = "auto",
        *,
        budget: int | None = None,
        kernel: KernelChoice = "rbf",
        per_feature: bool = False,
        width_range: tuple[float, float] | None = None,
        scale: bool = True,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.optimizer = optimizer
        self.budget = budget
        self.kernel = kernel
        self.per_feature = per_feature
        self.width_range = width_range
        self.scale = scale
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _tune(
        self, rvm: RVC | RVR, rows: Floats, y: NDArray[Any], groups: Any, weights: Floats | None
    ) -> Self:
        if self.kernel == "precomputed":
            raise ValueError("a precomputed kernel has no width to tune; use RVC or RVR")
        weights = np.ones(len(y)) if weights is None else weights
        counted, classes = np.flatnonzero(weights), len(getattr(rvm, "classes_", ()))
        scaler, seed = fitted_scaler(rows[counted], self.scale), self._seed()
        features, numbers = scaler.transform(rows), rvm.classes_.searchsorted(y) if classes else y
        targets = np.eye(classes)[numbers] if classes else y[:, None]
        splits = self._splits(features, numbers, groups, classes, seed)
        sample, splits = _sampled(counted, numbers, splits, seed)
        metric = self._metric(rvm, features[sample], y[sample])
        data = features[sample], targets[sample], weights[sample]
        trials = Trials(*data, splits, Kernel(self.kernel), metric, self._threads())
        if self.kernel == "rbf" and self.scale and not self.per_feature and rows.shape[1] > 1:
            trials = trials.whitened(whitenings(trials.features))
        width, trial, self.cv_results_ = search_widths(
            trials, self.optimizer, self.budget, self.width_range, self.per_feature, seed
        )
        trials.features, trials.targets = features[counted], targets[counted]
        trials.weights = weights[counted]
        predictor = sparse_model(trials, checked_width(width, rows.shape[1]), trial)
        reach = None if classes else Reach.of(trials.features, y[counted])
        rvm.set_params(width=width).n_features_in_ = rows.shape[1]
        self.estimator_ = rvm._keep(
            replace(predictor, places=counted[predictor.places], reach=reach)
        )
        self.scaler_, self.best_score_ = scaler, trial.score
        self.width_, self.relevance_ = rvm.width_, rvm.relevance_
        self.relevance_vectors_ = rows[rvm.relevance_]
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        if self.random_state is None:
            return int(np.random.default_rng().integers(2**31))
        return checks.whole("random_state", self.random_state, 0)

    def _threads(self) -> int:
        jobs = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or jobs == 0:
            raise ValueError(f"n_jobs must be a whole number other than 0, not {jobs!r}")
        return int(jobs if jobs > 0 else max(1, cores() + 1 + jobs))

    def _splits(
        self, features: Floats, targets: NDArray[Any], groups: Any, classes: int, seed: int
    ) -> list[tuple[Ints, Ints]]:
        cv = self.cv
        if isinstance(cv, Integral):
            cv = _folds(
                checks.whole("cv, as n_splits,", cv, 2), features, targets, groups, classes, seed
            )
        splitter = model_selection.check_cv(cv, targets, classifier=bool(classes))
        groups, rows = None if cv is not self.cv else groups, np.arange(len(targets))
        splits = [(rows[a], rows[b]) for a, b in splitter.split(features, targets, groups)]
        if not splits:
            raise ValueError("cv gave no folds; a generator can be used only once")
        if not all(len(side) for split in splits for side in split):
            raise ValueError("a fold has no rows: use fewer folds, or more rows or groups")
        return splits

    def _metric(
        self, rvm: RVC | RVR, features: Floats, y: NDArray[Any]
    ) -> str | Callable[[Predictor, Ints], float]:
        built_in = METRICS if isinstance(rvm, RVC) else ("r2",)
        if self.scoring is None or self.scoring in built_in:
            return self.scoring or built_in[0]
        if not isinstance(self.scoring, str) and not callable(self.scoring):
            raise ValueError(f"scoring must be one scorer or its name, not {self.scoring!r}")
        scorer = check_scoring(rvm, self.scoring)
        rvm.n_features_in_ = features.shape[1]
        return lambda fold, test: float(scorer(copy(rvm)._keep(fold), features[test], y[test]))

    def _scaled(self, X: ArrayLike) -> Floats:
        rows = inputs.rows_to_predict(self, X, "estimator_")
        return (rows - self.scaler_.mean_) / self.scaler_.scale_ if self.scale else rows


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _one_blas_thread() -> Any:
    """The threads of NumPy's and SciPy's BLAS would fight over these small matrices."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _sampled(
    rows: Ints, targets: NDArray[Any], splits: list[tuple[Ints, Ints]], seed: int
) -> tuple[Ints, list[tuple[Ints, Ints]]]:
    """The rows to search on, and the folds as places among them."""
    if len(rows) > SEARCH_ROWS:  # in the targets' order, so classes keep their shares
        rows = rows[np.lexsort((np.random.default_rng(seed).random(len(rows)), targets[rows]))]
        rows = np.sort(rows[np.linspace(0, len(rows) - 1, SEARCH_ROWS, dtype=int)])
    places = np.full(len(targets), -1)
    places[rows] = np.arange(len(rows))
    folds = [(places[a][places[a] >= 0], places[b][places[b] >= 0]) for a, b in splits]
    if not (folds := [(a, b) for a, b in folds if len(a) and len(b)]):
        raise ValueError("no fold has rows with a weight above zero on both of its sides")
    return rows, folds


def _folds(
    count: int, features: Floats, targets: NDArray[Any], groups: Any, classes: int, seed: int
) -> Any:
    """Shuffled folds, since tables often come sorted, that keep together what belongs together."""
    check_consistent_length(features, groups)
    ties = ties_of(features, targets if classes else np.zeros(len(targets), np.int64), groups)
    if not ties.are_loose and len(folds := ties.folds(count, seed)) > 1:
        return folds
    if groups is not None and not ties.are_loose:
        raise ValueError("there are too few groups for two folds: each class needs two or more")
    if not classes:
        return model_selection.KFold(count, shuffle=True, random_state=seed)
    count = min(count, max(2, np.bincount(targets).max()))
    return model_selection.StratifiedKFold(count, shuffle=True, random_state=seed)


class TunedRVC(ClassifierMixin, _Tuned):  # type: ignore[misc]
    """A sparse kernel classifier that finds its own scaling, width and smoothness.

    Args:
        optimizer: Any optimizer or its name. It goes on from an even grid of widths.
        budget: How many widths to try: by default 24, or 20 more for each feature's own.
        kernel: As for `RVC`.
        per_feature: Search one width for each feature.
        width_range: The least and greatest width. By default from about the distance between
            neighbouring rows to four times that between any two.
        scale: Standardise the features. Widths are then in standard deviations.
        cv: A number of folds, or what scikit-learn takes as `cv`. With a number, identical rows
            stay together, and rows that are like their neighbours are split in stretches.
        scoring: A scikit-learn scorer or its name; by default accuracy. Of equal scores, or
            accuracies within a standard error, the one with the smaller squared error wins.
        n_jobs: How many threads fit widths at once, -1 for all cores. The result is the same.
        random_state: Fixes the folds and the search.
        class_weight: As for `RVC`.

    Attributes:
        width_: The chosen width, or widths.
        best_score_: Its cross-validated score in the dense model, which is optimistic.
        cv_results_: Each "width" that was tried, with its "mean_test_score".
        estimator_: An `RVC` that holds the model, for rows after `scaler_`.
        relevance_vectors_: The training rows that it keeps, in their own units.
    """

    estimator_: RVC

    def __init__(
        self,
        optimizer: str | Optimizer[Any] = "auto",
        *,
        budget: int | None = None,
        kernel: KernelChoice = "rbf",
        per_feature: bool = False,
        width_range: tuple[float, float] | None = None,
        scale: bool = True,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        class_weight: Any = None,
    ) -> None:
        super().__init__(
            optimizer, budget=budget, kernel=kernel, per_feature=per_feature,
            width_range=width_range, scale=scale, cv=cv, scoring=scoring, n_jobs=n_jobs,
            random_state=random_state,
        )  # fmt: skip
        self.class_weight = class_weight

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Tune and train. Rows of one group stay on one side of every fold."""
        with inputs.all_or_nothing(self), _one_blas_thread():
            rows, numbers, classes = inputs.labelled_rows(self, X, y)
            rvm = RVC(kernel=self.kernel)
            self.classes_ = rvm.classes_ = classes
            weights = inputs.row_weights(classes[numbers], sample_weight, self.class_weight)
            return self._tune(rvm, rows, classes[numbers], groups, weights)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class."""
        rows = self._scaled(X)
        return self.estimator_.predict(rows)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        rows = self._scaled(X)
        return self.estimator_.predict_proba(rows)

    def decision_function(self, X: ArrayLike) -> Floats:
        """As `RVC.decision_function`."""
        rows = self._scaled(X)
        return self.estimator_.decision_function(rows)


class TunedRVR(RegressorMixin, _Tuned):  # type: ignore[misc]
    """The same for a regression. The settings are those of `TunedRVC`; it scores R²."""

    estimator_: RVR

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Tune and train. Rows of one group stay on one side of every fold."""
        with inputs.all_or_nothing(self), _one_blas_thread():
            rows, values = inputs.measured_rows(self, X, y)
            weights = inputs.row_weights(values, sample_weight)
            return self._tune(RVR(kernel=self.kernel), rows, values, groups, weights)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """As `RVR.predict`."""
        rows = self._scaled(X)
        return self.estimator_.predict(rows, return_std)
