"""Finished trials as a table, for a result and for a journal alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired

import numpy as np
from typing_extensions import TypedDict

from swarmkit.search.trials import Reading
from swarmkit.space import Space

if TYPE_CHECKING:
    import pandas as pd

JSON = bool, int, float, str, type(None)


class Column(TypedDict):
    """How to show a variable's stored number: a choice is stored as its index.

    Each of `when` is another column's place, and then the numbers at which this one applies.
    """

    name: str
    whole: bool
    choices: list[Any]
    when: NotRequired[list[list[float]]]


class Row(NamedTuple):
    """One evaluation. Its cost is in the user's sign, and NaN if it failed."""

    x: list[float]
    reading: Reading
    segment: int


def columns_of(space: Space) -> list[Column]:
    """One for each axis."""
    columns = []
    for variable, span in zip(space.variables, space.spans, strict=True):
        choices = [v.item() if isinstance(v, np.generic) else v for v in variable.options]
        choices = [value if isinstance(value, JSON) else repr(value) for value in choices]
        whole = variable.dtype is not float and not choices
        columns += [
            Column(name=str(name), whole=whole, choices=choices) for name in space.labels[span]
        ]
    for rule in space.rules:
        for column in columns[int(rule[0]) : int(rule[1])]:
            column.setdefault("when", []).append(rule[2:][~np.isnan(rule[2:])].tolist())
    return columns


def frame_of(columns: Sequence[Column], rows: Sequence[Row]) -> "pd.DataFrame":
    """The table that `read_journal` describes."""
    import pandas as pd

    table: dict[str, Any] = {}

    def add(name: str, values: Any) -> None:
        while name in table:
            name += "_"
        table[name] = pd.Series(values)

    for axis, column in enumerate(columns):
        values = [row.x[axis] for row in rows]
        choices = [column["choices"][int(index)] for index in values if column["choices"]]
        cells = pd.Series(choices or values, dtype=int if column["whole"] else None)
        for parent, *allowed in column.get("when", ()):
            cells = cells.where(np.isin([row.x[int(parent)] for row in rows], allowed))
        add(column["name"], cells)
    details = [row.reading[2] for row in rows]
    goals = pd.DataFrame([dict(enumerate(each.goals)) for each in details]).add_prefix("goal_")
    if not goals.size:
        add("value", [row.reading[0] for row in rows])
    for name, cells in goals.items():
        add(str(name), cells)
    add("violation", [row.reading[1] for row in rows])
    add("error", [each.error for each in details])
    add("segment", [row.segment for row in rows])
    add("seconds", [each.seconds for each in details])
    for prefix, lists in (
        ("constraint_", [dict(enumerate(each.constraints)) for each in details]),
        ("equality_", [dict(enumerate(each.equalities)) for each in details]),
        ("", [dict(each.info or {}) for each in details]),
    ):
        for name, column_ in pd.DataFrame(lists).items():
            add(f"{prefix}{name}", column_)
    return pd.DataFrame(table)
