from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmkit as sk
from swarmkit.study.imported import read_study


def read(text, history=None, maximize=False, **options):
    Path("runs.csv").write_text(text)
    Path("steps.csv").write_text(history or "")
    steps = Path("steps.csv") if history else None
    return read_study(Path("runs.csv"), maximize=maximize, history=steps, **options)


def test_report_of_our_own_runs_gives_the_same_tables_and_curves(command):
    optimizers = {"=a, b": "ga", "=A, B": "ga", "007": "pso"}
    sk.compare("ackley:2", optimizers, repeats=7, budget=60, workers=1, out="out")
    command("report", "out/runs.csv", "--minimize")
    summaries = [pd.read_csv(Path(folder, "summary.csv")) for folder in ("report", "out")]
    pd.testing.assert_frame_equal(*summaries, rtol=1e-14)  # pandas 2 can misread the last digit
    for name in ["tables/tests.csv", "figures/curves-ackley-2.svg"]:
        assert Path("report", name).read_bytes() == Path("out", name).read_bytes()


@pytest.mark.parametrize(("direction", "winner"), [("--minimize", "A"), ("--maximize", "B")])
def test_direction_decides_the_winner(command, direction, winner):
    rows = [f"{label};{run};{run + lead},5" for run in range(8) for lead, label in enumerate("AB")]
    Path("other.csv").write_text("\n".join(["Algorithm;Run;Fitness", *rows]))
    printed = command("report", "other.csv", direction)
    assert f"{winner} has the best mean rank and is better than" in printed
    assert pd.read_csv("report/summary.csv")["mean"].tolist() == [4, 5]
    assert not list(Path("report/figures").glob("curves*"))


def test_runs_that_share_no_repeat_are_paired_in_order_with_their_histories():
    study = read(
        "method,seed,score\na,11,5\na,12,6\nb,21,7\nb,22,8\n",
        "method,seed,nfev,score\nb,22,30,2\nb,22,10,1\nb,22,20,8\nc,1,1,1\n",
        maximize=True,
    )
    assert study.tests()["n"].tolist() == [2]
    steps = study.history[["optimizer", "repeat", "evaluation", "best"]].to_numpy().tolist()
    assert steps == [["b", 1, 10, 1], ["b", 1, 20, 8], ["b", 1, 30, 8]]


def test_columns_can_be_named():
    columns = {"optimizer": "who", "best": "cost", "objective": "case"}
    study = read("case,who,cost,score\nf,a,1,9\nf,b,2,8\n", columns=columns)
    assert study.within["f"].ranks == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objective,who,best\nf,a,1\n", "--column optimizer=NAME"),
        ("optimizer,cost,score\na,1,2\n", "each of 'cost', 'score' may be the best"),
        ("case,optimizer,best\nf,a,1\ng,a,2\n", "--column objective=NAME"),
        ("optimizer,repeat,best\na,1,1\na,1,2\n", "row 3 has the same optimizer, repeat"),
        ("optimizer,repeat,best\nga,1,1\nGA.,2,2\n", "'ga', 'GA.' in rows 2, 3 look like one"),
        ("optimizer,repeat,best\na,1,1\n,2,2\n", "row 3 has no optimizer"),
        ("optimizer,repeat,best\na,1,1\na,2,2\na,3,oops\n", "'oops' in row 4"),
    ],
)
def test_doubtful_tables_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_report_never_overwrites_its_input(command):
    Path("summary.csv").write_text("optimizer,best\na,1\n")
    printed = command("report", "summary.csv", "--minimize", "--out", ".", status=1)
    assert "would overwrite" in printed


def design(**factors):
    index = pd.MultiIndex.from_product([*factors.values()], names=[*factors])
    rng = np.random.default_rng(0)
    measured = {"best": rng.random(len(index)), "seconds": rng.random(len(index)).round(2)}
    return pd.DataFrame(measured, index).reset_index()


@pytest.mark.parametrize("runs", ["numbered", "all different", "absent"])
@pytest.mark.parametrize("column", [{"metric": ["accuracy", "loss"]}, {"radius": [0.5, 2, 8]}])
def test_rows_that_a_column_tells_apart_are_not_pooled(column, runs):
    table = design(problem=[10, 20], **column, algorithm=["A", "B"], run=range(6))
    table = table.assign(run=table.index) if runs == "all different" else table
    text = table.drop(columns=["run"] * (runs == "absent")).iloc[1:].to_csv(index=False)
    (name,) = column
    with pytest.raises(ValueError, match=f"differ in '{name}',"):
        read(text)
    study = read(text, columns={"objective": f"problem,{name}"})
    assert len(study.within) == 2 * len(column[name])
    assert f"problem=10, {name}={column[name][0]}" in study.within


def test_variants_of_one_optimizer_are_not_pooled():
    table = design(problem=["f"], population=[20, 40], algorithm=["A", "B"], run=range(5))
    table = table.query("algorithm == 'A' or population == 20").drop(columns="run")
    with pytest.raises(ValueError, match="differ in 'population'"):
        read(table.to_csv(index=False))
    assert len(read(table.to_csv(index=False), drop=["population"]).optimizers) == 2


def test_measured_columns_and_those_of_a_repeat_stop_nothing():
    table = design(problem=["f", "g", "h"], algorithm=["A", "B"], run=range(10))
    table = table.assign(converged=table["best"] < 0.8, instance=100 + table["run"], budget=500)
    assert len(read(table.to_csv(index=False)).within) == 3
