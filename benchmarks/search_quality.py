"""The share of BBOB targets that each solver reaches: python benchmarks/search_quality.py --help.

There are 51 targets, from 1e2 down to 1e-8 above the optimum. Each budget is a separate run, the
solver is told its budget, and one that stops early is restarted.
"""

import argparse
import contextlib
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import count, product

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import objectives
import swarmkit as sk

TARGETS = np.logspace(2, -8, 51)


class Finished(Exception):
    pass


class Meter:
    """Holds every solver to the same budget, and ends a run that has reached all targets."""

    def __init__(self, function, budget):
        self.function, self.left, self.best = function, budget, np.inf

    def __call__(self, points):
        self.check()
        costs = self.function(np.atleast_2d(points)[: self.left])
        self.left -= len(costs)
        self.best = min(self.best, costs.min())
        self.check()
        return costs

    def check(self):
        if self.left == 0 or self.best <= TARGETS[-1]:
            raise Finished


def ours(name):
    def solve(meter, bounds, seed):
        sk.minimize(meter, bounds, name, budget=meter.left, seed=seed, vectorized=True)

    return solve


def dual_annealing(meter, bounds, seed):
    from scipy.optimize import dual_annealing

    dual_annealing(lambda x: meter(x)[0], bounds, maxfun=meter.left, maxiter=10**6, rng=seed)


def pycma(bipop):
    def solve(meter, bounds, seed):
        import cma

        random = np.random.default_rng(seed)
        cma.fmin2(
            None,
            lambda: random.uniform(-4, 4, len(bounds)),
            2,
            {"bounds": [-5, 5], "seed": seed, "maxfevals": meter.left, "verbose": -9},
            parallel_objective=lambda points: meter(points).tolist(),
            restarts=9,
            bipop=bipop,
        )

    return solve


def minion(algorithm):
    def solve(meter, bounds, seed):
        import minionpy

        def costs(points):  # an exception would abort the C++ solver's process
            with contextlib.suppress(Finished):
                return meter(points).tolist()
            return [1e30] * len(points)

        minionpy.Minimizer(costs, bounds, algo=algorithm, maxevals=meter.left, seed=seed).optimize()
        meter.check()

    return solve


SOLVERS = {
    name: ours(name) for name in ["auto", "cmaes", "de", "lfoa", "foa", "ga", "pso", "random"]
} | {
    "dual_annealing": dual_annealing,
    "pycma-ipop": pycma(bipop=False),
    "pycma-bipop": pycma(bipop=True),
    "jso": minion("jSO"),
    "arrde": minion("ARRDE"),
}


def share(case):
    solver, dim, budget, function, instance = case
    objective = objectives.get("bbob", dim=dim, function=function, instance=instance)
    meter = Meter(objective.function, budget * dim)
    with contextlib.suppress(Finished):
        for seed in count(10_000 * (100 * function + instance)):
            SOLVERS[solver](meter, objective.space, seed)
    return np.mean(meter.best <= TARGETS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS))
    parser.add_argument("--dims", nargs="+", type=int, default=[5, 10, 20])
    parser.add_argument("--budgets", nargs="+", type=int, default=[100, 1000, 10_000])
    parser.add_argument("--instances", nargs="+", type=int, default=range(6, 11))
    parser.add_argument("--functions", nargs="+", type=int, default=range(1, 25))
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.workers) as pool:
        for cell in product(given.solvers, given.dims, given.budgets):
            cases = [(*cell, *case) for case in product(given.functions, given.instances)]
            mean = np.mean(list(pool.map(share, cases)))
            print("{:<16}{:>3}-D {:>7,} x D".format(*cell), f"{mean:8.3f}", flush=True)


if __name__ == "__main__":
    main()
