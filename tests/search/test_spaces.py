"""Orders, bits, steps, arrays and conditions, through each way to run a search."""

import itertools
import math
import sys

import numba
import numpy as np
import pytest
from scipy.optimize import LinearConstraint
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import swarmkit as sk
from swarmkit import registry
from swarmkit.search import memory
from swarmkit.space import Space

optimizers = pytest.mark.parametrize("name", registry.optimizer_names())
BRANCHES = {
    "degree": sk.Int(2, 5, when={"kernel": "poly"}),
    "kernel": sk.Choice(["linear", "rbf", "poly"]),
    "gamma": sk.Float(0, 1, step=0.25, when={"kernel": ["rbf", "poly"]}),
    "order": sk.Permutation(3, when={"degree": range(4, 6)}),
}
BRANCH_POINTS = 1 + 5 + 5 * (2 + 2 * 6)
MIXED = {
    "order": sk.Permutation(8),
    "bits": sk.Bits(10),
    "weights": sk.Float(-1, 1, shape=(2, 2)),
    "units": sk.Int(16, 256, step=16),
    "kind": sk.Choice(["a", "b"]),
    "rate": sk.Float(0, 1, when={"kind": "b"}),
}


def mixed(x):
    cost = abs(x["order"] - np.arange(8)).sum() + abs(x["bits"].sum() - 3)
    cost += np.sum((x["weights"] - 0.3) ** 2) + abs(x["units"] - 96) / 64
    return cost + (x["rate"] - 0.7) ** 2 if "rate" in x else cost + 0.5


def calls_of(space, name="auto", cost=lambda x: len(repr(x)) % 7, **options):
    calls = []
    result = sk.minimize(lambda x: calls.append(x) or cost(x), space, name, seed=0, **options)
    return result, calls


def distinct(calls):
    return len({repr(x) for x in calls})


@optimizers
@pytest.mark.parametrize(
    ("space", "size"),
    [
        ([sk.Int(0, 4)] * 2, 25),
        (sk.Permutation(5), 120),
        (sk.Bits(7), 128),
        (BRANCHES, BRANCH_POINTS),
    ],
)
def test_a_small_space_is_seen_once_and_the_search_ends(name, space, size):
    result, calls = calls_of(space, name, noisy=False)
    assert (len(calls), distinct(calls), result.reason) == (size, size, "exhausted")
    assert result.success


@optimizers
def test_only_the_look_for_noise_repeats_a_point(name):
    result, calls = calls_of(sk.Bits(50), name, np.sum, budget=2000)
    assert (result.nfev, distinct(calls)) == (2000, 1999)
    result, calls = calls_of([sk.Int(0, 4)] * 2, name, np.sum)
    assert (result.nfev, distinct(calls[:25]), result.reason) == (26, 25, "exhausted")


@pytest.mark.parametrize("noisy", [None, True])
def test_a_noisy_small_space_is_not_exhausted(noisy):
    rng = np.random.default_rng(0)
    result, calls = calls_of(sk.Bits(4), cost=lambda x: x.sum() + rng.normal(0, 0.5), noisy=noisy)
    assert (distinct(calls[:16]), result.reason, result.x.sum()) == (16, "budget", 0)
    assert abs(result.fun) < 4 * result.fun_stderr


@optimizers
def test_points_that_differ_only_where_nothing_applies_are_one(name):
    space = {"kind": sk.Choice(["flat", "curved"]), "c": sk.Float(0, 1, when={"kind": "curved"})}
    _, calls = calls_of(space, name, lambda x: x.get("c", -1), budget=300, noisy=False)
    assert calls.count({"kind": "flat"}) == 1


def test_known_and_starting_points_are_not_repeated():
    options = {"known": [([1, 1, 1], 3)], "x0": [[0, 1, 0], [1, 0, 0]], "noisy": False}
    result, calls = calls_of(sk.Bits(3), cost=np.sum, **options)
    assert (len(calls), distinct(calls), result.reason) == (7, 7, "exhausted")
    assert not any(x.all() for x in calls)


