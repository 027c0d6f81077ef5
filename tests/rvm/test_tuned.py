"""TunedRVC and TunedRVR."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import get_scorer, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import scale

import swarmkit as sk
from swarmkit.rvm.kernels import Kernel
from swarmkit.tables import bundled
from swarmkit.tuning import tuned
from swarmkit.tuning.sparse import Selection
from swarmkit.tuning.trials import Trials

FOLDS = KFold(3, shuffle=True, random_state=1)


@pytest.mark.parametrize("optimizer", ["auto", "lfoa", sk.PSO(population=4)])
def test_it_scales_searches_and_refits(optimizer):
    X, y = bundled.load("wine")
    model = sk.TunedRVC(optimizer).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    assert 0 <= model.cv_results_["mean_test_score"].max() - model.best_score_ < 0.03
    assert model.width_ in model.cv_results_["width"]
    assert 16 <= len(model.cv_results_["width"]) <= 24
    np.testing.assert_array_equal(model.relevance_vectors_, X[::2][model.relevance_])
    assert len(model.relevance_) < 40
    np.testing.assert_allclose(
        model.predict_proba(X[::2]), model.estimator_.predict_proba(scale(X[::2]))
    )


def test_the_dense_model_is_a_kernel_ridge_regression_with_an_intercept(sinc):
    X, y = sinc
    splits, weights = [*FOLDS.split(X)], 1 + np.arange(len(y)) % 3.0
    trials = Trials(X, y[:, None], weights, splits, Kernel(), "r2", 1)
    score, kernel, scores = -trials(np.array([[3.0]]))[0], rbf_kernel(X, gamma=1 / 9) + 1e6, []
    for a, b in splits:
        plain = KernelRidge(trials.tried[3.0,].ridge, kernel="precomputed")
        plain.fit(kernel[np.ix_(a, a)], y[a], weights[a])
        scores.append(r2_score(y[b], plain.predict(kernel[np.ix_(b, a)]), sample_weight=weights[b]))
    assert score == pytest.approx(np.mean(scores), abs=1e-5)


def test_the_selection_is_forward_least_squares(random):
    values, wanted, chosen = random.normal(size=(12, 40)), random.normal(size=(40, 2)), []

    def fit(columns):
        design = np.c_[np.ones(40), values[columns].T]
        return design @ np.linalg.lstsq(design, wanted)[0]

    for outputs in Selection(values.copy(), wanted, np.ones(40)):
        np.testing.assert_allclose(outputs, fit(chosen), atol=1e-9)
        chosen.append(min(range(12), key=lambda j: np.sum((fit([*chosen, j]) - wanted) ** 2)))
    assert len(chosen) == 13


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy", "r2"])
def test_the_built_in_scores_are_scikit_learns(wine, sinc, name):
    kind, data = (sk.TunedRVR, sinc) if name == "r2" else (sk.TunedRVC, wine)
    own, theirs = (
        kind(budget=3, scoring=scoring).fit(*data) for scoring in (name, get_scorer(name))
    )
    np.testing.assert_allclose(
        *(each.cv_results_["mean_test_score"] for each in (own, theirs)), atol=1e-6
    )


def test_a_scorer_decides_and_may_ask_for_deviations(sinc):
    assert sk.TunedRVR(scoring=lambda m, X, y: m.width_, width_range=(1, 2)).fit(*sinc).width_ > 1.9

    def sharpness(model, X, y):
        return -model.predict(X, return_std=True)[1].mean()

    assert sk.TunedRVR(scoring=sharpness).fit(*sinc).best_score_ == pytest.approx(-0.1, abs=0.04)


def spectra(random, rows):
    """Large smooth changes that mean nothing, and a faint peak that does."""
    axis, amounts = np.linspace(0, 1, 300), random.normal(size=rows)
    drifts = random.normal(size=(rows, 5)) @ np.cos(np.outer(range(5), 3 * axis))
    peak = 0.05 * np.outer(amounts, np.exp(-(((axis - 0.4) / 0.03) ** 2)))
    return drifts + peak + random.normal(0, 0.002, (rows, 300)), amounts


def test_wide_collinear_tables(random):
    X, amounts = spectra(random, 300)
    assert sk.TunedRVR(budget=8).fit(X[:60], amounts[:60]).score(X[60:], amounts[60:]) > 0.95
    assert (
        sk.TunedRVC(budget=8).fit(X[:60], amounts[:60] > 0).score(X[60:], amounts[60:] > 0) > 0.85
    )


@pytest.mark.parametrize("model", [sk.RVR(), sk.TunedRVR(budget=8)], ids=["plain", "tuned"])
def test_error_bars_hold_among_the_rows_and_widen_beyond_them(random, model):
    x = random.uniform(0, 2, (2000, 1))
    y, is_inside = x[:, 0] + 0.3 * x[:, 0] ** 2 + random.normal(0, 0.05, 2000), x[:, 0] < 1
    mean, std = model.fit(x[is_inside][:150], y[is_inside][:150]).predict(x, return_std=True)
    is_covered = abs(mean - y) < 1.96 * std
    assert 0.9 < is_covered[is_inside].mean() < 0.98
    assert is_covered[~is_inside].mean() > 0.8


@pytest.mark.parametrize("model", [sk.RVR(), sk.TunedRVR()], ids=["plain", "tuned"])
def test_a_wild_extrapolation_is_doubted_as_much_as_it_is_wild(random, model):
    x, far = np.linspace(0, 2, 80)[:, None], np.linspace(2, 4, 50)[:, None]
    model.fit(x, np.sqrt(x[:, 0]) + random.normal(0, 0.025, 80))
    mean, std = model.predict(far, return_std=True)
    assert np.mean(abs(mean - np.sqrt(far[:, 0])) < 1.96 * std) > 0.8


@pytest.mark.parametrize("model", [sk.RVC(), sk.TunedRVC(budget=4)], ids=["plain", "tuned"])
def test_class_weights_move_the_boundary(random, model):
    y = random.random(3000) < 0.1
    X = random.normal(size=(3000, 2)) + y[:, None]
    recalls = [
        model.set_params(class_weight=weight).fit(X[:600], y[:600]).predict(X[y]).mean()
        for weight in (None, "balanced")
    ]
    assert recalls[0] < 0.45 < 0.65 < recalls[1]


@pytest.mark.parametrize("model", [sk.RVR(), sk.TunedRVR(budget=4)], ids=["plain", "tuned"])
@pytest.mark.parametrize("weight", [0, 0.25])
def test_weighted_rows_give_a_weighted_mean(random, model, weight):
    x, is_high = random.uniform(0, 1, (600, 1)), random.random(600) < 0.5
    y = x[:, 0] + is_high + random.normal(0, 0.02, 600)
    model.fit(x, y, sample_weight=np.where(is_high, weight, 1))
    assert model.predict([[0.5]]) == pytest.approx(0.5 + weight / (1 + weight), abs=0.07)


def test_a_fixed_noise_and_a_linear_kernels_coefficients(sinc, wine):
    assert sk.RVR(3, noise_std=0.3).fit(*sinc).noise_std_ == pytest.approx(0.3)
    X, y = wine[0], wine[0] @ np.arange(13.0)
    line, plane = sk.RVR(2, kernel="linear").fit(X, y), sk.RVC(kernel="linear").fit(X, y > y.mean())
    np.testing.assert_allclose(X @ line.coef_ + line.intercept_, line.predict(X), atol=1e-6)
    odds = (X @ plane.coef_.T + plane.intercept_)[:, 0]
    np.testing.assert_allclose(
        odds[abs(odds) < 30], plane.decision_function(X)[abs(odds) < 30], atol=1e-6
    )
    assert not hasattr(sk.RVR().fit(X, y), "coef_")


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


@pytest.mark.parametrize("kernel", ["laplacian", "poly", "linear", rbf_kernel])
def test_other_kernels(wine, kernel):
    assert sk.TunedRVC(kernel=kernel, budget=4).fit(*wine).best_score_ > 0.93


def test_equal_rows_give_a_model_without_vectors():
    bias_only = sk.TunedRVC(kernel=rbf_kernel, budget=2).fit(np.ones((20, 1)), np.arange(20) % 2)
    assert bias_only.best_score_ == 0.5


def test_large_folds_are_sampled_and_keep_their_rare_classes(random, monkeypatch):
    monkeypatch.setattr(tuned, "SEARCH_ROWS", 500)
    y = np.repeat([0, 1], [940, 60])
    X = random.normal(size=(1000, 2)) + 9 * y[:, None]
    sizes = []

    def rare_rows_found(model, X, y):
        sizes.append(len(y))
        return np.mean(model.predict(X[y == 1]) == 1)

    assert sk.TunedRVC(budget=4, scoring=rare_rows_found).fit(X, y).best_score_ == 1
    assert 0 < max(sizes) < 150


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "swarm"}, "swarm"),
        ({"budget": 0}, "budget"),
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
    from sklearn.model_selection import LeaveOneOut

    x = random.uniform(-3, 3, (40, 1))
    t = np.sin(x[:, 0]) + random.normal(0, 0.1, 40)
    model = sk.TunedRVR(cv=LeaveOneOut(), budget=6, scale=False).fit(x, t)
    assert model.best_score_ == pytest.approx(1 - 0.01 / t.var(), abs=0.02)
    assert model.best_score_ > 0.9


def test_the_order_in_memory_changes_no_digit(wine):
    X, y = wine
    first, second = (sk.TunedRVC(budget=4).fit(np.array(X, order=order), y) for order in "CF")
    assert np.array_equal(first.predict_proba(X), second.predict_proba(np.asfortranarray(X)))
