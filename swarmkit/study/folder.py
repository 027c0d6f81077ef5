"""A study's tables of runs, as frames and as the files of its folder."""

import csv
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from pydantic_core import to_json

from swarmkit.report.tables import guard, save_csv, write_csv
from swarmkit.study.results import RUN
from swarmkit.study.store import Record

_COLUMNS = [*RUN, "best", "evaluations", "holdout", "optimum", "seconds"]
_COLUMNS += ["seed", "instance_seed", "x", "error"]
_OUTPUTS = ["runs.csv", "history.csv", "summary.csv", "report.html", "figures", "tables"]


def runs_frame(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each run, without the columns that no run fills."""
    columns = {name: [getattr(run, name) for run in records] for name in _COLUMNS}
    return pd.DataFrame(
        {name: cells for name, cells in columns.items() if cells.count(None) < len(cells)}
    )


def history_frame(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each improvement of each run, and for its last evaluation."""
    names = pd.DataFrame({name: [getattr(run, name) for run in records] for name in RUN})
    rows = names.take(np.repeat(names.index, [len(run.steps) for run in records]))
    return rows.reset_index(drop=True).assign(
        evaluation=np.fromiter(chain.from_iterable(run.steps for run in records), int),
        best=np.fromiter(chain.from_iterable(run.costs for run in records), float),
    )


def widths_frames(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
    """For each RVM objective, every width that was scored on each split."""
    scored: dict[str, set[tuple[int, float, float]]] = {}
    for run in records:
        if run.widths:
            scored.setdefault(run.objective, set()).update((run.repeat, *w) for w in run.widths)
    columns = ["repeat", "width", "error"]
    return {name: pd.DataFrame(sorted(rows), columns=columns) for name, rows in scored.items()}


def write_runs(runs: pd.DataFrame, records: Sequence[Record], folder: Path) -> None:
    """Write `runs.csv` and `history.csv`, after setting aside any results that they would lose."""
    fresh = folder / "runs.new"
    if "x" in runs:
        runs = runs.assign(x=[json.dumps(x, ensure_ascii=False) if x else "" for x in runs["x"]])
    write_csv(runs, fresh)
    if not _finished_rows(folder / "runs.csv") <= _finished_rows(fresh):
        _set_aside(folder)
    fresh.replace(folder / "runs.csv")
    save_csv("".join(_history_lines(records)), folder / "history.csv")


def _history_lines(records: Sequence[Record]) -> Iterator[str]:
    """`history_frame` as CSV. Through pandas, it would slow a study of short runs markedly."""
    writer = csv.writer(SimpleNamespace(write=str.rstrip))  # `writerow` then returns the line
    yield writer.writerow([*RUN, "evaluation", "best"]) + os.linesep
    for run in filter(lambda run: run.steps, records):
        start = writer.writerow([guard(run.objective), guard(run.optimizer), run.repeat, ""])
        pairs = to_json(list(zip(run.steps, run.costs, strict=True))).decode()[2:-2]
        yield (
            start + pairs.replace("Infinity", "inf").replace("],[", os.linesep + start) + os.linesep
        )


def _finished_rows(path: Path) -> set[tuple[bytes, ...]]:
    """The filled cells of each row but those of failed runs, in a file that may be anybody's."""
    lines = path.read_bytes().splitlines()[1:] if path.exists() else []
    return {tuple(filter(None, line.split(b","))) for line in lines if b",,0," not in line}


def _set_aside(folder: Path) -> None:
    earlier = next(path for n in count(1) if not (path := folder / f"earlier-{n}").exists())
    earlier.mkdir()
    for name in _OUTPUTS:
        if (folder / name).exists():
            (folder / name).rename(earlier / name)
    warnings.warn(
        f"{folder} held results of other objectives, optimizers, data, settings or code. "
        f"They were not reused, and are now in {earlier}.",
        stacklevel=2,
    )
