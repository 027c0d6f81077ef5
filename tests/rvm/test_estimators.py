"""RVC and RVR as users meet them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import shuffle
from sklearn.utils.estimator_checks import parametrize_with_checks

import swarmkit as sk
from swarmkit.rvm import machine
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.tasks import plan
from swarmkit.tables import bundled

ESTIMATORS = [sk.RVC(), sk.RVR(), sk.RVC(kernel="precomputed"), sk.RVR(kernel="precomputed")]
ESTIMATORS += [sk.TunedRVC(budget=3, cv=2), sk.TunedRVR(budget=3, cv=2)]


def expected_failures(estimator):
    weights = {"check_sample_weight_equivalence_on_dense_data": "only the weights' ratios count"}
    if estimator.kernel != "precomputed":
        return weights
    return {"check_decision_proba_consistency": "the check passes features, not a kernel matrix"}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def lopsided(A, B):
    """Neither symmetric nor positive definite."""
    return np.tanh(0.2 * A @ B.T - 0.3 + 0.1 * A[:, :1])


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear", "poly", lopsided])
def test_every_kernel_learns(wine, kernel):
    X, y = shuffle(*wine, random_state=0)
    assert cross_val_score(sk.RVC(kernel=kernel), X, y).mean() > 0.92
    assert cross_val_score(sk.RVR(kernel=kernel), X, X[:, 0] - X[:, 5]).mean() > 0.85


@pytest.mark.parametrize(("function", "kernel"), [(rbf_kernel, "rbf"), (lopsided, lopsided)])
def test_a_precomputed_kernel_gives_the_same_model(wine, function, kernel):
    X, y, new = wine[0][::2], wine[1][::2], wine[0][1::2]
    direct = sk.RVC(13**0.5 if kernel == "rbf" else None, kernel=kernel).fit(X, y)
    given = sk.RVC(kernel="precomputed").fit(function(X, X), y)
    assert given.relevance_.tolist() == direct.relevance_.tolist()
    found = given.predict_proba(function(new, X))
    np.testing.assert_allclose(found, direct.predict_proba(new), atol=1e-6)


def test_widths_for_each_feature_divide_the_features(wine):
    (X, y), widths = wine, np.linspace(2, 9, 13)
    each, divided = sk.RVC(widths).fit(X, y), sk.RVC(1).fit(X / widths, y)
    np.testing.assert_array_equal(each.width_, widths)
    np.testing.assert_allclose(each.predict_proba(X), divided.predict_proba(X / widths))


def test_text_labels_and_one_row_to_predict(wine):
    X, y = wine[0], np.char.add("grape ", wine[1])
    model = sk.RVC().fit(X, y)
    shares = model.predict_proba(X)
    assert shares.shape == (178, 3)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (model.classes_[shares.argmax(axis=1)] == model.predict(X)).all()
    np.testing.assert_allclose(model.predict_proba(X[:1]), shares[:1])
    assert model.predict(X[:1]).tolist() == [y[0]]


def test_the_papers_vote_is_a_setting(wine):
    model = sk.RVC(multiclass="sum").fit(*wine)
    assert model.score(*wine) > 0.97
    assert model.predict_proba(wine[0]).max() <= 2 / 3 + 1e-12


@pytest.mark.parametrize("model", [sk.RVC(), sk.TunedRVC(budget=4)])
def test_frames_pipelines_and_pickles(model):
    X, y = bundled.load("wine")
    frame, labels = pd.DataFrame(X).add_prefix("x"), pd.Series(y, dtype="category")
    pipeline = make_pipeline(StandardScaler(), clone(model)).set_output(transform="pandas")
    copy = pickle.loads(pickle.dumps(pipeline.fit(frame, labels)))
    np.testing.assert_array_equal(copy.predict_proba(frame), pipeline.predict_proba(frame))
    assert copy.score(frame, labels) > 0.97
    with pytest.raises(ValueError, match="same order"):
        copy[-1].predict(frame.iloc[:, ::-1])


def test_fitting_twice_gives_the_same_model_and_changes_no_setting(wine):
    model = sk.RVC()
    settings, first = model.get_params(), model.fit(*wine).predict_proba(wine[0])
    model.fit(wine[0][:100, :4], wine[1][:100])
    np.testing.assert_array_equal(model.fit(*wine).predict_proba(wine[0]), first)
    assert model.get_params() == settings


def test_relevance_vectors_are_distinct_training_rows(wine):
    X, y = np.tile(wine[0], (2, 1)), np.tile(wine[1], 2)
    model = sk.RVC().fit(X, y)
    np.testing.assert_array_equal(model.relevance_vectors_, X[model.relevance_])
    assert 2 < len(np.unique(model.relevance_vectors_, axis=0)) == len(model.relevance_) < 40


def test_the_mean_and_deviation_follow_the_textbook(sinc):
    """With an offset and a scale on the targets, and on the kernel values as they come."""
    X, y, new = sinc[0], 40 * sinc[1] + 7, np.linspace(-15, 15, 31).reshape(-1, 1)
    model = sk.RVR(3).fit(X, y)
    (task,) = plan(np.arange(100), (y - y.mean()) / y.std(), 0, np.arange(100))
    solved = machine.fit(Kernel().between(X, X, 3.0), task, None)  # for its priors
    scaler = StandardScaler().fit(rbf_kernel(X, X[solved.vectors], 1 / 9))

    def design(rows):
        columns = scaler.transform(rbf_kernel(rows, X[solved.vectors], 1 / 9))
        return np.column_stack([np.ones(len(rows)), columns]) / np.sqrt(len(X))

    noise, prior = model.noise_std_**2, np.diag(solved.posterior.model.alpha / y.var())
    covariance = np.linalg.inv(design(X).T @ design(X) / noise + prior)
    weights = covariance @ design(X).T @ (y - y.mean()) / noise
    means, deviations = model.predict(new, return_std=True)
    np.testing.assert_allclose(means, design(new) @ weights + y.mean(), atol=1e-7)
    variances = noise + np.diag(design(new) @ covariance @ design(new).T)
    is_inside = abs(new[:, 0]) < 9.5
    np.testing.assert_allclose(deviations[is_inside] ** 2, variances[is_inside])
    assert (deviations**2 > 2 * variances)[[0, -1]].all()
    assert model.noise_std_ == pytest.approx(4, rel=0.2)


@pytest.mark.parametrize("rows", [1500, 4000])
def test_many_rows_are_fitted_from_a_pool_of_candidates(random, rows):
    X = np.sort(random.uniform(-10, 10, (rows, 1)), axis=0)
    truth = np.sinc(X[:, 0] / np.pi)
    y = truth + random.normal(0, 0.1, rows)
    assert sk.RVR(3).fit(X, y).score(X, truth) > 0.998
    assert sk.RVC(3).fit(X, y > 0.3).score(X, truth > 0.3) > 0.98


def test_a_model_that_outgrows_the_first_pool_draws_on_the_second(random):
    X = random.uniform(-1, 1, (1200, 2))
    truth = np.sin(7 * X[:, 0]) * np.cos(7 * X[:, 1])
    model = sk.RVR(0.25).fit(X, truth + random.normal(0, 0.1, 1200))
    assert len(model.relevance_) > 32
    assert model.score(X, truth) > 0.99
