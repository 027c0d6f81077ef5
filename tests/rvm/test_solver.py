"""The solver against a slow, plain NumPy oracle, and its step table against direct inversion."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import expit, log_expit
from scipy.stats import multivariate_normal
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.preprocessing import scale

from swarmkit.rvm import solver, table
from swarmkit.rvm.design import build_design, condensed
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.posterior import Data
from swarmkit.rvm.tasks import first_twins, plan
from swarmkit.tables import bundled


class Truth(NamedTuple):
    weights: np.ndarray
    evidence: float
    curvature: np.ndarray
    residual: np.ndarray


def laplace(design, targets, alpha):
    def height(weights):
        return log_expit(targets * (design @ weights)).sum() - alpha @ weights**2 / 2

    weights = np.zeros(len(alpha))
    for _ in range(200):
        chance = expit(design @ weights)
        curvature, residual = chance * (1 - chance), (targets > 0) - chance
        hessian = design.T * curvature @ design + np.diag(alpha)
        slope = design.T @ residual - alpha * weights
        step = np.linalg.solve(hessian, slope)
        if step @ slope < 1e-12:
            break
        while height(weights + step) < height(weights):
            step /= 2
        weights = weights + step
    occam = (np.log(alpha).sum() - np.linalg.slogdet(hessian)[1]) / 2
    return Truth(weights, height(weights) + occam, curvature, residual)


def gaussian(design, targets, alpha, noise):
    """The evidence is the density of the targets with the weights integrated out."""
    weights = np.linalg.solve(design.T @ design + noise * np.diag(alpha), design.T @ targets)
    covariance = noise * np.eye(len(targets)) + design / alpha @ design.T
    evidence = multivariate_normal.logpdf(targets, cov=covariance)
    curvature = np.full(len(targets), 1 / noise)
    return Truth(weights, evidence, curvature, (targets - design @ weights) / noise)


class Oracle:
    """A solved task, worked out again. A model is given as an α for every column, inf if out."""

    def __init__(self, X, y, width, classes):
        (task,) = plan(np.arange(len(X)), y, classes, first_twins(X))
        self.targets = 2.0 * y - 1 if classes else scale(y)
        design, *_ = build_design(Kernel().between(X, X, width), task.candidates, task.rows)
        self.data = Data(
            design,
            task.targets if classes else self.targets,
            task.classify,
            (np.arange(design.shape[1]) < len(task.rows)) * 1.0,
            0.0,
            len(X),
        )
        self.posterior = solver.solve(self.data, None, None)
        self.model = self.posterior.model
        columns = np.exp(-((X[:, None] - X[task.candidates]) ** 2).sum(axis=2) / width**2)
        self.design = np.column_stack([np.ones(len(X)), scale(columns)]) / np.sqrt(len(X))
        self.tolerance = solver.CLASS_TOLERANCE if classes else solver.VALUE_TOLERANCE
        self.alpha = np.full(self.design.shape[1], np.inf)
        self.alpha[self.model.columns] = self.model.alpha

    def infer(self, alpha, noise=None):
        used = alpha < np.inf
        if self.data.classify:
            return laplace(self.design[:, used], self.targets, alpha[used])
        return gaussian(self.design[:, used], self.targets, alpha[used], noise or self.model.noise)

    def best_step(self, j, truth):
        """Column j's best α and predicted gain, from the linearised model without that column."""
        column, others = (
            self.design[:, j],
            (self.alpha < np.inf) & (np.arange(len(self.alpha)) != j),
        )
        latent = self.design[:, self.alpha < np.inf] @ truth.weights
        rest, pull = self.design[:, others], truth.curvature * latent + truth.residual
        hessian = rest.T * truth.curvature @ rest + np.diag(self.alpha[others])
        explained = rest @ np.linalg.solve(hessian, rest.T @ (truth.curvature * column))
        s, q = (column - explained) @ (truth.curvature * column), (column - explained) @ pull
        best = s * s / (q * q - s) if q * q > s else np.inf
        before, after = (q * q / (a + s) - np.log1p(s / a) for a in (self.alpha[j], best))
        return best, (after - before) / 2


def two_classes(name, width):
    X, y = bundled.load(name)
    numbers = np.unique(y, return_inverse=True)[1]
    pair = (numbers == 1) | (numbers == (2 if name == "vehicle" else 0))
    return Oracle(scale(X[pair]), (numbers[pair] == 1).astype(int), width, 2)


def regression(name, width):
    X, y = load_diabetes(return_X_y=True)
    if name == "friedman":
        X, y = make_friedman1(120, 5, noise=1, random_state=0)
    return Oracle(scale(X[:120]), y[:120], width, 0)


CASES = [("wine", 3.0), ("wine", 250.0), ("sonar", 8.0), ("ionosphere", 4.0), ("vehicle", 6.0)]
CASES += [("diabetes", 4.0), ("diabetes", 30.0), ("friedman", 3.0)]


