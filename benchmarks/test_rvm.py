"""The RVM beside fastrvm and scikit-learn's SVC: time, memory, accuracy and probabilities.

The solver's constants were chosen without the sets in `UNSEEN`. Those that scikit-learn does not
ship are read from the folder that SWARMKIT_TEST_DATA names, and are skipped without it.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import fastrvm
import numpy as np
import pytest
from scipy.io import arff
from scipy.stats import gmean
from sklearn import datasets
from sklearn.base import is_regressor
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsOneClassifier
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

import objectives
import swarmkit as sk
from swarmkit.tables import bundled

pytestmark = pytest.mark.filterwarnings("ignore")
large = partial(pytest.param, marks=pytest.mark.large)

UNSEEN = ("digits", "glass", "red wine", "iris")
SETS = ["wine", "vehicle", *map(large, ("ionosphere", "sonar", "segment", *UNSEEN))]
WIDTHS = (3, 6, 12)
CAP = 300  # on the iterations of fastrvm's classifier, which can stall for minutes


def published(name):
    if "SWARMKIT_TEST_DATA" not in os.environ:
        pytest.skip("SWARMKIT_TEST_DATA is not set")
    return Path(os.environ["SWARMKIT_TEST_DATA"], "as-published", name)


def load(name):
    if name == "glass":
        rows = np.array(arff.loadarff(published("glass.arff"))[0].tolist())
        return rows[:, :-1].astype(float), rows[:, -1].astype(str)
    if name == "red wine":
        rows = np.loadtxt(published("winequality-red.csv"), delimiter=";", skiprows=1)
        return rows[:, :-1], rows[:, -1] > 5
    if name in UNSEEN:
        return getattr(datasets, f"load_{name}")(return_X_y=True)
    return bundled.load(name)


def split(name, seed):
    """A stratified 70/30 split, standardised on its training rows."""
    X, y = load(name)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), y, scaler.transform(X_test), y_test


def fitness_of(name, seed=0):
    return objectives.get("rvm", data=load(name), seed=seed).function


def seconds(function, rounds=1):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def uncached(fitness, width):
    """One evaluation. The distances between rows, which all widths share, are not in it."""
    return lambda: fitness.measure([width]).score


def cross_validation(model, fitness):
    """A peer's evaluation on the same folds."""
    X, y = fitness.features, fitness.targets
    return lambda: [model.fit(X[a], y[a]).predict(X[b]) for a, b in fitness.splits]


def svc(width):
    return SVC(gamma=width**-2, C=10)


def peer_rvc(width, **settings):
    return fastrvm.RVC(gamma=width**-2, fit_intercept=True, **settings)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", [name for name in SETS if name != large("digits")])
def test_five_folds(race, name, width):
    if name in ("glass", "iris") and width == 12:
        pytest.skip("fastrvm keeps no vector here, and then raises an error in predict")
    fitness = fitness_of(name)
    peers = {
        f"fastrvm (max_iter={CAP})": OneVsOneClassifier(peer_rvc(width, max_iter=CAP)),
        "SVC": svc(width),
    }
    peers = {label: cross_validation(peer, fitness) for label, peer in peers.items()}
    race(uncached(fitness, width), peers, rounds=3)


@pytest.mark.parametrize("names", [bundled.NAMES, large(UNSEEN)], ids=["bundled", "unseen"])
def test_five_folds_against_svc(figure, names):
    ratios = [
        seconds(cross_validation(svc(width), fitness), 3) / seconds(uncached(fitness, width), 3)
        for fitness in map(fitness_of, names)
        for width in WIDTHS
    ]
    figure(geometric_mean=gmean(ratios), least=min(ratios))


@pytest.mark.parametrize("name", SETS)
def test_slowest_width(figure, name):
    """The widths are even from 0 to 500, and the narrow ones that those miss count as slowest."""
    fitness = fitness_of(name)
    even = [seconds(uncached(fitness, width), 2) for width in np.linspace(0, 500, 11)]
    narrow = [seconds(uncached(fitness, width), 2) for width in np.geomspace(0.1, 25, 11)]
    figure(slowest_over_median=max(even + narrow) / np.median(even), slowest=max(even + narrow))


def sinc(rows, random_state):
    random = np.random.default_rng(random_state)
    X = random.uniform(-10, 10, (rows, 1))
    return X, np.sinc(X[:, 0] / np.pi) + random.normal(0, 0.1, rows)


# Each with its width. Friedman 2 and 3, the moons and Hastie's problem are unseen too.
REGRESSIONS = {
    "sinc": (sinc, 0.5),
    "friedman1": (partial(datasets.make_friedman1, noise=1), 4.5),
    "friedman2": (partial(datasets.make_friedman2, noise=125), 3),
    "friedman3": (partial(datasets.make_friedman3, noise=0.1), 3),
}
CLASSIFICATIONS = {
    "clusters": (partial(datasets.make_classification, n_informative=8), 6),
    "moons": (partial(datasets.make_moons, noise=0.3), 1),
    "hastie": (datasets.make_hastie_10_2, 4.5),
}
PROBLEMS = REGRESSIONS | CLASSIFICATIONS


