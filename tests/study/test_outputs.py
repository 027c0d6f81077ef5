"""No command loses a file of the user's."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from swarmkit._core.outputs import Outputs
from swarmkit.study import publish

RELEASED = Path(__file__).parents[1] / "released"
COMPARE = "compare sphere:2 --optimizers pso,random --repeats 2 --budget 20 --workers 1 --out ."
REPORT = "report other.csv --minimize --out ."
TUNE = "tune table.csv --budget 2"


def files():
    visible = (
        path for path in Path().rglob("*") if path.is_file() and not path.name.endswith(".lock")
    )
    return {path.as_posix(): path.read_bytes() for path in visible}


def put(name, text="the user's own\n"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture(autouse=True)
def tables(in_own_folder):
    put("other.csv", "optimizer,repeat,best\na,1,1\na,2,2\nb,1,3\nb,2,4\n")
    x = np.random.default_rng(0).normal(size=40)
    pd.DataFrame({"x": x, "fault": x > 0}).to_csv("table.csv", index=False)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *((line, name) for line in (COMPARE, REPORT) for name in ("report.html", "summary.csv")),
        (REPORT, "figures/ranks.svg"),
        (COMPARE, "tables/tests.tex"),
        (COMPARE, "runs.csv"),
        (COMPARE, "history.csv"),
        (f"{TUNE} --out pumps.npz", "pumps.html"),
        (f"{TUNE} --out analysis.py", "analysis.py"),
    ],
)
def test_a_users_file_stops_the_command_and_nothing_moves(command, line, name):
    put(name)
    put("figures/mine.svg")
    before = files()
    assert f"{Path(name)} was not written by swarmkit" in command(*line.split(), status=1)
    assert {name: data for name, data in files().items() if name != "store.jsonl"} == before


@pytest.mark.parametrize(("line", "name"), [(COMPARE, "tables/summary.tex"), (TUNE, "model.html")])
def test_our_files_are_replaced_until_they_are_edited(command, line, name):
    for _ in range(2):
        assert "Warning" not in command(*line.split())
    put(name, Path(name).read_text("utf-8") + "a remark")
    assert "has been edited" in command(*line.split(), status=1)
    assert Path(name).read_text("utf-8").endswith("a remark")


def test_an_input_is_never_an_output(command):
    command(*COMPARE.split())
    before = files()
    arguments = "tables/summary.csv", "--minimize", "--out", "."
    assert "would overwrite" in command("report", *arguments, status=1)
    assert files() == before
    shutil.copy("table.csv", "history.csv")
    assert "would overwrite" in command("compare", "history.csv", "--out", ".", status=1)


def test_only_our_own_stale_results_move(command):
    command(*COMPARE.split())
    put("figures/mine.svg")
    before = files()
    assert "earlier-1" in command(*COMPARE.split(), "--seed", "1")
    assert files()["figures/mine.svg"] == before["figures/mine.svg"]
    assert files()["earlier-1/figures/ranks.svg"] == before["figures/ranks.svg"]


@pytest.mark.parametrize("line", [COMPARE, REPORT])
def test_a_folder_that_the_release_wrote_is_reused_and_loses_nothing(command, line):
    shutil.copytree(RELEASED / "report", ".", dirs_exist_ok=True)
    put("tables/mine.csv")
    before = files()
    command(*line.split())
    after = files()
    assert after["store.jsonl"].startswith(before.pop("store.jsonl"))
    assert after["tables/mine.csv"] == before["tables/mine.csv"]
    assert all(
        data in (after.get(name), after.get(f"earlier-1/{name}")) for name, data in before.items()
    )


@pytest.mark.parametrize("name", ["predictions.csv", "predictions.xlsx"])
def test_outputs_that_no_ledger_lists_are_set_aside(command, name):
    for _ in range(2):
        Path(".swarmkit-outputs").unlink(missing_ok=True)
        command(*TUNE.split())
        command("predict", "model.npz", "table.csv", "--out", name)
    assert {"earlier-1/model.npz", "earlier-1/model.html", f"earlier-2/{name}"} <= set(files())


def test_a_workbook_is_neither_replaced_nor_written_short(command):
    command(*TUNE.split())
    Workbook().save("book.xlsx")
    predict = "predict", "model.npz", "table.csv", "--out"
    assert "not written by swarmkit" in command(*predict, "book.xlsx", status=1)
    put("table.csv", f"x,note\n1,short\n2,{'a' * 40_000}\n")
    printed = command(*predict, "new.xlsx", "--keep", "note", status=1)
    assert "row 3 of column 'note' has 40,000 characters" in printed
    assert not Path("new.xlsx").exists()


def test_a_failure_halfway_leaves_every_earlier_file(command, monkeypatch):
    command(*REPORT.split())
    put("other.csv", "optimizer,repeat,best\nc,1,1\nd,1,2\n")
    before = files()

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(publish, "page", full_disk)
    command(*REPORT.split(), status=1)
    assert files() == before


@pytest.mark.skipif(sys.platform == "win32", reason="has neither modes nor SIGTERM")
def test_the_mode_stays_and_sigterm_leaves_no_draft():
    for text in "first", "second":
        with Outputs(Path()) as outputs:
            outputs.write("a.txt", text)
        if text == "first":
            Path("a.txt").chmod(0o600)
    assert Path("a.txt").stat().st_mode & 0o777 == 0o600
    before = files()
    script = """if True:
        import pathlib, signal
        from swarmkit._core.outputs import Outputs
        with Outputs(pathlib.Path()) as outputs:
            outputs.write("a.txt", "third")
            signal.raise_signal(signal.SIGTERM)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 128 + signal.SIGTERM
    assert files() == before


@pytest.mark.parametrize("text", ["objective,A\nF1,1 ± 2\n", "evaluation,A\n1,0.5\n"])
def test_a_users_table_of_results_is_not_taken_for_ours(command, text):
    command(*TUNE.split())
    Path("mine.csv").write_text(text, "utf-8")
    printed = command("predict", "model.npz", "table.csv", "--out", "mine.csv", status=1)
    assert "not written by swarmkit" in printed


def test_a_report_that_no_ledger_lists_is_set_aside(command):
    for _ in range(2):
        Path("results/.swarmkit-outputs").unlink(missing_ok=True)
        command("compare", "sphere:1", "--repeats", 2, "--budget", 30, "--workers", 1)
    assert {"means.csv", "means.tex", "targets.csv"} <= {
        path.name for path in Path("results/earlier-1/tables").iterdir()
    }
