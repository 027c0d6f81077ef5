"""Each compiled update against its formula in plain NumPy, on the same random numbers."""

from dataclasses import replace

import numpy as np
import pytest

import swarmkit as sk
from swarmkit.optimizers import rng as random
from swarmkit.optimizers.auto import descent
from swarmkit.optimizers.auto.front import spread
from swarmkit.optimizers.auto.model import CUBIC, VAGUE, Model
from swarmkit.optimizers.auto.step import best_step
from swarmkit.optimizers.cmaes import Evolution

DIM, BUDGET = 5, 400
NONE = np.zeros(DIM)
PROBLEM = sk.Problem(DIM, BUDGET, NONE.astype(int), NONE > 0, NONE, NONE + 1, np.empty((0, DIM)))


def costs_of(points):
    return np.square(points - 0.4) @ np.arange(1, DIM + 1)


def after(optimizer, generations):
    state = optimizer.start(PROBLEM, 0)
    for _ in range(generations):
        points = optimizer.ask(state)
        optimizer.tell(state, points, costs_of(points), np.zeros(len(points)))
    return state


def uniform(rng, *shape):
    random.fill_uniform(rng, out := np.empty(shape))
    return out


def mirrored(x):
    return abs(x - 2 * np.rint(x / 2))


def test_pso():
    pso = sk.PSO()
    state = after(pso, 3)
    x, (own, social) = state.positions.copy(), uniform(state.rng.copy(), 2, 20, DIM)
    bests, costs = state.bests.copy(), state.costs.copy()
    v = (0.9 - 0.5 * 60 / BUDGET) * state.velocities + 1.5 * own * (bests - x)
    v = (v + 1.7 * social * (bests[costs.argmin()] - x)).clip(-0.2, 0.2)
    moved = pso.ask(state)
    assert moved == pytest.approx(mirrored(x + v))
    assert state.velocities == pytest.approx(np.where(mirrored(x + v) == x + v, v, -v))
    pso.tell(state, moved, costs_of(moved), np.zeros(20))
    assert state.bests == pytest.approx(np.where((costs_of(moved) <= costs)[:, None], moved, bests))


def test_ga():
    ga = sk.GA()
    state = after(ga, 3)
    rng, parents, costs = state.rng.copy(), state.parents.copy(), state.costs.copy()
    shares, draws = 2 * uniform(rng, 20, DIM) - 0.5, uniform(rng, 20, 5)
    a, b, c, d = (20 * draws[:, :4]).astype(int).T
    mothers = np.where(costs[a] < costs[b], a, b)
    fathers = np.where(draws[:, 4] < 0.7, np.where(costs[c] < costs[d], c, d), mothers)
    children = mirrored(parents[mothers] + shares * (parents[fathers] - parents[mothers]))
    mutates = uniform(rng, 20, DIM) < 0.1
    side, r = uniform(rng, mutates.sum(), 2).T
    children[mutates] += ((side >= 0.5) - children[mutates]) * (1 - r ** ((1 - 60 / BUDGET) ** 5))
    assert ga.ask(state) == pytest.approx(children)
    new = costs_of(children)
    ga.tell(state, children, new, np.zeros(20))
    new[new.argmax()] = min(new.max(), costs.min())
    assert np.sort(state.costs) == pytest.approx(np.sort(new))


