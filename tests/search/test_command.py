"""An outside program as the objective."""

import json
import sys
from pathlib import Path

import pytest

import swarmkit as sk

SOLVER = """
import json, sys, time
case = json.load(open("case.json", encoding="utf-8"))
if case["a"] > 0.99:
    sys.exit("the mesh is inverted")
time.sleep(600 * (case["a"] < 0.01))
json.dump({"arguments": sys.argv[1:], **case}, open("out.json", "w"))
print("step 3 of run_2, cost:", f"{(case['a'] - 0.3) ** 2:.9E}".replace("E", "D"), "(see log4)")
"""
SPACE = {"a": (0, 1), "name": sk.Choice(["$(touch x); é"])}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("solver.py").write_text(SOLVER)
    Path("case.template").write_text('{"a": {{ a }}, "name": "{{ name }}"}', "utf-8")
    arguments = [sys.executable, "-S", "solver.py", "{{ name }}"]
    options = {"templates": {"case.json": "case.template"}, "folder": "runs"}
    return lambda **more: sk.Command(arguments, **options | more)


def test_the_last_number_is_the_cost_and_no_folder_is_left(command):
    result = sk.minimize(command(), SPACE | {"a": (0.1, 0.9)}, budget=12, seed=0)
    assert result.x["a"] == pytest.approx(0.3, abs=1e-3)
    assert not list(Path("runs").iterdir())


def test_values_arrive_exactly_and_as_text(command):
    def read(folder):
        return sk.Outcome(0.0, info=json.loads((folder / "out.json").read_text()))

    point = {"a": 0.1 + 0.2, "name": "$(touch x); é"}
    assert command(read=read)(point).info == point | {"arguments": [point["name"]]}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_keeps_its_folder_and_its_stderr(command, workers):
    options = {"x0": {"a": 1, "name": "$(touch x); é"}, "budget": 1, "workers": workers}
    with pytest.raises(RuntimeError, match=r"status 1.*the mesh is inverted"):
        sk.minimize(command(), SPACE, journal="run", **options)
    assert "inverted" in Path("run").read_text("utf-8")
    assert sk.minimize(command(), SPACE, journal="run", on_error="skip", **options).failures == 1
    assert "inverted" in sk.read_journal("run")["error"][0]
    assert len(list(Path("runs").glob("*/case.json"))) == 2


def test_a_timeout_ends_the_program(command):
    start = {"a": 0, "name": "$(touch x); é"}
    assert "timed out" in sk.minimize(command(), SPACE, x0=start, budget=1, timeout=1).message


def test_a_list_of_bounds_gives_x0_and_x():
    echo = [sys.executable, "-S", "-c", "print({{ x0 }} + sum({{ x }}))"]
    assert sk.Command(echo)([1.5, 2.0]) == 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sk.Command("solver case.in"), "a command is a list"),
        (lambda: sk.Command(["./absent"]), "not there"),
        (lambda: sk.Command([sys.executable, "{{ a"]), "cannot be read"),
        (
            lambda: sk.Command([sys.executable, "{{ b }}"])({"a": 1}),
            "'b' is undefined; there are a",
        ),
        (lambda: sk.Command([sys.executable], templates={"../x": __file__}), "inside"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((TypeError, ValueError, OSError), match=message):
        make()
