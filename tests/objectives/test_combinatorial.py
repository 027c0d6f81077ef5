import itertools
import os
from pathlib import Path

import numpy as np
import pytest

import objectives
import swarmkit as sk

HEAD = "NAME : small\nCOMMENT : 3 cities\nTYPE: TSP\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : "
POINTS = "\nNODE_COORD_SECTION\n1 0 0\n 2 3.0 0\n3 3 4.2e0\nEOF\n"


def tour_of(folder, text):
    (folder / "small.tsp").write_text(text, "utf-8")
    return objectives.get("tour", str(folder / "small.tsp"))


@pytest.mark.parametrize(
    ("rest", "length"),
    [
        ("EUC_2D" + POINTS, 3 + 4 + 5),
        ("EUC_2D" + POINTS.replace("\n", "\r\n").replace("EOF", ""), 12),
        ("CEIL_2D" + POINTS, 3 + 5 + 6),
        ("ATT" + POINTS, 1 + 2 + 2),
        ("GEO\nNODE_COORD_SECTION\n1 0 0\n2 0 1.30\n3 0 3", 167 + 167 + 334),
        ("EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n4\nEOF", 7),
        ("EXPLICIT\nEDGE_WEIGHT_FORMAT: LOWER_DIAG_ROW\nEDGE_WEIGHT_SECTION\n0 1 0 2 4 0", 7),
        ("EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n0 1 9 9 0 2 4 9 0", 7),
    ],
)
def test_the_forms_of_a_tsplib_file(tmp_path, rest, length):
    assert tour_of(tmp_path, HEAD + rest)([0, 1, 2]) == length


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,2", "needs a DIMENSION"),
        (HEAD + "XRAY1" + POINTS, "XRAY1"),
        (HEAD.replace(": 3\n", ": 4\n") + "EUC_2D" + POINTS, "calls for 12 numbers"),
        (HEAD.replace(": 3\n", ": 85900\n") + "EUC_2D" + POINTS, "limit is 10,000"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, words):
    with pytest.raises(ValueError, match=f"small.tsp.*{words}"):
        tour_of(tmp_path, text)


def test_berlin52_ends_near_its_published_optimum():
    path = Path(os.environ.get("SWARMKIT_TEST_DATA", "."), "tsplib/berlin52.tsp")
    if "SWARMKIT_TEST_DATA" not in os.environ:
        pytest.skip("needs SWARMKIT_TEST_DATA")
    tour = objectives.get("tour", path)
    assert 7542 <= min(sk.minimize(tour, budget=10_400, seed=seed).fun for seed in range(3)) < 7900


def test_the_costs_are_those_of_plain_loops():
    order = np.random.default_rng(0).permutation(7)
    shop, ends = objectives.get("flow_shop", 7, machines=3), np.zeros((8, 4))
    for (place, job), machine in itertools.product(enumerate(order), range(3)):
        ready = max(ends[place, machine + 1], ends[place + 1, machine])
        ends[place + 1, machine + 1] = ready + shop.function.data[job, machine]
    assert shop(order) == ends[-1, -1]
    layout = objectives.get("assignment", 7)
    flows, distances = layout.function.data
    assert layout(order) == (flows[np.ix_(order, order)] * distances).sum()
    with pytest.raises(ValueError, match="each integer from 0 to 6"):
        layout(order + 1)


def test_a_knapsacks_optimum_is_the_best_of_all_subsets():
    knapsack = objectives.get("knapsack", 10)
    result = sk.minimize(knapsack, optimizer="random")
    assert (result.reason, result.fun) == ("exhausted", knapsack.optimum)


def test_the_rvm_of_a_subset_is_the_rvm_of_those_columns_and_never_sees_test_rows():
    rng = np.random.default_rng(0)
    x, kept = rng.normal(size=(90, 5)), np.array([True, False, True, False, False])
    y, point = x[:, 0] * x[:, 2] > 0, {"features": kept, "width": 1.5}
    chooser, narrow = (
        objectives.get("rvm", (x, y), select=True),
        objectives.get("rvm", (x[:, kept], y)),
    )
    assert (chooser(point), chooser.holdout(point)) == (narrow([1.5]), narrow.holdout([1.5]))
    assert len(chooser.function.fitness.features) == 63
    assert chooser({"features": np.zeros(5, bool), "width": 0}) > 0.3
    assert sk.minimize(chooser, budget=150, seed=0).x["features"].tolist() == kept.tolist()
