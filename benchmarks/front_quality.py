"""Auto beside its peers on several goals: python benchmarks/front_quality.py --help.

The measure is the hypervolume of all feasible points that were evaluated, as a share of the best
known front's, once that front is scaled to [0, 1] and with the reference at 1.1.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import moocore
import numpy as np
import scipy.optimize
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import swarmkit as sk

# A name, the variables, the goals, and how the variables that set the distance from the front are
# disguised.
GROUPS = {
    "zdt": [
        ("zdt1", 30, 2, "shifted"), ("zdt2", 10, 2, "rotated"), ("zdt3", 15, 2, ""),
        ("zdt4", 10, 2, "shifted"), ("zdt6", 10, 2, "shifted"),
    ],
    "dtlz": [
        ("dtlz1", 7, 3, "shifted"), ("dtlz2", 12, 3, "rotated"), ("dtlz4", 8, 2, "shifted"),
        ("dtlz5", 12, 3, "shifted"), ("dtlz7", 12, 3, ""),
    ],
    "wfg": [(f"wfg{n}", 10, 2 + n % 2, "") for n in (2, 3, 4, 6, 7, 9)],
    "engineering": [
        (name, 0, 0, "")
        for name in ("bnh", "osy", "tnk", "truss2d", "welded_beam", "carside", "kursawe")
    ],
    "many": [
        (name, goals + 9, goals, "shifted" * (name < "w"))
        for goals in (5, 8) for name in ("dtlz1", "dtlz2", "dtlz4")
    ] + [("wfg4", 18, 5, ""), ("wfg7", 24, 8, "")],
}  # fmt: skip


class Case(Problem):
    """One of pymoo's problems, which keeps what is evaluated."""

    def __init__(self, name, dim, goals, disguise, seed):
        sizes = {"n_var": dim} if name.startswith("zdt") else {"n_var": dim, "n_obj": goals}
        self.inner = inner = get_problem(name, **sizes if dim else {})
        super().__init__(inner.n_var, inner.n_obj, inner.n_ieq_constr, xl=inner.xl, xu=inner.xu)
        self.seen, self.disguise, self.first = [], disguise, inner.n_obj - 1
        rng, count = np.random.default_rng(seed), inner.n_var - self.first
        self.optimum = rng.uniform(0.2, 0.8, count)
        self.turn = np.linalg.qr(rng.normal(size=(count, count)))[0]
        self.is_on_bound = name.startswith("zdt") and name != "zdt4"

    def scores(self, x):
        x = np.clip(np.atleast_2d(x), self.xl, self.xu)
        if self.disguise:
            low, span = self.xl[self.first :], (self.xu - self.xl)[self.first :]
            gaps = (x[:, self.first :] - low) / span - self.optimum
            gaps = gaps @ self.turn if self.disguise == "rotated" else gaps
            x[:, self.first :] = low + span * (abs(gaps) if self.is_on_bound else gaps + 0.5)
        with np.errstate(all="ignore"):
            self.inner._evaluate(x, out := {})
        goals, limits = (
            np.column_stack(part) if isinstance(part, list) else part
            for part in (out["F"], out.get("G", np.empty((len(x), 0))))
        )
        goals, limits = (
            np.nan_to_num(goals, posinf=1e30),
            np.nan_to_num(limits, posinf=1e30).reshape(len(x), -1),
        )
        self.seen.append(np.where((limits <= 0).all(axis=1, keepdims=True), goals, np.inf))
        return goals, limits

    def _evaluate(self, x, out):
        out["F"], out["G"] = self.scores(x)


def ours(name, case, budget, seed):
    def function(x):
        goals, limits = case.scores(x)
        return sk.Outcome(goals, limits) if limits.size else goals

    options = {"budget": budget, "seed": seed, "vectorized": True, "goals": case.n_obj}
    sk.pareto(function, [*zip(case.xl, case.xu, strict=True)], name, **options)


@cache
def spread(goals, size):
    return get_reference_directions("energy", goals, size, seed=1)


def in_pymoo(method, size, case, budget, seed):
    from pymoo.algorithms.moo import nsga2, nsga3, sms

    if method == "nsga3":
        directions = spread(case.n_obj, size)
    made = {"nsga2": nsga2.NSGA2, "sms": sms.SMSEMOA}.get(method)
    minimize(case, made(size) if made else nsga3.NSGA3(directions), ("n_eval", budget), seed=seed)


