"""Spaces, starting points, return values, stopping and bad input."""

import _thread
import io
import math
import os
import subprocess
import sys
import time
from decimal import Decimal

import numba
import numpy as np
import pytest
from scipy.optimize import Bounds, rosen

import swarmkit as sk
from swarmkit.search import jitted

BOX = [(-5, 5)] * 2


def sphere(x):
    return ((x - 1) ** 2).sum(axis=-1)


def run(function=sphere, space=BOX, optimizer="pso", **options):
    return sk.minimize(function, space, optimizer, **{"budget": 100, "seed": 0} | options)


def calls(space, **options):
    seen = []
    run(lambda x: seen.append(x) or 0.0, space, **options)
    return seen


def test_the_default_budget_and_a_reported_seed():
    first = run(budget=None, seed=None)
    assert (first.nfev, first.reason) == (2000, "budget")
    assert np.array_equal(run(budget=None, seed=first.seed).history, first.history)
    assert run(space=[(0, 1)] * 3, budget=None, vectorized=True).nfev == 3000


@pytest.mark.parametrize("space", [Bounds([-5, -5], [5, 5]), np.array(BOX), [sk.Float(-5, 5)] * 2])
def test_forms_of_a_box(space):
    assert run(space=space).fun == run().fun


def test_an_objective_brings_its_space_and_constraints():
    objective = sk.Objective(sphere, BOX, vectorized=True, constraints=[lambda x: x[0]])
    assert run(objective, None, budget=2000).x == pytest.approx([0, 1], abs=0.01)


def test_a_vectorized_objective_can_be_called_with_one_point():
    assert sk.Objective(sphere, BOX, vectorized=True)([1, 3]) == 4
    by_name = sk.Objective(lambda x: sk.Outcome(2 * x["a"][:], [x["a"]]), {}, vectorized=True)
    outcome = by_name({"a": 3})
    assert (outcome.cost, outcome.constraints.tolist()) == (6, [3])


def test_a_log_scale_gives_each_decade_its_share():
    values = [
        x["c"] for x in calls({"c": sk.Float(1e-3, 1e3, log=True)}, optimizer="random", budget=3000)
    ]
    assert np.histogram(np.log10(values), 6, (-3, 3))[0] == pytest.approx([500] * 6, rel=0.15)


def test_choices_arrive_as_they_are_and_as_columns_when_vectorized():
    options = [(1, 2), (3, 4), None, len]
    space = {"option": sk.Choice(options), "count": sk.Int(1, 3), "share": (0, 1)}
    assert {x["option"] for x in calls(space)} == {*options}
    result = run(
        lambda x: [each is not len for each in x["option"]] + x["count"], space, vectorized=True
    )
    assert (result.x["option"], result.x["count"]) == (len, 1)


def test_starting_points_come_first_exactly_as_given():
    starts = np.random.default_rng(0).uniform(-5, 5, (45, 2))
    assert np.array_equal(calls(BOX, x0=starts)[:45], starts)
    assert run(x0=[1, 1]).history[0] == 0
    assert np.array_equal(calls([(0, 9)], x0=[2, 3])[:2], [[2], [3]])
    space = {"c": sk.Float(1e-3, 1e3, log=True), "n": sk.Int(1, 9), "k": sk.Choice([1, True, "a"])}
    start = {"k": True, "n": 9, "c": 0.3}
    assert calls(space, x0=start)[0] == start
    assert calls(space, x0=[start])[0]["k"] is True


@pytest.mark.parametrize("form", [int, np.float32, Decimal, np.array, lambda v: np.array([v])])
def test_forms_of_a_number(form):
    assert run(lambda x: form(3)).fun == 3


@pytest.mark.parametrize("value", [None, "1.0", 1j, np.complex128(1j), np.ones(2), (1.0, 2.0)])
@pytest.mark.parametrize("vectorized", [False, True])
def test_what_is_no_number_is_refused(value, vectorized):
    with pytest.raises(TypeError, match="must return one real number"):
        run(lambda x: [value] * len(x) if vectorized else value, vectorized=vectorized)


