"""Reading results as papers print them, with problems down one side and algorithms along the other.

Whatever the layout, a cell's row and column say between them which objective, optimizer and measure
it is of. The means and the deviations are kept.
"""

import warnings
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmkit.report.tables import unguard
from swarmkit.study import notation
from swarmkit.study.notation import MEAN, OTHER, STD, split_cell, split_label
from swarmkit.study.results import RUN
from swarmkit.tables.cells import clean, detect_notation, listed
from swarmkit.tables.table import Table, naming

Roles = Mapping[str, list[str]]  # the columns that name each of `RUN`, and the optimum's


class _Heading(NamedTuple):
    column: str
    name: str
    measure: str


def read_printed(
    table: Table, roles: Roles, drop: Collection[str], is_turned: bool
) -> pd.DataFrame | None:
    """A row for each result, with a `std` unless they are single runs; None for another layout.

    Args:
        drop: The names of columns, or of rows, to leave out.
        is_turned: Whether the user has said that the columns are the objectives.
    """
    frame, headings = _with_headings(table, {name for names in roles.values() for name in names})
    kinds = [each for each in headings if _holds_measures(frame[each.column])]
    headings = [each for each in headings if each not in kinds and each.column not in drop]
    if not (layout := _layout(frame, headings, dict(roles), is_turned)):
        return None
    roles, across, headings = layout
    with naming(table.name):
        rows = _row_labels(frame, roles, frame[kinds[0].column] if kinds else None)
        rows, headings = _results_only(frame, rows, headings, drop)
        cells = pd.DataFrame(_cells(frame, rows, headings, across))
        if cells.empty:
            raise ValueError("no cell holds a result")
        results = _joined(table, cells)
    if roles["optimum"]:
        optima = pd.Series(table.numbers(frame[roles["optimum"][0]]), frame.index).ffill()
        results["optimum"] = results["row"].map(optima)
    return results.drop(columns=["row", *["std"] * ("repeat" in results)])


def _with_headings(table: Table, used: Collection[str]) -> tuple[pd.DataFrame, list[_Heading]]:
    """The cells, and what each other column holds. A second row of names gives the measures."""
    frame, columns = table.read(table.columns), table.columns
    with table.source.open() as file:
        skipped = table.header.skipped
        above = next(islice(table.source.rows(file), max(skipped - 1, 0), None))
    second = dict.fromkeys(columns, "")
    for is_data, row in (False, [*map(clean, above)]), (True, frame.iloc[0].tolist()):
        labels = dict(zip(columns, map(split_label, row), strict=False))
        bare = {column: measure for column, (name, measure) in labels.items() if not name}
        if [*bare.values()].count(MEAN) > 1:
            second, frame = second | bare, frame.iloc[int(is_data) :]
    headings, latest = [], ""
    for column in (column for column in columns if column not in used):
        name, measure = split_label(column)
        measure = second[column] or measure
        latest = name or latest  # a bare "Std" is of the algorithm to its left
        headings.append(_Heading(column, latest if measure else name, measure))
    return frame, headings


def _holds_measures(cells: "pd.Series[str]") -> bool:
    labels = [*map(split_label, cells)]
    return ("", MEAN) in labels and 2 * sum(bool(measure) for _, measure in labels) > len(labels)


def _layout(
    frame: pd.DataFrame, headings: list[_Heading], roles: dict[str, list[str]], is_turned: bool
) -> tuple[Roles, str, list[_Heading]] | None:
    """The roles of the columns of names; and what the other columns are, and which count."""
    bare = [each for each in headings if not split_label(each.column)[0] and each.measure]
    if roles["optimizer"] and [each.measure for each in bare].count(MEAN) == 1:
        labels = frame[roles["objective"] + roles["optimizer"]]
        are_runs = labels[(labels != "").all(axis=1)].duplicated().any()
        kept = [each._replace(name="") for each in bare if each.measure != OTHER]
        return None if are_runs else (roles, "", kept)
    cells = pd.unique(frame[[each.column for each in headings]].to_numpy().ravel())
    is_printed = any((split_cell(cell) or ("", ""))[1] for cell in cells)
    if not any(roles[role] for role in RUN) and headings:
        corner, *headings = headings
        is_turned |= notation.are_problems([each.name for each in headings])
        if not (is_turned or is_printed or notation.names_problems(corner.column)):
            return None
        roles["optimizer" if is_turned else "objective"] = [corner.column]
    names = [*{each.name for each in headings}]
    if roles["optimizer"]:
        is_turned |= is_printed or notation.are_problems(names)
        if not is_turned or roles["objective"]:
            return None
    return (
        (roles, "objective" if roles["optimizer"] else "optimizer", headings) if names[1:] else None
    )


