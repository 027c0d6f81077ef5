"""`TunedRVC` and `TunedRVR`: scale, search the kernel width by cross-validation, refit."""

from collections.abc import Callable
from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import check_consistent_length

from swarmkit._core import checks
from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.pool import cores
from swarmkit.optimizers.base import Optimizer
from swarmkit.rvm import inputs
from swarmkit.rvm.estimators import RVC, RVR, KernelChoice
from swarmkit.rvm.fitness import METRICS, Fitness
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.limits import SEARCH_ROWS
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.scaling import fitted_scaler
from swarmkit.tuning.splits import ties_of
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

    def _tune(self, rvm: RVC | RVR, rows: Floats, y: NDArray[Any], groups: Any) -> Self:
        kernel = Kernel(self.kernel)
        if self.kernel == "precomputed" or (self.kernel == "linear" and not self.per_feature):
            raise ValueError(f"a {self.kernel} kernel has no width to tune; use RVC or RVR")
        scaler = fitted_scaler(rows, self.scale)
        features = scaler.transform(rows)
        classes = len(getattr(rvm, "classes_", ()))
        targets = rvm.classes_.searchsorted(y) if classes else y
        seed = self._seed()
        splits = self._splits(features, targets, groups, classes, seed)
        metric = self._metric(rvm, features, y)
        fitness = Fitness(
            features, targets, classes, splits, kernel, metric, threads=self._threads()
        )
        widths, self.best_score_, self.cv_results_ = search_widths(
            fitness, self.optimizer, self.budget, self.width_range, self.per_feature, seed
        )
        self.scaler_ = scaler
        self.estimator_ = rvm.set_params(width=widths).fit(features, y)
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
        """The folds, of which a large one gives a sample."""
        cv = self.cv
        if isinstance(cv, Integral):
            cv = _folds(
                checks.whole("cv, as n_splits,", cv, 2), features, targets, groups, classes, seed
            )
        random, numbers = np.random.default_rng(seed), np.arange(len(targets))

        def sample(rows: Ints) -> Ints:
            rows = numbers[rows]
            if not len(rows):
                raise ValueError("a fold has no rows: use fewer folds, or more rows or groups")
            if len(rows) > SEARCH_ROWS:  # in the targets' order, so classes keep their shares
                rows = rows[np.lexsort((random.random(len(rows)), targets[rows]))]
                rows = rows[np.linspace(0, len(rows) - 1, SEARCH_ROWS, dtype=int)]
            return np.sort(rows)

        splitter = model_selection.check_cv(cv, targets, classifier=bool(classes))
        groups = None if cv is not self.cv else groups
        splits = [(sample(a), sample(b)) for a, b in splitter.split(features, targets, groups)]
        if not splits:
            raise ValueError("cv gave no folds; a generator can be used only once")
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
    """An `RVC` that standardises the features and finds its own kernel width.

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
        scoring: A scikit-learn scorer or its name; by default accuracy. Of equal scores, the one
            with the better probabilities wins.
        n_jobs: How many threads fit widths at once, -1 for all cores. The result is the same.
        random_state: Fixes the folds and the search.

    Attributes:
        width_: The chosen width, or widths.
        best_score_: Its cross-validated score, which is optimistic, since it was the best of many.
        cv_results_: Each "width" that was tried, with its "mean_test_score".
        estimator_: The `RVC`, fitted on all rows after `scaler_`.
        relevance_vectors_: The training rows that it keeps, in their own units.
    """

    estimator_: RVC

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and train. Rows of one group stay on one side of every fold."""
        with inputs.all_or_nothing(self):
            rows, numbers, classes = inputs.labelled_rows(self, X, y)
            rvm = RVC(kernel=self.kernel)
            self.classes_ = rvm.classes_ = classes
            return self._tune(rvm, rows, classes[numbers], groups)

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
    """An `RVR` that finds its own width. The settings are those of `TunedRVC`; it scores R²."""

    estimator_: RVR

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and train. Rows of one group stay on one side of every fold."""
        with inputs.all_or_nothing(self):
            return self._tune(RVR(kernel=self.kernel), *inputs.measured_rows(self, X, y), groups)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """As `RVR.predict`."""
        rows = self._scaled(X)
        return self.estimator_.predict(rows, return_std)
