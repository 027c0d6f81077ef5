import re

import numpy as np
import pandas as pd
import pytest

import objectives
import swarmkit as sk
from swarmkit.tables.dataset import load_dataset
from swarmkit.tables.kinship import twins
from swarmkit.tables.training import train
from swarmkit.tuning.splits import Ties, bundles


def test_twins_and_groups_are_chained():
    features = pd.DataFrame({"x": [1, 2, 2, 3, np.nan, np.nan, 4], "site": list("aaaabbb")})
    assert twins(features).tolist() == [0, 1, 1, 3, 4, 4, 6]
    assert bundles([twins(features), np.array([0, 0, 1, 1, 2, 3, 4])]).tolist() == [
        0,
        0,
        0,
        0,
        1,
        1,
        2,
    ]


@pytest.mark.parametrize("seed", range(20))
def test_no_bundle_is_split_and_every_class_stays_in_training(seed):
    rng = np.random.default_rng(seed)
    bundle, classes = rng.integers(40, size=120), rng.choice(4, 120, p=[0.6, 0.3, 0.08, 0.02])
    is_aside = Ties(bundle, classes).set_aside(0.25, seed)
    assert 0.15 < is_aside.mean() < 0.45
    assert not set(bundle[is_aside]) & set(bundle[~is_aside])
    assert set(classes[~is_aside]) == set(classes)
    folds = Ties(bundle, classes).folds(5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    assert not any(set(bundle[training]) & set(bundle[test]) for training, test in folds)


def test_each_class_gives_its_share_and_a_rare_one_a_row():
    classes = np.repeat([0, 1, 2], [80, 20, 2])
    is_aside = Ties(np.arange(102), classes).set_aside(0.25, seed=0)
    assert np.bincount(classes[is_aside]).tolist() == [20, 5, 1]


def test_held_out_rows_reach_only_the_last_fit(faults, write):
    faults.loc[::7, "heat"] = np.nan
    first = train(load_dataset(write(faults.to_csv(index=False))), budget=4)
    held_out = first.held_out.features.index - 2
    faults.loc[held_out[1:], ["speed", "heat"]] *= 1000
    faults.loc[held_out[1:], "site"] = "elsewhere"
    second = train(load_dataset(write(faults.to_csv(index=False))), budget=4)
    np.testing.assert_equal(second.tuner.cv_results_, first.tuner.cv_results_)
    pd.testing.assert_series_equal(second.predictions.iloc[0], first.predictions.iloc[0])
    assert "elsewhere" in second.model.encoder.features[2].categories


@pytest.mark.parametrize(("rare", "folds"), [(7000, 1), (100, 5)])
def test_a_large_table_is_scored_on_fewer_folds_unless_a_class_is_rare(write, rare, folds):
    is_rare = np.arange(14_000) < rare
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(9 * is_rare), "fault": is_rare})
    training = train(load_dataset(write(frame.to_csv(index=False))), budget=1)
    assert len(training.tuner.cv) == folds


def score(printed, name="accuracy"):
    return float(re.search(rf"held-out {name} +(\S+)", printed)[1])


@pytest.fixture
def tune(swarmkit, write):
    def run(frame, options="", status=0):
        write(frame.to_csv(index=False), "train.csv")
        return " ".join(swarmkit(f"tune train.csv --budget 8 {options}", status).split())

    return run


@pytest.fixture
def walks():
    return pd.DataFrame(
        np.random.default_rng(0).normal(size=(400, 5)).cumsum(0), columns=[*"abcdy"]
    )


DAYS = pd.date_range("2024-01-01", periods=400)
TIMES = {
    "none": {},
    "seconds": {"time": np.arange(400) / 4},
    "an unknown name": {"Zeit": np.arange(400) / 4},
    "dates": {"when": DAYS},
    "days first": {"when": DAYS.strftime("%d.%m.%Y")},
    "blocks": {"shift": np.arange(400) // 20 / 2},
}


@pytest.mark.parametrize("times", TIMES)
def test_random_walks_do_not_predict_each_other(tune, walks, times):
    printed = tune(walks.assign(**TIMES[times]), "--regression --target y")
    assert score(printed, "R2") < 0.2
    assert "stretches of time" in printed


def test_shuffled_rows_follow_their_times(tune, walks):
    shuffled = walks.assign(when=DAYS, k=np.arange(400) / 4).sample(frac=1, random_state=0)
    assert score(tune(shuffled, "--regression --target y --drop k"), "R2") < 0.2
    assert score(tune(shuffled, "--regression --target y --drop when --time k"), "R2") < 0.2
    assert score(tune(shuffled, "--regression --target y --shuffle"), "R2") > 0.8


def test_times_that_cannot_be_read_are_named(tune, faults):
    assert "'site' are not all times" in tune(faults, "--time site", status=1)
    faults.insert(0, "day", [f"{1 + n % 12:02}/{1 + n % 7:02}/2024" for n in range(60)])
    assert "the day or the month first" in tune(faults, "--time day", status=1)


def test_sorting_and_idle_dates_change_no_split(faults, write):
    dated = faults.assign(day=DAYS[:60])
    for table in faults, dated, faults.sort_values("heat"):
        assert load_dataset(write(table.to_csv(index=False)), "fault").ties.are_loose


def test_classes_recorded_in_turn_each_give_their_last_stretch():
    classes = np.repeat([0, 1, 2], 40)
    is_aside = Ties(np.arange(120), classes, np.arange(120)).set_aside(0.25, 0)
    assert is_aside.tolist() == ([False] * 30 + [True] * 10) * 3


@pytest.mark.parametrize("name", ["patient_id", "Subject", "who"])
@pytest.mark.parametrize("interleaved", [False, True])
def test_a_repeated_id_groups_the_rows(tune, name, interleaved):
    rng = np.random.default_rng(1)
    ids = np.tile(np.arange(40), 10) if interleaved else np.repeat(np.arange(40), 10)
    table = pd.DataFrame(rng.normal(size=(40, 4))[ids] + rng.normal(0, 0.05, (400, 4)))
    table.insert(0, "visit_id", table.groupby(ids).cumcount())
    table.insert(0, name, [f"P{number}" for number in ids] if name == "who" else ids)
    printed = tune(table.assign(fault=rng.choice(["ill", "well"], 40)[ids]), "--header-row 1")
    assert score(printed) < 0.8
    assert f"groups: 40 in '{name}'" in printed


@pytest.mark.parametrize("row", range(0, 8))
def test_a_wild_cell_is_named_and_the_saved_model_keeps_its_score(tune, row):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 3)), columns=[*"abc"])
    table["fault"] = np.where(table["a"] > 0, "ok", "worn")
    table.loc[row, "a"] = 9999
    printed = tune(table[:400])
    assert f"'a' is far from its other values in row {row + 2} (9999)" in printed
    future = np.mean(sk.load_model("model.npz").predict(table[400:]) == table["fault"][400:])
    assert future > max(0.93, score(printed) - 0.05)


def test_twins_stay_together_in_the_rvm_objective_unless_the_set_is_bundled(faults, write):
    twice = pd.concat([faults, faults]).sample(frac=1, random_state=0)
    for data in write(twice.to_csv(index=False)), (twice[["speed", "heat"]], twice["fault"]):
        assert objectives.get("rvm", data=data).facts["test rows with a twin"] == 0
    assert objectives.get("rvm", data="segment").facts["test rows with a twin"] > 0.1