@pytest.mark.parametrize("kind", [sk.DE, sk.LSHADE])
def test_de(kind):
    de = kind(population=12)
    state = after(de, 20)
    rng, x, progress = state.rng.copy(), state.members.copy(), state.spent / BUDGET
    assert 0.4 < progress < 0.6
    jso = 0.25 - progress / 8, 1.2, 0.7, 0.6 * (progress < 0.5), 0.5, 5
    p, pull, most_f, least_cr, rate, slots = jso if kind is sk.DE else (0.11, 1, 1, 0, 1, 6)
    size, memory, costs = len(x), state.memory.copy(), state.costs.copy()
    pool, trials, controls = np.vstack([x, state.archive[: state.archived]]), [], []
    for i, chances in enumerate(uniform(rng, size, DIM)):
        (mean_f, mean_cr), f = memory[random.below(rng, slots)], 0
        while f <= 0:
            f = min(mean_f + 0.1 * random.normal(rng) / random.normal(rng), most_f)
        cr = np.clip(mean_cr + 0.1 * random.normal(rng), least_cr, 1)
        pbest = costs.argsort()[random.below(rng, max(2, round(size * p)))]
        a, b = np.delete(range(size), i)[random.below(rng, size - 1)], i
        while b in (i, a):
            b = random.below(rng, len(pool))
        chances[random.below(rng, DIM)] = -1
        u = np.where(chances < cr, x[i] + pull * f * (x[pbest] - x[i]) + f * (x[a] - pool[b]), x[i])
        trials.append(np.where(u == u.clip(0, 1), u, (x[i] + (u > 1)) / 2))
        controls.append((f, cr))
    trials, controls, slot = np.array(trials), np.array(controls), state.slot % state.renewed
    assert de.ask(state) == pytest.approx(trials)
    de.tell(state, trials, costs_of(trials), np.zeros(size))
    survivors = np.sort(np.minimum(costs, costs_of(trials)))
    assert np.sort(state.costs) == pytest.approx(survivors[: len(state.costs)])
    gains = (costs - costs_of(trials)).clip(0)
    assert state.memory[slot] == pytest.approx(
        (1 - rate) * memory[slot] + rate * gains @ controls**2 / (gains @ controls)
    )


def test_cmaes():
    run = Evolution(random.new_rng(0), PROBLEM, NONE + 0.45, 0.02, 8)
    mu_eff, c_s, d_s, c_c, c_1, c_mu, chi = run.rates
    mean, sigma, C, p_s, p_c, w = NONE + 0.45, 0.02, np.eye(DIM), NONE, NONE, run.weights
    for generation in range(1, 13):
        L, rng = np.linalg.cholesky(C), run.rng.copy()
        z = np.array([[random.normal(rng) for _ in range(DIM)] for _ in range(8)])
        points = run.ask()
        assert points == pytest.approx(mean + sigma * z @ L.T)
        z = z[costs_of(points).argsort()]
        run.tell(points, costs_of(points), np.zeros(8))
        y = z @ L.T
        mean = mean + sigma * w[:4] @ y[:4]
        p_s = (1 - c_s) * p_s + np.sqrt(c_s * (2 - c_s) * mu_eff) * w[:4] @ z[:4]
        length = np.linalg.norm(p_s)
        h = length / np.sqrt(1 - (1 - c_s) ** (2 * generation)) < (1.4 + 2 / (DIM + 1)) * chi
        p_c = (1 - c_c) * p_c + h * np.sqrt(c_c * (2 - c_c) * mu_eff) * w[:4] @ y[:4]
        active = w * np.where(w < 0, DIM / np.square(z).sum(axis=1), 1)
        C = C * (1 + c_1 * (1 - h) * c_c * (2 - c_c) - c_1 - c_mu * w.sum())
        C += c_1 * np.outer(p_c, p_c) + c_mu * (y.T * active) @ y
        sigma *= np.exp(c_s / d_s * (length / chi - 1))
        assert (run.sigma, *run.mean) == pytest.approx((sigma, *mean))


def test_bfgs():
    rng = np.random.default_rng(0)
    root, s = rng.normal(size=(DIM, DIM)), rng.normal(size=DIM)
    inverse, y = root @ root.T, s + 0.3 * rng.normal(size=DIM)
    left = np.eye(DIM) - np.outer(s, y) / (s @ y)
    expected = left @ inverse @ left.T + np.outer(s, s) / (s @ y)
    descent._update(inverse, s, y)
    assert inverse == pytest.approx(expected)


