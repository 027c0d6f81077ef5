"""Features as a matrix of numbers: missing values imputed, and text one-hot encoded."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from swarmkit._core.arrays import Bools, Floats
from swarmkit.rvm.scaling import tamed
from swarmkit.tables import cells

MAX_CATEGORIES = 100
MARGIN = 3  # standard deviations beyond the training range, past which a value is far outside


@dataclass(frozen=True)
class NumberFeature:
    """A column of numbers, with its training median and the range of values that are usual."""

    name: str
    median: float
    low: float
    high: float

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        """Learn from the values that are present."""
        values = column.dropna().to_numpy() if column.notna().any() else np.zeros(1)
        usual = tamed(values[:, None])
        margin = MARGIN * usual.std()
        median, low, high = np.median(values), usual.min() - margin, usual.max() + margin
        return cls(str(column.name), float(median), float(low), float(high))

    def encode(
        self, column: pd.Series, notation: cells.Notation, imputed: Counter[str]
    ) -> tuple[Floats, Bools]:
        """The values with the median for missing ones, which it counts, and which are unusual."""
        values = notation.finite_numbers(column)
        imputed[self.name] += int(np.isnan(values).sum())
        is_outside = (values < self.low) | (values > self.high)
        return np.where(np.isnan(values), self.median, values)[:, None], is_outside


@dataclass(frozen=True)
class TextFeature:
    """A column of categories, of which "", for a missing value, may be one."""

    name: str
    categories: tuple[str, ...]

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        """Learn the most frequent categories."""
        counts = pd.Series(cells.map_cells(_category, column)).value_counts().sort_index()
        return cls(str(column.name), tuple(sorted(counts.nlargest(MAX_CATEGORIES).index)))

    def encode(
        self, column: pd.Series, notation: cells.Notation, imputed: Counter[str]
    ) -> tuple[Floats, Bools]:
        """A column of 0 and 1 for each category, and which rows are in none of them."""
        places = cells.map_cells(self._place, column).astype(int)
        return np.equal.outer(places, range(len(self.categories))).astype(float), places < 0

    def _place(self, cell: object) -> int:
        known = cells.match_name(_category(cell), self.categories)
        return -1 if known is None else self.categories.index(known)


@dataclass(frozen=True)
class Encoder:
    """Turns rows into numbers by what it learnt from the training rows alone."""

    features: tuple[NumberFeature | TextFeature, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Self:
        """Learn from the training rows of `Dataset.features`."""
        return cls(
            tuple(
                (NumberFeature if column.dtype.kind == "f" else TextFeature).fit(column)
                for _, column in frame.items()
            )
        )

    @property
    def names(self) -> list[str]:
        """The columns that it needs."""
        return [feature.name for feature in self.features]

    @property
    def input_names(self) -> list[str]:
        """For each column of the matrix, the one that it comes from."""
        return [
            feature.name
            for feature in self.features
            for _ in (feature.categories if isinstance(feature, TextFeature) else [None])
        ]

    def transform(self, frame: pd.DataFrame) -> Floats:
        """The matrix for a frame that has all of `names`."""
        return self.encode(frame, cells.Notation(), Counter())[0]

    def encode(
        self, frame: pd.DataFrame, notation: cells.Notation, imputed: Counter[str]
    ) -> tuple[Floats, cells.Texts]:
        """The matrix, and for each row the first column that is far outside training, or ""."""
        parts = [
            feature.encode(frame[feature.name], notation, imputed) for feature in self.features
        ]
        outside = np.full(len(frame), "", dtype=object)
        for name, (_, is_outside) in zip(self.names[::-1], parts[::-1], strict=True):
            outside[is_outside] = name
        return np.vstack([block.T for block, _ in parts]).T, outside


def _category(cell: object) -> str:
    # pandas reads NA and None as missing, so a frame and its file agree only if they are here too.
    return "" if cells.plain(cell) in cells.MISSING else cells.clean(cell)
