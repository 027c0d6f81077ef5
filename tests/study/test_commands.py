import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import objectives
from swarmkit.tables import bundled

QUICK = ["--repeats", 2, "--budget", 30, "--workers", 1]


def test_compare_on_wine_shows_each_optimizers_test_accuracy(command):
    printed = command("compare", "rvm:wine", *QUICK)
    runs, summary = pd.read_csv("results/runs.csv"), pd.read_csv("results/summary.csv")
    assert list(runs.columns[:6]) == [
        "objective",
        "optimizer",
        "repeat",
        "best",
        "evaluations",
        "holdout",
    ]
    assert summary["optimizer"].tolist() == ["lfoa", "foa", "ga", "pso", "random"]
    assert "mean test accuracy" in printed
    assert "10/10" in printed
    assert "too few to conclude" in printed
    for label, accuracy in runs.groupby("optimizer")["holdout"].mean().items():
        assert re.search(rf"^{label} +\S+ +{accuracy:.4f}", printed, re.MULTILINE)
    run = runs.iloc[-1]
    split, width = objectives.get("rvm", "wine", seed=run["instance_seed"]), json.loads(run["x"])
    assert [split(width), split.holdout(width)] == pytest.approx([run["best"], run["holdout"]])
    kinds = {path.stem.partition("-")[0] for path in Path("results/figures").iterdir()}
    assert kinds == {"curves", "final", "widths", "holdout", "ranks", "times"}
    assert len(pd.read_csv("results/tables/holdout_tests.csv")) == 10


def test_a_table_is_read_with_its_options_and_changed_data_is_not_reused(command):
    features, labels = bundled.load("wine")
    table = pd.DataFrame(features[:, :3], columns=list("abc")).assign(kind=labels, d=features[:, 6])
    arguments = ["compare", "my.csv", "--target", "kind", "--drop", "b", "--separator", "|"]
    arguments += ["--optimizers", "ga", *QUICK]
    table.to_csv("my.csv", sep="|", index=False)
    command(*arguments)
    assert pd.read_csv("results/runs.csv")["holdout"].mean() > 0.7
    table.loc[5, "b"] += 1
    table.to_csv("my.csv", sep="|", index=False)
    assert "2 of 2 runs are already stored" in command(*arguments)
    table.loc[5, "a"] += 1
    table.to_csv("my.csv", sep="|", index=False)
    assert "were not reused" in command(*arguments)


def test_study_toml_works_from_any_folder_and_options_override_it(command, own_file):
    Path("lab").mkdir()
    own_file.rename("lab/objectives.py")
    Path("lab/study.toml").write_text(
        """
        objectives = [{use = "objectives.py:unbounded", label = "线", bounds = [[4, 5]]}]
        optimizers = ["ga", {use = "objectives.py:Darts", label = "[bold]darts", size = 3}]
        repeats = 4
        budget = 20
        reference = "ga"
        workers = 1
        """,
        "utf-8-sig",
    )
    assert "[bold]darts" in command("compare", "lab/study.toml", "--repeats", 3)
    runs = pd.read_csv("lab/results/runs.csv")
    assert runs["optimizer"].tolist() == ["ga"] * 3 + ["[bold]darts"] * 3
    assert set(runs["objective"]) == {"线"}
    assert runs["best"].between(4, 5).all()
    assert Path("lab/results/tables/reference.tex").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('objectives = ["sphere"]\nrepeat = 3', "repeat: no such setting"),
        ('objectives = ["sphere"]\nbudget = 0', "budget: Input should be greater than 0"),
        ("objectives = [{label = 'a'}]", "objectives.0.use: Field required"),
        ("objectives = [", "is not TOML"),
    ],
)
def test_faults_in_study_toml_are_named(command, text, message):
    Path("study.toml").write_text(text)
    assert message in command("compare", "study.toml", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare rvm:whine", "whine"),
        (r"compare rvm:C:\data\a.csv", r"C:\data\a.csv"),
        ("compare sphere:2 --target x", "only to rvm:PATH"),
        ("compare sphere:2 study.toml", "give it alone"),
        ("compare sphere:2 --optimizers ga(population=1)", "population"),
        ("paper --budget 0", "budget must be at least 1"),
        ("report runs.csv", "--minimize or --maximize"),
        ("report absent.csv --minimize", "absent.csv"),
    ],
)
def test_bad_input_is_one_message(command, arguments, message):
    printed = command(*arguments.split(), status=1)
    assert printed.startswith("Error: ")
    assert message in printed


