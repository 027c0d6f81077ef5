"""Finished trials as a table, for a result and for a journal alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from swarmkit.search.trials import Reading
from swarmkit.space import Space
from swarmkit.variables import Choice, Int

if TYPE_CHECKING:
    import pandas as pd

JSON = bool, int, float, str, type(None)


class Column(TypedDict):
    """How to show a variable's stored number: a choice is stored as its index."""

    name: str
    whole: bool
    choices: list[Any]


class Row(NamedTuple):
    """One evaluation. Its cost is in the user's sign, and NaN if it failed."""

    x: list[float]
    reading: Reading
    segment: int


def columns_of(space: Space) -> list[Column]:
    """One for each variable."""
    columns = []
    for name, variable in zip(space.labels, space.variables, strict=True):
        values = variable.values if isinstance(variable, Choice) else ()
        choices = [value.item() if isinstance(value, np.generic) else value for value in values]
        choices = [value if isinstance(value, JSON) else repr(value) for value in choices]
        columns.append(Column(name=str(name), whole=isinstance(variable, Int), choices=choices))
    return columns


def frame_of(columns: Sequence[Column], rows: Sequence[Row]) -> "pd.DataFrame":
    """The table that `read_journal` describes."""
    import pandas as pd

    table: dict[str, Any] = {}

    def add(name: str, values: Any, kind: type | None = None) -> None:
        while name in table:
            name += "_"
        table[name] = pd.Series(values, dtype=kind)

    for axis, column in enumerate(columns):
        values = [row.x[axis] for row in rows]
        choices = [column["choices"][int(index)] for index in values if column["choices"]]
        add(column["name"], choices or values, int if column["whole"] else None)
    details = [row.reading[2] for row in rows]
    add("value", [row.reading[0] for row in rows])
    add("violation", [row.reading[1] for row in rows])
    add("error", [each.error for each in details])
    add("segment", [row.segment for row in rows])
    add("seconds", [each.seconds for each in details])
    for prefix, cells in (
        ("constraint_", [each.constraints for each in details]),
        ("equality_", [each.equalities for each in details]),
        ("", [dict(each.info or {}) for each in details]),
    ):
        for name, column_ in pd.DataFrame(cells).items():
            add(f"{prefix}{name}", column_)
    return pd.DataFrame(table)