def _row_labels(frame: pd.DataFrame, roles: Roles, kinds: "pd.Series[str] | None") -> pd.DataFrame:
    """Each row's names and `measure`. A block of rows may be named once, in any of them."""
    inner = kinds if kinds is not None else frame[(roles["optimizer"] or frame.columns)[0]]
    blocks, rows = (inner == inner.iloc[0]).cumsum(), pd.DataFrame(index=frame.index)
    for role in (role for role in RUN if roles[role]):
        names = frame[roles[role]].mask(frame[roles[role]] == "")
        names = names.groupby(blocks).ffill().groupby(blocks).bfill().ffill()
        rows[role] = labels_of(names.fillna(""))
    split = [*map(split_label, rows.iloc[:, 0])]
    if kinds is not None:
        return rows.assign(measure=[split_label(kind)[1] or OTHER for kind in kinds])
    if sum(bool(name and measure) for name, measure in split) > len(split) / 2:  # as in "F1 Mean"
        rows.iloc[:, 0] = [name or measure for name, measure in split]
        return rows.assign(measure=[measure for _, measure in split])
    return rows.assign(measure="")


def _results_only(
    frame: pd.DataFrame, rows: pd.DataFrame, headings: list[_Heading], drop: Collection[str]
) -> tuple[pd.DataFrame, list[_Heading]]:
    """Without the rows that sum up and the columns that describe, which a warning names."""
    names = rows.iloc[:, 0]
    is_footer = np.arange(len(names)) >= notation.footer_start(names.tolist())
    is_footer |= names.map(notation.sums_up).to_numpy()
    about = [
        each
        for each in headings
        if notation.is_about_problems(each.name)
        or split_label(each.column) == ("", OTHER)
        or _are_remarks(frame[each.column])
    ]
    if skipped := [*(each.column for each in about), *names[is_footer].unique()]:
        warnings.warn(
            f"These rows and columns are no results, and were left out: {listed(skipped)}.",
            stacklevel=4,
        )
    kept = [each for each in headings if each not in about and each.measure != OTHER]
    return rows[~is_footer & ~names.isin([*drop]) & (rows["measure"] != OTHER)], kept


def _are_remarks(cells: "pd.Series[str]") -> bool:
    filled = [cell for cell in cells if split_cell(cell) != ("", "")]
    return bool(filled) and not any(cell[0].isdigit() or split_cell(cell) for cell in filled)


def _cells(
    frame: pd.DataFrame, rows: pd.DataFrame, headings: list[_Heading], across: str
) -> Iterator[dict[str, object]]:
    """For each mean and each deviation: its labels, its row, and its text."""
    texts = frame.to_dict("index")
    for row, labels in rows.to_dict("index").items():
        means = [texts[row][each.column] for each in headings if each.measure != STD]
        if len({"%" in text for text in means if any(split_cell(text) or ())}) > 1:
            raise ValueError(f"row {row} has a % in some cells only: write them all alike")
        for column, name, measure in headings:
            if (parts := split_cell(text := texts[row][column])) is None:
                raise ValueError(
                    f"{text!r} in row {row} of column {column!r} is no number, nor one with a "
                    "deviation as in 68.4(7.1). Correct it or, if the column or the row holds no "
                    "results, --drop its name"
                )
            if across and not name and any(parts):
                raise ValueError(f"{column} has no name: give it one, or --drop it")
            is_std = STD in (measure, labels["measure"])
            own = {str(role): label for role, label in labels.items()} | {across: name, "row": row}
            for kind, part in zip((STD if is_std else MEAN, STD), parts, strict=True):
                if part or (kind == MEAN and "repeat" in own):  # a run without a value has failed
                    yield own | {"measure": kind, "text": part}


def _joined(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each mean, with its deviation."""
    names = [role for role in RUN if role in cells]
    if (is_again := cells.duplicated([*names, "measure"])).any():
        raise ValueError(
            f"row {cells['row'][is_again].iloc[0]} has the same {', '.join(names)} as an earlier "
            "cell; --column objective=NAME,NAME names what tells them apart"
        )
    marks = table.notation
    marks = marks if marks.stated else detect_notation(cells["text"], table.source.separator)
    cells["value"] = marks.numbers(cells.set_index("row")["text"].rename("results"))
    means, deviations = (
        cells.loc[cells["measure"] == kind, [*names, "row", "value"]] for kind in (MEAN, STD)
    )
    deviations = deviations.drop(columns="row").rename(columns={"value": "std"})
    results = means.rename(columns={"value": "best"}).merge(deviations, "left", names)
    by_row = results.groupby("row")["std"]
    are_ranks = by_row.size().min() > 1 and (by_row.rank() == results["std"]).all()
    return results.assign(std=np.nan) if are_ranks else results


def labels_of(columns: pd.DataFrame) -> "pd.Series[str]":
    """The cells of one column, or those of several as `size=10, radius=2`."""
    parts: list[pd.Series[str]] = []
    for name, cells in columns.items():
        if len(empty := cells.index[cells == ""]) and not parts:
            raise ValueError(f"row {empty[0]} has no {name}")
        prefix = f"{name}=" * (columns.shape[1] > 1)
        parts.append(cells.map({text: prefix + unguard(text) for text in cells.unique()}))
    return reduce(lambda first, second: first + ", " + second, parts)