def test_a_vectorized_objective_must_give_a_value_a_row():
    with pytest.raises(ValueError, match="each of 20 points"):
        run(np.sum, vectorized=True)
    assert run(lambda x: sphere(x)[:, None], vectorized=True).fun == run().fun


def test_skipping_finds_the_failing_rows_of_a_vectorized_objective():
    def fussy(x):
        return 1 / 0 if (x[..., 0] < -3).any() else sphere(x)

    together, apart = (run(fussy, vectorized=each, on_error="skip") for each in (True, False))
    assert (together.fun, together.failures) == (apart.fun, apart.failures)


def test_a_streak_of_errors_stops_the_run():
    result = run(lambda x: 1 / 0, budget=5000, on_error="skip")
    assert (result.reason, result.success, result.nfev) == ("failures", False, 60)
    assert "ZeroDivisionError" in result.message


def test_an_unbeatable_infinity_stops_the_run():
    result = run(lambda x: -math.inf if x[0] > 0 else 1.0)
    assert (result.reason, result.success, result.fun) == ("unbounded", False, -math.inf)


@numba.njit
def compiled(x):
    if x[0] < -4.9:
        raise ValueError("too low")
    cost = (x[0] + 5) ** 2 + x[1] ** 2
    x[0] = 99.0
    return cost


def test_a_compiled_objective_gives_the_run_and_the_errors_of_a_plain_one():
    jitted, plain = (run(f, [(-4, 4)] * 2, budget=500) for f in (compiled, compiled.py_func))
    assert jitted.history == pytest.approx(plain.history)
    assert jitted.x == pytest.approx(plain.x)
    notes = []
    for function in compiled, compiled.py_func:
        with pytest.raises(ValueError, match="too low") as raised:
            run(function, budget=2000)
        notes.append(raised.value.__notes__)
    assert notes[0] == notes[1]


def test_a_compiled_objective_may_return_another_type():
    assert run(numba.njit(lambda x: int(x[0] > 0) + 2)).fun == 2


def test_a_callback_sees_each_batch_and_can_stop():
    seen = []
    result = run(callback=lambda so_far: seen.append(so_far) or so_far.nfev >= 60)
    assert (result.reason, result.success, result.nit) == ("callback", True, 3)
    assert [len(each.history) for each in seen] == [20, 40, 60]


def test_only_true_from_a_callback_stops_the_run():
    assert run(callback=lambda so_far: io.StringIO().write(str(so_far.fun))).reason == "budget"
    assert run(callback=lambda so_far: so_far.history[-1] < math.inf).reason == "callback"


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_value_is_a_failure(vectorized):
    result = run(lambda x: 1 + np.ma.sqrt(x[..., 0]), vectorized=vectorized)
    assert result.failures > 0
    assert result.fun == 1 + math.sqrt(result.x[0])


def test_a_masked_constraint_is_violated():
    assert run(lambda x: x[0], constraints=lambda x: np.ma.sqrt(x[:1]) - 9).x[0] >= 0


def test_a_vectorized_objective_may_reuse_the_array_that_it_returns():
    out = np.empty(20)

    def reusing(x):
        out[:] = sphere(x)
        return out

    assert run(reusing, optimizer="lfoa", vectorized=True).fun == run(optimizer="lfoa").fun
    run(reusing, vectorized=True, maximize=True)
    assert (out >= 0).all()  # the driver changed the signs in a copy


def test_a_value_may_come_in_a_tuple():
    assert run(lambda x: (sphere(x),)).fun == run().fun


def test_a_fixed_float_leaves_a_space_discrete():
    seen = calls([sk.Int(1, 20), (0.5, 0.5), sk.Int(1, 5)])
    assert len({tuple(x) for x in seen}) == 100


