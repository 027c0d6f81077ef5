"""Orders and subsets: a tour, a flow shop, a quadratic assignment and a knapsack."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from objectives.tsplib import read_distances
from swarmkit._core import checks
from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit._core.compiled import kernel
from swarmkit.objective import Objective, Outcome
from swarmkit.space.variables import Bits, Permutation

MAX_ITEMS = 10_000  # whose matrix takes 800 MB


def tour(cities: int | str | PathLike[str] = 50, seed: int = 0) -> Objective:
    """The length of a round trip.

    Args:
        cities: How many lie at random in the unit square, or the path of a TSPLIB file.
        seed: Places them.
    """
    if isinstance(cities, str | PathLike):
        distances, name = read_distances(Path(cities), MAX_ITEMS), Path(cities).name
    else:
        places = np.random.default_rng(seed).random((_size("cities", cities), 1, 2)) @ [1, 1j]
        distances, name = abs(places - places.T), str(cities)
    return _objective(f"tour:{name}", _Costs(tour_length, distances), Permutation(len(distances)))


def flow_shop(jobs: int = 20, seed: int = 0, machines: int = 10) -> Objective:
    """When the last job leaves the last machine. Times are from 1 to 99, as Taillard's (1993)."""
    shape = _size("jobs", jobs), _size("machines", machines)
    times = np.random.default_rng(seed).integers(1, 100, shape).astype(float)
    return _objective(f"flow_shop:{jobs}", _Costs(makespan, times), Permutation(jobs))


def assignment(facilities: int = 20, seed: int = 0) -> Objective:
    """The sum of flow x distance, with facility `x[i]` on site i of a grid, as Nugent's (1968)."""
    size = _size("facilities", facilities)
    flows = np.triu(np.random.default_rng(seed).integers(-5, 11, (size, size)).clip(0), 1)
    rows, columns = np.divmod(np.arange(size)[:, None], int(np.ceil(size**0.5)))
    matrices = np.array([flows + flows.T, abs(rows - rows.T) + abs(columns - columns.T)], float)
    return _objective(f"assignment:{size}", _Costs(traffic, matrices), Permutation(size))


def knapsack(items: int = 50, seed: int = 0) -> Objective:
    """Minus the value that is packed, within half the total weight. Heavy items are worth more."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 101, _size("items", items))
    values, capacity = weights + rng.integers(0, 31, items), int(weights.sum()) // 2
    best = np.zeros(capacity + 1)  # for each capacity, of the items so far
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    packing = _Packing(values.astype(float), weights.astype(float), capacity)
    return _objective(f"knapsack:{items}", packing, Bits(items), -float(best[-1]))


def _size(name: str, given: int) -> int:
    return checks.within_limit(name, checks.whole(name, given, 2), MAX_ITEMS)


def _objective(name: str, function: Any, space: Any, optimum: float | None = None) -> Objective:
    facts = {"items": space.size}
    return Objective(
        function, space, name, vectorized=True, optimum=optimum, facts=facts, noisy=False
    )


@dataclass(frozen=True, eq=False)
class _Costs:
    of_orders: Callable[[Ints, Floats], Floats]
    data: Floats

    def __call__(self, orders: Ints) -> Floats:
        size = self.data.shape[-2]
        if orders.shape[1] != size or orders.view(np.uint64).max() >= size:
            raise ValueError(f"an order holds each integer from 0 to {size - 1}")
        return self.of_orders(orders, self.data)


@dataclass(frozen=True, eq=False)
class _Packing:
    values: Floats
    weights: Floats
    capacity: float

    def __call__(self, packed: Bools) -> Outcome:
        return Outcome(-(packed @ self.values), [packed @ self.weights - self.capacity])


@kernel
def tour_length(orders: Ints, distances: Floats) -> Floats:
    """Of each row."""
    lengths = np.zeros(len(orders))
    for row, order in enumerate(orders):
        for place in range(len(order)):
            lengths[row] += distances[order[place - 1], order[place]]
    return lengths


@kernel
def makespan(orders: Ints, times: Floats) -> Floats:
    """Of each row, given each job's time on each machine."""
    ends = np.zeros((len(orders), times.shape[1]))
    for row, order in enumerate(orders):
        for job in order:
            end = 0.0
            for machine in range(times.shape[1]):
                end = ends[row, machine] = max(end, ends[row, machine]) + times[job, machine]
    return ends[:, -1].copy()


@kernel
def traffic(orders: Ints, matrices: Floats) -> Floats:
    """Of each row, given the flows and the distances."""
    totals = np.zeros(len(orders))
    for row, order in enumerate(orders):
        for site in range(len(order)):
            flows, distances, total = matrices[0, order[site]], matrices[1, site], 0.0
            for other in range(site):
                total += flows[order[other]] * distances[other]
            totals[row] += 2 * total
    return totals
