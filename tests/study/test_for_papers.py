"""What a reviewer asks for: errors, targets, times, sweeps, outside solvers, enough repeats."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmkit as sk
from swarmkit.study.courses import TARGETS, shares

RAISED = sk.Objective(lambda x: 300 + x @ x, [(-1, 2)] * 2, "raised", optimum=300)
SOLVER = """
import scipy.optimize

def solve(f, bounds, budget, seed, popsize=5):
    scipy.optimize.differential_evolution(f, bounds, popsize=popsize, rng=seed)
"""


def test_tables_show_the_error_where_the_optimum_is_known():
    unknown = sk.Objective(RAISED.function, RAISED.space, "unknown")
    options = {"repeats": 3, "budget": 300, "workers": 1, "reference": "pso", "out": "out"}
    study = sk.compare([RAISED, unknown], ["pso", "random"], **options)
    summary, shown = study.summary(), pd.read_csv("out/tables/summary.csv")
    assert summary["error_mean"][:2].tolist() == pytest.approx(summary["mean"][:2] - 300, abs=1e-12)
    assert shown["mean"].tolist() == pytest.approx(
        [*summary["error_mean"][:2], *summary["mean"][2:]]
    )
    assert shown["of"].tolist() == ["error", "error", "value", "value"]
    for table in "summary", "reference", "means":
        lines = Path(f"out/tables/{table}.tex").read_text().splitlines()
        assert not any("300" in line for line in lines if line.startswith("raised"))
    assert "mean error" in Path("out/report.html").read_text("utf-8")


def test_the_share_of_targets_is_that_of_a_plain_count():
    study = sk.compare([RAISED, "ackley:2"], ["de", "random"], repeats=3, budget=500, workers=1)
    found, steps = shares(study), study.history.merge(study.runs.drop(columns="best"))
    for evaluation, row in found.iloc[::10].iterrows():
        last = steps[steps["evaluation"] <= evaluation].groupby(
            ["optimizer", "objective", "repeat"]
        )
        errors = last["best"].min() - last["optimum"].first()
        for label, share in row.items():
            assert share == pytest.approx(np.mean(errors[label].to_numpy()[:, None] <= TARGETS))


def test_sweeps_and_an_outside_solver_from_the_command_line(command):
    Path("mine.py").write_text(SOLVER)
    optimizers = "lfoa(step=[0.5, 3], population=[10, 30]),de=mine.py:solve(popsize=[4, 8])"
    optimizers += ",annealing(moves=['nudge']),mine.py:solve"
    sizes = "--repeats", 2, "--budget", 150, "--figures", 1
    command("compare", "sphere:2", "step:2", "--optimizers", optimizers, *sizes)
    runs = pd.read_csv("results/runs.csv")
    assert runs["optimizer"].unique().tolist() == [
        *(f"lfoa(step={step}, population={size})" for step in (0.5, 3) for size in (10, 30)),
        *("de(popsize=4)", "de(popsize=8)", "annealing(moves=['nudge'])", "mine.py:solve"),
    ]
    assert set(runs["evaluations"]) == {150}
    assert set(pd.read_csv("results/history.csv")["optimizer"]) == set(runs["optimizer"])
    swept = [f"sweep-{setting}" for setting in ("step", "population", "popsize")]
    stems = {"ranks", "targets", "times", *swept}
    stems |= {f"{kind}-sphere-2" for kind in ("curves", "final", *swept)}
    for form in "svg", "pdf":
        assert {path.stem for path in Path("results/figures").glob(f"*.{form}")} == stems
    assert Path("results/figures/ranks.pdf").read_bytes().startswith(b"%PDF")
    assert "--figures 2" in Path("results/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("optimizers", "message"),
    [
        ("lfoa(step=[1, -1])", "step: Input should be greater than 0"),
        ("lfoa(step=[1, 1])", "two optimizers are called"),
        ("mine.py:solve(size=3)", "called as solve"),
    ],
)
def test_bad_entries_are_refused_before_any_run(optimizers, message):
    Path("mine.py").write_text(SOLVER)
    with pytest.raises(ValueError, match=message):
        sk.compare("sphere:2", optimizers)


@pytest.mark.parametrize(("count", "repeats"), [(1, 10), (5, 10), (8, 11), (11, 12)])
def test_a_default_study_can_conclude(count, repeats):
    optimizers = f"random(population={[*range(2, 2 + count)]})"
    study = sk.compare("sphere:1", optimizers, budget=2, workers=1)
    assert study.runs["repeat"].nunique() == repeats
    assert "too few" not in study.verdict


@pytest.mark.filterwarnings("ignore:out held results")
def test_a_solvers_text_settings_and_late_imports_count_in_resuming(monkeypatch):
    Path("mine.py").write_text(
        "def solve(f, bounds, budget, seed, word):\n"
        "    import far_helper\n"
        "    f([len(word) * far_helper.SCALE])\n"
    )
    found = []
    for word, scale in ("a", 1), ("ab", 1), ("ab", 10):
        Path("far_helper.py").write_text(f"SCALE = {scale}")
        monkeypatch.delitem(sys.modules, "far_helper", raising=False)
        options = {"repeats": 1, "budget": 2, "workers": 1, "out": "out", "report": False}
        study = sk.compare("sphere:1(shift=False)", f"it=mine.py:solve(word={word})", **options)
        found += study.runs["best"].tolist()
    assert found == [1, 4, 400]
