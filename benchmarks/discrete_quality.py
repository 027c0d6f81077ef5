"""Auto beside its peers on orders and bits: python benchmarks/discrete_quality.py --help.

TSPLIB's tours need the folder that SWARMKIT_TEST_DATA names.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numba
import numpy as np
from scipy.stats import rankdata

import objectives
import swarmkit as sk

REVERSE, MOVE, SWAP = range(3)
RIGHT_MOVE = {"tour": REVERSE, "flow_shop": MOVE, "assignment": SWAP}
SIZES, EACH = (20, 50, 100), 200
TSPLIB = {"berlin52": 7542, "kroA100": 21282}
# An annealer's first and last temperature, as shares of the mean change that its move makes.
TEMPERATURES = [(hot, hot / fall) for hot in np.geomspace(0.5, 0.005, 9) for fall in (2, 5, 15, 50)]


@numba.njit
def neighbour(order, move):
    i, j = np.random.randint(len(order)), np.random.randint(len(order) - 1)  # noqa: NPY002
    j += j >= i
    new, low, high = order.copy(), min(i, j), max(i, j) + 1
    if move == REVERSE:
        new[low:high] = order[low:high][::-1]
    elif move == MOVE:
        new[low:high] = np.roll(order[low:high], -1 if i < j else 1)
    else:
        new[i], new[j] = order[j], order[i]
    return new


@numba.njit
def anneal(costs, data, size, move, hot, cold, budget, seed):
    """A plain annealer. Measuring its temperature's unit is free."""
    np.random.seed(seed)  # noqa: NPY002
    order = np.random.permutation(size)  # noqa: NPY002
    best = cost = costs(order[None], data)[0]
    unit = np.mean(
        np.array([abs(costs(neighbour(order, move)[None], data)[0] - cost) for _ in range(300)])
    )
    for step in range(1, budget):
        new = neighbour(order, move)
        new_cost, temperature = costs(new[None], data)[0], hot * (cold / hot) ** (step / budget)
        if new_cost - cost <= unit * temperature * np.random.exponential():  # noqa: NPY002
            order, cost, best = new, new_cost, min(best, new_cost)
    return best


def annealer(objective, temperatures, budget, seed):
    function, move = objective.function, RIGHT_MOVE[objective.name.partition(":")[0]]
    size = objective.space.size
    return anneal(function.of_orders, function.data, size, move, *temperatures, budget, seed)


def pymoo(function, space, budget, seed, population=None):
    """Its GA, set up as its manual does for orders and for bits. `function` takes rows."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover import ox, pntx
    from pymoo.operators.mutation import bitflip, inversion
    from pymoo.operators.sampling import rnd
    from pymoo.optimize import minimize

    seen = []

    class Wrapped(Problem):
        def _evaluate(self, x, out):
            out["F"] = function(np.ascontiguousarray(x, space.dtype))
            seen.extend(out["F"])

    parts = rnd.BinaryRandomSampling(), pntx.TwoPointCrossover(), bitflip.BitflipMutation()
    if isinstance(space, sk.Permutation):
        parts = rnd.PermutationRandomSampling(), ox.OrderCrossover(), inversion.InversionMutation()
    method = GA(
        population or 20, **dict(zip(("sampling", "crossover", "mutation"), parts, strict=True))
    )
    minimize(
        Wrapped(n_var=space.size, xl=0, xu=space.size - 1), method, ("n_eval", budget), seed=seed
    )
    return min(seen[:budget])


def one_plus_one(function, space, budget, seed):
    """Each bit flips with the chance 1/n, and at least one does."""
    rng = np.random.default_rng(seed)
    x = rng.random(space.size) < 0.5
    cost = function(x[None])[0]
    for _ in range(budget - 1):
        while not (flips := rng.random(space.size) < 1 / space.size).any():
            pass
        if (new := function((x ^ flips)[None])[0]) <= cost:
            x, cost = x ^ flips, new
    return cost


def ours(name, function, space, budget, seed):
    return sk.minimize(function, space, name, budget=budget, seed=seed, vectorized=True).fun


OURS = {name: partial(ours, name) for name in ("auto", "annealing", "ga")}
SOLVERS = OURS | {"pymoo": pymoo, "(1+1) EA": one_plus_one}


@cache
def tuned(family, size):
    """The annealer's best temperatures for this family and size, on other instances."""
    instances = [objectives.get(family, size, seed=1000 + seed) for seed in range(6)]
    return min(
        TEMPERATURES,
        key=lambda pair: sum(annealer(each, pair, EACH * size, 0) for each in instances),
    )


