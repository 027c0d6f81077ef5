"""An annealing walk from neighbour to neighbour.

It remembers the points that it has met, so stepping back to one costs no evaluation.
"""

import math
from collections.abc import Collection
from typing import Any, get_args

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit._core.keys import key_of
from swarmkit.optimizers.arms import Arms, credit, new_arms, pick, share_out
from swarmkit.optimizers.base import Problem, Scored
from swarmkit.optimizers.chain import (
    CHAIN,
    Chain,
    margin,
    note_evaluation,
    note_revisit,
    priced,
    set_temperature,
)  # fmt: skip
from swarmkit.optimizers.guide import MOST_FEATURES, best_move, correct, list_features, new_weights
from swarmkit.optimizers.moves import (
    EXCHANGE,
    Move,
    Name,
    levels_of,
    make,
    moves_of,
    to_genome,
    to_point,
)  # fmt: skip
from swarmkit.optimizers.rng import Rng, uniform

Visits = Any  # records of this kind, each in the slot of its key, where a later one replaces it:

_VISIT = np.dtype(
    [
        ("key", np.uint64),
        ("cost", float),  # until it `is_scored`, that of the point that it was proposed from
        ("violation", float),
        ("features", np.int32, MOST_FEATURES),
        ("move", np.int32, 4),  # the arm, and the move's three numbers
        ("count", np.int16),  # of features
        ("is_blind", bool),
        ("is_scored", bool),
    ],
    align=True,
)
_MOST_VISITS, _MOST_REVISITS, _MOST_RETRIES = 2**14, 30, 8
# Temperatures, as shares of the usual change of cost. More variables need a colder walk.
_HOT, _COLD, _AT_SIZE, _BY_SIZE = 0.17, 0.06, 20, 0.7
_BATCHES, _MOST_NEIGHBOURS = 25, 32  # the fewest batches for each variable; the largest
_DRAWS, _BLIND = 32, 0.1  # the most moves that the guide chooses from; how often it is left out
_PLATEAU = 30  # where no move changes the cost, a batch is so many times smaller
_REPEATS = 0.15  # under noise, the share of evaluations that go to where it stands


