"""How well workers are kept busy, and what sending a function to them costs."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import objectives
import swarmkit as sk

pytestmark = pytest.mark.large
WORKERS, SECONDS, SEEDS = 8, 20, 5


def slow(objective):
    """It sleeps for 0.05 to 1 s, by its point."""

    def function(x):
        time.sleep(0.05 * 20 ** np.random.default_rng(np.array(x).view(np.uint64)).random())
        return objective(x)

    return function


def by_optuna(objective, seed):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def score(trial):
        x = [trial.suggest_float(f"x{axis}", *ends) for axis, ends in enumerate(objective.space)]
        return slow(objective)(x)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(score, timeout=SECONDS, n_jobs=WORKERS)
    return study.best_value


@pytest.mark.parametrize("name", ["auto", "cmaes", "de", "pso", "ga", "lfoa"])
def test_busy(figure, name):
    """The time includes the workers' start, and the wait for the last evaluations."""
    objective = objectives.get("rosenbrock", dim=5)
    options = {"seed": 0, "asynchronous": True, "keep_trials": True}
    sk.minimize(objective, None, name, budget=800, batch=WORKERS, **options)  # loads the kernels
    start = time.perf_counter()
    result = sk.minimize(
        slow(objective), objective.space, name, budget=800, workers=WORKERS, **options
    )
    figure(busy=result.trials.seconds.sum() / WORKERS / (time.perf_counter() - start))


@pytest.mark.parametrize("function", ["rosenbrock", "rastrigin", "ackley", "griewank"])
def test_answer_after_equal_time(figure, function):
    """Both run on threads. The seeds run side by side, since they mostly sleep."""

    def ours(objective, seed):
        with ThreadPoolExecutor(WORKERS) as threads:
            options = {"executor": threads, "asynchronous": True, "max_time": SECONDS}
            return sk.minimize(slow(objective), objective.space, seed=seed, **options).fun

    instances = [objectives.get(function, dim=5, seed=seed) for seed in range(SEEDS)]
    sk.minimize(instances[0], asynchronous=True, batch=WORKERS)
    with ThreadPoolExecutor(SEEDS) as side_by_side:
        medians = [
            np.median([*side_by_side.map(solver, instances, range(SEEDS))])
            for solver in (ours, by_optuna)
        ]
    figure(median=medians[0], optuna=medians[1])


def test_a_heavy_function_on_dask(race):
    distributed = pytest.importorskip("dask.distributed")

    def run(numbers):
        data, executor = np.random.default_rng(0).random(numbers), client.get_executor(pure=False)
        options = {"budget": 400, "seed": 0, "executor": executor}
        return lambda: sk.minimize(lambda x: x @ x + data[0], [(-5, 5)] * 5, "pso", **options)

    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        race(run(2_500_000), {"holding nothing": run(1)}, rounds=2, per=400)