@optimizers
def test_ask_and_tell_in_any_order_sees_each_point_once(name):
    search, rng = sk.Search(BRANCHES, name, seed=0, noisy=False), np.random.default_rng(0)
    out, calls = [], []
    while not search.done:
        out += search.ask(5 - len(out))
        calls.append(out.pop(rng.integers(len(out))))
        search.tell([len(calls[-1])], [calls[-1]])
    assert len(calls) == distinct(calls) == BRANCH_POINTS


def test_the_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "MOST_POINTS", 1000)
    search = sk.Search(sk.Bits(40), "random", budget=20_000)
    while not search.done:
        search.tell(search.ask().sum(axis=1))
    assert len(search._driver._memory._keys) <= 4096


def test_the_function_gets_each_kind_in_its_own_form():
    result, calls = calls_of(MIXED, cost=mixed, budget=2500)
    for x in calls:
        assert (x["order"].dtype, sorted(x["order"])) == (np.int64, [*range(8)])
        assert (x["bits"].dtype, x["bits"].shape, x["weights"].shape) == (bool, (10,), (2, 2))
        assert type(x["units"]) is int
        assert x["units"] % 16 == 0
        assert ("rate" in x) == (x["kind"] == "b")
    assert result.fun < 1e-6


@pytest.mark.parametrize(
    ("variable", "values"),
    [
        (sk.Float(0, 0.3, step=0.05), [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3]),
        (sk.Float(-0.7, 0.5, step=0.4), [-0.7, -0.3, 0.1, 0.5]),
        (sk.Float(0.01, 0.31, log=True, step=0.1), [0.01, 0.11, 0.21, 0.31]),
        (sk.Int(-7, 8, step=5), [-7, -2, 3, 8]),
    ],
)
def test_steps_give_the_numbers_that_one_would_type(variable, values):
    _, calls = calls_of([variable], noisy=False, x0=[values[1]])
    assert sorted(x[0] for x in calls) == values


@pytest.mark.parametrize(
    "space", [sk.Permutation(12), sk.Bits(12), sk.Int(0, 6, step=2, shape=(3, 4))], ids=repr
)
def test_plain_vectorized_compiled_and_remote_functions_give_one_run(space):
    def cost(x):
        return (x.ravel() * np.arange(-5, 7)).sum()

    def rows(points):
        return points.reshape(-1, 12) @ np.arange(-5, 7)

    options = {"space": space, "budget": 300, "seed": 0}
    plain, *others = (
        sk.minimize(cost, **options),
        sk.minimize(numba.njit(cost), **options),
        sk.minimize(rows, vectorized=True, **options),
        sk.minimize(cost, workers=2, **options),
    )
    assert plain.x.dtype == space.dtype
    assert all(np.array_equal(plain.history, other.history) for other in others)


def test_a_vectorized_function_gets_nan_where_a_variable_does_not_apply():
    def cost(x):
        assert x["weights"].shape == (len(x["kind"]), 2, 2)
        assert (np.isnan(x["rate"]) == (x["kind"] == "a")).all()
        return np.nan_to_num(x["rate"], nan=2)

    assert sk.minimize(cost, MIXED, vectorized=True, budget=300, seed=0).fun < 0.1


def test_a_constraint_on_an_order():
    result = sk.minimize(
        lambda x: x @ np.arange(9),
        sk.Permutation(9),
        constraints=lambda x: x[0],
        budget=1500,
        seed=0,
    )
    assert result.x.tolist() == [0, *range(8, 0, -1)]


def test_a_journal_resumes_and_shows_what_applies(tmp_path):
    path = tmp_path / "run.jsonl"
    whole = sk.minimize(mixed, MIXED, budget=300, seed=0, keep_trials=True)
    sk.minimize(mixed, MIXED, budget=300, seed=0, journal=path, callback=lambda r: r.nfev > 100)
    assert sk.minimize(mixed, MIXED, budget=300, journal=path).fun == whole.fun
    frame = sk.read_journal(path)
    assert frame.drop(columns="seconds").equals(whole.trials.drop(columns="seconds"))
    assert (frame["rate"].isna() == (frame["kind"] == "a")).all()
    assert (frame["bits[9]"].dtype, frame["order[0]"].dtype) == (bool, np.int64)
    assert "weights[1, 0]" in frame
    with pytest.raises(ValueError, match="another space"):
        sk.minimize(mixed, MIXED | {"units": sk.Int(16, 256, step=8)}, journal=path)


