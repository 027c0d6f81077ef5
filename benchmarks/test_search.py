"""The driver's and the algorithms' time for each evaluation, beside the fastest peers."""

import functools
import itertools
import os
import subprocess
import sys
import time
import timeit
import tracemalloc

import numba
import numpy as np
import pytest
import scipy.optimize
from scipy.stats import loguniform
from sklearn.datasets import load_wine
from sklearn.model_selection import RandomizedSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import swarmkit as sk
from swarmkit import registry

BUDGET = 20_000
OPTIMIZERS = ["foa", "lfoa", "ga", "pso", "de", "cmaes", "auto", "gwo", "woa", "abc", "lshade"]
sizes = pytest.mark.parametrize(("dim", "population"), [(10, 20), (30, 100)])
optimizers = pytest.mark.parametrize("name", OPTIMIZERS)


# Rosenbrock's function keeps every solver busy for the whole budget, where a sphere would let some
# stop early. It is also what pygmo's all-C++ loop computes.
@numba.njit
def compiled(x):
    total = 0.0
    for i in range(len(x) - 1):
        total += 100.0 * (x[i + 1] - x[i] ** 2) ** 2 + (1.0 - x[i]) ** 2
    return total


@numba.njit
def compiled_rows(points):
    costs = np.empty(len(points))
    for row in range(len(points)):
        costs[row] = compiled(points[row])
    return costs


def plain(x):
    return compiled(x)


def box(dim):
    return [(-5.0, 10.0)] * dim


def sized(name, population):
    """With `batch=population`, DE and L-SHADE keep this size too."""
    is_own = name in ("cmaes", "auto")
    size = population * (2 if name == "abc" else 1)  # half of the bees fly at a time
    return name if is_own else type(registry.optimizer(name))(population=size)


def ours(function, name, dim, population, budget=BUDGET, **options):
    options |= {"budget": budget, "seed": 0, "batch": population}
    if name == "auto":  # a batch of 1 lets it choose its own sizes
        del options["batch"]
    optimizer = sized(name, population)
    return lambda: sk.minimize(function, box(dim), optimizer, **options)


