"""The time for each evaluation with several goals, beside the fastest peers."""

import numba
import numpy as np
import pytest
import scipy.optimize

import swarmkit as sk
from benchmarks.test_search import peak_megabytes

POPULATION = 100


@numba.njit
def zdt1(x):
    g = 1 + 9 * x[1:].sum() / (len(x) - 1)
    return x[0], g - np.sqrt(x[0] * g)


@numba.njit
def dtlz2(x):
    size, a, b = 1.0, x[0] * np.pi / 2, x[1] * np.pi / 2
    for value in x[2:]:
        size += (value - 0.4) ** 2
    return size * np.cos(a) * np.cos(b), size * np.cos(a) * np.sin(b), size * np.sin(a)


def peers(function, dim, budget):
    pygmo, modecpp = pytest.importorskip("pygmo"), pytest.importorskip("fcmaes.modecpp")
    goals, bounds = len(function(np.ones(dim))), scipy.optimize.Bounds([0.0] * dim, [1.0] * dim)

    @numba.njit
    def rows(points):
        costs = np.empty((len(points), goals))
        for row in range(len(points)):
            costs[row] = function(points[row])
        return costs

    class Problem:
        def fitness(self, x):
            return function(x)

        def get_bounds(self):
            return bounds.lb, bounds.ub

        def get_nobj(self):
            return goals

    def in_pygmo():
        method = pygmo.algorithm(pygmo.nsga2(budget // POPULATION - 1, seed=0))
        method.evolve(pygmo.population(Problem(), POPULATION, seed=0))

    def in_fcmaes():
        solver = modecpp.MODE_C(goals, 0, bounds, POPULATION)
        for _ in range(budget // POPULATION):
            solver.tell(rows(np.ascontiguousarray(solver.ask())))

    rows(np.ones((1, dim)))
    return {"pygmo NSGA-II": in_pygmo, "fcmaes MODE": in_fcmaes}


@pytest.mark.parametrize("budget", [20_000, pytest.param(1_000_000, marks=pytest.mark.large)])
@pytest.mark.parametrize(("function", "dim"), [(zdt1, 30), (dtlz2, 12)], ids=["zdt1", "dtlz2"])
@pytest.mark.parametrize("name", ["nsga2", "auto"])
def test_front(race, figure, name, function, dim, budget):
    def ours():
        sk.pareto(function, [(0, 1)] * dim, name, budget=budget, seed=0)

    race(ours, peers(function, dim, 20_000), per=budget, peer_share=20_000 / budget, rounds=3)
    figure(peak_megabytes=peak_megabytes(ours))
