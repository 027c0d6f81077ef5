"""Awkward data gives a sound model, and bad input an error that names its cause."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel

import swarmkit as sk
from swarmkit.rvm.limits import MAX_ROWS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The least populated")
ALL = [sk.RVC(), sk.RVR(), sk.TunedRVC(budget=3), sk.TunedRVR(budget=3)]


@pytest.mark.parametrize(("width", "least"), [(0, 0.3), (1e-6, 0.3), (500, 0.95), (1e6, 0.95)])
def test_extreme_widths(wine, width, least):
    X, y = wine
    model = sk.RVC(width).fit(X[::2], y[::2])
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.score(X[1::2], y[1::2]) > least - 0.05


@pytest.mark.parametrize("kernel", ["rbf", "poly", rbf_kernel])
def test_identical_rows_give_the_bias_alone(kernel):
    X, y = np.full((20, 3), 0.1), np.repeat(["b", "a"], [15, 5])
    model = sk.RVC(kernel=kernel).fit(X, y)
    assert model.relevance_vectors_.shape == (0, 3)
    assert model.predict(X[:1] + 1).tolist() == ["b"]
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.25, 0.75]], atol=0.02)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_repeated_rows_a_constant_column_and_a_kernel_of_low_rank(random, kernel):
    X = np.repeat(random.normal(size=(50, 2)), 4, axis=0)
    y = X[:, 0] - X[:, 1] + random.normal(0, 0.1, 200)
    for features in (X, np.column_stack([X, np.full(200, 3.3)])):
        assert sk.RVC(kernel=kernel).fit(features, y > 0).score(features, y > 0) > 0.93
        assert sk.RVR(kernel=kernel).fit(features, y).score(features, y) > 0.98


def test_classes_that_separate_perfectly(random):
    y = np.arange(100) % 2
    X = random.normal(size=(100, 2)) + 50 * y[:, None]
    model = sk.RVC().fit(X, y)
    assert model.score(X, y) == 1
    assert np.abs(model.decision_function(X)).max() < 50


@pytest.mark.parametrize("model", [sk.RVC(), sk.TunedRVC()])
@pytest.mark.parametrize("rare", [5, 3, 1])
def test_a_rare_class(random, model, rare):
    y = np.repeat(["common", "rare"], [95, rare])
    X = random.normal(size=(len(y), 2)) + 8 * (y == "rare")[:, None]
    assert clone(model).fit(X, y).score(X, y) == 1


def test_sorted_rows_do_as_well_as_shuffled(random):
    y = np.repeat([0, 1, 2], 700)
    X, new = random.normal(size=(2, 2100, 3)) + 2 * np.eye(3)[y]
    order = random.permutation(2100)
    ordered, shuffled = (
        sk.RVC().fit(*data).score(new, y) for data in [(X, y), (X[order], y[order])]
    )
    assert ordered == pytest.approx(shuffled, abs=0.01)
    assert ordered > 0.84


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = [np.float32, np.int16, np.asfortranarray, read_only, np.ndarray.tolist]
FORMS += [lambda array: np.repeat(array, 2, axis=0)[::2], lambda array: array.astype(">f8")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", ALL)
def test_any_form_of_array_gives_the_same_model(random, model, form):
    X = random.integers(-9, 9, (60, 3)).astype(float)
    y = np.sign(X[:, 0] + X[:, 1])
    expected = clone(model).fit(X, y).predict(X)
    np.testing.assert_allclose(clone(model).fit(form(X), form(y)).predict(form(X)), expected)


@pytest.mark.parametrize("unit", [1e-120, 1e-12, 1e12, 1e90])
@pytest.mark.parametrize("model", [sk.RVR(), sk.TunedRVR(budget=4)])
def test_the_units_do_not_matter(sinc, model, unit):
    X, y = sinc
    expected = clone(model).fit(X, y).predict(X, return_std=True)
    found = clone(model).fit(X * unit, y * unit).predict(X * unit, return_std=True)
    np.testing.assert_allclose(np.divide(found, unit), expected, atol=0.03)


def test_a_large_offset_does_not_matter(sinc):
    X, y = sinc
    found = sk.RVR(3).fit(X + 1e9, y + 1e9).predict(X + 1e9)
    np.testing.assert_allclose(found - 1e9, sk.RVR(3).fit(X, y).predict(X), atol=1e-3)


@pytest.mark.parametrize("model", [sk.RVR(), sk.TunedRVR(budget=3)])
@pytest.mark.parametrize("value", [0.0, 0.1, 1e-9, -3e20])
def test_constant_targets(sinc, model, value):
    model = clone(model).fit(sinc[0], np.full(100, value))
    means, deviations = model.predict(sinc[0], return_std=True)
    np.testing.assert_allclose(means, value)
    assert deviations.max() <= 1e-12 * abs(value)
    assert len(model.relevance_) == 0


@pytest.mark.parametrize("width", [1.5, 3, 6])
def test_targets_without_noise(width):
    X, new = np.linspace(-10, 10, 100).reshape(-1, 1), np.linspace(-9, 9, 77).reshape(-1, 1)
    model = sk.RVR(width).fit(X, np.sinc(X[:, 0] / np.pi))
    np.testing.assert_allclose(model.predict(new), np.sinc(new[:, 0] / np.pi), atol=0.005)


def test_one_and_two_rows():
    means, deviations = sk.RVR().fit([[1.0]], [5.0]).predict([[1.0], [2.0]], return_std=True)
    assert means.tolist() == [5, 5]
    assert np.isfinite(deviations).all()
    assert 1 <= sk.RVR().fit([[0], [1]], [1, 3]).predict([[0.5]]).item() <= 3
    shares = sk.RVC().fit([[0], [1]], ["a", "b"]).predict_proba([[0], [1]])
    assert shares[0, 0] >= 0.5 - 1e-9 <= shares[1, 1]


@pytest.mark.parametrize("model", ALL)
def test_a_failed_fit_leaves_the_estimator_as_it_was(wine, model):
    X, y, model = wine[0], wine[1].astype(int), clone(model).set_params(kernel="wrong")
    with pytest.raises(ValueError, match="wrong"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    expected = model.set_params(kernel="rbf").fit(X, y).predict(X)
    with pytest.raises(ValueError, match="wrong"):
        model.set_params(kernel="wrong").fit(X[:, :2], y + 5)
    np.testing.assert_array_equal(model.predict(X), expected)
    with pytest.raises(ValueError, match="expecting 13 features"):
        model.predict(X[:, :2])


@pytest.mark.parametrize("model", ALL)
def test_too_many_rows_are_refused_before_anything_is_copied(model):
    X = np.broadcast_to(np.float32(0), (MAX_ROWS + 1, 10**6))
    with pytest.raises(ValueError, match=f"at most {MAX_ROWS:,} rows"):
        clone(model).fit(X, np.arange(MAX_ROWS + 1) % 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"width": -1}, "not negative"),
        ({"width": np.nan}, "finite"),
        ({"width": "wide"}, "width must be a number"),
        ({"width": [1, 2]}, "2 values, but there are 13 features"),
        ({"kernel": "poly", "degree": 0}, "degree"),
        ({"kernel": "poly", "width": 0}, "NaN or infinity"),
        ({"coef0": np.inf}, "coef0"),
        ({"kernel": "precomputed"}, "square"),
        ({"kernel": "precomputed", "width": 2}, "no width"),
        ({"kernel": lambda A, B: A @ B[0]}, "must have the shape"),
        ({"tol": 0}, "tol"),
        ({"multiclass": "ovr"}, "multiclass"),
    ],
)
def test_bad_settings(wine, settings, message):
    with pytest.raises(ValueError, match=message):
        sk.RVC(**settings).fit(*wine)


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (sk.RVC(), [[0.0], [1.0]], ["a", "a"], "one class, 'a'"),
        (sk.RVC(), np.ones((300, 1)), np.arange(300), "300 classes"),
        (sk.RVC(), [[0.0], [1.0]], [0.5, 1.5], "continuous"),
        (sk.RVC(), [[0.0], [np.nan]], [0, 1], "NaN"),
        (sk.RVC(), [[0.0], [1e200]], [0, 1], "X has values beyond"),
        (sk.RVR(), [[0.0], [1.0]], [0, 1e200], "y has values beyond"),
        (sk.RVR(), [[0.0], [1.0]], ["a", "b"], "could not convert"),
        (sk.RVR(), [[0.0], [1.0]], [1.0, None], "NaN"),
        (sk.RVR(), [[0.0], [1.0]], [1.0], "inconsistent"),
    ],
)
def test_bad_data(model, X, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.array(X), np.array(y))


def random_problem(seed):
    """Perhaps with far outliers, repeated rows or no noise: X, values, labels, width, kernel."""
    random = np.random.default_rng(seed)
    rows, features = int(10 ** random.uniform(0.4, 2.6)), random.integers(1, 8)
    X = random.standard_t(random.choice([1, 30]), (rows, features)).round(random.integers(0, 5))
    y = np.sin(X @ random.normal(size=features) * random.choice([0.1, 1]))
    y += random.choice([0, 0, 0.01, 0.3]) * random.normal(size=rows)
    labels = y.argsort().argsort() * random.integers(2, 5) // rows
    width = 10 ** random.uniform(-2, 3)
    return X, y, labels, width, random.choice(["rbf"] * 4 + ["laplacian", "linear", "poly"])


def test_random_problems_at_random_widths_are_fitted_no_worse_than_by_a_constant():
    for seed in [*range(200), 1231]:  # in the last, an outlier ruins the Laplace approximation
        X, y, labels, width, kernel = random_problem(seed)
        shares = sk.RVC(width, kernel=kernel).fit(X, labels).predict_proba(X)
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        assert log_loss(labels, shares) < np.log(shares.shape[1]) + 0.05, seed
        means, deviations = sk.RVR(width, kernel=kernel).fit(X, y).predict(X, return_std=True)
        assert np.isfinite(deviations).all(), seed
        assert np.mean((means - y) ** 2) <= y.var() * (1 + 1e-6) + 1e-20, seed
