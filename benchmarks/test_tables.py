"""Reading tables, and `tune` and `predict` as whole processes."""

import contextlib
import shutil
import subprocess
import sys
import sysconfig
import time
from importlib.resources import files

import numpy as np
import pandas as pd
import psutil
import pytest

from swarmkit.tables.dataset import load_dataset

SWARMKIT = shutil.which("swarmkit", path=sysconfig.get_path("scripts"))
VEHICLE = str(files("swarmkit.tables").joinpath("uci", "vehicle.csv"))
GRID_SEARCH = """
import sys, joblib, numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
table = pd.read_csv(sys.argv[1])
scaler = StandardScaler()
size = int(sys.argv[3])
grid = {"C": np.logspace(-1, 3, size), "gamma": np.logspace(-3, 0, size)}
search = GridSearchCV(SVC(), grid, n_jobs=int(sys.argv[2]))
search.fit(scaler.fit_transform(table.iloc[:, :-1]), table.iloc[:, -1])
joblib.dump((scaler, search.best_estimator_), "svc.joblib")
"""
SVC_PREDICT = """
import sys, joblib, pandas as pd
scaler, svc = joblib.load("svc.joblib")
labels = svc.predict(scaler.transform(pd.read_csv(sys.argv[1]).iloc[:, :-1]))
pd.DataFrame({"prediction": labels}).to_csv("svc.csv", index=False)
"""


def run(folder, *command):
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(folder, *command):
    peak = 0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    assert process.returncode == 0
    return peak / 1e6


def write_rows(path, rows):
    """Vehicle with a little noise, so that the cells are decimals, repeated up to `rows`."""
    table = pd.read_csv(VEHICLE).sample(min(rows, 10_000), replace=True, random_state=0)
    noise = np.random.default_rng(0).normal(0, 0.3, (len(table), table.shape[1] - 1))
    table = (table.iloc[:, :-1] + noise).round(3).assign(**{"class": table["class"]})
    header, body = table.to_csv(index=False, lineterminator="\n").split("\n", 1)
    path.write_text(header + "\n" + body * (rows // len(table)))
    return path


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    run(folder, SWARMKIT, "tune", VEHICLE)
    run(folder, sys.executable, "-c", GRID_SEARCH, VEHICLE, "1", "4")
    return folder


@pytest.mark.parametrize("rows", [1000, 100_000])
def test_read_table(race, tmp_path, rows):
    path = write_rows(tmp_path / "rows.csv", rows)
    assert np.array_equal(load_dataset(path).features, pd.read_csv(path).iloc[:, :-1])
    peers = {
        "pandas.read_csv": lambda: pd.read_csv(path),
        "pandas.read_csv(sep=None)": lambda: pd.read_csv(path, sep=None, engine="python"),
    }
    race(lambda: load_dataset(path), peers)


def test_tune_vehicle(race, tmp_path):
    def grid_search(jobs):
        return lambda: run(tmp_path, sys.executable, "-c", GRID_SEARCH, VEHICLE, jobs, "10")

    peers = {"GridSearchCV": grid_search("1"), "GridSearchCV(n_jobs=-1)": grid_search("-1")}
    race(lambda: run(tmp_path, SWARMKIT, "tune", VEHICLE), peers, rounds=2)


@pytest.mark.parametrize("rows", [1000, pytest.param(1_000_000, marks=pytest.mark.large)])
def test_predict(race, figure, models, rows):
    path = write_rows(models / "rows.csv", rows)
    command = (SWARMKIT, "predict", "model.npz", path)
    figure(peak_megabytes=peak_megabytes(models, *command))
    peers = {"SVC, labels only": lambda: run(models, sys.executable, "-c", SVC_PREDICT, path)}
    race(lambda: run(models, *command), peers, rounds=1 if rows > 1000 else 3, warmup=0)
    assert len(pd.read_csv(models / "predictions.csv")) == rows
