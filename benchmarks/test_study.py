"""Studies: two cores against one, the time outside the runs, and each command as a process."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import pytest

import swarmkit as sk

OWN_FILE = """
import math

def rastrigin(x):
    return sum(v * v + 10 - 10 * math.cos(2 * math.pi * v) for v in x.tolist())

rastrigin.bounds = [(-4.12, 6.12)] * 10
"""

# What a researcher would write by hand. It keeps no history and cannot resume.
PEER_STUDY = """
import sys

import joblib
import pandas as pd
from own import rastrigin

class Problem:
    def fitness(self, x):
        return [rastrigin(x)]

    def get_bounds(self):
        return tuple(zip(*rastrigin.bounds))

def with_pygmo(name, seed):
    import pygmo
    algorithm = pygmo.algorithm({"pso": pygmo.pso, "ga": pygmo.sga}[name](gen=99, seed=seed))
    return name, seed, algorithm.evolve(pygmo.population(Problem(), 20, seed=seed)).champion_f[0]

def with_pymoo(name, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.optimize import minimize
    from pymoo.problems.functional import FunctionalProblem
    problem = FunctionalProblem(10, rastrigin, xl=-4.12, xu=6.12)
    algorithm = {"pso": PSO, "ga": GA}[name](pop_size=20)
    return name, seed, minimize(problem, algorithm, ("n_eval", 2000), seed=seed).F[0]

run, repeats = joblib.delayed(globals()["with_" + sys.argv[1]]), int(sys.argv[2])
rows = joblib.Parallel(2)(run(name, seed) for name in ("pso", "ga") for seed in range(repeats))
pd.DataFrame(rows).to_csv("peer.csv")
"""


@pytest.fixture(autouse=True, scope="module")
def compiled():
    """Fill numba's cache, so that no case needs a round to warm up."""
    sk.compare(["rvm:wine", "classic:2"], repeats=1, budget=60, workers=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_FILE)
    (tmp_path / "peer.py").write_text(PEER_STUDY)


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def command(line):
    """A call of `swarmkit LINE`, each time with a new folder."""
    return lambda: python("-m", "swarmkit", *line.split(), "--out", tempfile.mkdtemp(dir="."))


def script(arguments, out=None):
    """A process that calls `compare` without the report."""
    code = f"import sys, swarmkit; swarmkit.compare({arguments}, out=sys.argv[1], report=False)"
    return lambda: python("-c", code, out or tempfile.mkdtemp(dir="."))


@pytest.mark.large
@pytest.mark.parametrize(
    "study",
    ["rvm:wine", "rvm:vehicle --repeats 2 --budget 60", "own.py:rastrigin --repeats 500"],
)
def test_two_cores_against_one(race, study):
    one = command(f"compare {study} --workers 1")
    race(command(f"compare {study} --workers 2"), {"one core": one}, rounds=1, warmup=0)


@pytest.mark.large
@pytest.mark.parametrize(
    ("objective", "workers"), [("rastrigin:10", 1), ("rastrigin:10", 2), ("own.py:rastrigin", 2)]
)
def test_time_outside_5000_short_runs(race, figure, objective, workers):
    """As a share of the cores' time: of a whole process, and of a call in a warm one."""
    arguments = f"{objective!r}, repeats=1000, workers={workers}"
    whole = race(script(arguments, "whole"), rounds=1, warmup=0)["swarmkit"]
    start = time.perf_counter()
    sk.compare(objective, repeats=1000, workers=workers, out="call", report=False)
    call = time.perf_counter() - start
    seconds = {name: pd.read_csv(f"{name}/runs.csv")["seconds"] for name in ("whole", "call")}
    figure(
        median_run_ms=1000 * seconds["call"].median(),
        outside_in_a_process=1 - seconds["whole"].sum() / workers / whole,
        outside_in_a_call=1 - seconds["call"].sum() / workers / call,
    )


@pytest.mark.parametrize(
    ("repeats", "rivals"),
    [(15, "pygmo pymoo"), pytest.param(500, "pygmo", marks=pytest.mark.large)],
)
def test_study_beside_a_joblib_script(race, repeats, rivals):
    names = rivals.split()
    peers = {name: lambda name=name: python("peer.py", name, repeats) for name in names}
    ours = script(f"'own.py:rastrigin', ['pso', 'ga'], repeats={repeats}, workers=2")
    race(ours, peers, rounds=1, warmup=0)


@pytest.mark.parametrize(
    "line",
    [
        "compare rastrigin:10",
        "compare rvm:wine",
        pytest.param("compare classic:30 --repeats 10 --budget 30000", marks=pytest.mark.large),
        pytest.param(
            "compare cec2022:10 --optimizers gwo,woa,abc,lshade,lfoa,auto"
            " --repeats 30 --budget 20000",
            marks=pytest.mark.large,
        ),
        pytest.param("paper --repeats 1 --budget 10", marks=pytest.mark.large),
    ],
)
def test_command(race, line):
    race(command(line), rounds=1, warmup=0)


def test_command_list(race):
    race(lambda: python("-m", "swarmkit", "list"), rounds=3)


@pytest.mark.parametrize(
    "objectives", ["sphere:10", pytest.param("classic:10", marks=pytest.mark.large)]
)
def test_command_report(race, objectives):
    sk.compare(objectives, repeats=30, workers=1, out="study", report=False)
    race(command("report study/runs.csv --minimize"), rounds=2, warmup=0)


@pytest.mark.large
def test_command_report_on_100000_runs(race):
    labels = {"objective": range(1000), "optimizer": [*"abcdefghij"], "repeat": range(10)}
    runs = pd.MultiIndex.from_product(labels.values(), names=[*labels]).to_frame()
    runs.assign(best=np.random.default_rng(0).random(len(runs))).to_csv("many.csv", index=False)
    race(command("report many.csv --minimize"), rounds=1, warmup=0)


@pytest.mark.large
def test_first_command(race, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    race(command("compare rvm:wine"), rounds=1, warmup=0)
