"""TunedRVC and TunedRVR."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.preprocessing import scale

import swarmkit as sk
from swarmkit.rvm import folds
from swarmkit.tables import bundled
from swarmkit.tuning import tuned

FOLDS = KFold(3, shuffle=True, random_state=1)


@pytest.mark.parametrize("optimizer", ["auto", "lfoa", sk.PSO(population=4)])
def test_it_scales_searches_and_refits(optimizer):
    X, y = bundled.load("wine")
    model = sk.TunedRVC(optimizer).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    assert model.best_score_ == model.cv_results_["mean_test_score"].max()
    assert model.width_ in model.cv_results_["width"]
    assert 16 <= len(model.cv_results_["width"]) <= 24
    np.testing.assert_array_equal(model.relevance_vectors_, X[::2][model.relevance_])
    plain = sk.RVC(model.width_).fit(scale(X[::2]), y[::2])
    np.testing.assert_allclose(model.predict_proba(X[::2]), plain.predict_proba(scale(X[::2])))


def assert_scores_are_scikit_learns(tuner, plain, X, y):
    results = tuner.set_params(budget=3, cv=FOLDS, scale=False).fit(X, y).cv_results_
    for width, score in zip(results["width"], results["mean_test_score"], strict=True):
        expected = cross_val_score(plain(width), X, y, cv=FOLDS, scoring=tuner.scoring)
        assert score == pytest.approx(expected.mean(), abs=1e-6)


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "neg_log_loss", "roc_auc_ovr"])
def test_class_scores(wine, scoring):
    assert_scores_are_scikit_learns(sk.TunedRVC(scoring=scoring), sk.RVC, *wine)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", lambda m, X, y: m.width_])
def test_regression_scores(sinc, scoring):
    assert_scores_are_scikit_learns(sk.TunedRVR(scoring=scoring), sk.RVR, *sinc)


def test_a_scorer_may_ask_for_deviations(sinc):
    def sharpness(model, X, y):
        return -model.predict(X, return_std=True)[1].mean()

    assert_scores_are_scikit_learns(sk.TunedRVR(scoring=sharpness), sk.RVR, *sinc)


def test_equal_accuracies_are_told_apart_by_the_probabilities(random):
    y = np.arange(60) % 2
    X = random.normal(size=(60, 2)) + 9 * y[:, None]
    model = sk.TunedRVC(cv=FOLDS, budget=9, scale=False).fit(X, y)
    tied = model.cv_results_["width"][model.cv_results_["mean_test_score"] == 1]
    brier = [cross_val_score(sk.RVC(w), X, y, cv=FOLDS, scoring="neg_brier_score") for w in tied]
    assert len(tied) > 3
    assert model.width_ == tied[np.mean(brier, axis=1).argmax()]


@pytest.mark.parametrize("cv", [5, GroupKFold(4)])
def test_groups_keep_near_copies_from_flattering_the_score(random, cv):
    groups = np.repeat(np.arange(40), 5)
    X = random.normal(size=(40, 4))[groups] + random.normal(0, 0.01, (200, 4))
    y = (np.arange(40) % 2)[groups]
    order = random.permutation(200)
    X, y, groups = X[order], y[order], groups[order]
    assert sk.TunedRVC(budget=6).fit(X, y).best_score_ > 0.95
    assert sk.TunedRVC(budget=6, cv=cv).fit(X, y, groups=groups).best_score_ < 0.75


@pytest.mark.parametrize("per_feature", [False, True])
def test_threads_do_not_change_the_result(wine, per_feature):
    one, two = (
        sk.TunedRVC(budget=40, per_feature=per_feature, n_jobs=n).fit(*wine) for n in (1, 2)
    )
    np.testing.assert_equal(one.cv_results_, two.cv_results_)
    np.testing.assert_array_equal(one.predict_proba(wine[0]), two.predict_proba(wine[0]))


def test_a_width_for_each_feature_finds_the_one_that_matters(random):
    X = random.uniform(-2, 2, (300, 3))
    y = np.sin(3 * X[:, 0]) + random.normal(0, 0.1, 300)
    each, single = (sk.TunedRVR(per_feature=flag).fit(X[:70], y[:70]) for flag in (True, False))
    assert each.width_.argmin() == 0
    assert each.score(X[70:], y[70:]) > max(0.9, single.score(X[70:], y[70:]))


def test_a_width_for_each_of_one_feature(sinc):
    assert sk.TunedRVR(per_feature=True).fit(*sinc).score(*sinc) > 0.9


@pytest.mark.parametrize("width_range", [(2, 3), np.array([2.0, 3.0]), [2, 2], (2.004, 2.006)])
def test_the_range_is_kept(sinc, width_range):
    widths = sk.TunedRVR(width_range=width_range, budget=6).fit(*sinc).cv_results_["width"]
    assert width_range[0] * 0.995 <= widths.min() <= widths.max() <= width_range[1] * 1.005


@pytest.mark.parametrize("kernel", ["laplacian", "poly", rbf_kernel])
def test_other_kernels(wine, kernel):
    assert sk.TunedRVC(kernel=kernel, budget=4).fit(*wine).best_score_ > 0.93


def test_computed_kernels_give_the_scores_of_stored_ones(wine, monkeypatch):
    stored = sk.TunedRVC(budget=4).fit(*wine)
    monkeypatch.setattr(folds, "STORED_ROWS", 10)
    np.testing.assert_equal(sk.TunedRVC(budget=4).fit(*wine).cv_results_, stored.cv_results_)
    bias_only = sk.TunedRVC(kernel=rbf_kernel, budget=2).fit(np.ones((20, 1)), np.arange(20) % 2)
    assert bias_only.best_score_ == 0.5


def test_large_folds_are_sampled_and_keep_their_rare_classes(random, monkeypatch):
    monkeypatch.setattr(tuned, "SEARCH_ROWS", 100)
    y = np.repeat([0, 1], [980, 20])
    X = random.normal(size=(1000, 2)) + 9 * y[:, None]
    sizes = []

    def rare_rows_found(model, X, y):
        sizes.append(len(y))
        return np.mean(model.predict(X[y == 1]) == 1)

    assert sk.TunedRVC(budget=4, scoring=rare_rows_found).fit(X, y).best_score_ == 1
    assert set(sizes) == {100}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "swarm"}, "swarm"),
        ({"budget": 0}, "budget"),
        ({"kernel": "linear"}, "no width to tune"),
        ({"kernel": "precomputed"}, "no width to tune"),
        ({"width_range": (0, 5)}, "width_range"),
        ({"width_range": ()}, "width_range"),
        ({"width_range": ("a", "b")}, "width_range"),
        ({"cv": 1}, "n_splits"),
        ({"cv": iter([])}, "no folds"),
        ({"cv": [(np.arange(9), np.arange(0))]}, "no rows"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"scoring": ["accuracy"]}, "one scorer"),
        ({"scoring": lambda model, X, y: np.nan, "budget": 2}, "no width got a finite score"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": "seed"}, "random_state"),
    ],
)
def test_bad_settings(wine, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sk.TunedRVC(**settings).fit(*wine)


def test_twins_do_not_flatter_the_score(random):
    rows = random.permutation(np.repeat(np.arange(60), 5))
    X, y = random.normal(size=(60, 4))[rows], rows % 2
    assert sk.TunedRVC(budget=8).fit(X, y).best_score_ < 0.75


def test_a_full_grid_of_settings_is_no_set_of_twins(random):
    X = random.integers(2, size=(200, 2))
    assert sk.TunedRVC(budget=8).fit(X, X[:, 0] ^ X[:, 1]).best_score_ == 1


def test_neighbours_in_time_do_not_flatter_the_score(random):
    walks = random.normal(size=(400, 5)).cumsum(axis=0)
    assert sk.TunedRVR(budget=8).fit(walks[:, :4], walks[:, 4]).best_score_ < 0.3


@pytest.mark.parametrize("model", [sk.TunedRVC(budget=8), sk.RVC()], ids=["tuned", "plain"])
def test_one_wild_row_does_not_ruin_the_model(random, model):
    X = random.normal(size=(600, 3))
    y = X[:, 0] > 0
    X[7] = 1e12
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.93


def test_leave_one_out_gives_a_pooled_r2(random):
    from sklearn.model_selection import LeaveOneOut, cross_val_predict

    x = random.uniform(-3, 3, (40, 1))
    t = np.sin(x[:, 0]) + random.normal(0, 0.1, 40)
    model = sk.TunedRVR(cv=LeaveOneOut(), budget=6, scale=False).fit(x, t)
    errors = cross_val_predict(sk.RVR(model.width_), x, t, cv=LeaveOneOut()) - t
    assert model.best_score_ == pytest.approx(1 - np.mean(errors**2) / t.var(), abs=1e-6)
    assert model.best_score_ > 0.9


def test_the_order_in_memory_changes_no_digit(wine):
    X, y = wine
    first, second = (sk.TunedRVC(budget=4).fit(np.array(X, order=order), y) for order in "CF")
    assert np.array_equal(first.predict_proba(X), second.predict_proba(np.asfortranarray(X)))
