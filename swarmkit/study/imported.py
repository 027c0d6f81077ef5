"""Results from any other tool, read from tables."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from swarmkit import __version__
from swarmkit.study.means import Means
from swarmkit.study.notation import MEAN, split_label
from swarmkit.study.pooling import check_not_pooled
from swarmkit.study.printed import labels_of, read_printed
from swarmkit.study.results import RUN, Study
from swarmkit.tables.cells import listed, plain
from swarmkit.tables.layout import AUTOMATIC, Layout
from swarmkit.tables.table import Table, naming, open_table

_VALUES = ("value", "fitness", "cost", "score", "result")
# What each column may be called. Its own name comes first, and wins over the others.
NAMES = {
    "objective": ("objective", "problem", "function", "benchmark", "dataset"),
    "optimizer": ("optimizer", "optimiser", "algorithm", "method", "solver"),
    "repeat": ("repeat", "run", "trial", "seed", "rep", "repetition", "replicate", "fold"),
    "best": ("best", *_VALUES, *(f"best {name}" for name in _VALUES)),
    "evaluation": ("evaluation", "evaluations", "nfev"),
    "holdout": ("holdout",),
    "optimum": ("optimum",),
    "seconds": ("seconds",),
}
_WIDE = {
    "optimizer": ". If each optimizer has a column, give --column objective=NAME",
    "best": ". If each objective has a column, give --column objective=columns",
}


def read_study(
    path: Path,
    *,
    maximize: bool,
    history: Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    drop: Collection[str] = (),
    layout: Layout = AUTOMATIC,
) -> Study:
    """A study from a table with a row for each run, or with a column for each optimizer.

    `columns` says which column, or which several with commas between them, has each role. Those in
    `drop` are known not to tell runs of different kinds apart.
    """
    if unknown := set(columns or {}) - set(NAMES):
        raise ValueError(f"a column can be the {', '.join(NAMES)}; not the {unknown.pop()!r}")
    needed = ["optimizer", "best"]
    optional = ["objective", "repeat", "holdout", "optimum", "seconds"]
    table = open_table(path, layout, (columns or {}).values())
    about = {"runs": path.name, "history": history.name if history else "none"}
    about |= {"better": "higher" if maximize else "lower", "report by swarmkit": __version__}
    if not history and (printed := _printed(table, columns or {}, drop)) is not None:
        runs, _ = _paired(printed, None, path.stem)
        kind = Means if "std" in runs else Study
        return kind(runs, None, maximize, reference, settings={"Source": about})
    runs, others = _read(table, needed, optional, columns or {})
    others = others.drop(columns=[*map(table.find, drop)], errors="ignore")
    if "instance_seed" in others:  # our own table, whose other columns are all measured
        others = others[[]]
    seeds = [name for name in others.columns if plain(name) in NAMES["repeat"]]
    check_not_pooled(runs, others, seeds, path.name)
    _check_spelling(runs, path.name)
    steps = None
    if history is not None:
        needed += ["evaluation", *(name for name in ("objective", "repeat") if name in runs)]
        steps, _ = _read(open_table(history, layout), needed, [], columns or {})
    runs, steps = _paired(runs, steps, path.stem)
    steps = None if steps is None else _best_so_far(steps, maximize)
    return Study(runs, steps, maximize, reference, settings={"Source": about})


def _read(
    table: Table, needed: list[str], optional: list[str], stated: Mapping[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A column for each role, and the columns that have none."""
    found = {role: names for role in needed + optional if (names := _find(table, role, stated))}
    missing = [role for role in needed if role not in found]
    if not {"objective", "repeat"} & set(found) and len(found) < len(table.columns):
        missing.append("objective")  # or else runs on different objectives could be pooled
    if missing:
        raise ValueError(
            f"{table.name} needs a row for each run, and a column for the {missing[0]}; it has "
            f"{listed(table.columns)}. Say which with --column {missing[0]}=NAME"
            + _WIDE.get(missing[0], "")
        )
    frame = table.read([name for role in RUN for name in found.get(role, ())])
    with naming(table.name):
        runs = {
            role: labels_of(frame[names]) if role in RUN else table.numbers(frame[names[0]])
            for role, names in found.items()
        }
    used = [name for names in found.values() for name in names]
    return pd.DataFrame(runs, index=frame.index), frame.drop(columns=used)


def _printed(table: Table, stated: Mapping[str, str], drop: Collection[str]) -> pd.DataFrame | None:
    """The results, if they are laid out as in a paper."""
    is_turned = stated.get("objective") == "columns" and not table.match("columns")
    stated = {role: name for role, name in stated.items() if not is_turned or role != "objective"}
    roles = {role: _find(table, role, stated) for role in [*RUN, "optimum"]}
    has_values = any(map(table.match, NAMES["best"]))
    has_means = any(split_label(name) == ("", MEAN) for name in table.columns)
    if (
        "best" in stated
        or (has_values and not has_means)
        or (roles["optimizer"] and roles["repeat"])
    ):
        return None
    return read_printed(table, roles, [table.match(name) or name for name in drop], is_turned)


def _stated(table: Table, role: str, text: str) -> list[str]:
    several = role in RUN and not table.match(text)
    return [table.find(name.strip()) for name in (text.split(",") if several else [text])]


def _find(table: Table, role: str, stated: Mapping[str, str]) -> list[str]:
    if role in stated:
        return _stated(table, role, stated[role])
    taken = {table.match(name) for text in stated.values() for name in [text, *text.split(",")]}
    found = [name for name in map(table.match, NAMES[role]) if name and name not in taken]
    if len(found) > 1 and role != "repeat" and found[0] != table.match(role):
        raise ValueError(
            f"{table.name}: each of {listed(found)} may be the {role}. "
            f"Say which with --column {role}=NAME"
        )
    return found[:1]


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