def test_max_time_breaks_into_a_slow_batch():
    result = run(lambda x: time.sleep(0.05) or 1.0, max_time=0.1)
    assert result.reason == "max_time"
    assert 1 <= result.nfev <= 3


@pytest.mark.parametrize("name", ["foa", "lfoa", "ga", "pso"])
def test_with_max_time_alone_the_schedule_gets_to_its_end(name, monkeypatch):
    seen = []  # the clock ticks once for each evaluation
    monkeypatch.setattr("swarmkit.search.clock.perf_counter", lambda: 1e12 + len(seen))
    result = run(lambda x: seen.append(x) or sphere(x), optimizer=name, budget=None, max_time=4000)
    assert result.reason == "max_time"
    assert 4000 <= result.nfev == len(seen) < 4020
    assert result.fun < 1e-6


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_ctrl_c_or_an_error_leaves_the_best_point_even_of_an_unfinished_batch(error):
    costs = []

    def interrupted(x):
        if len(costs) == 27:
            raise error
        costs.append(-len(costs))
        return costs[-1]

    with pytest.raises(error) as raised:
        run(interrupted)
    result = raised.value.result
    assert (result.fun, result.nfev, result.reason) == (-26, 27, "interrupted")


def test_ctrl_c_breaks_into_a_compiled_search():
    def interrupt(result):
        if result.nit == 10:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt) as raised:
        run(compiled, [(-4, 4)] * 2, budget=10**12, callback=interrupt)
    assert raised.value.result.nfev == 200


def test_the_progress_bar_is_shown_only_on_request(capsys):
    run()
    assert capsys.readouterr() == ("", "")
    run(progress=True)
    assert "100 evaluations" in capsys.readouterr().err


