"""How the runs progressed: their best values so far on a common grid, and the targets reached."""

import numpy as np
import pandas as pd

from swarmkit._core.arrays import Floats
from swarmkit.study.results import RUN, Study, error

TARGETS = np.logspace(-8, 2, 51)  # of the error, as in COCO (Hansen et al. 2021)
_POINTS = 150


def courses(study: Study, runs: pd.DataFrame, *, log: bool) -> tuple[Floats, dict[str, Floats]]:
    """A grid of evaluations, and on it a row for each of one objective's runs, by optimizer."""
    if study.history is None:
        return np.empty(0), {}
    history = study.history[study.history["objective"] == runs["objective"].iloc[0]]
    steps, values = history["evaluation"].to_numpy(), history["best"].to_numpy()
    grid, places = _grid(steps, log), history.groupby(["optimizer", "repeat"]).indices
    found: dict[str, list[Floats]] = {}
    for label, repeat, optimum in runs[[*RUN[1:], "optimum"]].itertuples(index=False):
        if (rows := places.get((label, repeat))) is not None:
            known = np.append(np.nan, error(values[rows], optimum))
            found.setdefault(label, []).append(known[steps[rows].searchsorted(grid, "right")])
    return grid, {label: np.array(rows) for label, rows in found.items()}


def shares(study: Study) -> pd.DataFrame | None:
    """COCO's ECDF: by `evaluation`, the share of all runs' targets that each optimizer reached.

    It is over the objectives whose optimum is known. A failed run reaches none.
    """
    runs = study.runs[RUN].assign(optimum=study.optima)
    runs = runs[runs.groupby("objective")["optimum"].transform("count") > 0]
    if study.history is None or runs.empty:
        return None
    steps = study.history.merge(runs.assign(run=range(len(runs))), on=RUN)
    if steps.empty:
        return None
    reached = len(TARGETS) - TARGETS.searchsorted(steps["best"] - steps["optimum"])
    gains = reached - pd.Series(reached).groupby(steps["run"]).shift(fill_value=0)
    grid = _grid(steps["evaluation"].to_numpy(), log=True)
    places = grid.searchsorted(steps["evaluation"]).clip(max=len(grid) - 1)
    totals = gains.groupby([places, steps["optimizer"]]).sum().unstack(fill_value=0)
    counts = runs.groupby("optimizer", sort=False).size()
    totals = totals.reindex(index=range(len(grid)), columns=counts.index, fill_value=0)
    table: pd.DataFrame = totals.cumsum() / counts / len(TARGETS)
    return table.set_axis(pd.Index(grid, name="evaluation")).rename_axis(columns=None)


def _grid(steps: Floats, log: bool) -> Floats:
    spaced = np.geomspace if log else np.linspace
    return np.unique(spaced(1, steps.max(initial=1), _POINTS).round())