def plain_problem(name, rows, seed):
    """Our model, fastrvm's, their training rows, and the test rows."""
    make, width = PROBLEMS[name]
    X, y = make(rows + 5000, random_state=seed)
    X, regression = scale(X), name in REGRESSIONS
    if regression:
        y, ours, peer = scale(y), sk.RVR(width), fastrvm.RVR(gamma=width**-2, fit_intercept=True)
    else:  # the cap only shortens its time: see that its error is still close to ours
        ours, peer = sk.RVC(width), peer_rvc(width, max_iter=CAP if rows > 200 else 10_000)
    return ours, peer, (X[:rows], y[:rows]), (X[rows:], y[rows:])


def error(model, X, y):
    """The share of rows that are wrong, or the RMS error in standard deviations."""
    found = model.predict(X)
    return np.mean((found - y) ** 2) ** 0.5 if is_regressor(model) else np.mean(found != y)


@pytest.mark.parametrize(
    ("name", "rows"),
    [(name, 200) for name in PROBLEMS]
    + [large(name, 2000) for name in PROBLEMS]
    + [large(name, 5000) for name in ("sinc", "friedman2", "friedman3", "moons")],
)
def test_plain_fit(race, figure, name, rows):
    """On 200 rows, where one sample says little, these are means over ten."""
    trials = [plain_problem(name, rows, seed) for seed in range(10 if rows == 200 else 1)]
    race(
        lambda: [ours.fit(*training) for ours, _, training, _ in trials],
        {"fastrvm": lambda: [peer.fit(*training) for _, peer, training, _ in trials]},
        per=len(trials),
    )
    errors = np.mean([(error(a, *test), error(b, *test)) for a, b, _, test in trials], axis=0)
    *models, _, (X, _) = trials[0]
    ours, peer = (seconds(partial(model.predict, X), 5) for model in models)
    figure(error=errors[0], fastrvm_error=errors[1], predict_times_faster=peer / ours)


@pytest.mark.parametrize("name", ["wine", "vehicle", *map(large, ("sonar", "segment", "red wine"))])
def test_width_search_on_two_threads(race, name):
    X, y = load(name)
    one, two = sk.TunedRVC(n_jobs=1), sk.TunedRVC(n_jobs=2)
    race(partial(two.fit, X, y), {"one thread": partial(one.fit, X, y)}, rounds=3)
    np.testing.assert_equal(two.cv_results_, one.cv_results_)


LARGE_FIT = """
import re, sys, time
import swarmkit as sk
from sklearn.datasets import make_classification, make_friedman1
kind, rows = sys.argv[1], int(sys.argv[2])
if kind == "RVC":
    X, y = make_classification(rows, 20, n_informative=8, random_state=0)
else:
    X, y = make_friedman1(rows, 20, noise=1, random_state=0)
model, start = getattr(sk, kind)().fit(X[:100], y[:100]), time.perf_counter()
model.fit(X, y)
# getrusage would report the parent's peak, which a child inherits.
peak = 1024 * int(re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1])
print(time.perf_counter() - start, peak / 1e9, len(model.relevance_))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("rows", [large(5000), large(50_000)])
@pytest.mark.parametrize("kind", ["RVC", "RVR"])
def test_large_fit(figure, kind, rows):
    """20 features, in a process of its own, whose peak memory includes Python and the imports."""
    output = subprocess.check_output([sys.executable, "-c", LARGE_FIT, kind, str(rows)])
    figure(
        **dict(zip(("seconds", "gigabytes", "vectors"), map(float, output.split()), strict=True))
    )


def test_vehicle_accuracy(figure):
    splits = [fitness_of("vehicle", seed) for seed in range(3)]
    scores = np.array([[uncached(fitness, width)() for width in (5, 10, 20)] for fitness in splits])
    figure(best_width=scores.mean(axis=0).max())


@pytest.mark.large
@pytest.mark.parametrize(
    "names",
    [("ionosphere", "sonar"), ("wine", "vehicle", "segment"), ("red wine",), ("glass", "iris")],
    ids=["two classes", "more classes", "two classes, unseen", "more classes, unseen"],
)
def test_log_loss(figure, names):
    """Means of five splits, at a width of √features. fastrvm would take minutes past 400 rows."""

    def trial(name, seed):
        X, y, X_test, y_test = split(name, seed)
        X, y, width = X[:400], y[:400], np.sqrt(X.shape[1])
        models = sk.RVC(width).fit(X, y), peer_rvc(width, max_iter=CAP).fit(X, y)
        return [log_loss(y_test, model.predict_proba(X_test)) for model in models]

    ours, peer = np.mean([trial(name, seed) for name in names for seed in range(5)], axis=0)
    figure(log_loss=ours, fastrvm_log_loss=peer)
