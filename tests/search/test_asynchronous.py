"""Results in any order: ask and tell, and `asynchronous=True`."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import swarmkit as sk
from swarmkit import registry

BOX = [(-5, 5)] * 3


def bowl(x):
    return float((x - 1) @ (x - 1))


class Strict(sk.Optimizer):
    """A plug-in that must get back exactly the generation that it gave."""

    def start(self, problem, seed):
        return {"rng": np.random.default_rng(seed), "best": (np.inf, np.full(problem.dim, 0.5))}

    def ask(self, state):
        assert "out" not in state
        state["out"] = state["rng"].normal(state["best"][1], 0.05, (6, len(BOX))).clip(0, 1)
        return state["out"]

    def tell(self, state, points, costs, violations):
        assert points.shape == state.pop("out").shape
        assert costs == pytest.approx([bowl(10 * x - 5) for x in points])
        state["best"] = min(
            state["best"], (costs.min(), points[costs.argmin()]), key=lambda b: b[0]
        )


OPTIMIZERS = [*registry.optimizer_names(), pytest.param(Strict(), id="plug-in")]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("out", [1, 8, 50])
def test_results_may_come_in_any_order(optimizer, out):
    search, rng = sk.Search(BOX, optimizer, budget=1200, seed=0), np.random.default_rng(0)
    waiting = [*search.ask(out)]
    assert len(waiting) == out
    while True:
        x = waiting.pop(rng.integers(len(waiting)))
        search.tell([bowl(x)], [x])
        if search.done:
            break
        waiting += [*search.ask(out - len(waiting))]
    assert (search.result.nfev, waiting) == (1200, [])
    assert search.result.fun < (1 if optimizer == "random" else 0.5)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_slow_evaluation_holds_up_no_other_worker(optimizer):
    count, others_are_done = [], threading.Event()

    def function(x):
        count.append(x)
        if len(count) == 12:
            assert others_are_done.wait(60)
        elif len(count) > 90:
            others_are_done.set()
        return bowl(x)

    with ThreadPoolExecutor(3) as threads:
        result = sk.minimize(
            function, BOX, optimizer, budget=100, executor=threads, asynchronous=True
        )
    assert result.nfev == len(count) == 100


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_point_that_was_never_asked_for_counts_and_is_learnt_from(optimizer):
    search = sk.Search(BOX, optimizer, budget=120, seed=0)
    search.tell([*map(bowl, search.ask())])
    search.tell(0.0, [1, 1, 1])
    while not search.done:
        search.tell([*map(bowl, points := search.ask())])
    assert (search.result.fun, search.result.nfev) == (0, 120)
    if optimizer == "foa":
        assert abs(points - 1).max() < 0.01


def test_points_are_matched_in_a_dict_space_and_after_printing():
    search = sk.Search({"a": (0, 1), "k": sk.Choice(["xy"])}, "pso", budget=3)
    first, second, third = search.ask(5)
    search.tell([1, 2], [third, first | {"a": float(f"{first['a']:.6g}")}])
    assert search.ask() == [second]
    search.tell([3])
    assert (search.done, search.result.x) == (True, third)


def test_a_search_ends_even_if_no_point_comes_back_as_asked():
    search = sk.Search(BOX, "pso", budget=30)
    while not search.done:
        search.tell([1.0], search.ask(1).round(1))
    assert search.result.nfev == 30


@pytest.mark.parametrize("name", registry.optimizer_names())
def test_a_search_can_be_pickled_at_any_step(name):
    search = sk.Search(BOX, name, budget=150, seed=0)
    while not search.done:
        points = search.ask()
        search = pickle.loads(pickle.dumps(search))
        search.tell([*map(bowl, points)])
    assert search.result.fun == sk.minimize(bowl, BOX, name, budget=150, seed=0).fun


@pytest.mark.parametrize(("slow", "said"), [(0.5, 1), (0.02, 0)])
def test_idle_workers_are_pointed_out_once(recwarn, slow, said):
    def function(x):
        time.sleep(slow if x[0] > 3.8 else 0.02)
        return bowl(x)

    with ThreadPoolExecutor(10) as threads:
        sk.minimize(function, BOX, "random", budget=60, seed=0, executor=threads)
    assert sum("asynchronous=True" in str(each.message) for each in recwarn) == said


KILLED = """
    import os, sys, time, psutil, swarmkit as sk
    main = psutil.Process()
    def cost(x):
        time.sleep(0.02 * x[0])
        with open("calls", "a") as log:
            print(*x, file=log)
        if os.path.getsize("calls") > int(sys.argv[1]):
            psutil.Process(main_id).kill()
        return x @ x
    main_id = os.getpid()
    options = {"workers": 3, "asynchronous": True, "journal": "run", "trust_journal": True}
    print(sk.minimize(cost, [(0, 1)] * 2, sys.argv[2], budget=80, **options).nfev)
"""


@pytest.mark.parametrize("name", ["auto", "pso"])
def test_a_kill_loses_only_the_evaluations_in_flight(python, tmp_path, name):
    assert python(KILLED, 1000, name).communicate(timeout=200)[0] == ""
    assert python(KILLED, 10**6, name).communicate(timeout=200)[0] == "80\n"
    assert len((tmp_path / "calls").read_text().splitlines()) <= 80 + 3
    assert set(sk.read_journal(tmp_path / "run")["segment"]) == {0}  # the same run went on