def peers(function, name, dim, population, budget=BUDGET):
    """Each peer's run, with the objective in the fastest form that it accepts."""
    pygmo, minionpy = pytest.importorskip("pygmo"), pytest.importorskip("minionpy")
    decpp, cmaescpp = (pytest.importorskip(f"fcmaes.{m}") for m in ("decpp", "cmaescpp"))
    lower, upper = np.transpose(box(dim))
    generations = budget // population - 1

    class Problem:
        def fitness(self, x):
            return (function(x),)

        def get_bounds(self):
            return lower, upper

    def in_pygmo(algorithm, problem=None):
        def run():
            start = pygmo.population(problem or Problem(), population, seed=0)
            spend(pygmo.algorithm(algorithm).evolve(start).problem.get_fevals())

        return run

    def in_fcmaes(module, **options):
        options |= {"bounds": scipy.optimize.Bounds(lower, upper), "popsize": population}
        return lambda: restarted(
            lambda left: module.minimize(function, max_evaluations=left, **options).nfev
        )

    def in_minionpy(algorithm):
        def batch(rows):
            points = np.array(rows)
            return (
                compiled_rows(points).tolist() if function is compiled else [*map(function, points)]
            )

        def run(left):
            options = {"algo": algorithm, "maxevals": left, "seed": 0}
            return minionpy.Minimizer(batch, box(dim), **options).optimize().nfev

        return lambda: restarted(run)

    def restarted(run):
        left = budget
        while left > population:
            left -= run(left)

    def spend(count):
        assert count >= 0.99 * budget, "the peer stopped early, so its time is not comparable"

    endless = {"ftol": 0, "xtol": 0, "seed": 0}
    cma = {
        "fcmaes CMA-ES": in_fcmaes(cmaescpp),
        "pygmo CMA-ES": in_pygmo(pygmo.cmaes(generations, force_bounds=True, **endless)),
    }
    de = {
        "pygmo DE": in_pygmo(pygmo.de(generations, **endless)),
        "fcmaes DE": in_fcmaes(decpp),
        "minionpy L-SHADE": in_minionpy("LSHADE"),
    }
    wolves = {"pygmo GWO": in_pygmo(pygmo.gwo(generations, seed=0))}
    bees = pygmo.bee_colony(generations // 2, population * dim, seed=0)
    baselines = {
        "gwo": wolves,
        "woa": wolves,  # no compiled library has the whales
        "abc": {"pygmo ABC": in_pygmo(bees), "minionpy ABC": in_minionpy("ABC")},
        "lshade": {"minionpy L-SHADE": de["minionpy L-SHADE"]},
    }
    if name in baselines:
        return baselines[name]
    if name in ("cmaes", "auto"):
        return cma | (de if name == "auto" else {})
    swarm = {"pygmo PSO": in_pygmo(pygmo.pso(generations, seed=0))}
    if function is compiled:
        swarm["(all C++)"] = in_pygmo(pygmo.pso(generations, seed=0), pygmo.rosenbrock(dim))
    return de | swarm


@sizes
@optimizers
def test_njit(race, name, dim, population):
    case = name, dim, population
    race(ours(compiled, *case), peers(compiled, *case), per=BUDGET)


@pytest.mark.parametrize("dim", [10, 30])
@pytest.mark.parametrize(("name", "size"), [("gwo", 30), ("woa", 30), ("abc", 25), ("lshade", 20)])
def test_baseline_at_its_defaults(race, name, size, dim):
    """pygmo gets as many points in a generation, and minionpy has its own defaults."""
    run = functools.partial(sk.minimize, compiled, box(dim), name, budget=BUDGET, seed=0)
    race(run, peers(compiled, name, dim, size), per=BUDGET)


def test_own_time_on_a_small_budget(race):
    """Here `Auto` fits a model for each point."""
    options = {"method": "COBYQA", "bounds": box(10), "options": {"maxfev": 300}}
    race(
        lambda: sk.minimize(plain, box(10), budget=300, seed=0),
        {"COBYQA": lambda: scipy.optimize.minimize(plain, np.full(10, 4.0), **options)},
        per=300,
    )


@sizes
@optimizers
def test_vectorized(race, name, dim, population):
    case = name, dim, population
    race(ours(compiled_rows, *case, vectorized=True), peers(compiled, *case), per=BUDGET)


@sizes
@optimizers
def test_python_overhead(race, name, dim, population):
    case, x = (name, dim, population), np.ones(dim)
    own = min(timeit.repeat("plain(x)", number=BUDGET, globals={"plain": plain, "x": x}))
    race(ours(plain, *case), peers(plain, *case), per=BUDGET, less=own)


@sizes
@pytest.mark.parametrize("name", ["pso", "de", "cmaes"])
def test_ask_tell(race, name, dim, population):
    cmaescpp, decpp = (pytest.importorskip(f"fcmaes.{m}") for m in ("cmaescpp", "decpp"))

    def run():
        search = sk.Search(
            box(dim), sized(name, population), budget=BUDGET, seed=0, batch=population
        )
        while not search.done:
            search.tell(compiled_rows(search.ask()))

    def peer():
        solver = cmaescpp.ACMA_C if name == "cmaes" else decpp.DE_C
        search = solver(dim, scipy.optimize.Bounds(*np.transpose(box(dim))), popsize=population)
        for _ in range(BUDGET // population):
            search.tell(compiled_rows(np.ascontiguousarray(search.ask())))

    race(run, {"fcmaes": peer}, per=BUDGET)


@pytest.mark.parametrize("size", [20, 100, pytest.param(1000, marks=pytest.mark.large)])
@pytest.mark.parametrize("name", ["auto", "annealing", "ga"])
@pytest.mark.parametrize("kind", [sk.Permutation, sk.Bits])
def test_orders_and_bits(race, figure, kind, name, size):
    """pymoo is at its fastest with 100 members."""
    pytest.importorskip("pymoo")
    from benchmarks.discrete_quality import pymoo

    weights, space = np.random.default_rng(0).normal(size=size), kind(size)

    @numba.njit
    def cost(x):
        total = 0.0
        for i in range(size):
            total += weights[i] * (x[i] - 0.5) * (x[i - 1] - 0.5)
        return total

    def peer():
        pymoo(lambda rows: np.array([*map(cost, rows)]), space, BUDGET // 10, 0, 100)

    run = functools.partial(sk.minimize, cost, space, name, budget=BUDGET, seed=0)
    race(run, {"pymoo": peer}, per=BUDGET, peer_share=0.1)
    figure(peak_megabytes=peak_megabytes(run))


def test_scipy_method(race):
    start = np.zeros(10)
    method = sk.scipy_method(sk.DE(population=20), budget=BUDGET, seed=0, batch=20)
    same = {"popsize": 2, "maxiter": BUDGET // 20 - 1, "tol": 0, "polish": False, "rng": 0}
    race(
        lambda: scipy.optimize.minimize(plain, start, bounds=box(10), method=method),
        {"SciPy DE": lambda: scipy.optimize.differential_evolution(plain, box(10), **same)},
        per=BUDGET,
    )


def optuna_run(trials, storage=None):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def objective(trial):
        rate, depth = (
            trial.suggest_float("rate", 1e-3, 1e3, log=True),
            trial.suggest_int("depth", 1, 9),
        )
        return rate + depth + len(trial.suggest_categorical("kind", ["rbf", "poly"]))

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0), storage=storage)
    study.optimize(objective, n_trials=trials)


def dict_run(budget, **options):
    space = {"rate": sk.Float(1e-3, 1e3, log=True), "depth": sk.Int(1, 9)}
    space["kind"] = sk.Choice(["rbf", "poly"])
    options |= {"budget": budget, "seed": 0}
    sk.minimize(lambda x: x["rate"] + x["depth"] + len(x["kind"]), space, "pso", **options)


def test_dict_space(race):
    race(lambda: dict_run(2000), {"Optuna random": lambda: optuna_run(2000)}, per=2000)


def test_journal(race, tmp_path):
    journals = pytest.importorskip("optuna.storages.journal")
    paths = (str(tmp_path / f"{number}.jsonl") for number in itertools.count())

    def peer():
        optuna_run(200, journals.JournalStorage(journals.JournalFileBackend(next(paths))))

    race(lambda: dict_run(200, journal=next(paths)), {"Optuna's journal": peer}, per=200)


@pytest.mark.parametrize("budget", [10_000, pytest.param(100_000, marks=pytest.mark.large)])
def test_resume(race, tmp_path, budget):
    race(ours(compiled, "pso", 10, 20, budget, journal=tmp_path / "run.jsonl"), per=budget)


def peak_megabytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@pytest.mark.large
@pytest.mark.parametrize(("dim", "budget"), [(100, 10**4), (1000, 10**4), (10, 10**5), (10, 10**6)])
@pytest.mark.parametrize("name", ["lfoa", "pso", "de"])
def test_growth(race, figure, name, dim, budget):
    run, peer = ours(compiled, name, dim, 20, budget), peers(compiled, name, dim, 20, budget)
    race(run, {"pygmo PSO": peer["pygmo PSO"]}, rounds=3, per=budget)
    figure(peak_megabytes=peak_megabytes(run))


@pytest.mark.large
def test_two_workers(race):
    def busy(x):
        end = time.thread_time() + 0.02
        while time.thread_time() < end:
            pass
        return x[0]

    two, one = (ours(busy, "pso", 10, 20, 400, workers=count) for count in (2, 1))
    ours(busy, "pso", 10, 20, 21)()  # loads the kernels; starting the workers is timed
    race(two, {"one worker": one}, rounds=1, warmup=0, per=400)


def test_search_cv(race, figure):
    features, labels = load_wine(return_X_y=True)
    space = {"C": loguniform(1e-3, 1e3), "gamma": loguniform(1e-5, 1e1)}
    searches = [
        kind(SVC(), space, n_iter=50, random_state=0)
        for kind in (sk.SwarmSearchCV, RandomizedSearchCV)
    ]
    swarm, random = (functools.partial(each.fit, scale(features), labels) for each in searches)
    race(swarm, {"RandomizedSearchCV": random}, rounds=3)
    figure(score=searches[0].best_score_, peer_score=searches[1].best_score_)


NUMBA_ALONE = """
import numba
@numba.njit(cache=True)
def double(x):
    return 2 * x
double(1.0)
"""


def script(path, text):
    path.write_text(text)
    return lambda **env: subprocess.run([sys.executable, path], check=True, env=os.environ | env)


def first_result(folder, name):
    call = f"sk.minimize(lambda x: x @ x, [(-5, 5)] * 3, {name!r}, seed=0)"
    return script(folder / "ours.py", f"import swarmkit as sk\n{call}")


@pytest.mark.parametrize("name", ["lfoa", "auto"])
def test_warm_start(race, tmp_path, name):
    race(first_result(tmp_path, name), {"numba alone": script(tmp_path / "peer.py", NUMBA_ALONE)})


@pytest.mark.large
@pytest.mark.parametrize("name", ["lfoa", "auto"])
def test_cold_start(race, tmp_path, name):
    run = first_result(tmp_path, name)
    race(lambda: run(NUMBA_CACHE_DIR=str(tmp_path / "cache")), rounds=1, warmup=0)
