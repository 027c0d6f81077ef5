"""Results as papers print them: a row for each problem, and a column for each algorithm."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from swarmkit.study.results import RUN, Study
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import verdict
from swarmkit.tables.cells import MISSING, Notation, detect_notation, listed, plain
from swarmkit.tables.table import Table, naming

_NUMBER = r"([-+]?(?:[\d.,]*\d\.?(?:e[-+]?\d+)?|inf))%?"
_MARKS = r"[-+=≈~*†‡•◦○●↑↓()]*"  # bold type, and the outcome of the authors' own test
_CELL = re.compile(rf"\**{_NUMBER}\**(?:(?:\(±?|±|\+/?-){_NUMBER})?{_MARKS}")
_MEAN, _STD = r"(?:mean|average|avg|ave)\.?", r"(?:std|sd|stdev|std\.? ?dev|deviation)\.?"
_OTHER = r"(?:best|worst|median|min|max|rank|time|p(?:.?value)?)"
_MEASURE = re.compile(rf"(?:(.+?)[\W_]+)?(?:({_MEAN})|({_STD})|{_OTHER})\)?", re.IGNORECASE)
_FOOTER = re.compile(  # rows that sum the others up
    rf"{_MEAN}( .*)?|median|sum|total|overall|friedman.*|(.* )?rank(s|ing)?|p.?values?|#? ?wins?"
    r"|.{1,6}/.{1,6}/.{1,6}(?<!\d)"
)
_ABOUT = re.compile(r"d|n|no\.?|#|id|dim(ension)?s?\.?|f.?(min|opt|\*)|size|range|type")


@dataclass(frozen=True, eq=False, repr=False)
class Means(Study):
    """A study with only a mean for each objective and optimizer, and perhaps a `std`."""

    reference_rule: ClassVar[str] = "by the means alone, with no test"

    @cached_property
    def verdict(self) -> str:
        """What the objectives show together. Without the runs, none can be tested alone."""
        return verdict(self.across or next(iter(self.within.values())), "objectives")

    def tests(self) -> pd.DataFrame:
        """No rows."""
        return super().tests()[:0]

    def _measured(self, runs: pd.DataFrame) -> pd.DataFrame:
        table = runs[[*RUN[:2], "best", "std"]].rename(columns={"best": "mean"})
        return table.dropna(axis=1, how="all").reset_index(drop=True)

    def _against(self, comparison: Comparison, reference: str) -> dict[str, str]:
        own = comparison.ranks.get(reference)
        return {
            label: "tie" if rank == own else "win" if own < rank else "loss"
            for label, rank in comparison.ranks.items()
            if own and label != reference
        }


def has_deviations(frame: pd.DataFrame) -> bool:
    """Whether some cell holds a mean and a deviation."""
    return any((_parts(cell) or ("", ""))[1] for cell in pd.unique(frame.to_numpy().ravel()))


def long_form(
    table: Table, labels: pd.DataFrame, cells: pd.DataFrame, optima: "pd.Series[float] | None"
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each filled cell, and notes on what was passed over.

    Args:
        labels: Each row's `objective`, its `repeat`, or both.
        cells: The other columns, as text.
    """
    about = [name for name in cells if _ABOUT.fullmatch(plain(name))]
    is_footer = labels.iloc[:, 0].map(lambda label: bool(_FOOTER.fullmatch(plain(label))))
    skipped = [*about, *labels.iloc[:, 0][is_footer].unique()]
    labels, cells = labels[~is_footer], cells[~is_footer].drop(columns=about)
    with naming(table.name):
        means, deviations = _numbers(table, *_by_measure(labels, cells))
        labels = labels.loc[means.index]
        if (is_again := labels.duplicated()).any():
            raise ValueError(
                f"row {labels.index[is_again][0]} has the same {', '.join(labels.columns)} "
                "as an earlier row; --column objective=NAME,NAME names what tells them apart"
            )
    labels = labels if optima is None else labels.assign(optimum=optima)
    parts = (
        labels.assign(optimizer=str(name), best=means[name], std=deviations[name]) for name in means
    )
    runs = pd.concat(parts).sort_index(kind="stable")
    runs = runs.drop(columns="std") if "repeat" in runs else runs.dropna(subset="best")
    notes = [f"These rows and columns are no results, and were left out: {listed(skipped)}."]
    return runs.reset_index(drop=True), notes * bool(skipped)