class Walk:
    """One run of `planned` evaluations, from the point `x`.

    Args:
        size: How many neighbours to try at once; by default, more on a larger budget.
        temperatures: The first and the last, in the units of the cost.
        moves: The kinds to use, for the variables that any of them suits.
        guided: Whether to evaluate only moves that look promising.
    """

    done = False

    def __init__(
        self,
        rng: Rng,
        problem: Problem,
        x: Floats,
        planned: float,
        size: int | None = None,
        temperatures: tuple[float, float] | None = None,
        moves: Collection[Name] = (),
        guided: bool = False,
    ) -> None:
        self._rng, self._orders, self._levels = rng, problem.orders, levels_of(problem)
        suitable, self._axes = moves_of(problem)
        is_named = np.isin(suitable[:, 0], [*map(get_args(Name).index, moves)])
        if moves and not is_named.any():
            names = [get_args(Name)[kind] for kind in np.unique(suitable[:, 0])]
            raise ValueError(f"none of the moves {moves} suits these variables, which take {names}")
        self._arms = new_arms(suitable[is_named | ~np.isin(suitable[:, 1], suitable[is_named, 1])])
        self._chain = chain = np.zeros(1, CHAIN)
        unit = (_AT_SIZE / max(problem.dim, _AT_SIZE / 2)) ** _BY_SIZE
        chain["hot"], chain["cold"] = temperatures or (_HOT * unit, _COLD * unit)
        chain["cost"] = chain["violation"] = math.inf
        chain["is_relative"], chain["planned"] = not temperatures, max(planned, 1)
        chain["price"] = chain["heat"] = 1
        self._genomes = np.empty((3, problem.dim))  # where it stands, and room for two more
        to_genome(np.array(x), self._orders, self._levels, self._genomes[0])
        self._least = max(size or 1, problem.batch)
        size = size or int(np.clip(planned / problem.dim / _BATCHES, 1, _MOST_NEIGHBOURS))
        self._points = np.empty((max(size, problem.batch), problem.dim))
        self._visits = np.zeros(min(2 << int(planned).bit_length(), _MOST_VISITS), _VISIT)
        features = problem.dim * (2 * problem.is_key.sum() + min(problem.levels.max(), 100))
        self._weights = new_weights(int(features) * guided)
        self._draws, self._repeats = _DRAWS * guided, _REPEATS * problem.noisy
        self._retries, self._waiting = np.zeros((_MOST_RETRIES, 4), np.int64), 0

    @property
    def centre(self) -> Floats:
        """Where it stands."""
        to_point(self._genomes[0], self._orders, point := np.empty(self._genomes.shape[1]))
        return point

    def ask(self) -> Floats:
        """Some neighbours: fewer on a plateau, which takes many steps to cross."""
        size = round(len(self._points) / (1 + _PLATEAU * self._chain["flatness"].item()))
        points = self._points[: max(size, self._least)]
        self._waiting = _propose(
            self._rng, self._chain, self._arms, self._axes, self._levels, self._orders,
            self._genomes, self._visits, self._weights, self._retries, self._waiting,
            self._draws, self._repeats, points,
        )  # fmt: skip
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Go to the best of those that pass. Other gains are tried again from there."""
        self._waiting = _accept(
            self._rng, self._chain, self._arms, self._levels, self._orders, self._genomes,
            self._visits, self._weights, self._retries, self._waiting, self._repeats,
            points, costs, violations,
        )  # fmt: skip

    def learn(self, scored: Scored) -> None:
        """The same, as results come."""
        self.tell(scored.points, scored.costs, scored.violations)


@light_kernel
def _propose(
    rng: Rng,
    chains: Chain,
    arms: Arms,
    axes: Ints,
    levels: Ints,
    orders: Ints,
    genomes: Floats,
    visits: Visits,
    weights: Floats,
    retries: Ints,
    waiting: int,
    draws: int,
    repeats: float,
    points: Floats,
) -> int:
    """Fill `points` with neighbours that it has not met. Returns how many retries still wait."""
    chain, here, there, scratch = chains[0], genomes[0], genomes[1], visits[0]["features"]
    depth = 2.0 + 12.0 * min(chain["spent"] / chain["planned"], 1.0)
    for point in points:
        if repeats and uniform(rng) < repeats:
            to_point(here, orders, point)
            continue
        for _ in range(_MOST_REVISITS):
            number = retries[waiting - 1, 0] if waiting else pick(rng, arms)
            arm = arms[number]
            kind, own = arm["kind"], axes[arm["start"] : arm["stop"]]
            if waiting:
                waiting, is_blind = waiting - 1, False
                move = _stored_move(retries[waiting])
            else:
                tries = _tries(rng, arm, draws)
                move = best_move(
                    rng, kind, tries, arm["scale"], own, levels, here, weights, scratch
                )
                is_blind = tries == 1
            _copy(here, there)
            make(rng, kind, move, own, levels, depth, there)
            key = key_of(there)
            visit = visits[_slot(visits, key)]
            if visit["key"] != key or repeats:
                break
            note_revisit(chain)
            if visit["is_scored"] and margin(rng, chain, visit["cost"], visit["violation"]) <= 0:
                chain["cost"], chain["violation"] = visit["cost"], visit["violation"]
                _copy(there, here)
        _record(visit, key, chain["cost"], chain["violation"], False)
        visit["move"][0], visit["is_blind"] = number, is_blind
        visit["move"][1], visit["move"][2], visit["move"][3] = move
        visit["count"] = list_features(kind, move, own, levels, here, visit["features"])
        to_point(there, orders, point)
    return waiting


@light_kernel
def _accept(
    rng: Rng,
    chains: Chain,
    arms: Arms,
    levels: Ints,
    orders: Ints,
    genomes: Floats,
    visits: Visits,
    weights: Floats,
    retries: Ints,
    waiting: int,
    repeats: float,
    points: Floats,
    costs: Floats,
    violations: Floats,
) -> int:
    """Learn from each point, and take one step. Returns how many retries wait."""
    chain, here, there, chosen = chains[0], genomes[0], genomes[1], genomes[2]
    best, least, own_retry = -1, 0.0, -1
    for row in range(len(points)):
        cost, violation, retry = costs[row], violations[row], -1
        to_genome(points[row], orders, levels, there)
        key = key_of(there)
        if repeats and key == key_of(here) and math.isfinite(cost + chain["cost"]):
            chain["cost"] = (chain["cost"] + cost) / 2
            note_evaluation(chain, 0.0, 0.0)
            continue
        visit, passing = visits[_slot(visits, key)], margin(rng, chain, cost, violation)
        rise = missed = math.nan
        if visit["key"] == key and not visit["is_scored"]:
            arm = arms[visit["move"][0]]
            rise, missed = cost - visit["cost"], violation - visit["violation"]
            change = credit(arm, priced(chain, rise, missed), visit["is_blind"], passing <= 0)
            if not math.isnan(change):
                correct(weights, visit["features"], visit["count"], change, arm["scale"])
            if change < 0 and arm["kind"] <= EXCHANGE and waiting < len(retries):
                _copy(visit["move"], retries[waiting])
                retry, waiting = waiting, waiting + 1
        note_evaluation(chain, rise, missed)
        _record(visit, key, cost, violation, True)
        if passing <= least:
            best, least, own_retry = row, passing, retry
            _copy(there, chosen)
        if least == -math.inf:  # the rest compete with the first finite score
            chain["cost"], chain["violation"], least = cost, violation, 0.0
    if own_retry >= 0:
        waiting -= 1
        _copy(retries[waiting], retries[own_retry])
    if best >= 0:
        chain["cost"], chain["violation"] = costs[best], violations[best]
        _copy(chosen, here)
    set_temperature(chain, share_out(arms))
    return waiting


@light_kernel
def _tries(rng: Rng, arm: Arms, draws: int) -> int:
    """How many moves the guide may choose from. Single ones measure the usual change of cost."""
    if arm["kind"] > EXCHANGE or arm["samples"] < 5 or uniform(rng) < _BLIND:
        return 1
    return 1 + int(min(draws, 2 * (arm["stop"] - arm["start"])) * uniform(rng))


@light_kernel
def _stored_move(row: Ints) -> Move:
    return np.int64(row[1]), np.int64(row[2]), np.int64(row[3])  # type: ignore[return-value]


@light_kernel
def _slot(visits: Visits, key: np.uint64) -> int:
    """The first is never used, and serves as scratch."""
    return int(key >> np.uint64(8)) & (len(visits) - 1) or 1


@light_kernel
def _record(visit: Visits, key: np.uint64, cost: float, violation: float, is_scored: bool) -> None:
    visit["key"], visit["is_scored"] = key, is_scored
    visit["cost"], visit["violation"] = cost, violation


@light_kernel
def _copy(source: Any, target: Any) -> None:
    for place in range(len(source)):
        target[place] = source[place]