def test_ask_and_tell_take_turns():
    search = sk.Search(BOX, "ga", budget=30, seed=0)
    with pytest.raises(RuntimeError, match="ask first"):
        search.tell([1.0])
    assert search.result.x is None
    points = search.ask()
    with pytest.raises(ValueError, match="each of 20 points"):
        search.tell([1.0])
    assert np.array_equal(search.ask(), points)
    search.tell(sk.Outcome(sphere(x), [x[0]]) for x in points)
    search.tell([math.nan] * len(search.ask()))
    assert (search.done, search.result.failures) == (True, 10)
    assert search.result.x[0] <= 0
    with pytest.raises(RuntimeError, match="budget is spent"):
        search.ask()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": None}, "a space is"),
        ({"space": []}, "empty"),
        ({"space": (0, 1)}, "pairs"),
        ({"space": [(0, 1), (2, 1)]}, "variable 1: the lower bound 2.0 is above"),
        ({"space": [(0, math.inf)]}, "upper bound must be finite"),
        ({"space": [(None, 1)]}, "lower bound must be a number"),
        ({"space": [(-1e308, 1e308)]}, "not finite"),
        ({"space": {"depth": [1, 5]}}, "'depth'.*Choice"),
        ({"space": [sk.Choice([1, 2])]}, "needs a dict"),
        ({"optimizer": "lfao"}, "'lfao'; there are .*lfoa"),
        ({"optimizer": 3}, "Optimizer"),
        ({"budget": 0}, "budget"),
        ({"budget": 10.5}, "budget"),
        ({"seed": -1}, "seed"),
        ({"batch": 0}, "batch"),
        ({"target": math.nan}, "target"),
        ({"max_time": 0}, "max_time"),
        ({"timeout": -1}, "timeout"),
        ({"workers": 0}, "workers"),
        ({"on_error": "ignore"}, "on_error"),
        ({"callback": 3}, "callback"),
        ({"constraints": [3]}, "constraint"),
        ({"retry_failed": True}, "need a journal"),
        ({"x0": [0, 6]}, "outside the bounds"),
        ({"x0": [0, math.nan]}, "x0"),
        ({"x0": [0, 0, 0]}, "2 variables"),
        ({"x0": [[0, 0]] * 3, "budget": 2}, "budget is 2"),
        ({"x0": {"b": 1}, "space": {"a": (0, 1)}}, "keys"),
        ({"x0": {"a": 3}, "space": {"a": sk.Choice([1, 2])}}, "not one of"),
    ],
)
def test_bad_input_is_named_before_any_evaluation(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(lambda x: pytest.fail("evaluated"), **options)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (sk.Float, (0, 1, True), "log scale"),
        (sk.Int, (0.5, 3), "whole"),
        (sk.Int, (0, 2**60), "within"),
        (sk.Choice, ([],), "at least one"),
        (sk.Choice, ("rbf",), "list of values"),
        (sk.Choice, ({"a", "b"},), "list of values"),
    ],
)
def test_bad_variables(kind, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kind(*arguments)


def test_max_time_leaves_out_our_own_compiling(tmp_path):
    script = (
        "import swarmkit as sk\n"
        "assert sk.minimize(lambda x: x @ x, [(-5, 4)] * 2, 'foa', max_time=0.2).fun < 1e-6"
    )
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", script], env=cold).returncode == 0


def test_further_arguments_follow_the_point():
    assert run(lambda x, a, b: sphere(x) + a - b, args=(5, 2)).fun == pytest.approx(run().fun + 3)


@pytest.mark.parametrize("name", ["auto", "pso", "cmaes"])
def test_known_points_are_learnt_from_but_neither_evaluated_nor_charged(name):
    seen, known = [], [([x, 1.0], -sphere(np.array([x, 1.0]))) for x in np.linspace(-5, 1, 50)]
    options = {"optimizer": name, "known": known, "maximize": True, "noisy": False}
    result = run(lambda x: seen.append(x.tolist()) or -sphere(x), **options)
    assert (result.nfev, len(seen), result.fun, result.history[0]) == (100, 100, 0, 0)
    assert not any(x in seen[:10] for x, _ in known)


def test_patience_counts_from_the_last_gain():
    result = run(lambda x: round(sphere(x)), patience=200, budget=10_000)
    assert (result.reason, result.success) == ("stalled", True)
    assert 200 <= result.nfev - 1 - result.history.argmin() < 220


@pytest.mark.parametrize("vectorized", [False, True])
def test_the_trials_are_those_of_the_journal(tmp_path, vectorized):
    def function(x):
        return sk.Outcome(sphere(x), [x[..., 0] - 4], info={"mass": x[..., 1]})

    result = run(function, keep_trials=True, journal=tmp_path / "run", vectorized=vectorized)
    assert result.trials.drop(columns="mass").equals(
        sk.read_journal(tmp_path / "run").drop(columns="mass")
    )
    assert result.trials["constraint_0"].equals(result.trials["x0"] - 4)
    assert result.info["mass"] == result.x[1]
    with pytest.raises(AttributeError, match="keep_trials"):
        run().trials  # noqa: B018


def test_the_plot_ends_at_the_result():
    from matplotlib.figure import Figure

    result = run()
    assert result.plot(Figure().add_subplot()).lines[0].get_xydata()[-1].tolist() == [
        100,
        result.fun,
    ]


@pytest.mark.parametrize("options", [{}, {"workers": 2}, {"keep_trials": True}])
def test_a_function_of_columns_is_caught_even_on_a_square_batch(options):
    with pytest.raises(ValueError, match="as columns"):
        run(rosen, [(-5, 5)] * 20, vectorized=True, **options)


def test_a_change_inside_numba_costs_only_speed(monkeypatch):
    expected = run(compiled, [(-4, 4)] * 2).fun
    monkeypatch.setattr(jitted, "_loop", None)
    monkeypatch.setattr(jitted, "_can_call_by_address", jitted._can_call_by_address.__wrapped__)
    assert run(compiled, [(-4, 4)] * 2).fun == expected
