"""Which rows of a table belong together: twins, those of one patient, and neighbours in time."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from swarmkit._core.arrays import Floats, Ints
from swarmkit.tables import cells, roles
from swarmkit.tuning import splits
from swarmkit.tuning.splits import Ties

_LEAST_GROUPS, _LEAST_OF_A_CLASS = 4, 3


def twins(features: pd.DataFrame) -> Ints:
    """A number for each row, the same for copies of one measurement."""
    codes = [pd.factorize(column)[0] for _, column in features.items()]
    return splits.twins(np.column_stack(codes).astype(float))


@dataclass
class Kinship:
    """Builds up a table's `ties`, and says in `notes` what it found.

    Attributes:
        ids: The columns that say which patient or machine a row is of.
    """

    features: pd.DataFrame
    target: NDArray[Any]
    notation: cells.Notation

    def __post_init__(self) -> None:
        is_regression = self.target.dtype.kind == "f"
        labels = np.zeros(len(self.target)) if is_regression else self.target
        self.ties = Ties(twins(self.features), np.unique(labels, return_inverse=True)[1])
        self.ids: list[pd.Series] = []
        self._by_id = self.ties
        self.notes: list[str] = []
        numbers = self.features.select_dtypes(float)
        self._numbers: Floats = numbers.fillna(numbers.median()).fillna(0).to_numpy(float)

    def group_by(self, column: pd.Series) -> None:
        """Keep the rows that agree in this column together."""
        self.ties, self._by_id = _joined(self.ties, column), _joined(self._by_id, column)
        self.ids.append(column)

    def try_groups(self, columns: pd.DataFrame) -> None:
        """Group by each likely id that leaves enough groups, the most telling first."""
        codes = {
            name: _codes(columns[name]) for name in columns.columns if self._may_bind(columns[name])
        }
        repeating = [name for name in codes if codes[name].max() < len(columns) - 1]
        for name in sorted(repeating, key=lambda name: -self._resemblance(codes[name])):
            column = columns[name]
            if not _can_be_split(ties := _joined(self.ties, column)):
                if not self.ids and roles.is_named_as_id(column):
                    self.notes.append(
                        f"{name!r} has too few values in each class to hold some out, so the "
                        "scores hold only for new rows of these same ones."
                    )
                continue
            if roles.names_units(column) or self.features[name].dtype.kind != "f":
                self.group_by(column)
            else:  # numbers in blocks may as well be doses, or days whose neighbours are alike
                self.ties = ties
            self.notes.append(
                f"Rows that agree in {name!r} stay on one side of every split, so the scores hold "
                "for new ones. If it names no patient or machine, --use or --drop it."
            )

    def _may_bind(self, column: pd.Series) -> bool:
        feature = self.features.get(column.name)
        is_like_one = feature is not None and roles.acts_as_units(feature, self.target)
        return is_like_one or roles.names_units(column)

    def order_by(self, column: pd.Series) -> None:
        """Split into stretches of the times in this column."""
        readings = list(self._readings(column))
        if len(readings) != 1:
            fault = (
                "can be read with the day or the month first" if readings else "are not all times"
            )
            raise ValueError(
                f"the cells of {column.name!r} {fault}: fill each with a number, or with a date "
                "such as 2024-12-31"
            )
        self._follow(readings[0], f"Rows are ordered by {column.name!r}")

    def try_orders(
        self,
        columns: pd.DataFrame,
    ) -> None:
        """Follow the columns of times, or the rows' own order, if neighbours there are alike."""
        clocks = {name: column for name, column in columns.items() if roles.holds_times(column)}
        orders = [(f"the order of {n!r}", t) for n, c in clocks.items() for t in self._readings(c)]
        for name, time in [*orders, ("the table's order", np.arange(len(self.target)))]:
            if splits.is_series(self._numbers, self._by_id, time):
                self._follow(time, f"Neighbouring rows are alike in {name}")
                self.notes[-1] += (
                    " If future rows will lie among these, --shuffle splits at random."
                )
                return

    def _follow(self, time: Ints, reason: str) -> None:
        self.ties = replace(self.ties, time=time)
        self.notes.append(
            f"{reason}, so splits keep stretches of time together, and the last is held out."
        )

    def _resemblance(self, codes: Ints) -> float:
        """How much of the variance in the target and the features these groups explain."""
        target = self.target if self.target.dtype.kind == "f" else self.ties.classes
        ranks = pd.DataFrame(np.column_stack([target, self._numbers[:, :50]])).rank()
        within = (ranks - ranks.groupby(codes).transform("mean")).pow(2).sum()
        left = within / (len(codes) - codes.max() - 1) / ranks.var()
        return float(np.nan_to_num(1 - left.mean()))

    def _readings(self, column: pd.Series) -> Iterator[Ints]:
        """Each row's place in time, in each way to read the column. One that is sorted wins."""
        texts = pd.Series(cells.map_cells(cells.clean, column))
        numbers = pd.Series(cells.map_cells(self.notation.parse, column), dtype=float)
        found = [times for times in [numbers, *_dates(texts)] if times.notna().all()]
        in_order = [t for t in found if t.is_monotonic_increasing or t.is_monotonic_decreasing]
        ranks = [times.rank(method="first").to_numpy() for times in in_order[:1] or found]
        yield from {rank.tobytes(): rank.astype(np.int64) for rank in ranks}.values()


def _dates(texts: pd.Series) -> Iterator[pd.Series]:
    """The cells as times, month first and day first. A cell that does not fit is missing."""
    if not roles.DATE.fullmatch(texts[0].casefold()):
        return
    if texts[0][:4].isdecimal():
        yield pd.to_datetime(texts, format="mixed", yearfirst=True, errors="coerce", utc=True)
        return
    for day_first in False, True:
        with warnings.catch_warnings(action="ignore"):  # that only one of the two fits
            form = guess_datetime_format(texts[0], dayfirst=day_first) or "mixed"
            yield pd.to_datetime(texts, format=form, dayfirst=day_first, errors="coerce", utc=True)


def _joined(ties: Ties, column: pd.Series) -> Ties:
    return replace(ties, bundle=splits.bundles([ties.bundle, _codes(column)]))


def _codes(column: pd.Series) -> Ints:
    """A number for each value. A row without one has a number of its own."""
    texts = cells.map_cells(lambda cell: cells.clean(cell) if cells.vote(cell) else None, column)
    codes = pd.factorize(texts)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _can_be_split(ties: Ties) -> bool:
    sizes = np.bincount(ties.bundle)
    members = np.bincount(np.unique(np.column_stack([ties.classes, ties.bundle]), axis=0)[:, 0])
    is_spread = np.mean(members[ties.classes] >= _LEAST_OF_A_CLASS) > 0.8
    return bool(
        np.count_nonzero(sizes) >= _LEAST_GROUPS and sizes.max() <= sizes.sum() / 2 and is_spread
    )
