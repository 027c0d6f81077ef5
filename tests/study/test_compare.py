import numpy as np
import pandas as pd
import pytest

import objectives
import swarmkit as sk
from swarmkit.study.entries import entry, split_entries

SMALL = {"repeats": 3, "budget": 60, "workers": 1}
RUN = ["objective", "optimizer", "repeat"]


def test_each_run_is_the_search_that_its_seeds_give():
    study = sk.compare(["rastrigin:3"], ["lfoa", "ga"], **SMALL)
    assert list(study.runs.columns[:5]) == [*RUN, "best", "evaluations"]
    assert study.runs["seed"].nunique() == 6
    assert study.runs.groupby("repeat")["instance_seed"].nunique().tolist() == [1, 1, 1]
    assert study.runs["instance_seed"].nunique() == 3
    histories = study.history.groupby(RUN)
    for run in study.runs.itertuples():
        objective = objectives.get("rastrigin", dim=3, seed=run.instance_seed)
        result = sk.minimize(objective, optimizer=run.optimizer, budget=60, seed=run.seed)
        assert (run.best, run.evaluations, run.x) == (result.fun, 60, result.x.tolist())
        steps = histories.get_group((run.objective, run.optimizer, run.repeat))
        curve = steps.set_index("evaluation")["best"].reindex(range(1, 61)).ffill()
        assert curve.tolist() == result.history.tolist()
        assert steps["evaluation"].iloc[-1] == 60


def test_seeds_come_from_names_not_places():
    def bests(*lists, seed=0):
        return sk.compare(*lists, seed=seed, **SMALL).runs.set_index(RUN)["best"]

    few = bests(["sphere:2"], ["pso"])
    assert bests(["step:2", "sphere:2"], ["ga", "pso"])[few.index].equals(few)
    assert not bests(["sphere:2"], ["pso"], seed=1).isin(few).any()


def test_every_way_to_give_objectives_and_optimizers(own_file):
    def slope(x):
        return x[0]

    slope.bounds = [(2, 3)]
    mixed = sk.Objective(lambda x: x["n"], {"n": sk.Int(1, 3), "f": sk.Choice([len])}, "mixed")
    given = [slope, mixed, "objectives.py:noisy", "u=objectives.py:unbounded(bounds=[[7, 8]])"]
    optimizers = ["ga", sk.PSO, sk.LFOA(step=2), "objectives.py:Darts", "DE/1=foa(population=5)"]
    study = sk.compare(given, optimizers, **SMALL)
    assert study.optimizers == ["ga", "PSO", "LFOA(step=2.0)", "objectives.py:Darts", "DE/1"]
    least = study.runs.groupby("objective")["best"].min().floordiv(1).to_dict()
    assert least == {"slope": 2, "mixed": 1, "objectives.py:noisy": 0, "u": 7}
    assert study.settings["Optimizers"]["DE/1"] == repr(sk.FOA(population=5))


def test_a_suite_gives_each_member_unless_one_is_picked():
    study = sk.compare(["classic:2", "classic:2(function=9)"], "random", **SMALL)
    assert list(study.within) == [
        *(f"classic:2/f{n}" for n in range(1, 14)),
        "classic:2(function=9)",
    ]


@pytest.mark.parametrize(
    ("text", "use", "label", "settings"),
    [
        (r"rvm:C:\data\a.csv", r"rvm:C:\data\a.csv", r"rvm:C:\data\a.csv", {}),
        (r"C:\a=b (1).csv", r"C:\a=b (1).csv", r"C:\a=b (1).csv", {}),
        (r"mine=C:\x\f.py:g", r"C:\x\f.py:g", "mine", {}),
        (
            " 果蝇 = foa(a=-1e3, b=word, c=false) ",
            "foa",
            "果蝇",
            {"a": -1e3, "b": "word", "c": False},
        ),
    ],
)
def test_entries_parse(text, use, label, settings):
    assert (entry(text).use, entry(text).label, entry(text).settings) == (use, label, settings)