def test_a_resumed_search_on_another_path_still_sees_each_point_once(tmp_path):
    options = {"seed": 0, "journal": tmp_path / "run.jsonl", "noisy": False}
    sk.minimize(np.sum, sk.Bits(7), budget=50, **options)
    result = sk.minimize(np.sum, sk.Bits(7), batch=9, **options)
    frame = sk.read_journal(options["journal"]).filter(regex=r"^x\d")
    assert (result.reason, len(frame), len(frame.drop_duplicates())) == ("exhausted", 128, 128)


def test_a_study_stores_and_resumes_such_points(tmp_path):
    objectives = [sk.Objective(mixed, MIXED), "tour:8", "knapsack:4", "rvm:wine(select=True)"]
    options = {"repeats": 2, "budget": 30, "out": tmp_path, "workers": 1}
    first, again = (sk.compare(objectives, ["ga", "annealing"], **options) for _ in range(2))
    assert first.runs.equals(again.runs)
    assert sorted(first.runs.x[0]["order"]) == [*range(8)]


def test_standard_errors_have_the_shape_of_their_variable():
    x = np.random.default_rng(0).normal(size=(30, 4))
    space = {"w": sk.Float(-5, 5, shape=(2, 2))}
    fit = sk.least_squares(
        lambda p: x @ p["w"].ravel() - x.sum(axis=1) ** 3 / 20, space, budget=300
    )
    assert fit.x_stderr["w"].shape == (2, 2)


def test_search_cv_takes_steps_and_conditions():
    parameters = {
        "kernel": ["linear", "poly"],
        "C": sk.Float(0.5, 1.5, step=0.5),
        "degree": sk.Int(2, 3, when={"kernel": "poly"}),
        "coef0": sk.Choice([0, 1], when={"degree": 3}),
    }
    tried = (
        sk.SwarmSearchCV(SVC(), parameters, cv=2)
        .fit(*load_iris(return_X_y=True))
        .cv_results_["params"]
    )
    assert len(tried) == distinct(tried) == 3 * (1 + 1 + 2)
    assert all(("coef0" in x) == (x.get("degree") == 3) for x in tried)
    assert all(("degree" in x) == (x["kernel"] == "poly") for x in tried)


@pytest.mark.parametrize("seed", range(20))
def test_the_count_of_points_is_that_of_listing_them(seed):
    rng, variables = np.random.default_rng(seed), {}
    for name in range(5):
        when = {parent: [0, int(rng.integers(3))] for parent in range(name) if rng.random() < 0.4}
        variables[name] = sk.Int(0, 2, when=when or None)
    space, cube = Space(variables), np.array([*itertools.product([0.1, 0.5, 0.9], repeat=5)])
    space.decode(cube, values := cube.copy())
    assert space.size == distinct(space.arguments(values))


@pytest.mark.parametrize("size", [1, 2, 7, 300])
def test_an_order_is_the_argsort_of_its_keys(size):
    space, keys = Space(sk.Permutation(size)), np.random.default_rng(0).random((20, size)) ** 3
    space.decode(keys, values := keys.copy())
    assert np.array_equal(values, keys.argsort(axis=1))
    space.decode(space.encode(values), again := keys.copy())
    assert np.array_equal(again, values)
    assert space.size == (math.factorial(size) if size < 20 else math.inf)


KIND = {"kind": sk.Choice(["a", "b"])}


