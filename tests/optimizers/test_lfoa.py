"""LFOA against its definition."""

import numpy as np
import pytest
from scipy import stats

import swarmkit as sk
from swarmkit.optimizers.levy import fill_levy, mantegna_sigma
from swarmkit.optimizers.lfoa import split
from swarmkit.optimizers.ranking import best_index, worst_index
from swarmkit.optimizers.rng import fill_normal, fill_uniform, new_rng


def draw(fill, rng, *shape):
    numbers = np.empty(shape)
    fill(rng, numbers)
    return numbers


@pytest.mark.parametrize(
    ("flies", "costs", "violations", "location", "members"),
    [
        ([[0], [1], [3], [4]], [0, 5, 1, 9], [0, 0, 0, 0], [9], [0, 1]),
        # Halfway between the best and the worst is not closer.
        ([[0], [2], [4]], [0, 1, 2], [0, 0, 0], [9], [0]),
        # On a plateau, the best is the first and the worst is the last.
        ([[4], [0], [3], [1]], [7, 7, 7, 7], [0, 0, 0, 0], [9], [0, 2]),
        # (3, 3) is 4.2 from the best and 5 from the worst; along the axes it is 6 and 5.
        ([[0, 0], [3, 3], [8, 3]], [0, 1, 2], [0, 0, 0], [9, 9], [0, 1]),
        # The cheapest fly is infeasible, and so the worst.
        ([[0], [1], [4]], [0, 5, 1], [2, 0, 0], [9], [2]),
        # A fly on the location makes no flight.
        ([[0], [1], [4]], [0, 1, 2], [0, 0, 0], [0], [1]),
        ([[1], [1]], [0, 1], [0, 0], [9], []),
    ],
)
def test_the_split(flies, costs, violations, location, members):
    flies, *scores, location = (np.array(a, float) for a in (flies, costs, violations, location))
    in_better = np.empty(len(flies), bool)
    count = split(flies, best_index(*scores), worst_index(*scores), location, in_better)
    assert (count, np.flatnonzero(in_better).tolist()) == (len(members), members)


def levy_steps(rng, sigma, beta, count):
    steps, spare = np.empty((2, count))
    fill_levy(rng, beta, sigma, steps, spare)
    return steps


def test_levy_steps_have_mantegnas_distribution():
    assert mantegna_sigma(1.5) == pytest.approx(0.696575, abs=1e-6)
    steps = levy_steps(new_rng(0), mantegna_sigma(1.5), 1.5, 200_000)
    assert np.median(np.abs(steps)) == pytest.approx(0.63, abs=0.01)
    assert np.mean(np.abs(steps) > 10) == pytest.approx(0.0125, abs=0.001)
    u, v = np.random.default_rng(0).normal(size=(2, 200_000))
    assert stats.ks_2samp(steps, 0.696575 * u / np.abs(v) ** (1 / 1.5)).pvalue > 0.01


@pytest.mark.parametrize("beta", [0.3, 1.0, 1.5, 1.99])
def test_the_vectorised_power_is_accurate(beta):
    u, v = draw(fill_normal, new_rng(0), 2, 50_000)
    steps = levy_steps(new_rng(0), 1.0, beta, 50_000)
    np.testing.assert_allclose(steps, u / np.abs(v) ** (1 / beta), rtol=1e-9)


def twin(rng, flies, costs, location, radius):
    """One generation in plain NumPy."""
    best, worst = flies[costs.argmin()], flies[::-1][costs[::-1].argmax()]
    flying = np.linalg.norm(flies - best, axis=1) < np.linalg.norm(flies - worst, axis=1)
    flying &= (flies != location).any(axis=1)
    assert 0 < flying.sum() < len(flies)
    u, v = draw(fill_normal, rng, 2, *flies[flying].shape)
    moved = location + radius * (2 * draw(fill_uniform, rng, *flies.shape) - 1)
    moved[flying] = location + 1.5 * (flies[flying] - location) * 0.6965745 * u / abs(v) ** (2 / 3)
    return 1 - np.abs(1 - moved % 2)


def test_generations_match_a_numpy_twin():
    rng, search = new_rng(3), sk.Search([(0, 1)] * 4, "lfoa", budget=1000, seed=3, noisy=False)
    expected = draw(fill_uniform, rng, 20, 4)
    for generation in range(1, 6):
        flies = search.ask()
        np.testing.assert_allclose(flies, expected, atol=1e-5)
        costs = np.floor(20 * ((flies - 0.3) ** 2).sum(axis=1))
        search.tell(costs)
        expected = twin(rng, flies, costs, search.result.x, 0.5 * 1e-6 ** (generation / 50))


@pytest.mark.parametrize("kind", [sk.FOA, sk.LFOA])
def test_the_reciprocal_coding_finds_only_positive_optima(kind):
    def best(optimum, **options):
        pan = kind(coding="reciprocal")
        return sk.minimize(lambda x: abs(x[0] - optimum), [(-5, 5)], pan, seed=0, **options).x[0]

    assert best(2) == pytest.approx(2, abs=1e-3)
    assert 0 < best(-2) < 0.1
    pan = kind(coding="reciprocal", radius=1e-4)
    search = sk.Search([(0, 500)], pan, seed=0, x0=[50])
    search.tell(np.abs(search.ask()[:, 0] - 50))
    assert np.median(search.ask()) == pytest.approx(50, rel=0.05)
