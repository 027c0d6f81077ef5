"""The default optimizer on what real black boxes have: few digits, integers, limits and noise."""

import math

import numpy as np
import pytest
from scipy.optimize import curve_fit

import swarmkit as sk
from swarmkit import registry

BOX = [(-5, 5)] * 8
SEEDS = range(5)


def quadratic(seed):
    """Rotated, with condition 1,000; and the place of its minimum."""
    rng = np.random.default_rng(seed)
    root = np.linalg.qr(rng.normal(size=(8, 8)))[0] * np.logspace(0, 1.5, 8)
    best = rng.uniform(-3, 3, 8)
    return (lambda x: float(np.square((x[:8] - best) @ root).sum())), best


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "form", [lambda v: float(f"{v:.6g}"), np.float32], ids=["6 digits", "float32"]
)
@pytest.mark.parametrize("budget", [400, 2000])
def test_rounded_output(seed, form, budget):
    q, _ = quadratic(seed)
    assert q(sk.minimize(lambda x: form(q(x) + 100), BOX, budget=budget, seed=seed).x) < 0.01


@pytest.mark.parametrize("seed", SEEDS)
def test_an_integer_beside_the_floats(seed):
    q, _ = quadratic(seed)
    assert (
        sk.minimize(lambda x: q(x) + abs(x[8] - 2), [*BOX, sk.Int(1, 3)], budget=400, seed=seed).fun
        < 0.01
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_constraint_that_is_slack_at_the_optimum(seed):
    q, best = quadratic(seed)
    result = sk.minimize(q, BOX, constraints=lambda x: x[0] - best[0] - 0.5, budget=400, seed=seed)
    assert result.feasible
    assert result.fun < 0.01


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [{}, {"batch": 8, "budget": 600}, {"vectorized": True}])
def test_an_equality_from_an_outcome(seed, options):
    def design(x):
        return sk.Outcome(x.sum(axis=-1), [-0.3 - x[..., 0]], [np.square(x).sum(axis=-1) - 1])

    result = sk.minimize(design, [(-2, 2)] * 4, seed=seed, **{"budget": 200} | options)
    assert result.feasible
    assert result.fun == pytest.approx(-0.3 - math.sqrt(3 * 0.91), abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("outside", [1.0, math.nan])
def test_a_small_basin_in_a_plain_is_found_and_solved(seed, outside):
    def basin(x):
        distance = np.square(x - [0.2, 0.75, 0.6, 0.3]).sum()
        return distance if distance < 0.04 else outside

    assert sk.minimize(basin, [(0, 1)] * 4, budget=1500, seed=seed).fun < 1e-8


@pytest.mark.parametrize("seed", SEEDS)
def test_ranges_that_span_many_decades(seed):
    assert sk.minimize(lambda x: np.square(x - 1).sum(), [(-1e3, 1e21)] * 3, seed=seed).fun < 1e-6
    rates = np.array([0.02, 3e4])
    result = sk.minimize(lambda k: np.square(np.log(k / rates)).sum(), [(1e-4, 1e9)] * 2, seed=seed)
    assert result.x == pytest.approx(rates, rel=1e-3)


def test_the_message_says_whether_more_budget_would_help():
    def valley(x):
        return 100 * np.square(x[1:] - x[:-1] ** 2).sum() + np.square(1 - x[:-1]).sum()

    assert "still improving" in sk.minimize(valley, BOX, budget=150, seed=0).message
    assert "converged after" in (
        message := sk.minimize(valley, BOX[:2], budget=9000, seed=0).message
    )
    assert "restarted" in message


@pytest.mark.parametrize("name", registry.optimizer_names())
def test_a_noisy_value_is_a_mean_with_an_honest_error(name):
    rng, scores = np.random.default_rng(0), []
    for seed in range(25):
        result = sk.minimize(
            lambda x: 10 + x @ x + rng.normal(0, 3), BOX[:2], name, budget=400, seed=seed
        )
        assert result.nfev == 400
        scores.append((result.fun - 10 - result.x @ result.x) / result.fun_stderr)
    assert abs(np.mean(scores)) < 0.7
    assert np.mean(np.abs(scores) < 2) >= 0.8


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": 10.5}, "target"),
        ({"patience": 100}, "stalled"),
        ({"budget": None, "max_time": 1}, "max_time"),
    ],
)
def test_other_ends_of_a_noisy_run_give_a_mean_too(options, reason):
    rng = np.random.default_rng(0)
    options = {"budget": 5000, "seed": 0} | options
    result = sk.minimize(lambda x: 10 + x @ x + rng.normal(0, 3), BOX[:2], "pso", **options)
    assert result.reason == reason
    assert abs(result.fun - 10 - result.x @ result.x) < 4 * result.fun_stderr


@pytest.mark.parametrize("name", ["auto", "pso"])
@pytest.mark.parametrize(("noisy", "repeats"), [(None, 1), (False, 0)])
def test_one_evaluation_is_repeated_unless_the_objective_is_exact(name, noisy, repeats):
    seen, (q, _) = [], quadratic(0)
    objective = sk.Objective(lambda x: seen.append(tuple(x)) or q(x), BOX, noisy=noisy)
    result = sk.minimize(objective, optimizer=name, budget=60, seed=0)
    assert (len(seen), len(seen) - len(set(seen)), result.fun_stderr) == (60, repeats, 0)


T = np.linspace(0, 5, 40)
Y = 2.5 * np.exp(-1.3 * T) + 0.5 + np.random.default_rng(0).normal(0, 0.02, 40)


def decay(t, a, k, c):
    return a * np.exp(-k * t) + c


@pytest.mark.parametrize("name", ["auto", "de"])
def test_a_fit_and_its_errors_are_those_of_curve_fit(name):
    best, covariance = curve_fit(decay, T, Y)
    result = sk.least_squares(
        lambda p, y: decay(T, *p) - y,
        [(0, 50), (0, 20), (-9, 9)],
        name,
        args=(Y,),
        budget=3000,
        seed=0,
    )
    assert result.nfev == 3000
    assert result.x == pytest.approx(best, rel=1e-5)
    assert result.covariance == pytest.approx(covariance, rel=1e-3)
    assert result.fun == pytest.approx(np.square(decay(T, *best) - Y).sum())


def test_a_fit_resumes_and_names_what_the_data_does_not_fix(tmp_path):
    def residuals(p):
        return decay(T, p["a"] * p["b"], p["k"], p["c"]) - Y

    space = {"a": (0, 9), "b": (0, 9), "k": (0, 9), "c": (0.6, 1)}
    first, again = (
        sk.least_squares(residuals, space, budget=300, seed=0, journal=tmp_path / "run")
        for _ in range(2)
    )
    assert "c is on a bound" in first.message
    assert "a, b are not determined" in first.message
    assert first.x_stderr["a"] == math.inf > first.x_stderr["k"]
    assert (again.x, again.x_stderr) == (first.x, first.x_stderr)


def test_a_vector_given_to_minimize_names_the_right_call():
    with pytest.raises(TypeError, match=r"least_squares.*pareto"):
        sk.minimize(lambda x: x, BOX)


@pytest.mark.parametrize("name", ["auto", "de"])
def test_residuals_may_be_vectorized(name):
    t = np.linspace(0, 1, 7)

    def residuals(p):
        return p[..., :1] * t + p[..., 1:] - np.sin(t)

    one, many = (
        sk.least_squares(residuals, [(-5, 5)] * 2, name, vectorized=each, budget=600, seed=0)
        for each in (False, True)
    )
    assert (many.fun, *many.x, *many.x_stderr) == (one.fun, *one.x, *one.x_stderr)
