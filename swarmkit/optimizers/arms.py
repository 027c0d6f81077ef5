"""The kinds of move as the arms of a bandit: those that carry a walk furthest are drawn most."""

import math
from typing import Any

import numpy as np

from swarmkit._core.arrays import Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.chain import typical
from swarmkit.optimizers.rng import Rng, uniform

Arms = Any  # records of this kind:

ARM = np.dtype(
    [
        ("kind", int),
        ("start", int),  # in the list of axes
        ("stop", int),
        ("tries", int),
        ("samples", int),  # tries that no guide chose, and that changed the cost
        ("scale", float),  # their usual change
        ("gain", float),  # the mean size of a change that is accepted, over all tries
        ("chance", float),
    ]
)
_FIRST_TRIES, _MEMORY = 10, 1000
_LEAST_CHANCE = 0.01  # as a share of the best arm's


def new_arms(moves: Ints) -> Arms:
    """One for each row of `moves_of`."""
    arms = np.zeros(len(moves), ARM)
    arms["kind"], arms["start"], arms["stop"] = moves.T
    arms["chance"] = 1 / len(arms)
    return arms


@light_kernel
def pick(rng: Rng, arms: Arms) -> int:
    """An arm's number, by their chances."""
    left, number = uniform(rng), 0
    while number < len(arms) - 1 and left >= arms[number]["chance"]:
        left, number = left - arms[number]["chance"], number + 1
    return number


@light_kernel
def credit(arm: Arms, change: float, is_blind: bool, passes: bool) -> float:
    """Note what a move did. Returns the change without its extremes, or NaN if it tells nothing."""
    arm["tries"] += 1
    if is_blind and change and math.isfinite(change):
        arm["samples"] += 1
        arm["scale"] = typical(arm["scale"], change, max(1 / arm["samples"], 0.03))
    if not arm["scale"] or math.isnan(change):
        return math.nan
    change = min(max(change, -6 * arm["scale"]), 6 * arm["scale"])
    arm["gain"] += (abs(change) * passes - arm["gain"]) / min(arm["tries"], _MEMORY)
    return change


@light_kernel
def share_out(arms: Arms) -> float:
    """Set the chances, and return the usual change of cost under them.

    Of two arms that gain alike, the one with the smaller changes has the smoother landscape. Each
    variable's arms compete among themselves, since a variable may matter little and still matter.
    """
    scale, total = 0.0, 0.0
    for arm in arms:
        best = 0.0
        for rival in arms:
            best = max(best, _merit(rival) * (rival["start"] == arm["start"]))
        is_known = best > 0 and arm["tries"] > _FIRST_TRIES
        share = max((_merit(arm) / best) ** 3, _LEAST_CHANCE) if is_known else 1.0
        arm["chance"] = share * (arm["stop"] - arm["start"])
        total += arm["chance"]
    for arm in arms:
        arm["chance"] /= total
        scale += arm["chance"] * arm["scale"]
    return scale


@light_kernel
def _merit(arm: Arms) -> float:
    return float(arm["gain"] / arm["scale"] / arm["scale"]) if arm["scale"] else 0.0
