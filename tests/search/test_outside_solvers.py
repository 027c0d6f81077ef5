"""`External`: a solver that runs its own loop, held to the driver's budget."""

import contextlib

import numpy as np
import pytest
import scipy.optimize

import swarmkit as sk

BOX = [(-5, 5)] * 3


def bowl(x):
    return float((x - 1) @ (x - 1))


def simplex(f, bounds, budget, seed):
    start = np.random.default_rng(seed).uniform(*np.transpose(bounds))
    scipy.optimize.minimize(f, start, method="Nelder-Mead")


def darts(f, bounds, budget, seed):
    rng = np.random.default_rng(seed)
    while True:
        with contextlib.suppress(Exception):
            f(rng.uniform(*np.transpose(bounds), (7, len(bounds))))


@pytest.mark.parametrize("solve", [simplex, darts])
@pytest.mark.parametrize("budget", [1, 10, 703])
def test_the_budget_is_exact_and_the_history_true(solve, budget):
    seen = []
    result = sk.minimize(
        lambda x: seen.append(x) or bowl(x), BOX, sk.External(solve), budget=budget, seed=0
    )
    assert (len(seen), result.nfev, result.reason) == (budget, budget, "budget")
    assert result.history.tolist() == np.minimum.accumulate([*map(bowl, seen)]).tolist()
    assert np.abs(seen).max() <= 5


def test_a_restart_gets_a_new_seed_and_what_is_left():
    starts = []

    def brief(f, bounds, budget, seed):
        starts.append((budget, seed))
        assert (bounds, f([0.1, 1e-30, 5]), f([[1, 1, 1]]).tolist()) == (BOX, 17.81, [0])

    sk.minimize(bowl, BOX, sk.External(brief), budget=6, seed=0, noisy=False)
    budgets, seeds = zip(*starts, strict=True)
    assert (budgets, len(set(seeds))) == ((6, 4, 2), 3)


def test_a_compiled_solver_is_stopped_too():
    minionpy = pytest.importorskip("minionpy")

    def lshade(f, bounds, budget, seed):
        costs = lambda points: f(points).tolist()  # noqa: E731
        minionpy.Minimizer(costs, bounds, algo="LSHADE", maxevals=10**6, seed=seed).optimize()

    assert sk.minimize(bowl, BOX, sk.External(lshade), budget=333, seed=0).nfev == 333


def test_a_noisy_result_is_a_mean_and_no_lucky_draw():
    rng = np.random.default_rng(0)
    result = sk.minimize(lambda x: rng.normal(), BOX, sk.External(darts), budget=1000, seed=0)
    assert result.nfev == 1000
    assert abs(result.fun) < 3 * result.fun_stderr < 0.7


def test_constraints_reach_the_solver_as_a_wall_or_as_values():
    def solve(f, bounds, budget, seed):
        assert f([1, 1, 1]) > f([0.5, 1, 1]) > 1e20 > f([-5, -5, -5])
        limit = {"type": "ineq", "fun": lambda x: -f.outcome(x).constraints - 1e-8}
        scipy.optimize.minimize(lambda x: f.outcome(x).cost, [-3.0] * 3, constraints=limit)

    options = {"constraints": lambda x: x[0], "budget": 25, "seed": 0}
    assert sk.minimize(bowl, BOX, sk.External(solve), **options).fun == pytest.approx(1, abs=1e-4)


def test_any_space_is_a_box_to_it():
    space = {"n": sk.Int(1, 4), "kind": sk.Choice([*"abc"]), "order": sk.Permutation(3)}
    space["rate"] = sk.Float(1e-6, 1, log=True)

    def cost(x):
        return (x["n"] != 4) + (x["kind"] != "b") + x["order"][0] + (x["rate"] > 1e-4)

    assert sk.minimize(cost, space, sk.External(darts), budget=2000, seed=0).fun == 0


def test_faults_are_not_swallowed():
    with pytest.raises(ZeroDivisionError):
        sk.minimize(lambda x: 1 / 0, BOX, sk.External(darts))
    with pytest.raises(KeyError):
        sk.minimize(bowl, BOX, sk.External(lambda *_: {}[0]))
    with pytest.raises(ValueError, match="without a call"):
        sk.minimize(bowl, BOX, sk.External(lambda *_: None))
    with pytest.raises(ValueError, match="without a call"):
        sk.minimize(bowl, BOX, sk.External(lambda f, *_: f([np.nan] * 3)))
    with pytest.raises(ValueError, match="takes 3 numbers"):
        sk.minimize(bowl, BOX, sk.External(lambda f, *_: f([1, 2])))
    with pytest.raises(TypeError, match="runs its own loop"):
        sk.Search(BOX, sk.External(darts)).ask()
