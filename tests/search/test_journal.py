"""Storing a search, and resuming it."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import swarmkit as sk
from swarmkit import registry

BOX = [(-5, 5)] * 2


class Model:
    """A sphere that counts its calls, and can be set to break without being another function."""

    def __init__(self, breaks_at=None, fails_below=-math.inf):
        self.calls, self.breaks_at, self.fails_below = [], breaks_at, fails_below

    def __call__(self, x):
        if len(self.calls) == self.breaks_at:
            raise KeyboardInterrupt
        self.calls.append(x.tolist())
        return 1 / 0 if x[0] < self.fails_below else float(x @ x)

    def __getstate__(self):
        return {}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def run(path):
    defaults = {"space": BOX, "optimizer": "lfoa", "budget": 103, "seed": 0, "journal": path}

    def run(function, **options):
        """A `Model` is trusted, so that it counts only the search's own evaluations."""
        trust = isinstance(function, Model) and options.get("journal", path) is not None
        return sk.minimize(function, **defaults | {"trust_journal": trust} | options)

    return run


@pytest.mark.parametrize("name", registry.optimizer_names())
def test_a_run_broken_twice_is_the_unbroken_run(run, name):
    options = {"optimizer": name, "x0": [0.1, 0.3], "maximize": True}
    whole, parts = Model(), [Model(27), Model(40), Model(), Model()]
    expected = run(whole, journal=None, **options)
    for part in parts[:2]:
        with pytest.raises(KeyboardInterrupt):
            run(part, **options)
    for part in parts[2:]:
        result = run(part, **options)
        assert np.array_equal(result.history, expected.history)
        assert np.array_equal(result.x, expected.x)
    assert [x for part in parts for x in part.calls] == whole.calls


KILLED = """
    import sys, threading, numpy as np, psutil, swarmkit as sk
    from concurrent.futures import ThreadPoolExecutor
    names, shift, tags = sys.argv[2:], np.ones(2), {"a", "b", "c"}
    killer = threading.Barrier(len(names), lambda: psutil.Process().kill())

    def search(name):
        calls, log = 0, open(f"{name}.log", "a")
        def cost(x):
            nonlocal calls
            calls += 1
            if calls == int(sys.argv[1]):
                killer.wait()
            print(x, file=log, flush=True)
            return ((x - shift) ** 2).sum() + len(tags)
        options = {"journal": name, "trust_journal": True}
        return sk.minimize(cost, [(-5, 5)] * 2, name, budget=90, **options).seed

    print(*ThreadPoolExecutor(len(names)).map(search, names))
"""


def test_runs_killed_twice_resume_in_fresh_processes(python, tmp_path):
    names = registry.optimizer_names()
    outputs = [
        python(KILLED, kill_at, *names).communicate(timeout=300)[0] for kill_at in (25, 33, 0)
    ]
    assert outputs[:2] == ["", ""]
    for name, seed in zip(names, map(int, outputs[2].split()), strict=True):
        unbroken = sk.minimize(lambda x: ((x - 1) ** 2).sum() + 3, BOX, name, budget=90, seed=seed)
        stored = sk.read_journal(tmp_path / name)["value"]
        assert stored.cummin().tolist() == unbroken.history.tolist()
        assert len((tmp_path / f"{name}.log").read_text().splitlines()) == 90


def test_a_file_cut_at_any_byte_resumes(run, path):
    expected = run(Model(), budget=25)
    content = path.read_bytes()
    for length in [0, 5, *range(40, len(content), 149)]:
        path.write_bytes(content[:length])
        stored, model = len(sk.read_journal(path)), Model()
        assert run(model, budget=25).fun == expected.fun
        assert len(model.calls) == 25 - stored
        assert sk.read_journal(path)["value"].cummin().tolist() == expected.history.tolist()


@pytest.mark.parametrize("name", registry.optimizer_names())
def test_extra_budget_is_a_new_segment_that_resumes_too(run, path, name):
    first, content = run(Model(), optimizer=name), path.read_bytes()
    extra = Model()
    longer = run(extra, optimizer=name, budget=200)
    assert (len(extra.calls), longer.nfev) == (97, 200)
    assert np.array_equal(longer.history[:103], first.history)
    assert sk.read_journal(path)["segment"].tolist() == [0] * 103 + [1] * 97
    path.write_bytes(content)
    with pytest.raises(KeyboardInterrupt):
        run(Model(30), optimizer=name, budget=200)
    assert np.array_equal(run(Model(), optimizer=name, budget=200).history, longer.history)


def test_a_new_segment_starts_from_the_best_points(run):
    near = sk.FOA(radius=1e-3)
    first, extra = run(Model(), optimizer=near, budget=500, x0=[0, 0]), Model()
    run(extra, optimizer=near, budget=540, x0=[0, 0])
    assert first.x.tolist() not in extra.calls
    assert np.abs(extra.calls[-20:]).max() < 0.02


