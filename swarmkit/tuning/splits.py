"""Splitting rows so that the test rows are as new to a model as future ones will be."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit.rvm.tasks import first_twins

_ALIKE = 0.65  # random walks show 0.8 or more; the UCI tables that we tried, at most 0.55
_LAGS = 8  # a few machines may take turns
_SETTING = 10  # a column with at most this many values can be filled with all of them


@dataclass(frozen=True)
class Ties:
    """What binds rows together.

    Attributes:
        bundle: A number for each row. Rows that share it stay on one side of every split.
        classes: Each row's class number, or 0 in a regression.
        time: Each row's place in time, if neighbouring rows are alike. Splits are then stretches.
    """

    bundle: Ints
    classes: Ints
    time: Ints | None = None

    @property
    def are_loose(self) -> bool:
        """Whether any row may go to either side."""
        return self.time is None and len(np.unique(self.bundle)) == len(self.bundle)

    def subset(self, rows: Ints | Bools) -> Self:
        """Only some of the rows."""
        time = None if self.time is None else self.time[rows]
        return replace(self, bundle=self.bundle[rows], classes=self.classes[rows], time=time)

    def set_aside(self, share: float, seed: int) -> Bools:
        """The latest bundles, or random ones, with about `share` of each class but never all."""
        bundle = np.unique(self.bundle, return_inverse=True)[1]
        if self.time is None:
            order = np.random.default_rng(seed).permutation(bundle.max() + 1)
            return _first_bundles(bundle, self.classes, share, order)
        starts = np.full(bundle.max() + 1, self.time.max())
        np.minimum.at(starts, bundle, self.time)
        order = np.argsort(starts, kind="stable")[::-1]
        is_aside = _first_bundles(bundle, np.zeros_like(bundle), share, order)
        # Classes that were recorded one after another each give their own last stretch.
        shares = np.bincount(self.classes, is_aside)[self.classes] / self._class_sizes()
        is_fair = 0 < shares.min() <= shares.max() < (1 + share) / 2
        return is_aside if is_fair else _first_bundles(bundle, self.classes, share, order)

    def folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        """Training and test rows for `count` folds, or for fewer if the bundles run out."""
        fold = np.ones(len(self.bundle), dtype=np.int64)
        for left in range(count, 1, -1):
            rows = np.flatnonzero(fold == 1)
            fold[rows[self.subset(rows).set_aside(1 / left, seed)]] = left
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]

    def _class_sizes(self) -> Ints:
        return np.bincount(self.classes)[self.classes]


def ties_of(features: Floats, classes: Ints, groups: Any = None) -> Ties:
    """The ties that an array shows by itself: twins, and rows that come as a series."""
    keys = [] if groups is None else [np.unique(groups, return_inverse=True)[1].ravel()]
    ties = Ties(bundles([twins(features), *keys]), classes)
    rows = np.arange(len(features))
    return replace(ties, time=rows) if is_series(features, ties, rows) else ties


def twins(features: Floats) -> Ints:
    """A number for each row, the same for copies of one measurement.

    Where a few settings fill most of their combinations, future rows repeat them too, and no row
    counts as a copy.
    """
    numbers, combinations = first_twins(features), 1
    for column in features.T:
        combinations *= (levels := len(np.unique(column)))
        if levels > _SETTING or combinations > len(features) / 4:
            return numbers
    return np.arange(len(features))


def bundles(keys: Iterable[Ints]) -> Ints:
    """A number for each row, the same for rows that a chain of equal keys connects."""
    first, *others = keys
    for key in others:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        ends, size = (first, len(first) + key), 2 * len(first)
        links = coo_array((np.ones(len(first)), ends), shape=(size, size))
        labels: NDArray[Any] = connected_components(links, directed=False)[1]
        first = np.unique(labels[first], return_inverse=True)[1]
    return first


def is_series(features: Floats, ties: Ties, time: Ints) -> bool:
    """Whether neighbours in time are alike, in the quarter of the features that show it most.

    It takes one row of each bundle, and looks within each class, past any smooth trend: so neither
    twins nor sorting, by the class or by a column, count.
    """
    rows = np.unique(ties.bundle, return_index=True)[1]
    rows = rows[np.lexsort((time[rows], ties.classes[rows]))]
    columns = features[:, :: 1 + features.shape[1] // 200]
    parts = np.split(rows, np.flatnonzero(np.diff(ties.classes[rows])) + 1)
    wiggles = [_wiggles(columns[part[:2000]]) for part in parts if len(part) > _LAGS]
    if not wiggles:
        return False
    series = np.concatenate(wiggles)
    series = series[:, series.any(axis=0)]
    if not series.size:
        return False
    lagged = [np.einsum("ij,ij->j", series[lag:], series[:-lag]) for lag in range(1, _LAGS + 1)]
    correlations = np.sort(np.max(lagged, axis=0) / np.einsum("ij,ij->j", series, series))
    found = correlations[-max(1, len(correlations) // 4) :].mean()
    return bool(found > max(_ALIKE, 3.5 / np.sqrt(len(series))))  # and more than chance gives


def _wiggles(rows: Floats) -> Floats:
    """Each column's ranks, less their cubic trend. A column that was sorted or planned gives 0."""
    wiggles = np.zeros(rows.shape)
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, len(rows)), 4))[0]
    for axis, column in enumerate(rows.T):
        _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        steps = np.diff(places)
        if (steps > 0).any() and (steps < 0).any() and not counts.min() == counts.max() > 1:
            ranks = (counts.cumsum() - counts / 2)[places]
            wiggles[:, axis] = ranks - trends @ (ranks @ trends)
    return wiggles


def _first_bundles(bundle: Ints, classes: Ints, share: float, order: Ints) -> Bools:
    """Take bundles in this order until each class has its share. Rare classes choose first."""
    counts = np.zeros((bundle.max() + 1, classes.max() + 1), dtype=np.int32)
    np.add.at(counts, (bundle, classes), 1)
    totals = counts.sum(axis=0)
    is_aside, taken = np.zeros(len(counts), dtype=bool), np.zeros_like(totals)
    for label in np.argsort(totals, kind="stable"):
        for number in order[(counts[order, label] > 0) & ~is_aside[order]]:
            if taken[label] and taken[label] + counts[number, label] / 2 > share * totals[label]:
                break
            if ((taken + counts[number] < totals) | (totals == 0)).all():
                is_aside[number] = True
                taken += counts[number]
    return is_aside[bundle]