def in_pygmo(case, budget, seed):
    """MOEA/D, which takes no constraints: a violation is added to each goal."""
    import pygmo

    class Wrapped:
        def fitness(self, x):
            goals, limits = case.scores(x)
            return goals[0] + 1e6 * limits.clip(0).sum()

        def get_bounds(self):
            return case.xl, case.xu

        def get_nobj(self):
            return case.n_obj

    method = pygmo.moead(budget // 40, "low discrepancy", neighbours=10, seed=seed)
    pygmo.algorithm(method).evolve(pygmo.population(Wrapped(), 40, seed=seed))


def in_fcmaes(case, budget, seed):
    from fcmaes import modecpp

    bounds, rng = scipy.optimize.Bounds(case.xl, case.xu), np.random.default_rng(seed)
    solver = modecpp.MODE_C(case.n_obj, case.n_ieq_constr, bounds, 32, rg=rng)
    for _ in range(budget // 32 + 1):
        solver.tell(np.hstack(case.scores(solver.ask())))


OURS = {"Auto": partial(ours, "auto"), "NSGA2": partial(ours, "nsga2")}
PEERS = {
    "pymoo NSGA-II": partial(in_pymoo, "nsga2", 100),
    "the same, 20": partial(in_pymoo, "nsga2", 20),
    "pymoo SMS-EMOA": partial(in_pymoo, "sms", 100),
    "pygmo MOEA/D": in_pygmo,
    "fcmaes MODE": in_fcmaes,
}
MANY = {"pymoo NSGA-III": partial(in_pymoo, "nsga3", 120)}
BUDGETS, PEER_BUDGETS = (150, 500, 1500, 10_000), (300, 1000, 3000, 10_000)


def evaluated(solver, problem, budget, seed):
    case = Case(*problem, seed)
    (OURS | PEERS | MANY)[solver](case, budget, seed)
    return np.concatenate(case.seen)[:budget]


def front(points):
    points = points[np.isfinite(points).all(axis=1)]
    return points[moocore.is_nondominated(points)] if len(points) else points


def volume(points, low, high):
    points = (front(points) - low) / (high - low)
    points = points[(points < 1.1).all(axis=1)]
    if len(low) > 3 and len(points):
        return moocore.hv_approx(points, ref=1.1, nsamples=2**14)
    return moocore.hypervolume(points, ref=1.1) if len(points) else 0.0


def runs(peers, problem, seed):
    """The front of each solver at each budget. A peer's shorter runs begin its longest."""
    fronts = {("Auto", n): front(evaluated("Auto", problem, n, seed)) for n in BUDGETS}
    for solver in peers:
        points = evaluated(solver, problem, PEER_BUDGETS[-1], seed)
        fronts |= {
            (solver, n): front(points[:most]) for n, most in zip(BUDGETS, PEER_BUDGETS, strict=True)
        }
    return fronts


def shares(problem, all_runs):
    """The best known front is that of all runs, and DTLZ's and WFG's have known ends."""
    best = front(np.concatenate([points for fronts in all_runs for points in fronts.values()]))
    low, high, goals = best.min(axis=0), best.max(axis=0), best.shape[1]
    if problem[0] in ("dtlz1", "dtlz2", "dtlz4") or problem[0].startswith("wfg"):
        ends = (
            2 * np.arange(1, goals + 1) if problem[0] > "w" else 0.5 if problem[0] == "dtlz1" else 1
        )
        low, high = np.zeros(goals), ends * np.ones(goals)
    elif problem[0].startswith(("zdt", "dtlz")):
        high = np.minimum(high, 6 if problem[0] == "dtlz7" else 1)
    whole = volume(best, low, high)
    return {
        key: np.mean([volume(fronts[key], low, high) for fronts in all_runs]) / whole
        for key in all_runs[0]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5, 10))
    given = parser.parse_args()
    print(f"Auto at {BUDGETS}, and the others at {PEER_BUDGETS}")
    with ProcessPoolExecutor() as pool:
        for group in given.groups:
            peers = [*MANY] if group == "many" else [*PEERS, "NSGA2"]
            found = [
                shares(each, [*pool.map(partial(runs, peers, each), given.seeds)])
                for each in GROUPS[group]
            ]
            table = np.array(
                [[[one[s, n] for n in BUDGETS] for one in found] for s in ["Auto", *peers]]
            )
            rows = [*zip(["Auto", *peers], table, strict=True)]
            for name, cells in [
                *rows,
                ("each one's best peer", table[1 : 1 + len(PEERS)].max(axis=0)),
            ]:
                print(
                    f"{group:<13}{name:<22}", *(f"{v:.3f}" for v in cells.mean(axis=0)), flush=True
                )


if __name__ == "__main__":
    main()