def test_a_smaller_budget_follows_the_stored_plan(run):
    with pytest.raises(KeyboardInterrupt):
        run(Model(30))
    assert run(Model(0), budget=10).nfev == 30
    assert run(Model(), budget=45).nfev == 45
    assert run(Model()).fun == run(Model(), journal=None).fun


def test_a_release_that_proposes_other_points_keeps_what_is_stored(run, path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        run(Model(50))
    before, ask, model = sk.read_journal(path), sk.LFOA.ask, Model()
    monkeypatch.setattr(sk.LFOA, "ask", lambda self, state: ask(self, state) ** 2)
    result = run(model)
    assert (result.nfev, len(model.calls)) == (103, 53)
    assert sk.read_journal(path)[:50].equals(before)
    assert run(Model(0)).fun == result.fun <= before["value"].min()


def test_max_time_alone_goes_on_from_the_journal(run, path):
    first, second = (run(Model(), budget=None, max_time=0.1) for _ in range(2))
    assert first.nfev <= second.nfev == len(sk.read_journal(path))
    assert np.array_equal(second.history[: first.nfev], first.history)


def test_failures_are_stored_and_retried_on_request(run, path):
    failures = run(Model(fails_below=-1), on_error="skip").failures
    assert sk.read_journal(path)["error"].str.contains("ZeroDivision").sum() == failures > 0
    assert run(Model(0)).failures == failures
    mended = Model()
    result = run(mended, retry_failed=True)
    assert (result.failures, result.nfev, len(mended.calls)) == (0, 103, failures)
    assert result.fun == sk.read_journal(path)["value"].min(skipna=False)


def test_what_other_workers_finish_is_kept_when_one_raises(run, path):
    finished = []

    def solve(x):
        time.sleep(0.01 if x[0] == 5 else 0.1)
        return 1 / 0 if x[0] == 5 else finished.append(x[0]) or 1.0

    with ThreadPoolExecutor(3) as executor, pytest.raises(ZeroDivisionError):
        run(solve, executor=executor, x0=[5, 5])
    assert sorted(sk.read_journal(path)["x0"]) == sorted(finished) != []


def test_mid_run_it_can_be_read_but_not_written(run, path):
    def look(result):
        assert len(sk.read_journal(path)) == result.nfev
        with pytest.raises(OSError, match="locked by another run"):
            run(Model())

    assert run(Model(), callback=look).nfev == 103


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": [(-5, 6)] * 2}, "another space"),
        ({"optimizer": "ga"}, "another optimizer .LFOA"),
        ({"optimizer": sk.LFOA(step=1)}, "another optimizer"),
        ({"seed": 1}, "another seed"),
        ({"x0": [1, 1]}, "another x0"),
        ({"maximize": True}, "another direction"),
        ({"constraints": lambda x: x[0], "trust_journal": False}, "trust_journal=True"),
    ],
)
def test_another_search_is_refused_and_the_file_left_whole(run, path, change, message):
    run(Model())
    content = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        run(Model(0), **change)
    assert path.read_bytes() == content


def test_a_changed_function_needs_vouching_for(run):
    def shifted(shift):
        return lambda x: x[0] - shift

    run(shifted(1))
    with pytest.raises(ValueError, match=r"another function.*trust_journal=True"):
        run(shifted(2))
    assert run(shifted(2), trust_journal=True).nfev == 103
    with pytest.raises(ValueError, match="another function"):
        run(shifted(1))


def test_a_function_that_counts_its_calls_resumes_in_the_same_process(run):
    count = [0]

    def cost(x):
        count[0] += 1
        return x[0]

    run(cost)
    assert run(cost, budget=120).nfev == count[0] - 2 == 120


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "x,y", "not a swarmkit journal"),
        (lambda text: text.replace('"version":2', '"version":3'), "format version 3"),
        (lambda text: text.replace('"id":3,', "", 1), "line 8"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_left_whole(run, path, damage, message):
    run(Model())
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(ValueError, match=message):
        run(Model())
    assert path.read_text() == text


def test_the_table_holds_the_users_values_and_the_file_is_strict_json(run, path):
    space = {"value": sk.Int(1, 9), "kind": sk.Choice(["a", None, (1, 2)]), "rate": (0, 1)}
    start = {"value": 3, "kind": (1, 2), "rate": 0.25}
    run(lambda x: sk.Outcome(math.inf, [2.0], [0.0], {"mass": np.int8(3)}), space=space, x0=start)
    first = sk.read_journal(path).iloc[0].to_dict()
    rest = {"kind": "(1, 2)", "value_": math.inf, "violation": 2, "error": "", "segment": 0}
    assert first.pop("seconds") > 0
    assert first == start | rest | {"constraint_0": 2, "equality_0": 0, "mass": 3}
    for line in path.read_text().splitlines():
        json.loads(line, parse_constant=pytest.fail)
