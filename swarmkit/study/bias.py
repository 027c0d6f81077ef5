"""Kudela's (2023) test of whether an optimizer favours the centre of the box.

It is run on some functions whose optimum is at the centre, and again with that moved by a tenth of
the range. An optimizer is biased if its errors are then over ten times as large.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmkit import registry
from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer
from swarmkit.study.plan import Plan
from swarmkit.study.sources import Source
from swarmkit.study.store import Record

if TYPE_CHECKING:
    import pandas as pd

FUNCTIONS = "sphere", "schwefel_1_2", "schwefel_2_21", "rastrigin", "ackley", "griewank"
DIM, REPEATS, BUDGET, MOST_RATIO = 10, 10, 5000, 10
CAPTION = (
    f"Kudela's test, on {len(FUNCTIONS)} functions of {DIM} variables, with {REPEATS} runs of "
    f"{BUDGET:,} evaluations. Each figure is the mean error with the optimum moved by a tenth of "
    "the range, over that with it at the centre; errors under 1e-8 count as 1e-8. An optimizer is "
    f"biased if the geometric mean of its ratios is over {MOST_RATIO}."
)


@dataclass(frozen=True, eq=False)
class _Moved:
    centred: Objective
    offset: Floats

    def __call__(self, points: Floats) -> Any:
        return self.centred.function(points - self.offset)


def plan(optimizers: Mapping[str, Optimizer[Any]], seed: int) -> Plan:
    """The runs that the test takes."""
    sources = {}
    for name, share in product(FUNCTIONS, (0.0, 0.1)):
        centred = registry.objective(name, DIM, shift=False)
        offset = share * np.ptp(centred.space, axis=1) * (-1) ** np.arange(DIM)
        moved = replace(centred, function=_Moved(centred, offset))
        sources[f"bias of {name}, {share}"] = Source(moved)
    return Plan(sources, optimizers, REPEATS, BUDGET, seed)


def table(records: Sequence[Record], optimizers: Sequence[str]) -> "pd.DataFrame":
    """A row for each optimizer, from the records of the `plan` in its order."""
    import pandas as pd

    from swarmkit.study.results import SOLVED

    errors = np.reshape([run.best for run in records], (len(FUNCTIONS), 2, -1, REPEATS))
    means = errors.mean(axis=-1).clip(SOLVED)
    ratios = means[:, 1] / means[:, 0]
    overall = np.exp(np.log(ratios).mean(axis=0))
    found = np.select([overall > MOST_RATIO, np.isnan(overall)], ["yes", "some runs failed"], "no")
    columns = {"optimizer": optimizers, "biased": found, "ratio": overall}
    return pd.DataFrame(columns | dict(zip(FUNCTIONS, ratios, strict=True)))