@pytest.fixture(scope="module", params=CASES, ids=str)
def oracle(request):
    return (two_classes if request.param[0] in bundled.NAMES else regression)(*request.param)


def test_the_design_is_the_standardised_kernel(oracle):
    rows = len(oracle.targets)
    np.testing.assert_allclose(oracle.data.design[:, :rows].T, oracle.design, atol=1e-9)
    assert not oracle.data.design[:, rows:].any()


def test_the_mode_and_the_evidence_agree(oracle):
    """The solver stops short of the mode by a small share of its tolerance, and no more."""
    truth, order = oracle.infer(oracle.alpha), oracle.model.columns.argsort()
    design, gap = (
        oracle.design[:, oracle.alpha < np.inf],
        oracle.model.weights[order] - truth.weights,
    )
    shortfall = (truth.curvature @ (design @ gap) ** 2 + oracle.model.alpha[order] @ gap**2) / 2
    assert len(gap) > 1
    assert shortfall < (2e-4 if oracle.data.classify else 1e-9)
    close = 0.03 if oracle.data.classify else 1e-5
    assert oracle.posterior.evidence == pytest.approx(truth.evidence, abs=close)


def test_no_single_step_is_left_that_gains_more_than_the_tolerance(oracle):
    truth = oracle.infer(oracle.alpha)
    for j in range(1, len(oracle.alpha)):
        alpha = oracle.alpha.copy()
        alpha[j], gain = oracle.best_step(j, truth)
        if gain > oracle.tolerance:  # for classes, only a prediction
            gain = oracle.infer(alpha).evidence - truth.evidence
        assert gain <= 1.05 * oracle.tolerance, j


@pytest.mark.parametrize("name", ["diabetes", "friedman"])
def test_no_other_noise_gains_more_than_the_tolerance(name):
    oracle = regression(name, 4.0)
    for factor in (0.5, 0.9, 0.97, 1.03, 1.1, 2):
        other = oracle.infer(oracle.alpha, factor * oracle.model.noise)
        assert other.evidence < oracle.posterior.evidence + oracle.tolerance


def test_a_bias_only_model_has_no_column_that_would_gain():
    oracle = Oracle(np.arange(40.0).reshape(-1, 1), np.arange(40) % 2, 10.0, 2)
    truth = oracle.infer(oracle.alpha)
    assert oracle.model.columns.tolist() == [0]
    assert max(oracle.best_step(j, truth)[1] for j in range(1, 41)) < oracle.tolerance


@pytest.mark.parametrize("make", [(two_classes, "sonar", 8.0), (regression, "friedman", 2.0)])
def test_the_step_table_equals_direct_inversion_after_each_change(make, random):
    oracle = make[0](*make[1:])
    posterior, used, rows = oracle.posterior, len(oracle.model.columns), len(oracle.targets)
    columns = np.append(oracle.model.columns, np.flatnonzero(oracle.alpha == np.inf)[:9])
    design, alpha = oracle.design[:, columns], oracle.alpha[columns]
    inner = design.T * posterior.curvature[:rows] @ design
    right = design.T @ posterior.residual[:rows] + inner[:, :used] @ oracle.model.weights
    swept = table.new_table(oracle.data, posterior, columns, 60)
    for count in range(used, used + 60):
        inside = alpha < np.inf
        covariance = np.linalg.inv(inner[np.ix_(inside, inside)] + np.diag(alpha[inside]))
        weights, shared = covariance @ right[inside], inner[:, inside]
        diagonal = np.diag(inner - shared @ covariance @ shared.T).copy()
        last = right - shared @ weights
        diagonal[inside], last[inside] = -np.diag(covariance), weights
        np.testing.assert_allclose(swept.diagonal[: len(columns)], diagonal, rtol=1e-6, atol=1e-9)
        np.testing.assert_allclose(swept.last[: len(columns)], last, rtol=1e-6, atol=1e-7)
        j = random.integers(1, len(columns))
        new = np.inf if inside[j] and random.random() < 0.5 else random.uniform(0.001, 1)
        table.change(swept, count, j, alpha[j], new)
        alpha[j] = new


@pytest.mark.parametrize("width", [0.5, 30])
def test_condensed_rows_give_the_same_posterior(width):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(400, 3)), rng.uniform(0.5, 2, 400)
    targets, rows = scale(np.sin(X[:, 0]) + rng.normal(0, 0.1, 400)), np.arange(400)
    design, *_ = build_design(Kernel().between(X, X, width), rows[:60], rows)
    data = Data(design, targets, False, weights, 0.0, 400)
    whole = solver.solve(data, None, None)
    small = condensed(data._replace(design=design.copy()))
    short = solver.infer(small, whole.model, 1e-9)
    assert len(small.targets) <= 62
    assert short.evidence == pytest.approx(whole.evidence, abs=1e-2)
    assert short.model.noise == pytest.approx(whole.model.noise, rel=1e-3)
    assert short.model.weights == pytest.approx(whole.model.weights, rel=1e-2, abs=1e-6)
