"""The four results of Tipping 2001 (JMLR 1:211): near his error, with at most twice his vectors."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import swarmkit as sk


def read(path):
    frame = pd.read_csv(path)
    return frame.iloc[:, :-1].to_numpy(float), frame["class"].to_numpy()


def at_tuned_width(X, y, seed=0):
    """Tipping's model, with its width by 5-fold cross-validation."""
    widths, folds = (
        {"rvc__width": np.geomspace(0.5, 16, 11)},
        StratifiedKFold(shuffle=True, random_state=seed),
    )
    return (
        GridSearchCV(make_pipeline(StandardScaler(), sk.RVC()), widths, cv=folds)
        .fit(X, y)
        .best_estimator_
    )


def assert_near(models_and_tests, error, vectors):
    found = [
        (1 - model.score(*test), len(model[-1].relevance_)) for model, test in models_and_tests
    ]
    found_error, found_vectors = np.mean(found, axis=0)
    assert found_error <= error + 0.015
    assert found_vectors <= 2 * vectors


def test_ripleys_synthetic_data(reference, random):
    (X, y), test = read(reference / "synth_tr.csv"), read(reference / "synth_te.csv")
    samples = [random.permutation(250)[:100] for _ in range(20)]
    assert_near(
        [(make_pipeline(sk.RVC(0.5)).fit(X[rows], y[rows]), test) for rows in samples], 0.093, 4
    )


def test_pima(reference):
    training, test = read(reference / "pima_tr.csv"), read(reference / "pima_te.csv")
    models = [at_tuned_width(*training, seed) for seed in range(5)]
    assert_near([(model, test) for model in models], 0.196, 4)


def test_banana(reference):
    X, y = read(reference / "banana.csv")
    lines = (reference / "banana_train_rows.txt").read_text().replace(",", " ").splitlines()
    splits = [np.isin(np.arange(len(y)), np.array(line.split(), int)) for line in lines[:10]]
    fits = [(at_tuned_width(X[rows], y[rows]), (X[~rows], y[~rows])) for rows in splits]
    assert_near(fits, 0.108, 11.4)


def test_sinc(random):
    X, new = np.linspace(-10, 10, 100).reshape(-1, 1), np.linspace(-10, 10, 1000).reshape(-1, 1)
    noisy = np.sinc(X[:, 0] / np.pi) + random.normal(0, 0.1, (100, 100))
    models = [sk.RVR(3).fit(X, y) for y in noisy]
    errors = np.array([model.predict(new) for model in models]) - np.sinc(new[:, 0] / np.pi)
    assert np.sqrt(np.mean(errors**2, axis=1)).mean() <= 1.15 * 0.0326
    assert np.mean([len(model.relevance_) for model in models]) <= 2 * 6.7


def test_coffee_spectra_are_told_apart(reference):
    frame = pd.read_csv(reference.parent / "field/coffee_classification.csv")
    folds, y = StratifiedKFold(4, shuffle=True, random_state=0), frame.pop("Coffee Type")
    assert cross_val_score(sk.TunedRVC(budget=12), frame, y, cv=folds).mean() >= 0.89


def test_a_batterys_forecast_is_within_its_bars(reference):
    capacity, cycle = np.loadtxt(reference.parent / "field/B0005.csv", delimiter=",").T
    mean, std = sk.TunedRVR().fit(cycle[:100, None], capacity[:100]).predict([[168]], True)
    assert abs(mean - capacity[-1]) < 2 * std
