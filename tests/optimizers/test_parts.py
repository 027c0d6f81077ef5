"""The kernels that the algorithms share."""

import math

import numpy as np
import pytest
from scipy import stats

from swarmkit.optimizers import rng as random
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.ranking import best_index, ranked, worst_index


def draw(fill, count, seed=0):
    numbers = np.empty(count)
    fill(random.new_rng(seed), numbers)
    return numbers


@pytest.mark.parametrize(
    ("fill", "law"), [(random.fill_uniform, "uniform"), (random.fill_normal, "norm")]
)
def test_draws_follow_their_law_and_are_unrelated(fill, law):
    numbers = draw(fill, 200_000)
    assert stats.kstest(numbers, law).pvalue > 0.01
    assert abs(np.corrcoef(numbers[1:], numbers[:-1])[0, 1]) < 0.01
    assert abs(np.corrcoef(numbers, draw(fill, 200_000, seed=1))[0, 1]) < 0.01


def test_normal_draws_are_right_out_into_the_tail():
    edges = np.array([*np.linspace(0, 3.6, 73), 3.8, 4.0, 4.3, np.inf])
    counts, _ = np.histogram(np.abs(draw(random.fill_normal, 4_000_000)), edges)
    assert stats.chisquare(counts, 8_000_000 * np.diff(stats.norm.cdf(edges))).pvalue > 0.01


@pytest.mark.parametrize(
    ("one", "fill"), [(random.uniform, random.fill_uniform), (random.normal, random.fill_normal)]
)
def test_single_draws_are_those_of_a_fill(one, fill):
    rng = random.new_rng(0)
    assert [one(rng) for _ in range(500)] == draw(fill, 500).tolist()


def test_below_covers_its_range():
    rng = random.new_rng(0)
    assert {random.below(rng, 3) for _ in range(100)} == {0, 1, 2}


@pytest.mark.parametrize("size", [1, 2, 3, 7, 16, 33])
def test_ranking_is_a_stable_sort_by_violation_then_cost(size):
    costs, violations = np.random.default_rng(size).choice([0, 1, 2, math.inf], (2, size))
    expected = np.lexsort((costs, violations))
    assert ranked(costs, violations).tolist() == expected.tolist()
    assert best_index(costs, violations) == expected[0]
    assert worst_index(costs, violations) == expected[-1]


def test_reflect():
    cases = {0.0: 0, 1.0: 1, 0.25: 0.25, -0.25: 0.25, 1.25: 0.75, 2.25: 0.25, -5.5: 0.5}
    cases |= {math.inf: 0.5, math.nan: 0.5}
    assert [reflect(x) for x in cases] == [*cases.values()]
