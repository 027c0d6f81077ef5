"""Several goals, through each way to run a search."""

import math
import sys
from typing import ClassVar

import numba
import numpy as np
import pytest

import objectives
import swarmkit as sk
from swarmkit.optimizers.dominance import crowded_order
from swarmkit.search import goals

BOX = [(-2, 2)] * 3
optimizers = pytest.mark.parametrize("name", ["auto", "nsga2", "random"])


def two(x):
    return (x[0] - 1) ** 2 + x[1] ** 2 + x[2] ** 2, (x[0] + 1) ** 2 + x[1] ** 2 + x[2] ** 2


def beats(costs):
    return (costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)


def unbeaten(costs):
    return np.unique(costs[~beats(costs).any(axis=0)], axis=0)


@optimizers
def test_the_front_is_the_feasible_points_that_none_beats(name):
    def function(x):
        return math.nan if x[2] > 1 else sk.Outcome(two(x), [0.2 - x[1]], info={"size": x @ x})

    front = sk.pareto(function, BOX, name, budget=400, seed=1, keep_trials=True)
    rows = front.trials.query("violation == 0").dropna(subset="goal_0")
    assert np.array_equal(front.fun, unbeaten(rows[["goal_0", "goal_1"]].to_numpy()))
    assert np.array_equal(front.fun, [*map(two, front.x)])
    assert (front.nfev, front.success) == (400, True)
    assert front.failures == front.trials.goal_0.isna().sum() > 0


@pytest.mark.parametrize(("name", "budget"), [("auto", 150), ("auto", 4000), ("nsga2", 4000)])
def test_the_front_is_found_in_any_units_and_signs(name, budget):
    plain = sk.pareto(two, BOX, name, budget=budget, seed=0)
    other = sk.pareto(
        lambda x: np.multiply(two(x), [1e6, -1e-3]),
        BOX,
        name,
        maximize=[False, True],
        budget=budget,
        seed=0,
    )
    assert plain.hypervolume([4, 4]) > 0.98 * 40 / 3
    assert other.hypervolume([4e6, -4e-3]) / 1e3 == pytest.approx(plain.hypervolume(4), rel=0.01)


@pytest.mark.parametrize("name", ["auto", "nsga2"])
def test_every_form_of_a_function_gives_one_run(name):
    options = {"space": BOX, "optimizer": name, "budget": 300, "seed": 0, "goals": 2}
    compiled = numba.njit(two)
    plain, *others = (
        sk.pareto(two, **options),
        sk.pareto(compiled, **options),
        sk.pareto(numba.njit(lambda x: np.array(compiled(x))), **options),
        sk.pareto(lambda x: two(x.T), vectorized=True, **options),
        sk.pareto(lambda x: np.transpose(two(x.T)), vectorized=True, **options),
        sk.pareto(lambda x: sk.Outcome([*two(x)]), workers=2, **options),
    )
    search = sk.Search(**options)
    while not search.done:
        search.tell([two(x) for x in search.ask()])
    for other in *others, search.result:
        assert np.allclose(plain.fun, other.fun, rtol=1e-6)


@optimizers
@pytest.mark.parametrize("budget", [300, 3100])
def test_results_in_any_order(name, budget):
    search, rng, out = (
        sk.Search(BOX, name, goals=2, budget=budget, seed=0),
        np.random.default_rng(0),
        [],
    )
    while not search.done:
        out += [*search.ask(6 - len(out))]
        x = out.pop(rng.integers(len(out)))
        search.tell([two(x)], [x])
    assert search.result.hypervolume(4) > (13 if name == "auto" else 9)


def test_asynchronous_workers_and_a_program(tmp_path):
    program = sk.Command(
        [sys.executable, "-S", "-c", "print({{ x0 }}, 1 - {{ x0 }})"],
        read=lambda folder: [*map(float, (folder / "stdout.txt").read_text().split())],
    )
    front = sk.pareto(program, [(0, 1)], budget=20, workers=2, asynchronous=True, noisy=False)
    assert len(front) > 10
    assert front.fun.sum(axis=1) == pytest.approx(1)


@optimizers
def test_a_journal_resumes(name, tmp_path):
    path, calls = tmp_path / "run.jsonl", []
    options = {"optimizer": name, "budget": 300, "seed": 0, "maximize": True}

    def function(x):
        return calls.append(x) or [-goal for goal in two(x)]

    whole = sk.pareto(function, BOX, **options)
    sk.pareto(function, BOX, journal=path, callback=lambda front: front.nfev > 100, **options)
    assert np.array_equal(sk.pareto(function, BOX, journal=path, **options).fun, whole.fun)
    assert len(calls) == 602
    assert (sk.read_journal(path).goal_1 <= 0).sum() == 300
    longer = sk.pareto(function, BOX, journal=path, **options | {"budget": 500})
    assert longer.hypervolume(-4) > whole.hypervolume(-4)
    with pytest.raises(ValueError, match="another direction"):
        sk.pareto(function, BOX, journal=path, **options | {"maximize": False})


