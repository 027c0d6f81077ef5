"""What holds for every registered optimizer: the contract, and faults that other libraries have."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmkit as sk
from swarmkit import registry, testing

pytestmark = pytest.mark.parametrize("name", registry.optimizer_names())


DRAWN_TO_THE_ORIGIN = "gwo", "woa"  # as published


def near(name, tolerance):
    return 0.25 if name == "random" else tolerance


def sphere(points, optimum=0.0):
    return ((points - optimum) ** 2).sum(axis=-1)


def recorded(function):
    def record(x):
        record.calls.append(x.copy())
        return function(x)

    record.calls = []
    return record


@pytest.mark.parametrize("check", testing.CHECKS)
def test_the_contract(name, check):
    check(registry.optimizer(name))


def test_a_shifted_sphere_is_solved_wherever_its_optimum_is(name):
    def error(optimum, seed, budget):
        options = {"budget": budget, "seed": seed, "vectorized": True}
        return sk.minimize(lambda x: sphere(x, optimum), [(-5, 5)] * 5, name, **options).fun

    if name != "random":
        assert max(error(-3, seed, 10_000) for seed in range(3)) < 1e-3
    orders = [
        np.median([math.log10(error(optimum, seed, 400) + 1e-9) for seed in range(41)])
        for optimum in (-3, 0, 3)
    ]
    assert np.ptp(orders) < 1 or name in DRAWN_TO_THE_ORIGIN


def test_a_dependence_on_the_origin_is_found(name):
    ratio = testing.origin_ratio(registry.optimizer(name))
    assert ratio > 100 if name in DRAWN_TO_THE_ORIGIN else 0.1 < ratio < 10


def test_an_optimum_in_a_corner_is_reached_from_inside(name):
    def total(x):
        assert ((x >= 1) & (x <= 5)).all()
        return x.sum()

    result = sk.minimize(total, [(1, 5)] * 2, name, seed=0)
    assert result.x == pytest.approx([1, 1], abs=near(name, 1e-2))


def test_a_fixed_variable_stays_fixed(name):
    function = recorded(sphere)
    sk.minimize(function, [(1, 3), (1, 1), (1, 5)], name, budget=300, seed=0)
    assert {x[1] for x in function.calls} == {1}


def test_one_variable(name):
    result = sk.minimize(lambda x: (x - 3) ** 2, [(0, 10)], name, seed=0)
    assert result.x == pytest.approx([3], abs=near(name, 1e-2))


def test_integers_are_in_range_and_their_ends_are_as_likely_as_the_middle(name):
    space = {"wide": sk.Int(0, 1363), "narrow": sk.Int(0, 2)}
    function = recorded(lambda x: -x["wide"])
    sk.minimize(function, space, name, budget=500, seed=0)
    assert all(type(x["wide"]) is int and 0 <= x["wide"] <= 1363 for x in function.calls)
    assert {x["narrow"] for x in function.calls} == {0, 1, 2}
    if name == "random":
        counts = np.bincount([x["narrow"] for x in function.calls])
        assert counts == pytest.approx([500 / 3] * 3, rel=0.2)


@pytest.mark.parametrize("budget", [1, 5, 103])
def test_the_budget_is_exact(name, budget):
    function = recorded(sphere)
    result = sk.minimize(function, [(-5, 5)] * 3, name, budget=budget, seed=0)
    assert len(function.calls) == result.nfev == len(result.history) == budget


def test_nan_is_a_failure_that_the_search_passes_over(name):
    function = recorded(lambda x: math.nan if x[0] < 0 else (x[0] - 1) ** 2)
    result = sk.minimize(function, [(-5, 5)], name, seed=0)
    assert result.x == pytest.approx([1], abs=near(name, 1e-2))
    assert result.failures == sum(x[0] < 0 for x in function.calls) > 0


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_no_finite_value_is_no_success(name, value):
    result = sk.minimize(lambda x: value, [(0, 1)] * 2, name, budget=100, seed=0)
    assert not result.success
    assert "no finite value" in result.message


def test_it_recovers_from_early_nans(name):
    function = recorded(lambda x: math.nan if len(function.calls) <= 50 else sphere(x, 1))
    result = sk.minimize(function, [(-5, 5)] * 2, name, seed=0)
    assert (result.success, result.failures) == (True, 50)
    assert result.fun < near(name, 1e-3)


def test_errors_are_raised_with_the_point_or_skipped(name):
    function = recorded(lambda x: 1 / 0 if x[0] < 0.1 else x[0])
    with pytest.raises(ZeroDivisionError) as raised:
        sk.minimize(function, [(0, 1)], name, seed=0)
    assert str(function.calls[-1].tolist()) in raised.value.__notes__[0]
    result = sk.minimize(function, [(0, 1)], name, budget=500, seed=0, on_error="skip")
    assert (result.success, result.nfev) == (True, 500)
    assert result.failures > 0
    assert result.fun == pytest.approx(0.1, abs=0.02)


def test_maximize_speaks_in_the_callers_sign(name):
    result = sk.maximize(lambda x: 5 - (x[0] - 1) ** 2, [(-5, 5)], name, target=4.99, seed=0)
    assert result.reason == "target"
    assert 4.99 <= result.fun == result.history[-1] <= 5
    assert (np.diff(result.history) >= 0).all()


def test_an_objective_may_change_its_argument(name):
    def spoiling(x):
        cost = sphere(x)
        x[:] = 99
        return cost

    spoilt, clean = (
        sk.minimize(f, [(-5, 5)] * 2, name, budget=300, seed=0) for f in (spoiling, sphere)
    )
    assert sphere(spoilt.x) == spoilt.fun == clean.fun


def test_a_constraint_is_met_or_the_result_says_so(name):
    def solve(constraint):
        return sk.minimize(
            lambda x: sphere(x, 5.67), [(0, 10)], name, constraints=constraint, seed=0
        )

    result = solve(lambda x: 7 - x[0])
    assert result.success
    assert 7 <= result.x[0] < 7 + near(name, 1e-2)
    result = solve(lambda x: 11 - x[0])
    assert not result.success
    assert not result.feasible
    assert "no feasible point" in result.message


def test_a_misspelt_setting_is_named(name):
    with pytest.raises(ValueError, match="populaton"):
        type(registry.optimizer(name))(populaton=20)


def test_the_form_of_the_objective_does_not_change_the_run(name):
    def steps(x):
        return np.floor(x.sum(axis=-1))

    options = {"space": [(-5, 5)] * 3, "optimizer": name, "budget": 203, "seed": 0}
    scalar, search = sk.minimize(steps, **options), sk.Search(**options)
    while not search.done:
        search.tell([steps(x) for x in search.ask()])
    for other in search.result, sk.minimize(steps, vectorized=True, **options):
        assert np.array_equal(other.history, scalar.history)
        assert np.array_equal(other.x, scalar.x)


def test_memory_does_not_grow_with_the_generations(name):
    def peak(budget):
        tracemalloc.start()
        sk.minimize(sphere, [(-5, 5)] * 20, name, budget=budget, batch=100, vectorized=True, seed=0)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2000)  # loads the kernels
    assert peak(50_000) < 2e6  # keeping the points would take 8e6


@pytest.mark.parametrize("seed", range(5))
def test_the_best_of_a_small_discrete_space_is_found(name, seed):
    space = {"count": sk.Int(1, 5), "kind": sk.Choice(["a", "b", "c"])}
    needle = {"count": 1 + seed, "kind": "c"}
    assert sk.minimize(lambda x: x != needle, space, name, budget=100, seed=seed).x == needle


def test_a_mixed_space_is_solved(name):
    space = {"C": sk.Float(1e-3, 1e3, log=True), "depth": sk.Int(1, 9)}
    space["kernel"] = sk.Choice(["rbf", "poly", "linear", None])

    def cost(x):
        return (math.log10(x["C"]) - 1) ** 2 + abs(x["depth"] - 8) + (x["kernel"] != "rbf")

    ends = [sk.minimize(cost, space, name, budget=1000, seed=seed).fun for seed in range(10)]
    assert (np.median if name == "woa" else max)(ends) < near(name, 1e-2) * 2


def ranges(numbers):
    return st.lists(numbers, min_size=2, max_size=2).map(sorted)


variables = st.one_of(
    ranges(st.floats(-1e12, 1e12)).map(lambda pair: sk.Float(*pair)),
    ranges(st.floats(1e-12, 1e12)).map(lambda pair: sk.Float(*pair, log=True)),
    ranges(st.integers(-(10**12), 10**12)).map(lambda pair: sk.Int(*pair)),
    ranges(st.integers(1, 1000)).map(lambda pair: sk.Int(*pair, log=True)),
    st.lists(st.integers(), min_size=1, max_size=4).map(sk.Choice),
)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(variables, min_size=1, max_size=5), st.integers(1, 150), st.integers(0, 2**70))
def test_any_space_and_budget(name, variables, budget, seed):
    def cost(x):
        return sum(math.sin(value) for value in x.values())

    function = recorded(cost)
    result = sk.minimize(function, dict(enumerate(variables)), name, budget=budget, seed=seed)
    for x in function.calls:
        for value, kind in zip(x.values(), variables, strict=True):
            choice = isinstance(kind, sk.Choice)
            assert value in kind.values if choice else kind.lower <= value <= kind.upper
    assert len(function.calls) == result.nfev == budget or result.reason == "exhausted"
    assert result.history.tolist() == np.minimum.accumulate([*map(cost, function.calls)]).tolist()
    assert cost(result.x) == result.fun
