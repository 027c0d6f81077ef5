"""The small compiled routines, each against NumPy or SciPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from swarmkit._core import linalg
from swarmkit._core.exponential import exp, expm1
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.tasks import first_twins, plan
from swarmkit.rvm.votes import probabilities


@pytest.mark.parametrize(("ours", "theirs"), [(exp, np.exp), (expm1, np.expm1)])
def test_exponentials(ours, theirs):
    points = -np.concatenate([np.geomspace(1e-300, 700, 500), np.linspace(0, 40, 500)])
    np.testing.assert_allclose([ours(x) for x in points], theirs(points), rtol=1e-13)
    assert ours(-np.inf) == pytest.approx(theirs(-np.inf), abs=1e-300)


@pytest.mark.parametrize(("count", "length"), [(1, 1), (3, 8), (9, 515), (21, 1100)])
def test_products_and_sums(random, count, length):
    a, b = random.normal(size=(30, length)), random.normal(size=(count, length))
    rows, total = random.permutation(30)[:count], np.ones(length)
    whole, lower = (linalg.products(a, rows, b, half)[:count, :count] for half in (False, True))
    np.testing.assert_allclose(whole, a[rows] @ b.T, atol=1e-11)
    np.testing.assert_allclose(np.tril(lower), np.tril(a[rows] @ b.T), atol=1e-11)
    linalg.accumulate(total, a, rows, b[:, 0].copy())
    np.testing.assert_allclose(total, 1 + b[:, 0] @ a[rows], atol=1e-12)
    assert linalg.dot(a[0], b[0], length - 1) == pytest.approx(a[0, :-1] @ b[0, :-1])


@pytest.mark.parametrize("size", [1, 2, 7, 8, 33, 70])
def test_cholesky_and_what_follows_from_it(random, size):
    root, (diagonal, right) = random.normal(size=(size, size)), random.uniform(0.1, 1, (2, size))
    factor, whole = root @ root.T, root @ root.T + np.diag(diagonal)
    assert linalg.cholesky(factor, diagonal) == pytest.approx(np.linalg.slogdet(whole)[1])
    np.testing.assert_allclose(linalg.solve(factor, right), np.linalg.solve(whole, right))
    inverse = np.linalg.inv(np.linalg.cholesky(whole))
    np.testing.assert_allclose(linalg.invert(factor, size)[:, :size], inverse, atol=1e-10)


def test_cholesky_survives_a_singular_matrix():
    factor = np.ones((5, 5))
    assert np.isfinite(linalg.cholesky(factor, np.zeros(5)))
    assert np.isfinite(factor).all()


def test_largest():
    values = np.array([0.0, 3, -1, 5, np.nan, 3, 1])
    assert linalg.largest(values, 3).tolist() == [3, 1, 5]
    assert linalg.largest(values, 9).tolist() == [3, 1, 5, 6]


@pytest.mark.parametrize("features", [1, 3, 4, 9])
@pytest.mark.parametrize("each", [False, True])
def test_kernel_values(random, features, each):
    vectors, rows = random.normal(size=(7, features)), random.normal(size=(600, features))
    width = random.uniform(1, 3, features) if each else 2.0
    a, b = vectors / width, rows / width
    expected = {
        Kernel("rbf"): np.expm1(-cdist(a, b, "sqeuclidean")),
        Kernel("laplacian"): np.expm1(-cdist(a, b, "cityblock")),
        Kernel("linear"): a @ b.T,
        Kernel("poly", 2, 0.5): (a @ b.T + 0.5) ** 2,
        Kernel(lambda A, B: A[:, :1] - 2 * B[:, 0]): b[:, 0] - 2 * a[:, :1],
    }
    for kernel, values in expected.items():
        np.testing.assert_allclose(kernel.values(vectors, rows, width), values, atol=1e-13)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_coupling_solves_its_constrained_problem(random, classes):
    pairs = list(combinations(range(classes), 2))
    log_odds = random.normal(0, 3, (len(pairs), 20))
    for found, odds in zip(probabilities(log_odds, classes, "coupling"), log_odds.T, strict=True):
        # One row for each pair: P(b | a or b) p[a] - P(a | a or b) p[b] should be 0.
        gaps = np.zeros((len(pairs), classes))
        for row, (a, b), value in zip(gaps, pairs, odds, strict=True):
            row[a], row[b] = expit(value), -expit(-value)
        system = np.pad(gaps.T @ gaps, (0, 1), constant_values=1)
        system[-1, -1] = 0
        np.testing.assert_allclose(found, np.linalg.solve(system, np.eye(classes + 1)[-1])[:-1])


def test_coupling_recovers_consistent_probabilities_and_survives_certainty(random):
    scores = random.normal(size=(4, 10))
    log_odds = np.array([scores[b] - scores[a] for a, b in combinations(range(4), 2)])
    np.testing.assert_allclose(probabilities(log_odds, 4, "coupling"), softmax(scores.T, axis=1))
    certain = probabilities(1e9 * log_odds, 4, "coupling")
    np.testing.assert_allclose(certain, softmax(1e9 * scores.T, axis=1), atol=1e-9)


def test_the_papers_vote_sums_the_pairs():
    ab, ac, bc = expit(log_odds := np.array([1.0, -2.0, 0.5]))
    expected = np.array([[2 - ab - ac, ab + 1 - bc, ac + bc]]) / 3
    np.testing.assert_allclose(probabilities(log_odds.reshape(3, 1), 3, "sum"), expected)


def test_first_twins(random):
    rows = random.integers(-1, 2, (300, 4)) * random.choice([-1.0, 1.0], (300, 4))  # with -0.0
    expected = [(rows == row).all(axis=1).argmax() for row in rows]
    assert first_twins(rows).tolist() == expected


def test_a_rare_class_is_among_the_first_candidates_of_sorted_rows():
    targets = np.repeat([0, 1], [2000, 10])
    (task,) = plan(np.arange(2010), targets, 2, np.arange(2010))
    assert sorted(task.candidates) == list(range(2010))
    assert targets[task.candidates[:40]].sum() >= 9
