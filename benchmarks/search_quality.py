"""The share of BBOB targets that each solver reaches: python benchmarks/search_quality.py --help.

There are 51 targets, from 1e2 down to 1e-8 above the optimum. Each budget is a separate run, the
solver is told its budget, and one that stops early is restarted.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import scipy.optimize

import objectives
import swarmkit as sk
from swarmkit.study.courses import TARGETS


def dual_annealing(f, bounds, budget, seed):
    scipy.optimize.dual_annealing(f, bounds, maxfun=budget, maxiter=10**6, rng=seed)


def pycma(f, bounds, budget, seed, bipop):
    import cma

    random = np.random.default_rng(seed)
    cma.fmin2(
        None,
        lambda: random.uniform(-4, 4, len(bounds)),
        2,
        {"bounds": [-5, 5], "seed": seed, "maxfevals": budget, "verbose": -9},
        parallel_objective=lambda points: f(points).tolist(),
        restarts=9,
        bipop=bipop,
    )


def minion(f, bounds, budget, seed, algorithm, **options):
    import minionpy

    settings = {"algo": algorithm, "maxevals": budget, "seed": seed, "options": options or None}
    minionpy.Minimizer(lambda points: f(points).tolist(), bounds, **settings).optimize()


OURS = "auto cmaes de lshade abc gwo woa lfoa foa ga pso random"
SOLVERS = {name: name for name in OURS.split()} | {
    "dual_annealing": sk.External(dual_annealing),
    "pycma-ipop": sk.External(partial(pycma, bipop=False)),
    "pycma-bipop": sk.External(partial(pycma, bipop=True)),
    "jso": sk.External(partial(minion, algorithm="jSO")),
    "arrde": sk.External(partial(minion, algorithm="ARRDE")),
}


def share(case):
    solver, dim, budget, function, instance = case
    objective = objectives.get("bbob", dim=dim, function=function, instance=instance)
    options = {"budget": budget * dim, "seed": 10_000 * (100 * function + instance)}
    best = sk.minimize(objective, None, SOLVERS[solver], target=TARGETS[0], **options).fun
    return np.mean(best <= TARGETS)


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