@pytest.mark.parametrize("name", ["auto", "nsga2"])
def test_every_kind_of_variable(name):
    space = {
        "order": sk.Permutation(5),
        "bits": sk.Bits(6),
        "kind": sk.Choice(["a", "b"]),
        "rate": sk.Float(0, 1, when={"kind": "a"}),
    }

    def function(x):
        waste = abs(x["order"] - np.arange(5)).sum() + abs(x.get("rate", 2) - 0.5)
        return x["bits"].sum() + waste, 6 - x["bits"].sum() + waste

    front = sk.pareto(function, space, name, budget=3000, seed=0)
    assert (len(front), front.fun.sum(axis=1).max() < 6.5) == (7, True)
    assert [*front.to_frame()][-3:] == ["rate", "goal_0", "goal_1"]
    small = sk.pareto(lambda x: (x.sum(), x @ [-1, -2, -4]), sk.Bits(3), name, noisy=False)
    assert (small.reason, small.nfev, small.fun[:, 1].tolist()) == ("exhausted", 8, [0, -4, -6, -7])


def test_known_and_starting_points_patience_and_time():
    front = sk.pareto(two, BOX, known=[([1, 0, 0], (0, 4))], x0=[-1, 0, 0], budget=30, seed=0)
    assert front.fun[[0, -1]].tolist() == [[0, 4], [4, 0]]
    flat = sk.pareto(lambda x: np.round(two(x)), BOX, patience=100, seed=0)
    assert (flat.reason, flat.nfev < 500) == ("stalled", True)
    assert sk.pareto(two, BOX, patience=100, budget=500, seed=0).reason == "budget"
    assert sk.pareto(two, BOX, "nsga2", max_time=0.2).reason == "max_time"


def test_a_noisy_front_holds_means():
    rng = np.random.default_rng(0)
    front = sk.pareto(lambda x: two(x) + rng.normal(0, 0.5, 2), BOX, budget=3000, seed=0)
    assert "new draws each" in front.message
    assert abs(np.mean(front.fun - [*map(two, front.x)])) < 0.3  # the luckiest are 1 too low


def test_a_large_front_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(goals, "MOST_POINTS", 50)
    front = sk.pareto(
        lambda x: np.hstack([x, 1 - x]), [(0, 1)], "random", vectorized=True, budget=20_000
    )
    assert 35 < len(front) <= 50
    assert np.diff([0, *front.x[:, 0], 1]).max() < 0.07


@pytest.mark.parametrize(
    "function", [lambda x: math.nan, lambda x: sk.Outcome(two(x), [1]), lambda x: (1, math.inf)]
)
def test_an_empty_front_says_why(function):
    front = sk.pareto(function, BOX, budget=100)
    assert (len(front), front.success, front.hypervolume(1), len(front.to_frame())) == (
        0,
        False,
        0,
        0,
    )
    with pytest.raises(ValueError, match=r"empty: .*(failed|no feasible)"):
        front.pick()


def test_an_error_holds_the_front_so_far():
    draws = iter(range(50))
    with pytest.raises(ZeroDivisionError) as caught:
        sk.pareto(lambda x: (x[0], 1 / (49 - next(draws))), BOX, noisy=False)
    assert caught.value.result.nfev == 49
    assert len(caught.value.result)


