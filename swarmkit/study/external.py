"""Results from any other tool, read from tables."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from swarmkit import __version__
from swarmkit.report.tables import unguard
from swarmkit.study.results import RUN, Study
from swarmkit.tables.cells import listed, plain
from swarmkit.tables.layout import AUTOMATIC, Layout
from swarmkit.tables.table import Table, open_table

_VALUES = ("value", "fitness", "cost", "score", "result")
# What each column may be called. Its own name comes first, and wins over the others.
NAMES = {
    "objective": ("objective", "problem", "function", "benchmark", "dataset"),
    "optimizer": ("optimizer", "optimiser", "algorithm", "method", "solver"),
    "repeat": ("repeat", "run", "trial", "seed"),
    "best": ("best", *_VALUES, *(f"best {name}" for name in _VALUES)),
    "evaluation": ("evaluation", "evaluations", "nfev"),
    "holdout": ("holdout",),
    "optimum": ("optimum",),
}


def read_study(
    path: Path,
    *,
    maximize: bool,
    history: Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    layout: Layout = AUTOMATIC,
) -> Study:
    """A study from a table with a row for each run. `columns` says which column is which."""
    if unknown := set(columns or {}) - set(NAMES):
        raise ValueError(f"a column can be the {', '.join(NAMES)}; not the {unknown.pop()!r}")
    needed, optional = ["optimizer", "best"], ["objective", "repeat", "holdout", "optimum"]
    runs = _read(open_table(path, layout), needed, optional, columns or {})
    _check_distinct(runs, path.name)
    _check_spelling(runs, path.name)
    steps = None
    if history is not None:
        needed += ["evaluation", *(name for name in ("objective", "repeat") if name in runs)]
        steps = _read(open_table(history, layout), needed, [], columns or {})
    runs, steps = _paired(runs, steps, path.stem)
    about = {"runs": path.name, "history": history.name if history else "none"}
    about |= {"better": "higher" if maximize else "lower", "report by swarmkit": __version__}
    steps = None if steps is None else _best_so_far(steps, maximize)
    return Study(runs, steps, maximize, reference, settings={"Source": about})


def _read(
    table: Table, needed: list[str], optional: list[str], stated: Mapping[str, str]
) -> pd.DataFrame:
    found = {role: name for role in needed + optional if (name := _find(table, role, stated))}
    missing = [role for role in needed if role not in found]
    if not {"objective", "repeat"} & set(found) and len(found) < len(table.columns):
        missing.append("objective")  # or else runs on different objectives could be pooled
    if missing:
        raise ValueError(
            f"{table.name} needs a row for each run, and a column for the {missing[0]}; it has "
            f"{listed(table.columns)}. Say which with --column {missing[0]}=NAME"
        )
    frame = table.read([found[role] for role in RUN if role in found])
    return pd.DataFrame(
        {
            role: _labels(frame[name], table.name) if role in RUN else table.numbers(frame[name])
            for role, name in found.items()
        },
        index=frame.index,
    )


def _find(table: Table, role: str, stated: Mapping[str, str]) -> str | None:
    if role in stated:
        return table.find(stated[role])
    taken = {table.match(name) for name in stated.values()}
    found = [name for name in map(table.match, NAMES[role]) if name and name not in taken]
    if len(found) > 1 and role != "repeat" and found[0] != table.match(role):
        raise ValueError(
            f"{table.name}: each of {listed(found)} may be the {role}. "
            f"Say which with --column {role}=NAME"
        )
    return found[0] if found else None


def _labels(cells: "pd.Series[str]", file: str) -> "pd.Series[str]":
    if len(empty := cells.index[cells == ""]):
        raise ValueError(f"{file}: row {empty[0]} has no {cells.name}")
    return cells.map({text: unguard(text) for text in cells.unique()})


def _check_distinct(runs: pd.DataFrame, file: str) -> None:
    names = [name for name in RUN if name in runs]
    if "repeat" in runs and len(again := runs.index[runs.duplicated(names)]):
        raise ValueError(
            f"{file}: row {again[0]} has the same {', '.join(names)} as an earlier row. Each run "
            "takes one row; --column objective=NAME or repeat=NAME names what tells them apart"
        )


def _check_spelling(runs: pd.DataFrame, file: str) -> None:
    """Refuse "PSO" beside "pso", unless they share a run and so must be two things."""
    names = [name for name in RUN if name in runs]
    for column in sorted(set(names) - {"repeat"}):
        simple = {label: plain(label).rstrip(".") for label in runs[column].unique()}
        for _, alike in runs[names].groupby(runs[column].map(simple).to_numpy()):
            spellings = alike[column].drop_duplicates()
            shared = "repeat" in runs and alike.drop(columns=column).duplicated().any()
            if len(spellings) > 1 and not shared:
                raise ValueError(
                    f"{file}: {listed(spellings)} in rows {listed(spellings.index)} look like one "
                    f"{column}. Spell them alike or, if they differ, clearly apart"
                )


def _paired(
    runs: pd.DataFrame, steps: pd.DataFrame | None, name: str
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Fill in missing names. Runs are paired by their repeat or, if none is shared, in order."""
    given = [column for column in RUN if column in runs]
    names = runs[given]
    runs = runs if "objective" in runs else runs.assign(objective=name)
    if "repeat" not in runs or not runs.duplicated(["objective", "repeat"]).any():
        runs = runs.assign(repeat=runs.groupby(RUN[:2]).cumcount())
    if steps is not None:
        if names.duplicated().any():
            raise ValueError("a history needs a repeat column in both tables")
        places = pd.MultiIndex.from_frame(names).get_indexer(pd.MultiIndex.from_frame(steps[given]))
        if (places < 0).all():
            raise ValueError(f"no row of the history has the {', '.join(given)} of a run")
        labels = {column: runs[column].to_numpy()[places] for column in RUN}
        steps = steps.assign(**labels)[places >= 0]
    return runs, steps


def _best_so_far(steps: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    steps = steps.dropna(subset=["evaluation", "best"]).sort_values("evaluation", kind="stable")
    values = steps.groupby(RUN)["best"]
    steps["best"] = values.cummax() if maximize else values.cummin()
    return steps
