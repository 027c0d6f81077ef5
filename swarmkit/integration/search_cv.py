"""A search over any estimator's parameters, with scikit-learn doing the cross-validation."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state

from swarmkit.integration.distributions import Distributions
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.search import Search


class SwarmSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV` with an optimizer that learns from the scores so far.

    It takes the same arguments and has the same attributes. A parameter may also be a `Float`,
    `Int` or `Choice`. All candidates are scored on the same folds, and none twice. With several
    metrics, the search follows the one that `refit` names, or else the first.

    Args:
        n_iter: The number of candidates.
        optimizer: A name, or an `Optimizer` with its settings.
        batch: The fewest candidates in a generation, to keep many `n_jobs` busy.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "optimizer": [str, Optimizer],
        "batch": RandomizedSearchCV._parameter_constraints["n_iter"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 50,
        optimizer: str | Optimizer[Any] = "auto",
        batch: int = 1,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.optimizer = optimizer
        self.batch = batch

    def _run_search(
        self, evaluate_candidates: Callable[..., Any], *, callback_ctx: Any = None
    ) -> None:
        distributions = Distributions(self.param_distributions)
        seed = None
        if self.random_state is not None:
            seed = check_random_state(self.random_state).randint(2**31 - 1)
        folds = _SameFolds(self.cv) if hasattr(self.cv, "split") else None
        whole = callback_ctx and self._begin(callback_ctx, "search", None, sequential=True)

        def evaluate(batch: list[dict[str, Any]]) -> Any:
            if not whole:  # scikit-learn before 1.9 has no callbacks
                return evaluate_candidates(batch, folds)
            task = self._begin(whole, "generation", len(batch) * self.n_splits_, sequential=False)
            try:
                return evaluate_candidates(batch, folds, callback_ctx=task)
            finally:
                task.call_on_fit_task_end(estimator=self)

        scores = _Scores(evaluate, self.refit, self.n_iter)
        # Random candidates make up for the repeats that the optimizer spent its budget on.
        for optimizer, budget in (self.optimizer, self.n_iter), ("random", 100 * self.n_iter):
            options: dict[str, Any] = {"budget": budget, "seed": seed, "batch": self.batch}
            search = Search(distributions.space, optimizer, maximize=True, noisy=False, **options)
            while not search.done and len(scores.known) < self.n_iter:
                search.tell(scores.of([*map(distributions.candidate, search.ask())]))
        if whole:
            whole.call_on_fit_task_end(estimator=self)
        scores.report_failures()

    def _begin(self, parent: Any, name: str, subtasks: int | None, *, sequential: bool) -> Any:
        """Tell scikit-learn's callbacks of a new task."""
        task = parent.subcontext(name, max_subtasks=subtasks, sequential_subtasks=sequential)
        return task.call_on_fit_task_begin(estimator=self)


class _Scores:
    """The mean test score of each candidate, computed once, for at most `limit` candidates."""

    def __init__(self, evaluate: Callable[[list[Any]], Any], refit: Any, limit: int) -> None:
        self.known: dict[Any, float] = {}
        self._evaluate, self._refit, self._limit = evaluate, refit, limit
        self._scored = False
        self._failure: ValueError | None = None

    def of(self, candidates: list[tuple[Any, dict[str, Any]]]) -> list[float]:
        new = {key: parameters for key, parameters in candidates if key not in self.known}
        if keys := [*new][: self._limit - len(self.known)]:
            self.known.update(zip(keys, self._means([new[key] for key in keys]), strict=True))
        return [self.known.get(key, math.nan) for key, _ in candidates]

    def _means(self, batch: list[dict[str, Any]]) -> Any:
        try:
            results = self._evaluate(batch)
        except ValueError as error:
            # scikit-learn takes one batch for the whole search, and gives up if all of it fails.
            if "fits failed" not in str(error):
                raise
            self._failure = error
            return [math.nan] * len(batch)
        self._scored = True
        first = next(name for name in results if name.startswith("mean_test_"))
        return results.get(f"mean_test_{self._refit}", results[first])[-len(batch) :]

    def report_failures(self) -> None:
        if self._failure and not self._scored:
            raise self._failure
        if self._failure:
            message = f"Batches that failed wholly are not in cv_results_. The last:{self._failure}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)


class _SameFolds:
    """Splits once, since a splitter that shuffles would give each batch other folds."""

    def __init__(self, splitter: Any) -> None:
        self._splitter = splitter
        self._folds: list[Any] = []

    def split(self, *data: Any, **parameters: Any) -> Iterator[Any]:
        self._folds = self._folds or [*self._splitter.split(*data, **parameters)]
        return iter(self._folds)
