import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import swarmkit as sk
from swarmkit.study import plan
from swarmkit.study.store import open_store

pytestmark = pytest.mark.filterwarnings("error")

STORE = Path("out/store.jsonl")
OWN = {"objectives": "objectives.py:bowl", "optimizers": ["objectives.py:Darts", "ga"]}


def run(**changes):
    """The study, and how many runs it had to make."""
    before = STORE.read_bytes().count(b"\n") if STORE.exists() else 1
    settings = OWN | {"repeats": 2, "budget": 40, "workers": 1, "out": "out", "report": False}
    study = sk.compare(**settings | changes)
    return study, len(STORE.read_bytes().splitlines()) - before


def test_only_new_runs_are_made(own_file):
    first, made = run()
    assert made == 4
    again, made = run()
    assert made == 0
    assert again.runs.equals(first.runs)
    assert again.history.equals(first.history)
    assert run(repeats=3)[1] == 2
    own_file.write_text(own_file.read_text() + "\nclass More(Darts):\n    size: int = 3\n")
    assert run(repeats=3, optimizers=["objectives.py:More", *OWN["optimizers"]])[1] == 3


@pytest.mark.parametrize(
    ("edit", "changes", "stale"),
    [
        (("CENTRE = 1.0", "CENTRE = 2.0"), {}, 4),
        (("** 2", "** 4"), {}, 4),
        (("(-5, 5)", "(-6, 6)"), {}, 4),
        (("state.dim))", "state.dim)) / 2"), {}, 2),
        (("", ""), {"optimizers": ["objectives.py:Darts", "ga=ga(population=8)"]}, 2),
        (("", ""), {"budget": 41}, 4),
        (("", ""), {"seed": 1}, 4),
    ],
)
def test_stale_runs_are_neither_reused_nor_lost(own_file, edit, changes, stale):
    first, _ = run()
    source, table = own_file.read_text(), Path("out/runs.csv").read_bytes()
    own_file.write_text(source.replace(*edit))
    with pytest.warns(UserWarning, match="not reused, and are now in out.earlier-1"):
        assert run(**changes)[1] == stale
    assert Path("out/earlier-1/runs.csv").read_bytes() == table
    own_file.write_text(source)
    with pytest.warns(UserWarning, match="earlier-2"):
        back, made = run()
    assert made == 0
    assert back.runs.equals(first.runs)


def test_another_version_makes_runs_stale(own_file, monkeypatch):
    run()
    monkeypatch.setitem(plan.versions(), "swarmkit", "99")
    with pytest.warns(UserWarning, match="not reused"):
        assert run()[1] == 4


def test_a_line_cut_short_costs_only_its_run(own_file):
    first, _ = run()
    STORE.write_bytes(STORE.read_bytes()[:-25])
    Path("out/runs.csv").unlink()
    second, made = run()
    assert made == 1
    assert second.history.equals(first.history)
    assert run()[1] == 0


def test_a_store_of_another_format_is_refused_untouched(own_file):
    run()
    newer = STORE.read_text().replace('"version": 1', '"version": 2')
    STORE.write_text(newer)
    with pytest.raises(ValueError, match="not a study store of version 1"):
        run()
    assert STORE.read_text() == newer


def test_two_studies_cannot_share_a_folder_at_once(own_file):
    run()
    with open_store(Path("out")), pytest.raises(OSError, match="another study is running"):
        run()


SLOW = """
import os, time

def slow(x):
    time.sleep(float(os.getenv("PAUSE", 0)))
    return float(x @ x)

slow.bounds = [(-5, 5)] * 2
"""


def test_a_killed_study_resumes_to_the_same_results(monkeypatch):
    Path("slow.py").write_text(SLOW)
    arguments = "compare slow.py:slow --optimizers ga,pso --repeats 10 --budget 40 --out out"
    with monkeypatch.context() as patch:
        patch.setenv("PAUSE", "0.005")
        command = [sys.executable, "-m", "swarmkit", *arguments.split(), "--workers", "2"]
        with subprocess.Popen(command) as process:
            while not STORE.exists() or STORE.read_bytes().count(b"\n") < 3:
                assert process.poll() is None
                time.sleep(0.01)
            process.kill()
    settings = {"objectives": "slow.py:slow", "optimizers": ["ga", "pso"], "repeats": 10}
    resumed, made = run(**settings)
    unbroken, _ = run(**settings, out="other")
    assert 0 < made <= 18
    pd.testing.assert_frame_equal(*(s.runs.drop(columns="seconds") for s in (resumed, unbroken)))
    assert Path("out/history.csv").read_bytes() == Path("other/history.csv").read_bytes()
