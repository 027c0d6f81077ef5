"""Where an annealing stands, and which points it accepts: Metropolis' test, with a price on
violations."""

import math
from typing import Any

import numpy as np

from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.rng import Rng, uniform

Chain = Any  # a record of this kind:

CHAIN = np.dtype(
    [
        ("cost", float),
        ("violation", float),
        ("spent", float),  # evaluations
        ("planned", float),
        ("hot", float),  # the first temperature
        ("cold", float),  # and the last
        ("is_relative", bool),  # to the usual change of cost
        ("heat", float),  # a factor that grows while the chain meets only points that it knows
        ("temperature", float),
        ("rise", float),  # the usual change of cost
        ("missed", float),  # and of the violation
        ("price", float),  # of a violation, as a multiple of their ratio
        ("flatness", float),  # the share of moves that change nothing
    ],
    align=True,
)
_WARMING, _COOLING, _MOST_HEAT = 1.02, 1.1, 100.0
_REPRICING = 1.02


@light_kernel
def set_temperature(chain: Chain, scale: float) -> None:
    """It falls geometrically. `scale` is the usual change of cost."""
    progress = min(chain["spent"] / chain["planned"], 1.0)
    unit = scale if chain["is_relative"] else 1.0
    chain["temperature"] = unit * chain["hot"] * (chain["cold"] / chain["hot"]) ** progress


@light_kernel
def margin(rng: Rng, chain: Chain, cost: float, violation: float) -> float:
    """A point passes at or below 0. While the chain has no finite score, any as good does."""
    if not math.isfinite(chain["cost"] + chain["violation"]):
        return -math.inf if violation <= chain["violation"] else math.inf
    change = priced(chain, cost - chain["cost"], violation - chain["violation"])
    return float(change + chain["temperature"] * chain["heat"] * math.log(1.0 - uniform(rng)))


@light_kernel
def priced(chain: Chain, rise: float, missed: float) -> float:
    """A change of the cost and of the violation, as one."""
    if not (missed and chain["missed"]):
        return missed or rise
    return float(rise + missed * chain["price"] * (chain["rise"] or 1.0) / chain["missed"])


@light_kernel
def note_revisit(chain: Chain) -> None:
    """Warm up, to get away from a place where all has been seen."""
    if chain["is_relative"]:
        chain["heat"] = min(chain["heat"] * _WARMING, _MOST_HEAT)


@light_kernel
def note_evaluation(chain: Chain, rise: float, missed: float) -> None:
    """Cool down again, and move the price so that the chain is feasible half of the time."""
    chain["spent"] += 1
    chain["flatness"] += ((rise == missed == 0) - chain["flatness"]) / 1000
    chain["heat"] = max(chain["heat"] / _COOLING, 1.0)
    if (missed or chain["missed"]) and math.isfinite(rise + missed):
        chain["rise"] = typical(chain["rise"], rise, 0.02)
        chain["missed"] = typical(chain["missed"], missed, 0.02)
        price = chain["price"] * (_REPRICING if chain["violation"] > 0 else 1 / _REPRICING)
        chain["price"] = min(max(price, 0.1), 1e6)


@light_kernel
def typical(usual: float, new: float, rate: float) -> float:
    """A running geometric mean of the sizes that are not 0."""
    if not (usual and new):
        return usual or abs(new)
    return math.exp((1 - rate) * math.log(usual) + rate * math.log(abs(new)))
