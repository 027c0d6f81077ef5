"""What DE, CMA-ES and Auto must find, and that no optimizer favours the centre."""

import pickle

import numpy as np
import pytest

import objectives
import swarmkit as sk
from swarmkit import registry


def best(function, space, optimizer, budget, seed=0, **options):
    return sk.minimize(function, space, optimizer, budget=budget, seed=seed, **options).fun


def ellipsoid(dim, rotated=True, condition=1e6):
    random = np.random.default_rng(dim)
    rotation = np.linalg.qr(random.normal(size=(dim, dim)))[0] if rotated else np.eye(dim)
    scales, optimum = np.geomspace(1, condition, dim), random.uniform(-4, 4, dim)
    return sk.Objective(
        lambda x: ((x - optimum) @ rotation) ** 2 @ scales, [(-5, 5)] * dim, vectorized=True
    )


@pytest.mark.parametrize(("name", "budget"), [("auto", 1000), ("cmaes", 6000), ("de", 40_000)])
def test_a_rotated_ill_conditioned_bowl_is_solved(name, budget):
    assert best(ellipsoid(10), None, name, budget) < 1e-8


def test_diagonal_cmaes_learns_scales_in_many_dimensions():
    assert best(ellipsoid(150, rotated=False), None, "cmaes", 100_000) < 1e-8


def test_cmaes_restarts_with_doubled_populations():
    search = sk.Search([(-5, 5)] * 2, "cmaes", budget=8000, seed=0)
    sizes = []
    while not search.done:
        points = search.ask()
        sizes.append(len(points))
        search.tell(1 + (points**2).sum(axis=1))
    assert list(dict.fromkeys(sizes))[:3] == [6, 12, 24]


def test_de_shrinks_to_four_members():
    search = sk.Search([(-5, 5)] * 2, sk.DE(population=50), budget=3000, seed=0)
    sizes = []
    while not search.done:
        sizes.append(len(points := search.ask()))
        search.tell(points.sum(axis=1))
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[-2]) == (50, 4)


def test_auto_solves_a_separable_function_with_many_minima():
    assert best(objectives.get("rastrigin", dim=20, seed=0), None, "auto", 6000) < 1e-8


@pytest.mark.parametrize("name", ["welded_beam", "pressure_vessel", "spring"])
def test_engineering_problems_end_within_one_percent(name):
    objective = objectives.get(name)
    results = [sk.minimize(objective, budget=2000, seed=seed) for seed in range(5)]
    ratios = np.array([result.fun / objective.optimum for result in results])
    assert all(result.feasible for result in results)
    assert np.sum(ratios < 1.01) >= 4
    assert ratios.min() == pytest.approx(1, abs=1e-5)  # so the constraints are the published ones


def bowl(x):
    return np.sum((x - 1.3) ** 2)


def mixed(p):
    return (
        abs(np.log10(p["rate"]) + 2) + abs(p["depth"] - 17) / 5 + (p["kind"] != "c") + p["x"] ** 2
    )


MIXED = {
    "rate": sk.Float(1e-5, 1, log=True),
    "depth": sk.Int(1, 30),
    "kind": sk.Choice(["a", "b", "c", "d"]),
    "x": (-2, 3),
}


@pytest.mark.parametrize(
    ("function", "space", "budget", "noise"),
    [
        pytest.param(mixed, MIXED, 300, 0, id="mixed"),
        pytest.param(bowl, [(-5, 5)] * 5, 1000, 1, id="noisy"),
        pytest.param(lambda x: bowl(np.floor(x)), [(-50, 50)] * 5, 1000, 0, id="steps"),
        pytest.param(lambda x: bowl(x) - 3 * np.cos(9 * x[0]), [(-5, 5)], 100, 0, id="1-D"),
        pytest.param(lambda x: np.abs(x - 1.3).sum(), [(-5, 5)] * 200, 2000, 0, id="200-D"),
        pytest.param(bowl, [(-5, 5)] * 5, 50, 0, id="50 evaluations"),
        pytest.param(lambda x: bowl(np.floor(x)), [(-50, 50)] * 10, 50, 0, id="50 on steps"),
        pytest.param(mixed, MIXED, 50, 0, id="50 on mixed"),
    ],
)
def test_auto_beats_random_search(function, space, budget, noise):
    def true_cost(name, seed):
        random = np.random.default_rng(seed)

        def noisy(x):
            return function(x) + noise * random.normal()

        return function(sk.minimize(noisy, space, name, budget=budget, seed=seed).x)

    seeds = range(40 if budget == 50 else 8)
    auto, chance = ([true_cost(name, seed) for seed in seeds] for name in ("auto", "random"))
    assert np.mean(auto) < np.mean(chance)


def test_only_the_wolves_the_whales_and_pans_flies_are_biased_to_the_centre():
    optimizers = [*registry.optimizer_names(), "pan=foa(coding=reciprocal)"]
    bias = sk.compare("sphere:1", optimizers, repeats=1, budget=1, bias=True, workers=1).bias
    assert bias.loc[bias["biased"] != "no", "optimizer"].tolist() == ["gwo", "woa", "pan"]


@pytest.mark.parametrize(("name", "published"), [("gwo", 6.59e-28), ("woa", 1.41e-30)])
def test_the_papers_result_on_the_centred_sphere(name, published):
    sphere = objectives.get("sphere", dim=30, shift=False)
    assert np.mean([best(sphere, None, name, 15_000, seed) for seed in range(10)]) < published


@pytest.mark.parametrize("name", ["auto", "cmaes", "de"])
def test_a_pickled_search_goes_on_as_the_original(name):
    def finish(search, each_time=lambda search: search):
        while not (search := each_time(search)).done:
            search.tell([bowl(x) + np.sin(5 * x).prod() for x in search.ask()])
        return search.result.history

    searches = [sk.Search([(-5, 5)] * 3, name, budget=1500, seed=0) for _ in range(2)]
    copied = finish(searches[1], lambda search: pickle.loads(pickle.dumps(search)))
    assert np.array_equal(finish(searches[0]), copied)