def test_lists_split_outside_brackets():
    assert split_entries("a,b(x=1,y=(2,3)),c,") == ["a", "b(x=1,y=(2,3))", "c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"objectives": "spere:2"}, "no objective is named 'spere'"),
        ({"objectives": "sphere:0"}, "whole dimension"),
        ({"objectives": "sphere:2(shfit=False)"}, "shfit"),
        ({"objectives": []}, "at least one objective"),
        ({"objectives": [3]}, "an objective is a name"),
        ({"objectives": "objectives.py"}, "objectives.py:name"),
        ({"objectives": "objectives.py:bwl"}, "defines no 'bwl'; it has .*bowl"),
        ({"objectives": "objectives.py:unbounded"}, r"unbounded\.bounds = "),
        ({"objectives": "objectives.py:bowl(bounds=[[1, 0]])"}, "lower"),
        ({"objectives": "absent.py:f"}, "absent.py"),
        ({"optimizers": "lfao"}, "no optimizer is named 'lfao'"),
        ({"optimizers": "lfoa(stp=2)"}, "lfoa: stp: no such setting"),
        ({"optimizers": "lfoa(step=2 3)"}, "cannot read the settings"),
        ({"optimizers": "objectives.py:bowl"}, "is no Optimizer"),
        ({"optimizers": ["ga", "ga"]}, "two optimizers are called 'ga'"),
        ({"reference": "de"}, "the reference 'de' is not among"),
        ({"repeats": 0}, "repeats must be at least 1"),
        ({"budget": 2.5}, "budget must be a whole number"),
        ({"scheduler": "somewhere"}, "workers or a scheduler"),
        ({"out": "objectives.py/out"}, "cannot write to the folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(own_file, arguments, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        sk.compare(**{"objectives": "sphere:2", "out": "out", **SMALL} | arguments)
    assert not (own_file.parent / "out").exists()


def test_a_fault_in_a_users_file_is_given_with_its_line(tmp_path):
    (tmp_path / "bad.py").write_text("x = 1\ny = z\n")
    with pytest.raises(ValueError, match=r"bad\.py, line 2: NameError"):
        sk.compare("bad.py:f", **SMALL)


def test_a_failing_run_is_reported_and_the_others_go_on(own_file):
    with pytest.warns(UserWarning, match="of 16 runs failed.*ZeroDivisionError: an odd seed"):
        sk.compare("sphere:2", ["objectives.py:Broken", "ga"], out="out", **SMALL | {"repeats": 8})
    runs = pd.read_csv("out/runs.csv")
    failed = (runs["optimizer"] != "ga") & (runs["seed"] % 2 == 1)
    assert runs["best"].isna().equals(failed)
    assert runs["error"].notna().equals(failed)
    assert "an odd seed" in (own_file.parent / "out/report.html").read_text("utf-8")


def test_an_infeasible_point_is_never_a_runs_best():
    impossible = sk.Objective(np.sum, [(0, 1)], constraints=[lambda x: 1.0])
    with pytest.warns(UserWarning, match="no feasible, finite point"):
        study = sk.compare(impossible, ["ga", "pso"], out="out", **SMALL)
    assert (study.runs["best"] == np.inf).all()
    with pytest.warns(UserWarning, match="no feasible, finite point"):
        again = sk.compare(impossible, ["ga", "pso"], out="out", report=False, **SMALL)
    assert again.runs.equals(study.runs)
    assert (pd.read_csv("out/history.csv")["best"] == np.inf).all()


def test_a_function_carries_its_constraints_and_its_form_beside_its_bounds():
    def bowl(points):
        return np.sum(points**2, axis=1)

    bowl.bounds, bowl.vectorized, bowl.constraints = [(-5, 5)] * 2, True, lambda x: 2 - x[0]
    assert sk.compare(bowl, "pso", **SMALL).runs["best"].between(4, 9).all()


def test_runs_without_a_feasible_point_give_an_infinite_median():
    never = sk.Objective(sum, [(0, 1)], constraints=[lambda x: 1.0])
    with pytest.warns(UserWarning, match="no feasible"):
        study = sk.compare(never, "pso", **SMALL | {"repeats": 4})
    assert study.summary()["median"].tolist() == [np.inf]


def test_too_few_repeats_are_named_beside_several_objectives():
    verdict = sk.compare(["sphere:2", "ackley:2"], ["pso", "ga"], **SMALL).verdict
    assert "On each objective taken singly, 3 repeats are too few" in verdict


def test_a_method_named_remember_means_nothing():
    class Function:
        bounds = ((0, 1),)

        def __call__(self, x):
            return x[0]

        def remember(self):
            pass

    assert "error" not in sk.compare(Function(), "pso", repeats=1, budget=20, workers=1).runs
