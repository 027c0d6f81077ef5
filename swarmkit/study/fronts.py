"""Runs with several goals, ranked by their hypervolume."""

import json
import math
from collections.abc import Mapping, Sequence

import moocore
import numpy as np
import pandas as pd

from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective, Score
from swarmkit.search.front import hypervolume
from swarmkit.study.store import Record

_MARGIN = 1.1


def _share(missing: Floats) -> Floats:
    return 1 - missing


SCORE = Score(
    "hypervolume",
    "1 less the cost: the share that a front beats of the box from the best values to the "
    "reference point",
    _share,
)


def ranked(records: Sequence[Record]) -> tuple[list[Record], dict[str, str]]:
    """The records with the missing hypervolume as their `best`, and each reference point."""
    fronts: dict[str, list[Floats]] = {}
    for run in filter(lambda run: run.front, records):
        fronts.setdefault(run.objective, []).append(np.array(run.front))
    boxes = {name: _box(own) for name, own in fronts.items()}

    def scored(run: Record) -> Record:
        if not run.front:
            return run
        low, size = boxes[run.objective]
        missing = 1 - hypervolume((run.front - low) / size, np.ones(len(low)))
        return run.model_copy(update={"best": missing})

    texts = {name: ", ".join(f"{v:.6g}" for v in sum(box)) for name, box in boxes.items()}  # type: ignore[union-attr]
    return [*map(scored, records)], texts


def _box(fronts: list[Floats]) -> tuple[Floats, Floats]:
    """A corner and the sides. It holds the best of all runs, and a point of each run."""
    every = np.concatenate(fronts)
    low, best = every.min(axis=0), every[moocore.is_nondominated(every)]
    sizes = np.ptp(best, axis=0)
    sizes = np.where(
        sizes > 0, sizes, np.where(np.ptp(every, axis=0) > 0, np.ptp(every, axis=0), 1)
    )
    nearest = [own[((own - low) / sizes).max(axis=1).argmin()] for own in fronts]
    return low, _MARGIN * np.maximum(sizes, np.max(nearest, axis=0) - low)


def frames(
    records: Sequence[Record], objectives: Mapping[str, Objective]
) -> dict[str, pd.DataFrame]:
    """For each objective with a front: `optimizer`, `repeat`, the goals, and `x` as JSON."""
    rows: dict[str, list[list[object]]] = {}
    for run in filter(lambda run: run.front and run.best < math.inf, records):
        rows.setdefault(run.objective, []).extend(
            [run.optimizer, run.repeat, *goals, json.dumps(x, ensure_ascii=False)]
            for goals, x in zip(run.front or (), run.x, strict=True)
        )
    return {
        name: pd.DataFrame(own, columns=["optimizer", "repeat", *_names(objectives[name]), "x"])
        for name, own in rows.items()
    }


def _names(objective: Objective) -> Sequence[str]:
    return objective.goal_names or [f"goal_{goal}" for goal in range(objective.goals)]
