import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import swarmkit as sk

OBJECTIVES = ["quartic:3", "objectives.py:noisy", "uses.py:f", "rvm:wine"]
OPTIMIZERS = ["lfoa", "objectives.py:Darts"]


@pytest.fixture
def same_as_here(own_file):
    """Check that a study on other processes, which cannot see its files, gives our numbers."""
    sibling = f"sibling_{own_file.parent.name}"
    Path(f"{sibling}.py").write_text("def square(x):\n    return float(x @ x)\n")
    Path("uses.py").write_text(f"from {sibling} import square as f\nf.bounds = [(-1, 2)] * 2\n")

    def check(**where):
        there = sk.compare(OBJECTIVES, OPTIMIZERS, repeats=3, budget=30, **where)
        here = sk.compare(OBJECTIVES, OPTIMIZERS, repeats=3, budget=30, workers=1)
        assert "error" not in here.runs
        pd.testing.assert_frame_equal(
            *(study.runs.drop(columns="seconds") for study in (here, there)), check_exact=True
        )
        assert here.history.equals(there.history)
        assert here.scored["rvm:wine"].equals(there.scored["rvm:wine"])

    return check


def test_workers_give_the_same_numbers(same_as_here):
    same_as_here(workers=2)


def test_dask_gives_the_same_numbers(same_as_here, tmp_path):
    distributed = pytest.importorskip("distributed")
    elsewhere = tmp_path / "cluster"
    elsewhere.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(elsewhere)
        cluster = distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
    with cluster:
        same_as_here(scheduler=cluster.scheduler_address)
        assert cluster.status.name == "running"


def test_a_run_that_kills_its_worker_fails_alone(own_file, monkeypatch):
    settings = {"objectives": "sphere:2", "repeats": 60, "budget": 20}
    safe = sk.compare(optimizers="a=objectives.py:Darts", workers=1, **settings).runs
    monkeypatch.setenv("FATAL_SEED", str(safe["seed"][20]))
    with pytest.warns(UserWarning, match="1 of 60 runs failed.*repeat 20.*worker process died"):
        runs = sk.compare(optimizers="a=objectives.py:Fatal", workers=2, **settings).runs
    assert runs["best"].dropna().equals(safe["best"].drop(20))


def test_an_objective_that_cannot_travel_is_named():
    lock = threading.Lock()
    locked = sk.Objective(lambda x: lock.locked(), [(0, 1)], "locked")
    with pytest.raises(TypeError, match=r"locked cannot be sent .* one worker"):
        sk.compare(locked, "ga", workers=2)


def test_a_split_scores_each_width_once_even_across_a_resume():
    settings = {"repeats": 1, "budget": 60, "workers": 1, "out": "out", "report": False}
    sk.compare("rvm:wine", ["random"], **settings)
    study = sk.compare("rvm:wine", ["random", "ga", "pso"], **settings)
    stored = pd.read_json("out/store.jsonl", lines=True)["widths"].dropna().map(len)
    assert stored.sum() == len(study.scored["rvm:wine"]) < 180


def test_a_scripts_own_typed_optimizer_reaches_the_workers():
    script = (
        "import swarmkit as sk\n"
        "class State: pass\n"
        "class Middle(sk.Optimizer[State]):\n"
        "    def start(self, problem, seed): return State()\n"
        "    def ask(self, state): return [[0.5, 0.5]]\n"
        "    def tell(self, *scores): pass\n"
        "runs = sk.compare('sphere:2', [Middle()], repeats=2, budget=3, workers=2).runs\n"
        "assert list(runs['evaluations']) == [3, 3]"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
