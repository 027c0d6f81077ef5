"""Sizes and bounds that cannot be meant are refused at once, by name."""

import tracemalloc

import numpy as np
import pytest

import swarmkit as sk


def bowl(x):
    return float(x @ x)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sk.minimize(bowl, [(0, 1)], sk.PSO(population=10**9)),
        lambda: sk.minimize(bowl, [(0, 1)] * 1000, batch=10**6),
        lambda: sk.minimize(bowl, np.broadcast_to([0.0, 1.0], (10**7, 2))),
        lambda: sk.compare("sphere:2", repeats=10**9),
        lambda: sk.compare("sphere:10000000"),
        lambda: sk.compare("sphere:2", "pso(population=1000000000)"),
    ],
)
def test_past_a_limit_nothing_is_allocated(call):
    for traced in False, True:  # the first call imports
        traced and tracemalloc.start()
        with pytest.raises(ValueError, match=r"the limit is [\d,]+ "):
            call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    "bounds",
    [
        (np.full(2, -5), np.full(2, 5)),
        (np.array([0, 1]), np.array([5, 10])),
        [[-5, -5], [5, 5]],
        ([0, 0, 0], [1, 1, 1]),
    ],
)
def test_lower_and_upper_ends_are_not_taken_for_pairs(bounds):
    with pytest.raises(ValueError, match=r"zip\(lower, upper\)"):
        sk.minimize(bowl, bounds)


@pytest.mark.parametrize("bounds", [(-1e3, 1e21), (1e-4, 1e9)])
def test_bounds_too_wide_for_the_answer_are_named(bounds):
    assert "log=True" in sk.minimize(bowl, [bounds] * 3, "pso", seed=0).message
    assert "log=True" not in sk.minimize(bowl, [(-5, 5)] * 3, seed=0).message