def gaps(solvers, family, size, seed):
    """How far each is above the best known: the optimum, or the best of long annealings."""
    best, path = TSPLIB.get(size), f"{os.environ.get('SWARMKIT_TEST_DATA')}/tsplib/{size}.tsp"
    objective = objectives.get(family, path if best else size, seed=seed)
    size = objective.space.size
    temperatures, arguments = tuned(family, size), (objective.function, objective.space)
    costs = [SOLVERS[name](*arguments, EACH * size, seed) for name in solvers]
    costs.append(annealer(objective, temperatures, EACH * size, seed))
    wide = 2 * temperatures[0], temperatures[1] / 2
    best = best or min(*costs, *(annealer(objective, wide, 30 * EACH * size, s) for s in (0, 1)))
    return np.array(costs) / best - 1


def pbo(solvers, size, each, number, seed):
    import ioh

    problem = ioh.get_problem(number, seed + 1, size, ioh.ProblemClass.PBO)

    def function(rows):
        return -np.array(problem(rows.astype(int).tolist()))

    return [SOLVERS[name](function, sk.Bits(size), each * size, seed) for name in solvers]


def regression(seed, rows=120, features=50):
    """The BIC of a linear fit on a subset of correlated features, of which twelve matter."""
    rng = np.random.default_rng(seed)
    apart = abs(np.subtract.outer(range(features), range(features)))
    x = rng.multivariate_normal(np.zeros(features), 0.7**apart, rows)
    y = x[:, rng.choice(features, 12, replace=False)] @ rng.normal(size=12) + rng.normal(size=rows)

    def bic(chosen):
        design = np.column_stack([x[:, chosen], np.ones(rows)])
        squares = np.sum((design @ np.linalg.lstsq(design, y)[0] - y) ** 2)
        return rows * np.log(squares / rows) + design.shape[1] * np.log(rows)

    return lambda subsets: np.array([*map(bic, subsets)])


def subsets(solvers, seed):
    budgets = [1000 if name in OURS else 2000 for name in solvers]
    function, space = regression(seed), sk.Bits(50)
    return [SOLVERS[s](function, space, n, seed) for s, n in zip(solvers, budgets, strict=True)]


def show(title, names, figures, form):
    cells = (f"{name} {figure:{form}}" for name, figure in zip(names, figures, strict=True))
    print(f"{title:<34}", ", ".join(cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    works = "orders", "pbo", "subsets"
    parser.add_argument("--works", nargs="+", choices=works, default=works)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(20, 30))
    given, on_orders, on_bits = parser.parse_args(), [*OURS, "pymoo"], ["auto", "pymoo", "(1+1) EA"]
    files = [*TSPLIB] * Path(os.environ.get("SWARMKIT_TEST_DATA", "."), "tsplib").exists()
    with ProcessPoolExecutor() as pool:
        cells = [*product(RIGHT_MOVE, SIZES), *product(["tour"], files)] * ("orders" in given.works)
        for cell in cells:
            means = np.mean([*pool.map(partial(gaps, on_orders, *cell), given.seeds)], axis=0)
            show(
                "{} {}, above the best".format(*cell), [*on_orders, "tuned annealer"], means, ".1%"
            )
        for cell in product((64, 100), (20, 200)) if "pbo" in given.works else ():
            cases = zip(*product(range(1, 26), given.seeds[:5]), strict=True)
            ranks = rankdata([*pool.map(partial(pbo, on_bits, *cell), *cases)], axis=1)
            show("PBO, {} bits, {} a bit, rank".format(*cell), on_bits, ranks.mean(axis=0), ".2f")
        if "subsets" in given.works:
            bics = [
                *pool.map(partial(subsets, on_bits), range(given.seeds[0], given.seeds[0] + 40))
            ]
            show("BIC, ours at half the budget", on_bits, np.mean(bics, axis=0), ".2f")


if __name__ == "__main__":
    main()
