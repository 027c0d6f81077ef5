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
from itertools import count, product

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import problems
import scipy.optimize
from search_quality import TARGETS, Finished

import objectives
import swarmkit as sk

COARSE = np.logspace(2, -2, 21)
# bbob-mixint multiplies each of BBOB's functions by this (Tušar, Brockhoff and Hansen 2019).
MIXINT_SCALES = [1, 1e-3, 0.1, 0.1, 1, 1e-2, 1, 1e-2, 1e-2, 1e-3, 1e-2, 1e-4, 0.1, 1, 0.1, 1]
MIXINT_SCALES += [10, 1, 10, 0.1, 1, 1, 10, 0.1]


@dataclass
class Case:
    """One problem. It keeps the best point by what the solver saw, and ends the run."""

    function: object
    bounds: np.ndarray
    left: int
    targets: np.ndarray
    truth: object = None  # the cost without noise or rounding
    integers: int = 0
    options: dict = field(default_factory=dict)
    best: tuple = (np.inf, None)

    @property
    def is_over(self):
        return not self.left or (not self.truth and self.best[0] <= self.targets[-1])

    def __call__(self, x):
        if self.is_over:
            raise Finished
        x = np.clip(x, *self.bounds.T)
        x[: self.integers] = x[: self.integers].round()
        self.left -= 1
        result = cost = self.function(x)
        if isinstance(result, sk.Outcome):
            is_met = (result.constraints <= 0).all() and (abs(result.equalities) <= 1e-4).all()
            cost = result.cost if is_met else np.inf
        cost = np.sum(np.square(cost)) if np.ndim(cost) else cost
        self.best = (cost, x) if cost < self.best[0] else self.best
        return result

    def somewhere(self, seed):
        return np.random.default_rng(seed).uniform(*self.bounds.T)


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


# A solver returns its answer if that is not simply the best point that it saw.


def ours(name, case, seed, search=sk.minimize):
    space = [sk.Int(*map(int, ends)) for ends in case.bounds[: case.integers]]
    space += case.bounds[case.integers :].tolist()
    return search(case, space, name, budget=case.left, seed=seed, **case.options).x


def slsqp(case, seed):
    lower, span, known = case.bounds[:, 0], np.ptp(case.bounds, axis=1), {}

    def at(u):
        if u.tobytes() not in known:
            known[u.tobytes()] = case(lower + span * u)
        return known[u.tobytes()]

    start = (case.somewhere(seed) - lower) / span
    limits = [{"type": "ineq", "fun": lambda u: -at(u).constraints - 1e-8}]
    limits += [{"type": "eq", "fun": lambda u: at(u).equalities}]
    options = {"bounds": [(0, 1)] * len(span), "constraints": limits, "method": "SLSQP"}
    scipy.optimize.minimize(lambda u: at(u).cost, start, **options)


def scipy_least_squares(case, seed):
    with contextlib.suppress(ValueError):  # the start has no finite residuals
        scipy.optimize.least_squares(
            case, case.somewhere(seed), bounds=case.bounds.T, x_scale="jac"
        )


def scipy_de(case, seed):
    scipy.optimize.differential_evolution(
        lambda x: np.nan_to_num(case(x), nan=1e300), case.bounds, rng=seed
    )


def cobyqa(case, seed):
    scipy.optimize.minimize(case, case.somewhere(seed), method="COBYQA", bounds=case.bounds)


def bads(case, seed, noisy=False):
    from pybads import BADS

    logging.disable(logging.WARNING)
    options = {"max_fun_evals": case.left, "display": "off", "uncertainty_handling": noisy}
    lower, upper = case.bounds.T
    start = 0.8 * case.somewhere(seed)
    solver = BADS(
        case, start, lower, upper, 0.8 * lower, 0.8 * upper, options=options | {"random_seed": seed}
    )
    try:
        found = solver.optimize()["x"]
    except Finished:
        found = solver.var_transf.inverse_transf(np.atleast_2d(solver.u))
    return np.ravel(found) if noisy else None


def pycma(case, seed, noisy=False):
    import cma

    is_whole = np.arange(len(case.bounds)) < case.integers
    lower, upper = case.bounds.T + 0.499 * np.array([-1, 1])[:, None] * is_whole
    options = {"bounds": [lower, upper], "CMA_stds": upper - lower, "seed": seed, "verbose": -9}
    options |= {"integer_variables": [*range(case.integers)]}
    means = []
    with contextlib.suppress(Finished):
        cma.fmin2(
            case,
            lambda: case.somewhere([seed, len(means)]),
            0.2,
            options,
            restarts=9,
            noise_handler=cma.NoiseHandler(len(lower)) if noisy else None,
            callback=lambda run: means.append(run.result.xfavorite),
        )
    return means[-1] if noisy else None


def margin(case, seed):
    from cmaes import CMAwM

    steps = np.arange(len(case.bounds)) < case.integers
    solver = CMAwM(case.somewhere(seed), 2.0, case.bounds, steps.astype(float), seed=seed)
    while not solver.should_stop():
        asked = [solver.ask() for _ in range(solver.population_size)]
        solver.tell([(raw, case(x)) for x, raw in asked])


AUTO = {"Auto": partial(ours, "auto")}
BBOB = range(1, 25)
LOCAL = AUTO | {"COBYQA": cobyqa}
NOISY = AUTO | {"pycma": partial(pycma, noisy=True)}
FITTERS = {"Auto": partial(ours, "auto", search=sk.least_squares), "SciPy": scipy_least_squares}
NIST = [name for name in problems.fits() if name in problems.NIST]
WORKS = {
    **{
        f"cec2006-{each}": (partial(constrained, each), problems.CEC2006, AUTO | {"SLSQP": slsqp})
        for each in (100, 1000)
    },
    **{
        f"{kind}-{form}": (partial(curve, form == "residuals"), names, solvers)
        for kind, names in (("nist", NIST), ("fits", [*problems.GENERATED]))
        for form, solvers in (("residuals", FITTERS), ("sum", AUTO | {"SciPy DE": scipy_de}))
    },
    **{
        f"small-{n}": (partial(bbob, 5, n, COARSE, ""), BBOB, LOCAL | {"PyBADS": bads})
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
        NOISY | {"PyBADS": partial(bads, noisy=True)},
    ),
    "noisy": (partial(bbob, 10, 10_000, TARGETS, "noisy"), BBOB, NOISY),
    **{
        f"mixint-{dim}-{each}": (
            partial(mixint, dim, each),
            BBOB,
            AUTO | {"pycma": pycma, "CMAwM": margin},
        )
        for dim, each in product((5, 10), (100, 1000))
    },
}


def share(work, solver, problem, seed):
    """Of the targets that one run reaches."""
    make, _, solvers = WORKS[work]
    case, answer = make(problem, seed), None
    warnings.simplefilter("ignore")
    with contextlib.suppress(Finished):
        for restart in count(1000 * (seed + 1) + 100_000 * WORKS[work][1].index(problem)):
            answer = solvers[solver](case, restart)
            if case.is_over or (case.truth and answer is not None):
                break
    reached = case.truth(case.best[1] if answer is None else answer) if case.truth else case.best[0]
    return np.mean(reached <= np.array(case.targets))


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