def test_a_study_whose_runs_all_fail_fails(command):
    Path("bad.py").write_text("def f(x):\n    return x[9]\nf.bounds = [(0, 1)]\n")
    printed = command("compare", "bad.py:f", *QUICK, status=1)
    assert "IndexError" in printed
    assert "every run failed" in printed


def test_list_names_everything(command):
    printed = command("list")
    assert "Cannot be loaded" not in printed
    for name in ["lfoa", "random", "rastrigin", "rvm", "sonar"]:
        assert re.search(rf"\b{name}\b", printed)


def test_paper_yields_each_table_and_figure(command):
    printed = command("paper", "--repeats", 2, "--budget", 2, "--workers", 1)
    runs = pd.read_csv("paper/runs.csv").set_index(["objective", "optimizer"]).sort_index()
    table = pd.read_csv("paper/tables/accuracy.csv").set_index(["data", "optimizer"])
    assert len(table) == 20
    for names, row in table.iterrows():
        accuracies = runs.loc[names, "holdout"].to_numpy()
        assert row["mean accuracy"] == pytest.approx(accuracies.mean())
        assert row["highest accuracy"] == pytest.approx(accuracies.max())
        assert row["variance"] == pytest.approx(np.var(accuracies, ddof=1))
        assert [row["width at highest"]] == json.loads(
            runs.loc[names, "x"].iloc[accuracies.argmax()]
        )
    sonar = pd.read_csv("paper/tables/sonar.csv")
    assert (len(sonar), *sonar["width"].iloc[[0, -1]]) == (15, 0.1, 500)
    claims = pd.read_csv("paper/tables/claims.csv")
    assert len(claims) == 6
    assert all(claim in printed for claim in claims["claim"])
    for name in ["sonar", "curves-ionosphere", "curves-wine", "curves-segment", "curves-vehicle"]:
        assert Path(f"paper/figures/{name}.svg").exists()


def test_a_study_takes_the_options_that_the_reader_advises(command):
    features, labels = bundled.load("wine")
    table = pd.DataFrame({"no": range(178), "code": ["x", *[1, 2, 3] * 59], "a": features[:, 6]})
    table.assign(kind=labels).to_csv("my.csv", index=False)
    assert "--text" in command("compare", "my.csv", status=1)
    arguments = ["--text", "code", "--optimizers", "ga", *QUICK]
    assert "--use COLUMN" in command("compare", "my.csv", *arguments)
    assert "Left out" not in command("compare", "my.csv", "--use", "no", *arguments, "--out", "all")


def test_figures_and_tables_move_with_the_results_that_they_show(command):
    command("compare", "sphere:2", "--reference", "ga", *QUICK)
    command("compare", "ackley:2", *QUICK)
    for name in ("tables/reference.tex", "figures/final-sphere-2.svg"):
        assert Path("results/earlier-1", name).exists()
        assert not Path("results", name).exists()


def test_version(command):
    assert re.fullmatch(r"swarmkit \d\S+\n", command("--version"))


def test_report_finds_a_column_of_best_fitness(command):
    Path("other.csv").write_text("Run,Algorithm,Best_Fitness\n1,A,3\n1,B,2\n2,A,5\n2,B,1\n")
    assert "B has the best mean rank" in command("report", "other.csv", "--minimize")