@pytest.mark.parametrize(
    ("make", "x0", "words"),
    [
        (lambda: [sk.Float(0, 1, step=0.3)], None, "0.3 does not fit .* 0.9 or 1.2"),
        (lambda: [sk.Int(0, 10, step=2.5)], None, "whole number"),
        (lambda: [sk.Float(0, 1, step=0)], None, "step must be above 0"),
        (lambda: [sk.Float(0, 1, step=0.25)], [0.3], "between two steps"),
        (lambda: sk.Float(0, 1, shape=(2, 0)), None, "shape must be at least 1"),
        (lambda: sk.Float(0, 1, shape=(10**6, 10**6)), None, "limit is 2,000,000"),
        (lambda: [sk.Bits(3)], None, "needs a dict as its space, or is the whole space"),
        (lambda: sk.Bits(3), [0, 2, 1], "holds 2"),
        (lambda: sk.Permutation(3), [0, 1, 1], "no permutation of 0 to 2: it lacks 2"),
        (lambda: {"p": sk.Permutation(3)}, {"p": [1, 2, 3]}, "'p' is no permutation.*lacks 0"),
        (lambda: {"p": sk.Permutation(3)}, {"p": [1, 0]}, "shape"),
        (lambda: KIND | {"n": sk.Int(0, 1, when={"knid": "a"})}, None, "names 'knid'"),
        (lambda: KIND | {"n": sk.Int(0, 1, when={"kind": "c"})}, None, "'c', is not one of"),
        (lambda: KIND | {"n": sk.Int(0, 1, when={"kind": []})}, None, "can never apply"),
        (lambda: KIND | {"n": sk.Int(0, 1, when="kind")}, None, "is a dict"),
        (lambda: KIND | {"n": sk.Int(0, 1, when={"kind": "a"})}, {"kind": "a"}, "keys"),
        (lambda: {"r": sk.Float(0, 1), "n": sk.Int(0, 1, when={"r": 1})}, None, "not one Choice"),
        (lambda: {"n": sk.Int(0, 1, when={"n": 1})}, None, "depend on each other"),
        (lambda: [sk.Int(0, 1, when={"n": 1})], None, "needs a dict"),
    ],
)
def test_a_fault_is_named(make, x0, words):
    with pytest.raises((TypeError, ValueError), match=words):
        sk.minimize(lambda x: 0, make(), x0=x0)


def test_a_vectorized_column_keeps_its_form_when_no_row_has_it():
    when = {"when": {"kind": "a"}}
    space = KIND | {"w": sk.Bits(3, **when), "text": sk.Choice(["u"], **when), "x": (0, 1)}

    def cost(x):
        assert (x["w"].shape[1:], x["w"].dtype, x["text"].dtype) == ((3,), float, object)
        return x["x"] + (x["kind"] == "a")

    assert sk.minimize(cost, space, vectorized=True, budget=200, seed=0).x["kind"] == "b"


@pytest.mark.parametrize("space", [sk.Float(0, 1, shape=(2, 2)), {"w": sk.Float(0, 1, shape=4)}])
def test_a_linear_constraint_takes_each_element(space):
    def cost(x):
        return np.sum((x["w"] if isinstance(x, dict) else x) ** 2)

    total = LinearConstraint(np.ones(4), 1, 1)
    assert sk.minimize(cost, space, constraints=total, budget=300, seed=0).fun == pytest.approx(
        0.25, abs=1e-3
    )
    with pytest.raises(ValueError, match="may be absent"):
        sk.minimize(cost, BRANCHES, constraints=total)


def test_a_program_gets_every_digit_of_a_long_array():
    program = sk.Command([sys.executable, "-S", "-c", "print(sum({{ p }}) + {{ w }}[0][0])"])
    assert program({"p": np.arange(1200), "w": np.full((1, 1), 1 / 3)}) == 1199 * 600 + 1 / 3


def test_a_fit_leaves_out_what_does_not_apply():
    space = KIND | {"a": (0, 5), "b": sk.Float(0, 1, when={"kind": "b"})}
    fit = sk.least_squares(
        lambda p: p["a"] - np.arange(4) + 9 * ("b" in p) * np.array([1, -1, -1, 1]),
        space,
        budget=200,
        seed=0,
    )
    assert fit.x_stderr["a"] == pytest.approx((5 / 3 / 4) ** 0.5)
    assert ("b" in fit.x_stderr, "determined" in fit.message) == (False, False)


def test_resuming_looks_for_noise_only_once(tmp_path):
    options = {"budget": 100, "seed": 0, "journal": tmp_path / "run.jsonl"}
    assert [sk.minimize(np.sum, sk.Bits(5), batch=n, **options).nfev for n in (1, 3, 9)] == [33] * 3


def test_a_budget_of_the_spaces_size_exhausts_it():
    assert sk.minimize(np.sum, sk.Bits(4), budget=16).reason == "exhausted"


def test_moves_that_suit_no_variable_are_refused():
    with pytest.raises(ValueError, match="suits these variables"):
        sk.minimize(np.sum, sk.Permutation(9), sk.SimulatedAnnealing(moves=["flip"]))