def _by_measure(labels: pd.DataFrame, cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The means, and the deviations that have rows or columns of their own."""
    for name, column in cells.items():
        kinds = column.map(lambda cell: "" if _measure(cell)[0] else _measure(cell)[1])
        if (kinds == "mean").any() and (kinds != "").all():
            cells, keys = cells.drop(columns=name), pd.MultiIndex.from_frame(labels)
            means, rest = cells[kinds == "mean"], cells.set_axis(keys)[(kinds == "std").to_numpy()]
            rest = rest[~rest.index.duplicated()].reindex(keys[kinds == "mean"], fill_value="")
            return means, rest.set_axis(means.index)
    found = {name: _measure(str(name)) for name in cells}
    means, rest = (
        cells[own := [name for name in cells if found[name][1] == kind and found[name][0]]]
        .set_axis([found[name][0] for name in own], axis=1)
        for kind in ("mean", "std")
    )  # fmt: skip
    return (means, rest) if means.shape[1] + rest.shape[1] > 1 else (cells, cells[[]])


def _measure(text: str) -> tuple[str, str]:
    """The algorithm, if any, and the kind of measure in a name such as "GWO mean"."""
    if not (match := _MEASURE.fullmatch(text)):
        return text, ""
    return match[1] or "", "mean" if match[2] else "std" if match[3] else "other"


def _numbers(
    table: Table, means: pd.DataFrame, deviations: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if unnamed := [name for name in means if re.search(r"\bcolumn \d+", str(name))]:
        raise ValueError(
            f"{unnamed[0]} has no name of its own: give the table one row of names, such as "
            "'GWO mean' and 'GWO std', or --drop it"
        )
    first, second = _split(means)
    second.update(_split(deviations)[0].replace("", np.nan))
    texts = [*first.to_numpy().ravel(), *second.to_numpy().ravel()]
    notation: Notation = table.notation
    notation = notation if notation.stated else detect_notation(texts, table.source.separator)
    return first.apply(notation.numbers), second.apply(notation.numbers)


def _split(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The text of each cell's mean, and of its deviation."""
    parts = cells.map(_parts)
    for name, column in parts.items():
        if len(rows := column.index[column.isna()]):
            raise ValueError(
                f"{cells.loc[rows[0], name]!r} in row {rows[0]} of column {name!r} is no number, "  # type: ignore[index]
                "nor one with a deviation as in 68.4(7.1). If the column holds no algorithm's "
                "results, --drop it, or say what it is, as in --column optimizer=NAME"
            )
    return parts.map(lambda pair: pair[0]), parts.map(lambda pair: pair[1])


def _parts(cell: str) -> tuple[str, str] | None:
    text = re.sub(r"\s|[${}]", "", plain(cell).replace("\\pm", "±").replace("\N{EN DASH}", "-"))
    if text in MISSING or text.strip("-\N{EM DASH}") == "":
        return "", ""
    match = _CELL.fullmatch(re.sub(r"(?:[x\N{MULTIPLICATION SIGN}·]|\\times)10\^?", "e", text))
    return (match[1], match[2] or "") if match else None


def problem_column(columns: Collection[str]) -> str | None:
    """The first column, if its name is one that papers give to their problems."""
    first = next(iter(columns))
    names = r"f|fn|fun|func|no\.?|#|name|column 1|.*(problem|function|data|instance|benchmark).*"
    return first if re.fullmatch(names, plain(first)) else None
