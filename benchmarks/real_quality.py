"""Auto beside its peers on real black boxes: python benchmarks/real_quality.py --help.

Every solver is held to the same budget, and one that stops early is restarted. NIST's curve fits
need the folder that SWARMKIT_TEST_DATA names.
"""

import argparse
import contextlib
import logging
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import product

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import problems
import scipy.optimize
from search_quality import TARGETS

import objectives
import swarmkit as sk

COARSE = np.logspace(2, -2, 21)
# bbob-mixint multiplies each of BBOB's functions by this (Tušar, Brockhoff and Hansen 2019).
MIXINT_SCALES = [1, 1e-3, 0.1, 0.1, 1, 1e-2, 1, 1e-2, 1e-2, 1e-3, 1e-2, 1e-4, 0.1, 1, 0.1, 1]
MIXINT_SCALES += [10, 1, 10, 0.1, 1, 1, 10, 0.1]


@dataclass
class Case:
    """One problem. `truth` is its cost without noise or rounding."""

    function: object
    bounds: np.ndarray
    budget: int
    targets: np.ndarray
    truth: object = None
    integers: int = 0
    options: dict = field(default_factory=dict)

    def search(self, search, function, optimizer, seed, **options):
        space = [sk.Int(*map(int, ends)) for ends in self.bounds[: self.integers]]
        space += self.bounds[self.integers :].tolist()
        target = None if self.truth else min(self.targets)
        return search(
            function, space, optimizer, budget=self.budget, seed=seed, target=target, **options
        )


def constrained(each, number, seed):
    function, bounds, optimum = problems.cec2006(number)
    return Case(function, bounds, each * len(bounds), [optimum + 1e-4 * max(1, abs(optimum))])


def curve(from_residuals, name, seed):
    residuals, bounds, least = problems.curve_fit(name)
    function = residuals if from_residuals else lambda b: np.sum(residuals(b) ** 2)
    return Case(function, bounds, 1000 * len(bounds), [least * (1 + 1e-4)])


def bbob(dim, budget, targets, form, number, seed):
    objective = objectives.get("bbob", dim=dim, function=number, instance=seed + 1)
    random = np.random.default_rng(seed)
    function = {
        "rounded": lambda x: float(f"{objective(x) + 100:.6g}"),
        "noisy": lambda x: objective(x) * np.exp(0.1 * random.normal()) + 0.1 * random.normal(),
    }.get(form)
    bounds, options = np.array(objective.space), {"batch": 32} if form == "batch" else {}
    return Case(function or objective, bounds, budget, targets, function and objective, 0, options)


def mixint(dim, each, number, seed):
    import cocoex
    import ioh

    which = f"dimensions:{dim} function_indices:{number}"
    problem = cocoex.Suite("bbob-mixint", f"instances:{seed + 1}", which)[0]
    optimum = ioh.get_problem(number, seed + 1, dim).optimum.y * MIXINT_SCALES[number - 1]
    bounds = np.transpose([problem.lower_bounds, problem.upper_bounds])
    integers = problem.number_of_integer_variables
    return Case(lambda x: problem(x) - optimum, bounds, each * dim, TARGETS, integers=integers)


# Each solver returns the value that it reached, and its point.


def ours(name, case, seed, search=sk.minimize):
    result = case.search(search, case.function, name, seed, **case.options)
    return result.fun if result.feasible else np.inf, result.x


def outside(solve, case, seed, noisy=False):
    """Under noise it is judged by the last point that it recommended, at no cost."""

    def function(x):
        found = case.function(x)
        is_fit = np.ndim(found) > 0
        return sk.Outcome(np.square(found).sum(), info={"residuals": found}) if is_fit else found

    advice = []
    solver = sk.External(partial(solve, case=case, advise=advice.append if noisy else None))
    result = case.search(sk.minimize, function, solver, seed, noisy=False)
    return result.fun if result.feasible else np.inf, advice[-1] if advice else result.x


def somewhere(bounds, seed):
    return np.random.default_rng(seed).uniform(*np.transpose(bounds))


def slsqp(f, bounds, budget, seed, **_):
    lower, span = np.min(bounds, axis=1), np.ptp(bounds, axis=1)

    def at(u):
        return f.outcome(lower + span * u)

    limits = [{"type": "ineq", "fun": lambda u: -at(u).constraints - 1e-8}]
    limits += [{"type": "eq", "fun": lambda u: at(u).equalities}]
    cube = [(0, 1)] * len(span)
    options = {"bounds": cube, "constraints": limits, "method": "SLSQP"}
    scipy.optimize.minimize(lambda u: at(u).cost, somewhere(cube, seed), **options)


def scipy_least_squares(f, bounds, budget, seed, **_):
    options = {"bounds": np.transpose(bounds), "x_scale": "jac"}
    with contextlib.suppress(ValueError):  # the start has no finite residuals
        scipy.optimize.least_squares(
            lambda x: f.outcome(x).info["residuals"], somewhere(bounds, seed), **options
        )


