"""Constraints in each form, and the SciPy method."""

import math

import numpy as np
import pytest
import scipy.optimize
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

import swarmkit as sk
from swarmkit import registry

BOX = [(-5, 5)] * 2


def sphere(x):
    return (x**2).sum(axis=-1)


def run(function=sphere, **options):
    return sk.minimize(function, BOX, "pso", seed=0, **options)


@pytest.mark.parametrize(
    "constraints",
    [
        lambda x: 2 - x[0],
        [lambda x: np.array([2 - x[0], -9]), lambda x: -1],
        {"type": "ineq", "fun": lambda x, least: x[0] - least, "args": (2,)},
        NonlinearConstraint(lambda x: x, [2, -np.inf], np.inf),
        LinearConstraint([[-1, 0]], ub=-2),
        Bounds([2, -5], [9, 9]),
        lambda x: math.nan if x[0] < 2 else 0.0,
    ],
)
def test_forms_of_an_inequality(constraints):
    result = run(constraints=constraints)
    assert result.feasible
    assert 2 <= result.x[0] < 2.01


@pytest.mark.parametrize("name", registry.optimizer_names())
@pytest.mark.parametrize(
    ("constraints", "best"),
    [
        ({"type": "eq", "fun": lambda x: x.sum() - 1}, [0.5, 0.5]),
        (LinearConstraint([[1, 1], [1, 0]], [1, 2], [1, 9]), [2, -1]),
        (NonlinearConstraint(lambda x: sphere(x - [3, 4]), 9, 9), [1.2, 1.6]),
        (LinearConstraint([1, 10], 54.5, 54.5), [4.5, 5]),  # on a bound
    ],
)
def test_the_best_point_on_an_equality_is_found(name, constraints, best):
    result = sk.minimize(sphere, BOX, name, constraints=constraints, budget=300, seed=0)
    assert result.feasible
    assert result.fun == pytest.approx(
        sphere(np.array(best)), rel=0.1 if name == "random" else 0.05
    )


def test_equalities_leave_starts_and_integers_alone():
    seen, space = [], {"n": sk.Int(0, 9), "share": (0, 0.9)}
    total = {"type": "eq", "fun": lambda x: x["n"] + x["share"] - 3.5}
    options = {"constraints": total, "x0": {"n": 3, "share": 0.1}, "budget": 40, "seed": 0}
    result = sk.minimize(lambda x: seen.append(x) or 0.0, space, "pso", **options)
    assert seen[0] == options["x0"]
    assert result.x == {"n": 3, "share": pytest.approx(0.5)}


def test_an_equality_is_met_within_its_tolerance():
    beyond = LinearConstraint([1, 0], 5.1, 5.1)
    assert not run(constraints=beyond, budget=20).feasible
    assert run(constraints=beyond, budget=20, equality_tolerance=0.2).feasible


def test_an_outcome_gives_the_run_of_separate_constraints():
    expected = run(constraints=[lambda x: 2 - x[0], lambda x: 1 - x[1]]).history
    results = [
        run(lambda x: sk.Outcome(sphere(x), [2 - x[0], 1 - x[1]])),
        run(lambda x: sk.Outcome(sphere(x), [2 - x[0]]), constraints=lambda x: 1 - x[1]),
        run(lambda x: sk.Outcome(sphere(x), [2, 1] - x), vectorized=True),
        run(lambda x: sk.Outcome(sphere(x), [2 - x[:, 0], 1 - x[:, 1]]), vectorized=True),
        run(vectorized=True, constraints=lambda x: [2, 1] - x),
    ]
    for result in results:
        assert np.array_equal(result.history, expected)


def test_only_a_feasible_point_enters_the_history_or_meets_the_target():
    result = run(constraints=lambda x: 4.99 - x[0], target=26, x0=[0, 0])
    assert result.history[0] == math.inf
    assert (result.reason, result.feasible) == ("target", True)
    assert 24 < result.fun == result.history[-1]


def test_a_failure_loses_to_an_infeasible_point():
    result = run(lambda x: math.nan if x[0] < 0 else 1.0, constraints=lambda x: x[0] + 1e-9)
    assert (result.fun, result.success) == (1, False)


def test_an_infinite_value_can_meet_an_open_side():
    assert run(constraints=NonlinearConstraint(lambda x: math.inf, 0, np.inf), budget=5).feasible


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (lambda x: x[0] > 2, "met at or below 0"),
        (lambda x: None, "met at or below 0"),
        (LinearConstraint([1, 0], 0, 1, keep_feasible=True), "keep_feasible"),
        (NonlinearConstraint(sphere, 2, 1), "above its upper"),
    ],
)
def test_bad_constraints(constraint, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(constraints=constraint)


def in_scipy(function=sphere, x0=(3, 3), **arguments):
    arguments = {"bounds": BOX, "method": sk.scipy_method("pso", seed=0)} | arguments
    return scipy.optimize.minimize(function, x0, **arguments)


@pytest.mark.parametrize("bounds", [BOX, Bounds(-5, 5)])
def test_the_scipy_method_is_minimize_from_x0(bounds):
    result = in_scipy(lambda x, shift: sphere(x) + shift, args=(0,), bounds=bounds)
    assert isinstance(result, scipy.optimize.OptimizeResult)
    assert (result.success, result.status, result.fun) == (True, 0, run(x0=[3, 3]).fun)


def test_the_scipy_method_takes_scipys_conventions():
    result = in_scipy(constraints={"type": "ineq", "fun": lambda x: x[0] - 2})
    assert result.x == pytest.approx([2, 0], abs=0.05)
    assert in_scipy(lambda x: (sphere(x), 2 * x), jac=True, x0=(9, 9)).fun < 1e-6
    assert in_scipy(options={"maxfev": 50}).nfev == in_scipy(options={"budget": 50}).nfev == 50
    result = in_scipy(options={"maxiter": 3})
    assert (result.nit, result.message) == (3, "maxiter stopped the search")


def test_the_scipy_method_calls_both_forms_of_callback():
    points = []
    assert in_scipy(callback=points.append).x.tolist() == points[-1].tolist()

    def stop(intermediate_result):
        if intermediate_result.fun < 0.01:
            raise StopIteration

    assert in_scipy(callback=stop).nfev < 2000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": None}, "needs bounds"),
        ({"bounds": [(0, None)] * 2}, "finite"),
        ({"bounds": [(0, 1)] * 3}, "2 .lower, upper. pairs"),
    ],
)
def test_the_scipy_method_refuses_what_it_cannot_honour(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        in_scipy(**arguments)


@pytest.mark.parametrize("options", [{"tol": 1e-6}, {"ftol": 1e-9}, {"bugdet": 5}])
def test_the_scipy_method_warns_of_an_option_that_it_lacks(options):
    with pytest.warns(scipy.optimize.OptimizeWarning, match=next(iter(options))):
        assert in_scipy(options=options).success


def test_the_scipy_method_takes_scipys_own_forms():
    assert in_scipy(options={"maxiter": 500}).nit == 500
    first, again = (in_scipy(options={"rng": np.random.default_rng(1)}) for _ in range(2))
    assert first.seed == again.seed
    assert in_scipy(constraints={"type": "INEQ", "fun": lambda x: x[0] - 2}).x[0] >= 2
