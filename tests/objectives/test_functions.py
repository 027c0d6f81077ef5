import math
import pickle

import numpy as np
import pytest
from scipy import stats

import objectives
from objectives import functions


def wall(x, edge):
    return sum(100 * (abs(value) - edge) ** 4 for value in x if abs(value) > edge)


def sine(value):
    return math.sin(math.pi * value) ** 2


def penalized_1(x):
    y = 1 + (x + 1) / 4
    middle = sum((y[i] - 1) ** 2 * (1 + 10 * sine(y[i + 1])) for i in range(len(x) - 1))
    return math.pi / len(x) * (10 * sine(y[0]) + middle + (y[-1] - 1) ** 2) + wall(x, 10)


def penalized_2(x):
    middle = sum((x[i] - 1) ** 2 * (1 + sine(3 * x[i + 1])) for i in range(len(x) - 1))
    return 0.1 * (sine(3 * x[0]) + middle + (x[-1] - 1) ** 2 * (1 + sine(2 * x[-1]))) + wall(x, 5)


def ackley(x):
    funnel = -20 * math.exp(-0.2 * math.sqrt(np.mean(x**2)))
    return funnel - math.exp(np.mean(np.cos(2 * math.pi * x))) + 20 + math.e


PUBLISHED = {
    "sphere": lambda x: x @ x,
    "schwefel_2_22": lambda x: sum(abs(x)) + math.prod(abs(x)),
    "schwefel_1_2": lambda x: sum(sum(x[: i + 1]) ** 2 for i in range(len(x))),
    "schwefel_2_21": lambda x: max(abs(x)),
    "rosenbrock": lambda x: sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2),
    "step": lambda x: sum(math.floor(value + 0.5) ** 2 for value in x),
    "schwefel_2_26": lambda x: 418.9828872724338 * len(x) - sum(x * np.sin(abs(x) ** 0.5)),
    "rastrigin": lambda x: sum(x**2 - 10 * np.cos(2 * math.pi * x) + 10),
    "ackley": ackley,
    "griewank": lambda x: x @ x / 4000 - math.prod(np.cos(x / np.arange(1, 6) ** 0.5)) + 1,
    "penalized_1": penalized_1,
    "penalized_2": penalized_2,
    "schaffer": lambda x: 0.5 + (math.sin((x @ x) ** 0.5) ** 2 - 0.5) / (1 + 0.001 * x @ x) ** 2,
}
NAMES = [*PUBLISHED, "quartic"]


def sample(objective, count):
    lower, upper = np.transpose(objective.space)
    return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))


@pytest.mark.parametrize("name", PUBLISHED)
def test_unshifted_function_is_the_published_one(name):
    objective = objectives.get(name, dim=5, shift=False)
    for x in [*sample(objective, 10), *sample(objective, 10) / 20]:
        assert objective(x) == pytest.approx(PUBLISHED[name](x), rel=1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_shifted_optimum_is_exact_inside_the_box_and_least(name):
    for seed in range(5):
        objective = objectives.get(name, dim=2, seed=seed)
        location = objective.function.location
        assert 0 < abs(location).max() < objective.space[0][1]
        assert objective(location) == objective.optimum == 0
        assert objective.function(sample(objective, 20_000)).min() >= 0


@pytest.mark.parametrize("name", NAMES)
def test_cost_depends_on_the_seed_but_not_on_the_batch_or_the_process(name):
    objective = objectives.get(name, dim=11, seed=3)
    points = sample(objective, 33)
    costs = objective.function(points).tolist()
    copy = pickle.loads(pickle.dumps(objectives.get(name, dim=11, seed=3)))
    assert [copy(x) for x in points] == costs
    assert objective.function(np.asfortranarray(points)).tolist() == costs
    assert objectives.get(name, dim=11, seed=4).function(points).tolist() != costs


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_quartic_noise_is_uniform_and_uncorrelated(scale):
    objective = functions.quartic(dim=3, shift=False)
    points = 0.1 + scale * np.sort(sample(objective, 5000), axis=0)
    noise = objective.function(points) - points**4 @ [1, 2, 3]
    assert stats.kstest(noise, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.05


@pytest.mark.parametrize("dim", [0, 1, 2.5, "ten", True])
def test_bad_dimension_is_named(dim):
    with pytest.raises(ValueError, match="rosenbrock needs a whole dimension of 2"):
        functions.rosenbrock(dim)


def test_point_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="expected 3 variables, not 1"):
        functions.sphere(3)([1.0])
