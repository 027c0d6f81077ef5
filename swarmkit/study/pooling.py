"""Refusing to pool, as repeats of one thing, rows that another column tells apart.

A column that was set by design, such as a metric or a problem's size, has a pattern that a measured
one, such as the seconds, lacks.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from swarmkit.study.results import RUN
from swarmkit.tables.cells import listed

_MOST = 0.9  # of the rows must fit a pattern, since a few may be missing


def check_not_pooled(
    runs: pd.DataFrame, others: pd.DataFrame, seeds: Collection[str], file: str
) -> None:
    """Stop if one of `others` tells rows of `runs` apart. Those in `seeds` may differ in each."""
    names = [name for name in RUN if name in runs]
    is_again = runs.duplicated(names) & ("repeat" in runs)
    runs = runs if "objective" in runs else runs.assign(objective="")
    levels = {
        str(name): runs.assign(level=pd.factorize(cells)[0]) for name, cells in others.items()
    }
    factors = [
        name
        for name, rows in levels.items()
        if _is_even(rows) or (name not in seeds and _is_crossed(rows) and not _is_a_repeat(rows))
    ]
    if is_again.any() and not factors:
        factors = [name for name, rows in levels.items() if not _has_twins(rows, names)]
    if factors:
        raise ValueError(
            f"{file}: runs of one optimizer on one objective differ in {listed(factors)}, so they "
            f"are not pooled. If {factors[0]!r} is a metric, keep the rows of one. If it helps to "
            f"name the objective, the optimizer or the repeat, say so, as in --column "
            f"objective=NAME,{factors[0]}. If it does not matter, --drop it"
        )
    if is_again.any():
        raise ValueError(
            f"{file}: row {runs.index[is_again][0]} has the same {', '.join(names)} as an earlier "
            "row. Each run takes one row; --column objective=NAME,NAME names what tells them apart"
        )


def _has_twins(rows: pd.DataFrame, names: list[str]) -> bool:
    return bool(rows.duplicated([*names, "level"]).any())


def _counts(rows: pd.DataFrame) -> "pd.Series[int]":
    """The rows of each objective, optimizer and level."""
    return rows.groupby([*RUN[:2], "level"]).size()


def _is_even(rows: pd.DataFrame) -> bool:
    """Whether an optimizer's runs fall into equal blocks, as those of its variants do."""
    cells = _counts(rows).groupby(RUN[:2]).agg(["min", "max", "size", "sum"])
    cells = cells[cells["size"] > 1]
    is_even = (cells["min"] >= _MOST * cells["max"]) & (cells["min"] > 2)
    return bool(len(cells) and cells["sum"][is_even].sum() >= _MOST * cells["sum"].sum())


def _is_crossed(rows: pd.DataFrame) -> bool:
    """Whether all optimizers were run at the same levels, and about as often at each."""
    shared = total = 0
    for _, counts in _counts(rows).groupby("objective"):
        table = counts.droplevel("objective").unstack(fill_value=0).to_numpy()
        if min(table.shape) > 1:
            common = table.min(axis=0)
            is_usual = common >= common.max() / 2  # a rare failure is no level
            shared += common[is_usual].sum() * (is_usual.sum() > 1)
            total += table.sum(axis=1).min()
    return bool(total and shared >= _MOST * total)


def _is_a_repeat(rows: pd.DataFrame) -> bool:
    """Whether each repeat has a level of its own, as it has an instance or a date."""
    if "repeat" not in rows:
        return False
    pairs = rows[["objective", "repeat", "level"]].drop_duplicates()
    return not np.any([pairs.duplicated(["objective", one]) for one in ("repeat", "level")])
