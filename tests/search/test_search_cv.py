"""SwarmSearchCV in the place of RandomizedSearchCV."""

import numpy as np
import pytest
from scipy import stats
from scipy.stats import rv_discrete
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, RandomizedSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import swarmkit as sk

X, Y = load_iris(return_X_y=True)


class Dial(BaseEstimator):
    """Scores best at a = 3, plus a term that tells the folds apart. It cannot fit a negative a."""

    def __init__(self, a=0.0, b=None):
        self.a, self.b = a, b

    def fit(self, X, y):
        if self.a < 0:
            raise ValueError("negative")
        return self

    def score(self, X, y):
        return X.mean() * (self.b == "folds") - (self.a - 3) ** 2


def fit(space, estimator=None, groups=None, **options):
    options = {
        "n_iter": 12,
        "cv": 2,
        "random_state": 0,
        "optimizer": sk.PSO(population=5),
    } | options
    return sk.SwarmSearchCV(estimator or Dial(), space, **options).fit(X, Y, groups=groups)


def test_it_learns_from_the_scores():
    search = fit({"a": sk.Float(0, 10)}, n_iter=100)
    assert search.best_params_["a"] == pytest.approx(3, abs=0.02)
    assert np.median(search.cv_results_["mean_test_score"][-20:]) > -0.1


def test_it_has_the_results_of_randomized_search():
    tree = DecisionTreeClassifier(random_state=0)
    space = {"max_depth": stats.randint(1, 9), "ccp_alpha": stats.loguniform(1e-4, 1)}
    space["criterion"] = ["gini", "entropy"]
    ours, theirs = fit(space, tree), RandomizedSearchCV(tree, space, n_iter=2, cv=2).fit(X, Y)
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert len(ours.cv_results_["params"]) == 12
    assert ours.score(X, Y) > 0.9
    assert clone(ours).fit(X, Y).cv_results_["params"] == ours.cv_results_["params"]


def test_no_candidate_is_scored_twice():
    small = fit([{"a": [5, 3, 1], "b": [None, {}]}, {"a": stats.randint(7, 9)}, {}])
    assert len(small.cv_results_["params"]) == 9
    assert small.best_params_["a"] == 3
    assert len({*fit({"a": sk.Int(0, 40)}, n_iter=30).cv_results_["param_a"]}) == 30


def test_all_candidates_meet_the_same_folds():
    results = fit({"a": sk.Float(0, 9), "b": ["folds"]}, cv=KFold(2, shuffle=True)).cv_results_
    assert np.ptp(results["split0_test_score"] + (results["param_a"] - 3) ** 2) < 1e-9
    for cv in GroupKFold(3), KFold(3).split(X):
        assert fit({"a": sk.Float(0, 9)}, cv=cv, groups=Y).n_splits_ == 3


def test_it_follows_the_metric_that_refit_names():
    scoring = {"low": lambda model, *_: -model.a, "high": lambda model, *_: model.a}
    search = fit({"a": sk.Float(0, 9)}, scoring=scoring, refit="high", n_iter=60)
    assert np.median(search.cv_results_["param_a"].data[-20:]) > 7


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_failing_fits_end_the_search_only_if_all_fail():
    with pytest.warns(FitFailedWarning):
        assert fit({"a": sk.Float(-9, 9)}, optimizer=sk.RandomSearch(population=1)).best_score_ > -9
    with pytest.raises(ValueError, match="fits failed"):
        fit({"a": sk.Float(-9, -1)})
    with pytest.raises(ValueError, match="parameter 'a' needs"):
        fit({"a": 3})


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    def failures(kind, **options):
        search = kind(Ridge(), {"alpha": [0.1, 1.0]}, n_iter=1, cv=2, random_state=0, **options)
        results = check_estimator(search.set_params(error_score="raise"), on_fail=None)
        return {result["check_name"] for result in results if result["status"] == "failed"}

    assert failures(sk.SwarmSearchCV, optimizer="pso") <= failures(RandomizedSearchCV)


def test_a_pair_of_numbers_gets_a_warning_that_names_a_range():
    with pytest.warns(UserWarning, match=r"sk.Float\(0.01, 100.0\)"):
        sk.SwarmSearchCV(SVC(), {"C": (0.01, 100.0)}, n_iter=2).fit(*load_iris(return_X_y=True))


def test_a_discrete_distribution_gives_its_own_values():
    values = {"C": rv_discrete(values=([0.1, 0.5, 2.5], [0.3, 0.3, 0.4]))}
    search = sk.SwarmSearchCV(SVC(), values, n_iter=3).fit(*load_iris(return_X_y=True))
    assert set(search.cv_results_["param_C"]) == {0.1, 0.5, 2.5}


def test_scikit_learns_callbacks_hear_of_each_fit():
    pytest.importorskip("sklearn.callback")
    events = []

    class Listener:
        def setup(self, estimator, context):
            pass

        teardown = on_fit_task_begin = setup

        def on_fit_task_end(self, estimator, context):
            events.append(context.task_name)

    search = sk.SwarmSearchCV(SVC(), {"C": sk.Float(1, 9)}, n_iter=12, cv=2)
    search.set_callbacks(Listener()).fit(*load_iris(return_X_y=True))
    assert events.count("candidate-split-evaluation") == 24
    assert events.count("search") == 1
