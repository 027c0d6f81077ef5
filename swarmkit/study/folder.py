"""A study's tables of runs, as frames and as the files of its folder."""

import json
from collections.abc import Sequence
from io import BytesIO
from itertools import chain

import numpy as np
import pandas as pd

from swarmkit._core.outputs import Outputs
from swarmkit.report.tables import write_csv
from swarmkit.study.results import RUN, Study
from swarmkit.study.store import Record

_COLUMNS = [*RUN, "best", "evaluations", "holdout", "optimum", "seconds"]
_COLUMNS += ["seed", "instance_seed", "x", "error"]
_OUTPUTS = ["runs.csv", "history.csv", "summary.csv", "report.html", "figures/*", "tables/*"]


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


def scored_frames(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
    """For each objective with a cache, all that was scored in each repeat."""
    scored: dict[str, set[tuple[int, float, float]]] = {}
    for run in filter(lambda run: run.scored, records):
        scored.setdefault(run.objective, set()).update((run.repeat, *one) for one in run.scored)
    columns = ["repeat", "value", "cost"]
    return {name: pd.DataFrame(sorted(rows), columns=columns) for name, rows in scored.items()}


def write_runs(study: Study, outputs: Outputs) -> None:
    """Write `runs.csv` and `history.csv`, after setting aside any results that they would lose."""
    runs, table, earlier = study.runs, BytesIO(), outputs.folder / "runs.csv"
    if "x" in runs:
        runs = runs.assign(x=[json.dumps(x, ensure_ascii=False) if x else "" for x in runs["x"]])
    write_csv([runs], table)
    with outputs.open("runs.csv") as file:
        file.write(table.getvalue())
    with outputs.open("history.csv") as file:
        write_csv([pd.DataFrame(study.history)], file)
    if earlier.exists() and _finished_rows(earlier.read_bytes()) - _finished_rows(table.getvalue()):
        outputs.set_aside(*_OUTPUTS)


def _finished_rows(table: bytes) -> set[tuple[bytes, ...]]:
    """The filled cells of each row but those of failed runs."""
    lines = table.splitlines()[1:]
    return {tuple(filter(None, line.split(b","))) for line in lines if b",,0," not in line}
