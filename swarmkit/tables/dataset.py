"""A table as features and a target, without the columns that would give a false score."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmkit._core.arrays import Bools
from swarmkit.tables import cells, roles
from swarmkit.tables.kinship import Kinship
from swarmkit.tables.layout import AUTOMATIC, Layout
from swarmkit.tables.schema import Schema
from swarmkit.tables.table import Table, naming, open_table
from swarmkit.tuning.splits import Ties

MAX_ROWS = 100_000
TARGET_NAMES = ("class", "label", "target", "fault", "diagnosis", "类别", "标签")

Column = str | int
Columns = Column | Iterable[Column]


@dataclass(frozen=True)
class Dataset:
    """What a model can learn from a table.

    Attributes:
        name: The file's name.
        schema: The file's columns, and which of them is the target.
        features: Columns of floats, with NaN where missing, and of text, indexed by row number.
        target: The labels as they were typed, or numbers for a regression.
        groups: The machine or patient of each row, if a column gives it.
        notes: What was assumed or left out, as sentences for the user.
        ties: Which rows stay together in a split. A table to test on has none.
    """

    name: str
    schema: Schema
    features: pd.DataFrame
    target: NDArray[Any]
    groups: pd.Series | None
    notes: tuple[str, ...]
    ties: Ties | None = None

    @property
    def is_regression(self) -> bool:
        """Whether the target is a number."""
        return self.target.dtype.kind == "f"

    def subset(self, rows: Bools) -> Self:
        """Only some of the rows."""
        groups = None if self.groups is None else self.groups[rows]
        features, target, ties = self.features[rows], self.target[rows], self.ties
        return replace(
            self, features=features, target=target, groups=groups, ties=ties and ties.subset(rows)
        )


def load_dataset(
    path: str | PathLike[str],
    target: Column | None = None,
    drop: Columns = (),
    layout: Layout = AUTOMATIC,
    *,
    group: Column | None = None,
    time: Column | None = None,
    shuffle: bool = False,
    use: Columns = (),
    text: Columns = (),
    regression: bool = False,
) -> Dataset:
    """Read a table to learn from. Columns are given by name, or by number counted from 1.

    Args:
        path: The file.
        target: The column to predict; by default the last.
        drop: Columns to leave out.
        layout: What is known of the file's form.
        group: The column that says which rows belong together. It is no feature.
        time: The column that orders the rows in time. It is no feature, unless it is in `use`.
        shuffle: Whether to split at random even if neighbouring rows are alike.
        use: Columns that are features even if they look like ids.
        text: Columns that hold categories even if they look like numbers.
        regression: Whether the target is a number, not a class.
    """
    if shuffle and time is not None:
        raise ValueError("--time splits the rows in their order, and --shuffle at random: give one")
    table = open_table(
        path, layout, [name for name in (target, group, time) if isinstance(name, str)]
    )
    drop, use, text = (_find_all(table, given) for given in (drop, use, text))
    groups, times = ([] if given is None else [table.find(given)] for given in (group, time))
    text |= table.categories
    unused = {*drop, *groups, *set(times) - use}
    names = [name for name in table.columns if name not in unused]
    target_name = table.find(target) if target is not None else (names or table.columns)[-1]
    if target_name not in names:
        raise ValueError(f"the target {target_name!r} cannot also go to --drop, --group or --time")
    names.remove(target_name)
    frame = table.read({target_name, *groups, *text}, limit=MAX_ROWS)
    with naming(table.name):
        if len(frame) == 1:
            raise ValueError("there is only one row, and a model needs several to learn from")
        if not regression:
            _check_classes(frame, target_name, is_chosen=target is not None)
        values = _read_target(table, frame[target_name], regression=regression)
        features, notes = _choose_features(table, frame[names], values, use, text)
        kinship = Kinship(features, values, table.notation)
        for name in groups:
            _require_filled(frame[name].isin(["", "?"]), f"the group {name!r}")
            kinship.group_by(frame[name])
        if not groups:
            kinship.try_groups(frame[[name for name in names if name not in use]])
        if times:
            kinship.order_by(frame[times[0]])
        elif not shuffle:
            kinship.try_orders(frame[names])
    notes += kinship.notes
    if features.columns.difference(ids := [column.name for column in kinship.ids]).size:
        features = features.drop(columns=ids, errors="ignore")
    if target is None:
        notes += [
            f"The target is the last column; --target {name!r} would choose that one instead."
            for name in names
            if cells.plain(name) in TARGET_NAMES
        ]
    schema = Schema(table.columns, table.has_header, target_name)
    members = _as_text(kinship.ids[0]) if kinship.ids else None
    notes = [*table.notes, *notes]
    return Dataset(table.name, schema, features, values, members, (*notes,), kinship.ties)


def load_test(path: str | PathLike[str], like: Dataset, layout: Layout = AUTOMATIC) -> Dataset:
    """Read a table to test on, with the features and the target of `like`."""
    wanted = [*like.features.columns, like.schema.target]
    table = open_table(path, layout, wanted)
    group = None if like.groups is None else table.match(str(like.groups.name))
    with naming(table.name):
        places = like.schema.locate(wanted, table.columns, table.has_header)
        found = {name: table.columns[place] for name, place in zip(wanted, places, strict=True)}
        numeric = like.features.select_dtypes(float).columns
        text = [found[name] for name in wanted if name not in numeric]
        frame = table.read([*text, group] if group else text)
        features = pd.DataFrame({name: frame[found[name]] for name in like.features.columns})
        for name in numeric:
            features[name] = table.notation.finite_numbers(features[name])
        target = _read_target(table, frame[found[wanted[-1]]], regression=like.is_regression)
    if not like.is_regression:  # a spreadsheet may have turned 007 into 7
        classes = set(like.target.tolist())
        target = np.array([cells.match_name(label, classes) or label for label in target.tolist()])
    notes = tuple(f"{table.name}: {note}" for note in table.notes)
    members = _as_text(frame[group]) if group else None
    return Dataset(table.name, like.schema, features, target, members, notes)


def _as_text(ids: pd.Series) -> pd.Series:
    """Ids that compare equal between tables, whether they were read as numbers or as typed."""
    return pd.Series(
        cells.map_cells(lambda cell: cells.loosely(str(cell)), ids), ids.index, name=ids.name
    )


def _find_all(table: Table, given: Columns) -> set[str]:
    return set(map(table.find, [given] if isinstance(given, str | int) else given))


def _read_target(table: Table, column: pd.Series, *, regression: bool) -> NDArray[Any]:
    """The labels or numbers of a target that was read as text. A missing one is an error."""
    what = f"the target {column.name!r}"
    if not regression:
        # NA and None are fair names for a class, but not among classes that are just numbered.
        labels = {label: cells.plain(label) for label in column.unique()}
        names = set(labels.values()) - cells.MISSING
        is_numbered = all(re.fullmatch(r"-?(0|[1-9]\d*)([.,]0*)?", name) for name in names)
        missing = cells.MISSING if is_numbered else cells.MISSING - {"na", "n/a", "none", "null"}
        _require_filled(column.map(labels).isin(missing), what)
        return np.array(column.tolist(), dtype=str)
    values = table.notation.finite_numbers(column)
    _require_filled(pd.Series(np.isnan(values), column.index), what)
    *others, last = values
    if len(others) > 5 and last > max(others) and np.isclose(last, sum(others), rtol=1e-3, atol=0):
        raise ValueError(f"row {column.index[-1]} is the total of the rows above it: delete it")
    return values


def _require_filled(is_missing: pd.Series, what: str) -> None:
    if is_missing.any():
        where = cells.rows(is_missing.index[is_missing])
        raise ValueError(f"{what} is missing in {where}: fill it in, or delete those rows")


def _check_classes(frame: pd.DataFrame, name: str, *, is_chosen: bool) -> None:
    labels = frame[name][frame[name] != ""]
    if roles.looks_like_classes(labels, is_chosen=is_chosen):
        return
    count = labels.nunique()
    if count == 1:
        problem = f"has only one class, {labels.iloc[0]!r}, and a classifier needs two"
    else:
        problem = f"does not look like classes: it has {count} values in {len(frame)} rows"
    others = [
        other if other != f"column {number}" else number
        for number, other in enumerate(frame.columns, 1)
        if other != name and roles.looks_like_classes(frame[other])
    ]
    raise ValueError(
        f"the {'target' if is_chosen else 'last column'}, {name!r}, {problem}. "
        + (f"Columns that look like classes: {cells.listed(others)}. " if others else "")
        + "Name the column of classes with --target, or predict a number with --regression. "
        + f"If the table does not have {len(frame.columns)} columns, state its --separator."
    )


def _choose_features(
    table: Table,
    frame: pd.DataFrame,
    target: NDArray[Any],
    use: Collection[str],
    text: Collection[str],
) -> tuple[pd.DataFrame, list[str]]:
    features: dict[str, NDArray[Any]] = {}
    notes = []
    for name in frame.columns:
        is_wanted = name in use or (name in text and name not in table.categories)
        if not is_wanted and roles.is_named_as_id(frame[name]):
            reason: str | None = "it is named as an id"
        elif name not in text and roles.holds_numbers(frame[name]):
            features[name] = _feature_numbers(table, frame[name])
            reason = roles.why_not_numbers(name, features[name])
        else:
            features[name] = cells.map_cells(cells.clean, frame[name])
            reason = roles.why_not_text(pd.Series(features[name]))
        if reason and not is_wanted:
            features.pop(name, None)
            notes.append(f"Left out {name!r}: {reason}.")
    copies = [] if target.dtype.kind == "f" else roles.copies_of(target, pd.DataFrame(features))
    for name in copies if len(copies) < len(features) else ():
        if name not in use:
            del features[name]
            notes.append(f"Left out {name!r}: it is the target in another form.")
    if notes:
        notes[-1] += " --use COLUMN makes a feature of a column that was left out."
    if not features:
        raise ValueError(" ".join(["no column is left as a feature.", *notes]))
    kept = pd.DataFrame(features, index=frame.index)
    numbers = kept.drop(columns=list(use), errors="ignore").select_dtypes(float)
    if ids := [name for name, column in numbers.items() if roles.might_be_id(column.to_numpy())]:
        notes.append(f"Kept, but might be ids: {cells.listed(ids)}. If so, --drop them.")
    for name in kept.select_dtypes(exclude=float).columns:
        if alike := cells.look_alike(kept[name].unique()):
            notes.append(
                f"In {name!r}, {cells.listed(alike)} count as different categories. If they are "
                "one, spell them the same."
            )
    return kept, notes


def _feature_numbers(table: Table, column: pd.Series) -> NDArray[Any]:
    try:
        return table.notation.finite_numbers(column)
    except ValueError as error:
        raise ValueError(f"{error}. If the column holds codes, --text or --drop it.") from None