def scipy_de(f, bounds, budget, seed, **_):
    scipy.optimize.differential_evolution(lambda x: min(f(x), 1e300), bounds, rng=seed)


def cobyqa(f, bounds, budget, seed, **_):
    scipy.optimize.minimize(f, somewhere(bounds, seed), method="COBYQA", bounds=bounds)


def bads(f, bounds, budget, seed, case, advise):
    from pybads import BADS

    logging.disable(logging.WARNING)
    options = {"max_fun_evals": budget, "display": "off", "random_seed": seed}
    options |= {"uncertainty_handling": bool(advise)}
    (lower, upper), start = case.bounds.T, 0.8 * somewhere(bounds, seed)
    solver = BADS(f, start, lower, upper, 0.8 * lower, 0.8 * upper, options=options)
    try:
        solver.optimize()
    finally:
        if advise and budget == case.budget:  # a restart has too little left to know better
            advise(np.ravel(solver.var_transf.inverse_transf(np.atleast_2d(solver.u))))


def pycma(f, bounds, budget, seed, case, advise):
    import cma

    (lower, upper), random = np.transpose(bounds), np.random.default_rng(seed)
    options = {"bounds": [lower, upper], "CMA_stds": upper - lower, "seed": seed, "verbose": -9}
    cma.fmin2(
        f,
        lambda: somewhere(case.bounds, random),
        0.2,
        options | {"integer_variables": [*range(case.integers)]},
        restarts=9,
        noise_handler=cma.NoiseHandler(len(lower)) if advise else None,
        callback=lambda run: advise and advise(run.result.xfavorite),
    )


def margin(f, bounds, budget, seed, case, advise):
    from cmaes import CMAwM

    steps = np.arange(len(bounds)) < case.integers
    solver = CMAwM(somewhere(case.bounds, seed), 2.0, case.bounds, steps.astype(float), seed=seed)
    while not solver.should_stop():
        asked = [solver.ask() for _ in range(solver.population_size)]
        solver.tell([(raw, f(x)) for x, raw in asked])


def peer(solve, **options):
    return partial(outside, solve, **options)


AUTO = {"Auto": partial(ours, "auto")}
BBOB = range(1, 25)
LOCAL = AUTO | {"COBYQA": peer(cobyqa)}
NOISY = AUTO | {"pycma": peer(pycma, noisy=True)}
FITTERS = {
    "Auto": partial(ours, "auto", search=sk.least_squares),
    "SciPy": peer(scipy_least_squares),
}
NIST = [name for name in problems.fits() if name in problems.NIST]
WORKS = {
    **{
        f"cec2006-{each}": (
            partial(constrained, each),
            problems.CEC2006,
            AUTO | {"SLSQP": peer(slsqp)},
        )
        for each in (100, 1000)
    },
    **{
        f"{kind}-{form}": (partial(curve, form == "residuals"), names, solvers)
        for kind, names in (("nist", NIST), ("fits", [*problems.GENERATED]))
        for form, solvers in (("residuals", FITTERS), ("sum", AUTO | {"SciPy DE": peer(scipy_de)}))
    },
    **{
        f"small-{n}": (partial(bbob, 5, n, COARSE, ""), BBOB, LOCAL | {"PyBADS": peer(bads)})
        for n in (50, 150)
    },
    "rounded": (partial(bbob, 10, 500, COARSE, "rounded"), BBOB, LOCAL),
    **{
        f"batch-{each}": (
            partial(bbob, 10, 10 * each, TARGETS, "batch"),
            BBOB,
            AUTO | {"CMAES": partial(ours, "cmaes")},
        )
        for each in (100, 1000)
    },
    "noisy-small": (
        partial(bbob, 5, 250, COARSE, "noisy"),
        BBOB,
        NOISY | {"PyBADS": peer(bads, noisy=True)},
    ),
    "noisy": (partial(bbob, 10, 10_000, TARGETS, "noisy"), BBOB, NOISY),
    **{
        f"mixint-{dim}-{each}": (
            partial(mixint, dim, each),
            BBOB,
            AUTO | {"pycma": peer(pycma), "CMAwM": peer(margin)},
        )
        for dim, each in product((5, 10), (100, 1000))
    },
}


def share(work, solver, problem, seed):
    """Of the targets that one run reaches."""
    make, names, solvers = WORKS[work]
    case = make(problem, seed)
    warnings.simplefilter("ignore")
    reached, x = solvers[solver](case, 1000 * (seed + 1) + 100_000 * names.index(problem))
    return np.mean((case.truth(x) if case.truth else reached) <= np.array(case.targets))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--solvers", nargs="+", help="by default all that suit each work")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5, 10))
    given = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for work in given.works:
            _, names, solvers = WORKS[work]
            for solver in filter(
                lambda name: names and name in (given.solvers or solvers), solvers
            ):
                cases = zip(*product(names, given.seeds), strict=True)
                mean = np.mean([*pool.map(partial(share, work, solver), *cases)])
                print(f"{work:<18}{solver:<10}{mean:.3f}", flush=True)


if __name__ == "__main__":
    main()
