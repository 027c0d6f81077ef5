"""The moves and crossovers beside plain lists, and what the annealers reach with them."""

import numpy as np
import pytest

import objectives
import swarmkit as sk
from swarmkit.optimizers import crossovers, guide, moves
from swarmkit.optimizers.rng import new_rng

SIZE = 9
AXES, LEVELS = np.arange(SIZE), np.zeros(SIZE, int)


def tries(kind):
    rng = new_rng(kind)
    for seed in range(200):
        items = np.random.default_rng(seed).permutation(SIZE).astype(float)
        move = moves.draw(rng, kind, AXES, LEVELS, items)
        moves.make(rng, kind, move, AXES, LEVELS, 0.0, after := items.copy())
        yield move, items, after


@pytest.mark.parametrize("kind", range(moves.FLIP))
def test_a_move_on_an_order(kind):
    for (i, j, k), items, after in tries(kind):
        plain, low, high = items.tolist(), min(i, j), max(i, j) + 1
        if kind == moves.REVERSE:
            plain[low:high] = plain[low:high][::-1]
        elif kind == moves.SWAP:
            plain[i], plain[j] = plain[j], plain[i]
        else:
            plain[j:j] = [plain.pop(i) for _ in range(k)]
        assert after.tolist() == plain != items.tolist()


@pytest.mark.parametrize("kind", [moves.REVERSE, moves.MOVE_STRETCH])
def test_the_features_add_up_to_a_tours_change(kind):
    tour, features = objectives.get("tour", SIZE), np.zeros(guide.MOST_FEATURES, int)
    for move, items, after in tries(kind):
        if abs(move[0] - move[1]) + move[2] < SIZE:  # or the tour is only turned round
            count = guide.list_features(kind, move, AXES, LEVELS, items, features)
            lengths = tour.function.data.ravel()[features[:count] - SIZE**2]
            assert lengths[::2].sum() - lengths[1::2].sum() == pytest.approx(
                tour(after) - tour(items)
            )


@pytest.mark.parametrize("seed", range(30))
def test_the_crossovers(seed):
    rng = np.random.default_rng(seed)
    mother, father = (rng.permutation(SIZE).tolist() for _ in range(2))
    start, stop = sorted(rng.choice(SIZE + 1, 2, replace=False))
    stretch = mother[start:stop]

    def child(cross, *where):
        cross(
            np.array(mother, float),
            np.array(father, float),
            *where,
            np.empty(SIZE),
            out := np.empty(SIZE),
        )
        return out.tolist()

    def mapped(item):
        return mapped(father[mother.index(item)]) if item in stretch else item

    rest = [item for item in father if item not in stretch]
    assert child(crossovers.ordered, start, stop) == rest[:start] + stretch + rest[start:]
    outside = [*map(mapped, father[:start])], [*map(mapped, father[stop:])]
    assert child(crossovers.partly_mapped, start, stop) == outside[0] + stretch + outside[1]
    places = [start]
    while (place := mother.index(father[places[-1]])) != start:
        places.append(place)
    assert child(crossovers.cycle, start) == [
        (mother if p in places else father)[p] for p in range(SIZE)
    ]


@pytest.mark.parametrize(
    ("optimizer", "most"),
    [
        ("auto", 1.02),
        ("annealing", 1.15),
        (
            sk.SimulatedAnnealing(
                temperature=0.2, final_temperature=0.01, moves=["reverse"], neighbours=1
            ),
            1.15,
        ),
        *((sk.GA(order_crossover=kind), 3) for kind in ("ox", "pmx", "cx")),
    ],
    ids=str,
)
def test_a_ring_of_cities_is_toured(optimizer, most):
    places = np.exp(2j * np.pi * np.random.default_rng(0).permutation(40) / 40)

    def length(order):
        return abs(places[order] - places[np.roll(order, 1, axis=1)]).sum(axis=1)

    options = {"budget": 8000, "vectorized": True}
    results = [
        sk.minimize(length, sk.Permutation(40), optimizer, seed=s, **options) for s in range(3)
    ]
    assert np.median([result.fun for result in results]) < most * 2 * np.pi


@pytest.mark.parametrize(("name", "kind"), [("tour", moves.REVERSE), ("assignment", moves.SWAP)])
def test_auto_learns_the_right_move(name, kind):
    objective = objectives.get(name, 60)
    search = sk.Search(objective.space, budget=12_000, seed=0)
    while not search.done:
        search.tell(objective(search.ask()))
    arms = search._driver._segment.runs[0].state.schedule.walk.method._arms
    assert arms["kind"][arms["tries"].argmax()] == kind


def test_a_knapsack_is_packed_nearly_full():
    objective = objectives.get("knapsack", 50)
    result = sk.minimize(objective, budget=5000, seed=0)
    assert result.feasible
    assert objective.optimum <= result.fun < 0.985 * objective.optimum


def test_a_noisy_subset_is_found():
    rng, wanted = np.random.default_rng(0), np.arange(30) % 3 == 0
    result = sk.minimize(
        lambda x: (x != wanted).sum() + rng.normal(0, 0.5), sk.Bits(30), budget=3000, seed=0
    )
    assert (result.x != wanted).sum() <= 2
