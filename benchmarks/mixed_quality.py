"""Auto beside Optuna and pymoo on constrained problems over floats, integers and choices.

Prints each solver's best feasible cost on each problem; the least possible is 0.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import swarmkit as sk

SHAPES = [(2, 2, 1), (4, 3, 3), (8, 4, 2), (2, 6, 4)]  # floats, integers, choices


def mixed(seed, floats, integers, choices):
    """(function, space): a rotated bowl, rippled for odd seeds, that each wrong choice shifts
    and raises. Both constraints are active at the optimum."""
    random = np.random.default_rng(seed)
    size = floats + integers
    best = np.r_[random.uniform(-4, 4, floats), random.integers(-8, 9, integers)]
    rotation = np.linalg.qr(random.normal(size=(size, size)))[0] * np.logspace(0, 0.7, size)
    prices = [random.permutation(5) for _ in range(choices)]
    shifts = random.normal(0, 0.3, (choices, size))
    normals = random.normal(size=(2, size))
    space = {f"x{i}": sk.Float(-5, 5) for i in range(floats)}
    space |= {f"x{i}": sk.Int(-10, 10) for i in range(floats, size)}
    space |= {f"c{i}": sk.Choice(range(5)) for i in range(choices)}

    def function(point):
        paid = np.array([price[point[f"c{i}"]] for i, price in enumerate(prices)])
        offset = np.array([point[f"x{i}"] for i in range(size)]) - best
        z = (offset - paid @ shifts) @ rotation
        ripple = seed % 2 * np.sum(1 - np.cos(3 * z))
        return sk.Outcome(z @ z / 10 + ripple + paid.sum(), normals @ offset)

    return function, space


def ours(name):
    def solve(function, space, budget, seed):
        sk.minimize(function, space, name, budget=budget, seed=seed)

    return solve


def tpe(function, space, budget, seed):
    import optuna

    def suggest(trial, name, variable):
        if isinstance(variable, sk.Choice):
            return trial.suggest_categorical(name, range(5))
        method = trial.suggest_int if isinstance(variable, sk.Int) else trial.suggest_float
        return method(name, variable.lower, variable.upper)

    def objective(trial):
        outcome = function({name: suggest(trial, name, kind) for name, kind in space.items()})
        for number, value in enumerate(outcome.constraints.tolist()):
            trial.set_constraint(f"g{number}", value)
        return outcome.cost

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed)
    optuna.create_study(sampler=sampler).optimize(objective, n_trials=budget)


def mixed_ga(function, space, budget, seed):
    from pymoo.core import variable as kinds
    from pymoo.core.mixed import MixedVariableGA
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.optimize import minimize

    def convert(variable):
        if isinstance(variable, sk.Choice):
            return kinds.Choice(options=list(range(5)))
        kind = kinds.Integer if isinstance(variable, sk.Int) else kinds.Real
        return kind(bounds=(variable.lower, variable.upper))

    class Problem(ElementwiseProblem):
        def _evaluate(self, point, out):
            outcome = function(point)
            out["F"], out["G"] = outcome.cost, outcome.constraints

    problem = Problem(vars={name: convert(kind) for name, kind in space.items()}, n_ieq_constr=2)
    minimize(problem, MixedVariableGA(), ("n_eval", budget), seed=seed)


SOLVERS = {"auto": ours("auto"), "random": ours("random"), "pymoo": mixed_ga, "tpe": tpe}


def best_cost(case):
    solver, budget, seed = case
    function, space = mixed(seed, *SHAPES[seed // 2 % len(SHAPES)])
    costs = []

    def recorded(point):
        outcome = function(point)
        costs.append(outcome.cost if max(outcome.constraints) <= 0 else np.inf)
        return outcome

    SOLVERS[solver](recorded, space, budget, seed)
    return min(costs[:budget])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS))
    parser.add_argument("--budgets", nargs="+", type=int, default=[300, 3000])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(104, 112))
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.workers) as pool:
        for cell in product(given.solvers, given.budgets):
            costs = list(pool.map(best_cost, [(*cell, seed) for seed in given.seeds]))
            each = " ".join(f"{cost:.3g}" for cost in costs)
            print(*cell, f"median {np.median(costs):.3g}, of {each}", flush=True)


if __name__ == "__main__":
    main()