def test_a_pick_a_frame_and_plots():
    front = sk.pareto(two, BOX, budget=300, seed=0)
    places = [front.pick(weights)[0][0] for weights in ([1, 0], [3, 1], [1, 1], [0, 1])]
    assert places == pytest.approx([1, 0.27, 0, -1], abs=0.15)
    assert [*front.to_frame()] == ["x0", "x1", "x2", "goal_0", "goal_1"]
    assert np.array_equal(front.plot(names=["a", "b"]).lines[0].get_xydata(), front.fun)
    many = sk.pareto(objectives.get("dtlz", 5), budget=100, seed=0)
    assert len(many.plot().get_xticks()) == 5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sk.pareto(two, BOX, "pso"), "PSO cannot take several goals"),
        (lambda: sk.pareto(np.sum, BOX), "two or more goals"),
        (lambda: sk.pareto(two, BOX, goals=3), "3 goals, but the function gave 2"),
        (lambda: sk.pareto(two, BOX, maximize=[0, 1]), "maximize is True, False"),
        (lambda: sk.pareto(two, BOX, target=0), "no target"),
        (lambda: sk.pareto(lambda x: ["a", "b"], BOX), "real numbers"),
        (lambda: sk.pareto(two, BOX, budget=9).hypervolume([1, 2, 3]), "each of 2 goals"),
        (lambda: sk.minimize(two, BOX), "sk.pareto"),
        (lambda: sk.minimize(objectives.get("zdt")), "sk.pareto"),
        (lambda: sk.compare("zdt", ["nsga2", "pso"]), "which pso cannot take"),
    ],
)
def test_a_fault_is_named(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_a_plug_in_gets_a_column_for_each_goal():
    class Watcher(sk.RandomSearch):
        shapes: ClassVar[set] = set()

        def tell(self, state, points, costs, violations):
            self.shapes.add(costs.shape)

    sk.pareto(two, BOX, Watcher(), budget=100)
    assert Watcher.shapes == {(20, 2)}


@pytest.mark.parametrize("count", [2, 4])
def test_nsga2_orders_as_its_paper_does(count):
    costs, violations = np.random.default_rng(0).random((60, count)), np.arange(60.0).clip(50) - 50
    left, wanted = np.arange(51), []
    while len(left):
        front, rooms = left[~beats(costs[left]).any(axis=0)], 0
        for column in costs[front].T:
            ordered = np.sort(column)
            gaps = np.r_[np.inf, (ordered[2:] - ordered[:-2]) / (np.ptp(column) or 1), np.inf]
            rooms = rooms + gaps[column.argsort().argsort()]
        wanted += [(len(wanted), -room, row) for row, room in zip(front, rooms, strict=True)]
        left = np.setdiff1d(left, front)
    order, keys = crowded_order(costs, violations).tolist(), {row: key for *key, row in wanted}
    assert [keys[row] for row in order[:51]] == sorted(keys.values())
    assert order[51:] == [*range(51, 60)]


def test_a_study_ranks_by_hypervolume_and_draws_the_fronts(tmp_path):
    names = [
        "zdt(function=1,dim=4)",
        "dtlz:4(function=2)",
        "truss",
        "disc_brake",
        "rvm:wine(goals=2)",
    ]
    options = {"repeats": 2, "budget": 60, "out": tmp_path, "workers": 1}
    study, again = (sk.compare(names, **options) for _ in range(2))
    assert study.runs.equals(again.runs)
    assert study.optimizers == ["auto", "nsga2", "random"]
    assert study.runs.best.between(0, 1, inclusive="neither").all()
    assert next(iter(study.within.values())).ranks["auto"] == 1
    assert [*study.fronts["truss"]] == ["optimizer", "repeat", "volume", "stress", "x"]
    assert (
        len([*tmp_path.glob("figures/fronts-*.svg")])
        == len([*tmp_path.glob("tables/fronts-*")])
        == 5
    )
    assert "reference point" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("number", range(1, 7))
def test_dtlzs_fronts_are_a_plane_and_spheres(number):
    objective = objectives.get("dtlz", 4, function=number)
    costs = objective([0.3, 0.99, 0.6, *objective.function.best])
    assert (costs.sum() * 2 if number == 1 else costs @ costs) == pytest.approx(1)


@pytest.mark.parametrize(
    ("number", "second"), [(1, 0.5), (2, 0.9375), (3, 0.25), (4, 0.5), (6, 0.60042)]
)
def test_zdts_fronts(number, second):
    objective = objectives.get("zdt", function=number)
    assert objective([0.25, *objective.function.best])[1] == pytest.approx(second, abs=1e-5)


@pytest.mark.parametrize("form", [lambda x, v: (1e12 * (1 + x), v), lambda x, v: (v, 1 - v)])
def test_noise_in_one_goal_is_found_and_resumes(form, tmp_path):
    rng, options = np.random.default_rng(0), {"seed": 0, "journal": tmp_path / "run.jsonl"}
    for budget in 200, 300:
        front = sk.pareto(
            lambda x: form(x[0], rng.normal(-x[0], 0.01)), [(0, 1)], budget=budget, **options
        )
        assert "new draws" in front.message


def test_a_noisy_front_lists_a_point_once():
    rng = np.random.default_rng(0)
    front = sk.pareto(lambda x: rng.normal([x[0], -x[0]], 0.3), [sk.Int(0, 3)], budget=1000, seed=0)
    assert len(front) == len(np.unique(front.x)) > 2


@pytest.mark.parametrize("named", [False, True])
def test_points_whose_values_were_refused_can_be_told_again(named):
    search = sk.Search(BOX, goals=2, budget=20, seed=0)
    points = search.ask(1)
    with pytest.raises(ValueError, match="there are 2 goals"):
        search.tell([[1, 2, 3]], points if named else None)
    for _ in range(20):
        search.done or search.tell([*map(two, search.ask())])
    assert search.done