def test_the_model_is_the_posterior_mean():
    rng = np.random.default_rng(0)
    U = rng.normal(0, 0.4, (14, DIM))
    changes = np.column_stack([U.sum(axis=1) + np.square(U).sum(axis=1), rng.normal(size=14)])
    K = VAGUE * U @ U.T + (U @ U.T) ** 2 + np.diag(CUBIC * np.square(U).sum(axis=1) ** 3)
    model, u = Model(U, changes), rng.normal(size=DIM)
    assert model.slopes == pytest.approx(VAGUE * U.T @ np.linalg.solve(K, changes), rel=1e-3)
    assert model.bend(u) == pytest.approx((U @ u) ** 2 @ np.linalg.solve(K, changes), rel=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_step_meets_the_conditions_for_a_minimum(seed):
    rng = np.random.default_rng(seed)
    slope, bends, rows = (
        5 * rng.normal(size=DIM),
        rng.uniform(0.5, 9, DIM),
        rng.normal(size=(9, DIM)),
    )
    room = rows @ rng.normal(size=DIM) + rng.random(9)
    u, prices = best_step(slope, bends, rows, room, 9, 1e3)
    assert (prices >= 0).all()
    assert (rows @ u <= room + 1e-5).all()
    assert prices * (rows @ u - room) == pytest.approx(0, abs=1e-3)
    assert slope + bends * u + prices @ rows == pytest.approx(0, abs=1e-6)


def hunting(optimizer):
    """Three generations in a box that is not the unit cube, and the best three points of all."""
    box = replace(PROBLEM, lower=NONE - 3, upper=NONE + 2)
    state, seen = optimizer.start(box, 0), []
    for _ in range(3):
        seen.append(points := optimizer.ask(state).copy())
        optimizer.tell(state, points.copy(), costs_of(points), np.zeros(30))
    every = np.vstack(seen)
    return state, seen[-1], every[costs_of(every).argsort()[:3]], 2 - 2 * 90 / BUDGET


def test_gwo():
    state, X, leaders, a = hunting(sk.GWO())
    r1, r2 = uniform(state.rng.copy(), 30, 2, 3, DIM).swapaxes(0, 1)
    steps = leaders - (2 * a * r1 - a) * abs(2 * r2 * leaders - X[:, None])
    assert sk.GWO().ask(state) == pytest.approx(steps.mean(axis=1).clip(-3, 2))


def test_woa():
    state, X, (best, *_), a = hunting(sk.WOA())
    for i, (r1, r2, p, turns, other) in enumerate(uniform(state.rng.copy(), 30, 5)):
        A, C, turns = 2 * a * r1 - a, 2 * r2, 2 * turns - 1
        prey = best if abs(A) < 1 else X[int(30 * other)]
        spiral = abs(best - X[i]) * np.exp(turns) * np.cos(2 * np.pi * turns) + best
        X[i] = (prey - A * abs(C * prey - X[i]) if p < 0.5 else spiral).clip(-3, 2)
    assert sk.WOA().ask(state) == pytest.approx(X)


def test_abc():
    abc = sk.ABC(population=14, limit=3)
    state, scouts = after(abc, 1), 0
    x, costs, failures = state.sources.copy(), costs_of(state.sources), np.zeros(7)
    for is_onlooker in [False, True] * 10:
        rng, i, wheel = state.rng.copy(), np.arange(7), np.cumsum(1 / (1 + costs))
        i = wheel.searchsorted(uniform(rng, 7) * wheel[-1]) if is_onlooker else i
        j, k, phi = (uniform(rng, 7, 3) * [DIM, 6, 2]).T
        j, k, v = j.astype(int), k.astype(int) + (k >= i), x[i]
        v[range(7), j] = (x[i, j] + (phi - 1) * (x[i, j] - x[k, j])).clip(0, 1)
        if not is_onlooker and failures[scout := failures.argmax()] > 3:
            v[scout], costs[scout], scouts = uniform(rng, DIM), np.inf, scouts + 1
        assert abc.ask(state) == pytest.approx(v)
        abc.tell(state, v, costs_of(v), np.zeros(7))
        for source, point, cost in zip(i, v, costs_of(v), strict=True):
            failures[source] += 1
            if cost < costs[source]:
                x[source], costs[source], failures[source] = point, cost, 0
    assert scouts


@pytest.mark.parametrize("goals", [2, 5])
def test_a_points_lead_is_its_least_over_those_chosen(goals):
    shares = np.random.default_rng(0).random((goals, 40), np.float32)
    leads = np.full(40, np.inf, np.float32)
    for chosen in range(3):
        spread._shorten(shares, chosen, leads)
    gaps = (shares[:, :3, None] - shares[:, None]).clip(0)
    assert leads == pytest.approx(np.square(gaps).sum(axis=0).min(axis=0), abs=1e-6)
