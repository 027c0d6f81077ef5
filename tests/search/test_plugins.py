"""The registry, a third party's package, and importing from an awkward place."""

import dataclasses
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import objectives
import swarmkit as sk
from swarmkit import registry, testing

PLUGIN = """
import numpy as np
import swarmkit as sk

class Darts(sk.Optimizer):
    def start(self, problem, seed):
        return np.random.default_rng(seed), (max(problem.batch, 7), problem.dim)
    def ask(self, state):
        return state[0].random(state[1])
    def tell(self, state, points, costs, violations):
        pass

def valley(dim=2, seed=0):
    return sk.Objective(lambda x: np.abs(x).sum(), [(-1, 2)] * dim, "valley")
"""
ENTRY_POINTS = """
[swarmkit.optimizers]
darts = darts:Darts
[swarmkit.objectives]
valley = darts:valley
"""


def test_an_installed_plugin_is_found_from_the_command_line(python, tmp_path):
    site = tmp_path / "site"
    (metadata := site / "darts-1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: darts\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    (site / "darts.py").write_text(PLUGIN)
    process = python(
        "from swarmkit.cli import main; main()",
        *["compare", "valley:3", "--optimizers", "darts,pso", "--repeats", "2", "--budget", "50"],
        *["--workers", "1", "--out", "out"],
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    process.communicate()
    assert process.returncode == 0
    assert (tmp_path / "out" / "runs.csv").read_text().count(",darts,") == 2


@pytest.fixture
def darts():
    namespace = {}
    exec(PLUGIN, namespace)
    return namespace["Darts"]


def test_a_plain_numpy_optimizer_passes_the_contract(darts):
    testing.check_optimizer(darts)
    assert sk.minimize(lambda x: x[0], [(0, 1)], darts(), seed=0).fun < 0.01


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda self, state: 2 * state[0].random(state[1]), "outside the unit cube"),
        (lambda self, state: np.full(state[1], np.nan), "NaN"),
        (lambda self, state: np.zeros(state[1][1]), "the shape"),
        (lambda self, state: np.zeros((0, state[1][1])), "the shape"),
        (lambda self, state: np.zeros(state[1]), "two seeds"),
        (lambda self, state: np.random.default_rng().random(state[1]), "one seed"),
        (lambda self, state: state[0].random((3, state[1][1])), "128 were wanted"),
    ],
)
def test_the_contract_catches_a_faulty_optimizer(darts, ask, message):
    darts.ask = ask
    with pytest.raises((AssertionError, ValueError), match=message):
        testing.check_optimizer(darts)


def test_registering_an_objective(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})

    @objectives.register("slope")
    def slope(dim=1, seed=0):
        return sk.Objective(np.sum, [(0, 1)] * dim)

    assert {"slope", "rvm"} <= {*objectives.names()}
    assert objectives.get("slope", dim=3)([1, 2, 3]) == 6
    with pytest.raises(ValueError, match="already named 'rvm'"):
        objectives.register("rvm", slope)
    with pytest.raises(TypeError, match="returns an Objective"):
        objectives.register("made", slope())
    with pytest.raises(ValueError, match=r"'slop'; there are .*slope"):
        objectives.get("slop")


def test_a_users_objectives_file_breaks_only_look_ups_by_name(python, tmp_path):
    (tmp_path / "objectives.py").write_text("raise SystemExit('it was run')")
    process = python("""
        import swarmkit as sk, swarmkit.registry
        print(sk.minimize(sum, [(0, 1)], "pso", budget=5).nfev)
        try:
            swarmkit.registry.objective("rastrigin")
        except ValueError as error:
            print(error)
    """)
    count, message = process.communicate()[0].splitlines()
    assert count == "5"
    assert "objectives.py shadows the installed package" in message


def test_it_runs_where_nothing_can_be_written_and_changes_nothing(python, tmp_path):
    # A file in the place of each cache folder stops even an administrator from writing there.
    copy = tmp_path / "swarmkit"
    shutil.copytree(Path(sk.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(copy / "py.typed"))
    before = {*tmp_path.rglob("*"), tmp_path / "script.py"}
    script = """
        import logging, multiprocessing, sys, swarmkit as sk
        assert sk.minimize(sum, [(0, 1)], "random", budget=5).nfev == 5
        assert not logging.root.handlers and not multiprocessing.get_start_method(allow_none=True)
        assert not {"sklearn", "pandas", "matplotlib", "rich", "loky"} & {*sys.modules}
    """
    process = python(script, env=os.environ | nowhere, stderr=subprocess.STDOUT)
    assert (process.communicate()[0], process.returncode) == ("", 0)
    assert {*tmp_path.rglob("*")} == before


class Echo(sk.Optimizer):
    """Proposes the same points in the user's coordinates, and keeps what it is told."""

    user_coordinates = True

    def start(self, problem, seed):
        HEARD[:] = [problem.lower.tolist(), problem.upper.tolist()]

    def ask(self, state):
        return np.array([[0.0, 0, 1], [1e-200, -2, 3.4]])

    def tell(self, state, points, costs, violations):
        HEARD.append(points.tolist())


HEARD = []


def test_the_users_coordinates_keep_every_digit():
    space = [(-7, 9), sk.Float(np.exp(-4), 1, log=True), sk.Int(1, 3)]
    result = sk.minimize(sum, space, Echo(), budget=3, x0=[3e-99, 1, 2], keep_trials=True)
    assert HEARD == [[-7, -4, 0.5], [9, 0, 3.5], [[3e-99, 0, 2], [1e-200, -2, 3.4]]]
    assert result.trials.loc[1, ["x0", "x1", "x2"]].tolist() == [1e-200, np.exp(-2), 3]
    with pytest.raises(ValueError, match="outside the bounds"):
        sk.minimize(sum, [(0, 1)] * 3, Echo())


def test_an_author_is_told_of_a_dependence_on_the_origin():
    class InTheCube(sk.GWO):
        user_coordinates = False

        def start(self, problem, seed):
            cube = {"lower": np.zeros(problem.dim), "upper": np.ones(problem.dim)}
            return super().start(dataclasses.replace(problem, **cube), seed)

    with pytest.warns(UserWarning, match="depend on where the origin is.*user_coordinates = True"):
        testing.check_optimizer(InTheCube())
