"""The `rvm` objective."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler

import objectives
import swarmkit as sk
from swarmkit.rvm.fitness import Fitness
from swarmkit.tables import bundled


def paper_split(y, seed):
    return train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)


def test_it_follows_the_papers_protocol():
    X, y = bundled.load("wine")
    training, test = paper_split(y, 3)
    X = StandardScaler().fit(X[training]).transform(X)
    model, folds = sk.RVC(2.5, multiclass="sum"), StratifiedKFold(5, shuffle=True, random_state=3)
    objective = objectives.get("rvm", data="wine", seed=3)
    scores = cross_val_score(model, X[training], y[training], cv=folds)
    assert objective([2.5]) == pytest.approx(1 - scores.mean())
    assert objective.holdout([2.5]) == model.fit(X[training], y[training]).score(X[test], y[test])


@pytest.mark.parametrize("name", bundled.NAMES)
def test_every_width_has_a_finite_score(name):
    objective = objectives.get("rvm", data=name)
    widths = [0, 1e-6, *np.geomspace(0.1, 500, 6 if name == "segment" else 20), 1e6]
    errors = np.array([objective([width]) for width in widths])
    assert ((errors >= 0) & (errors <= 1)).all()
    assert errors[-3:].max() < 0.35  # wide kernels still learn


@pytest.mark.parametrize("seed", range(3))
def test_wine_at_width_250(seed):
    objective = objectives.get("rvm", data="wine", seed=seed)
    assert objective([250]) < 0.1
    assert objective.holdout([250]) > 0.9


def test_vehicle_is_not_underfitted():
    splits = [objectives.get("rvm", data="vehicle", seed=seed) for seed in range(3)]
    assert min(np.mean([split([width]) for split in splits]) for width in (5, 10, 20)) <= 0.21


@pytest.mark.parametrize("as_table", [False, True])
def test_no_test_row_reaches_scaling_folds_or_the_width(random, tmp_path, as_table):
    X, y = bundled.load("wine")
    changed, test = X.copy(), paper_split(y, 0)[1]
    changed[test] = random.normal(500, 300, X[test].shape).round(2)

    def search(features):
        data = features, y
        if as_table:  # with gaps, which are filled from the training rows
            frame = pd.DataFrame(features).add_prefix("x").assign(label=np.char.add("c", y))
            frame.loc[::7, "x3"] = np.nan
            frame.to_csv(data := tmp_path / "wine.csv", index=False)
        objective = objectives.get("rvm", data=data)
        result = sk.minimize(objective, optimizer="lfoa", budget=40, seed=0)
        return objective.function, result.x, objective.holdout(result.x)

    (before, width, accuracy), (after, same_width, ruined) = search(X), search(changed)
    np.testing.assert_array_equal(before.features, after.features)
    np.testing.assert_equal(before.splits, after.splits)
    assert before.measures == after.measures
    assert width == same_width
    assert accuracy > 0.9 > 0.6 > ruined


def test_each_width_is_fitted_once_to_three_digits(monkeypatch):
    fitted, measure = [], Fitness.measure
    monkeypatch.setattr(Fitness, "measure", lambda *args: fitted.append(args[1]) or measure(*args))
    objective = objectives.get("rvm", data="wine")
    costs = objective(np.array([[3.141], [3.144], [20.0], [3.14]]))
    assert costs[0] == costs[1] == costs[3]
    copy = pickle.loads(pickle.dumps(objective))
    copy.cache.remember(objective.cache.known())
    assert copy([20.01]) == costs[2]
    assert fitted == [(3.14,), (20.0,)]


def test_the_order_of_evaluation_does_not_matter():
    first, second = (objectives.get("rvm", data="sonar").function for _ in range(2))
    widths = np.array([[2.0], [8.0], [90.0]])
    first(widths), second(widths[::-1])
    assert first.measures == second.measures


def test_a_width_for_each_feature():
    each, single = (objectives.get("rvm", data="wine", per_feature=flag) for flag in (True, False))
    assert each([4.0] * 13) == single([4.0])
    assert each([1.0] + [500.0] * 12) > 0.2
    assert each.holdout([4.0] * 13) == single.holdout([4.0])


def test_scaling_can_be_turned_off():
    assert objectives.get("rvm", data="wine", scale=False)([4.0]) > 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": "wien"}, "neither a file nor a bundled set"),
        ({"data": 3}, "a pair"),
        ({"data": "wine", "target": "class"}, "only a table"),
        ({"data": (np.eye(23), ["a"] * 20 + ["b"] * 3)}, "class 'b' has 3 rows"),
        ({"data": (np.eye(20), ["a"] * 20)}, "one class"),
        ({"data": (np.eye(20), np.linspace(0, 1, 20))}, "continuous"),
    ],
)
def test_bad_data(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        objectives.get("rvm", **settings)


def test_computed_kernels_give_the_errors_of_stored_ones(monkeypatch):
    stored = objectives.get("rvm", "wine")([3.0])
    monkeypatch.setattr("swarmkit.rvm.folds.STORED_ROWS", 10)
    assert objectives.get("rvm", "wine")([3.0]) == stored
