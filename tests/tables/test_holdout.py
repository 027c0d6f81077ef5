import numpy as np
import pandas as pd
import pytest

from swarmkit.tables.dataset import load_dataset
from swarmkit.tables.training import train
from swarmkit.tuning import holdout


def test_twins_and_groups_are_chained():
    features = pd.DataFrame({"x": [1, 2, 2, 3, np.nan, np.nan, 4], "site": list("aaaabbb")})
    assert holdout.bundles(features, None).tolist() == [0, 1, 1, 2, 3, 3, 4]
    assert holdout.bundles(features, pd.Series(list("ppqqrst"))).tolist() == [0, 0, 0, 0, 1, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_no_bundle_is_split_and_every_class_stays_in_training(seed):
    rng = np.random.default_rng(seed)
    bundle, classes = rng.integers(40, size=120), rng.choice(4, 120, p=[0.6, 0.3, 0.08, 0.02])
    is_aside = holdout.set_aside(bundle, classes, 0.25, seed)
    assert 0.15 < is_aside.mean() < 0.45
    assert not set(bundle[is_aside]) & set(bundle[~is_aside])
    assert set(classes[~is_aside]) == set(classes)
    folds = holdout.folds(bundle, classes, 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    assert not any(set(bundle[training]) & set(bundle[test]) for training, test in folds)


def test_each_class_gives_its_share_and_a_rare_one_a_row():
    classes = np.repeat([0, 1, 2], [80, 20, 2])
    is_aside = holdout.set_aside(np.arange(102), classes, 0.25, seed=0)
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
