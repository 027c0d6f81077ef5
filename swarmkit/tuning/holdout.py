"""Setting rows aside for an honest score: the rows that belong together stay on one side."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swarmkit._core.arrays import Bools, Ints


def twins(features: pd.DataFrame) -> Ints:
    """A number for each row, the same for rows whose features are identical."""
    alike = features.groupby(list(features.columns), dropna=False, sort=False)
    return np.asarray(alike.ngroup(), dtype=np.int64)


def bundles(features: pd.DataFrame, groups: pd.Series | None) -> Ints:
    """A number for each row, the same for rows that a chain of twins and groups connects."""
    numbers = twins(features)
    if groups is None:
        return numbers
    ends = (numbers, len(numbers) + pd.factorize(groups)[0])
    links = coo_array((np.ones(len(numbers)), ends), shape=(2 * len(numbers),) * 2)
    _, components = connected_components(links, directed=False)
    return np.unique(components[numbers], return_inverse=True)[1]


def set_aside(bundle: Ints, classes: Ints, share: float, seed: int) -> Bools:
    """Choose whole bundles that hold about `share` of each class, but never all of one."""
    counts = np.zeros((bundle.max() + 1, classes.max() + 1), dtype=np.int32)
    np.add.at(counts, (bundle, classes), 1)
    totals = counts.sum(axis=0)
    is_aside, taken = np.zeros(len(counts), dtype=bool), np.zeros_like(totals)
    order = np.random.default_rng(seed).permutation(len(counts))
    for label in np.argsort(totals, kind="stable"):  # rare classes choose first
        for number in order[(counts[order, label] > 0) & ~is_aside[order]]:
            if taken[label] and taken[label] + counts[number, label] / 2 > share * totals[label]:
                break
            if ((taken + counts[number] < totals) | (totals == 0)).all():
                is_aside[number] = True
                taken += counts[number]
    return is_aside[bundle]


def folds(bundle: Ints, classes: Ints, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test rows for `count` folds, or for fewer if the bundles run out."""
    fold = np.ones(len(bundle), dtype=np.int64)
    for left in range(count, 1, -1):
        rows = np.flatnonzero(fold == 1)
        fold[rows[set_aside(bundle[rows], classes[rows], 1 / left, seed)]] = left
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
