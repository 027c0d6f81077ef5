"""Tests of whether optimizers differ. Lower values are better throughout.

A pair's unadjusted p depends on those two optimizers alone, never on who else is in the study
(Benavoli, Corani and Mangili 2016).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import ceil, log2
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # loads `stats` on first use, which a study without a report never pays for

from swarmkit._core.arrays import Floats

LEVEL = 0.05


class Pair(NamedTuple):
    """One test of two optimizers. A positive effect favours the first."""

    first: str
    second: str
    n: int
    effect: float
    p: float
    adjusted_p: float


@dataclass(frozen=True)
class Comparison:
    """Every pair of optimizers, tested over the repeats of one objective or over objectives.

    Attributes:
        ranks: Each optimizer's mean rank, best first.
        pairs: The tests, with Holm's correction.
        friedman: The p of Friedman's test, where that must pass before any pair counts.
    """

    ranks: dict[str, float]
    pairs: list[Pair]
    friedman: float | None = None

    @cached_property
    def wins(self) -> set[tuple[str, str]]:
        """(winner, loser) for each pair that is told apart."""
        if self.friedman is not None and self.friedman >= LEVEL:
            return set()
        apart = (pair for pair in self.pairs if pair.adjusted_p < LEVEL)
        return {(a, b) if effect > 0 else (b, a) for a, b, _, effect, *_ in apart}

    @property
    def n(self) -> int:
        """The most repeats, or objectives, that any pair shares."""
        return max((pair.n for pair in self.pairs), default=0)

    @property
    def attainable(self) -> float:
        """The smallest adjusted p that Wilcoxon's exact test can give with this much data."""
        return min(1.0, len(self.pairs) * 2.0 ** (1 - self.n))

    @property
    def is_too_small(self) -> bool:
        """Whether there are pairs, and too little data for any to be told apart."""
        return bool(self.pairs) and not self.wins and self.attainable >= LEVEL

    @property
    def needed(self) -> int:
        """The least n at which `attainable` is under the level."""
        return ceil(1 + log2(len(self.pairs) / LEVEL))

    def groups(self) -> list[list[str]]:
        """The longest stretches of the ranking within which no pair is told apart."""
        names = list(self.ranks)
        groups, start = [], 0
        for end, name in enumerate(names):
            apart = [i for i in range(start, end) if self.sign(names[i], name)]
            if apart:
                groups.append(names[start:end])
                start = apart[-1] + 1
        return [group for group in [*groups, names[start:]] if len(group) > 1]

    def sign(self, first: str, second: str) -> int:
        """1 if `first` is better, -1 if it is worse, and 0 if they are not told apart."""
        return ((first, second) in self.wins) - ((second, first) in self.wins)

    def result(self, first: str, second: str) -> str | None:
        """A "win", "tie" or "loss" for `first`, or None if either has no results here."""
        present = first in self.ranks and second in self.ranks
        return ("tie", "win", "loss")[self.sign(first, second)] if present else None

    def rank_table(self) -> pd.DataFrame:
        """A row for each optimizer, best first."""
        return pd.DataFrame(self.ranks.items(), columns=["optimizer", "mean rank"])

    def table(self) -> pd.DataFrame:
        """A row for each pair, with the winner if there is one."""
        better = [("", a, b)[self.sign(a, b)] for a, b, *_ in self.pairs]
        return pd.DataFrame(self.pairs, columns=list(Pair._fields)).assign(better=better)


def within(values: pd.DataFrame) -> Comparison:
    """Compare the columns of one objective's repeats x optimizers; NaN is a missing run."""
    columns = _columns(values)
    pairs = _test_pairs(list(columns), lambda a, b: differences(columns[a], columns[b]), wilcoxon)
    return Comparison(_mean_ranks(values), pairs)


def across(objectives: Mapping[str, pd.DataFrame]) -> Comparison:
    """Compare optimizers by their mean on each objective, given as `within` takes it."""
    means = pd.DataFrame([values.mean() for values in objectives.values()])
    tables = [_columns(values) for values in objectives.values()]

    def gaps(a: str, b: str) -> Floats:
        scaled = [_scaled_gap(table[a], table[b]) for table in tables if {a, b} <= set(table)]
        return np.array(scaled, dtype=float)

    pairs = _test_pairs(list(means.columns), gaps, wilcoxon)
    return Comparison(_mean_ranks(means), pairs, friedman(means))


def held_out(errors: pd.DataFrame, test_to_train: float) -> Comparison:
    """Like `within`, for test errors on splits that overlap and so are not independent."""
    columns = _columns(errors)
    pairs = _test_pairs(
        list(columns),
        lambda a, b: differences(columns[a], columns[b]),
        lambda gaps: corrected_t(gaps, test_to_train),
    )
    return Comparison(_mean_ranks(errors), pairs)


def differences(first: Floats, second: Floats) -> Floats:
    """How much better `first` is. Values that differ only by rounding, or both inf, are ties."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(first, second, rtol=1e-14, atol=0), 0.0, second - first)


def wilcoxon(gaps: Floats) -> tuple[float, float]:
    """The rank-biserial correlation and the two-sided p of Wilcoxon's signed-rank test."""
    untied = gaps[gaps != 0]
    if not len(untied):
        return 0.0, 1.0
    ranks = np.sign(untied) * scipy.stats.rankdata(np.abs(untied))
    effect = float(ranks.sum() / np.abs(ranks).sum())
    return effect, _signed_rank_p(tuple(np.sort(ranks)), len(gaps) - len(untied))


@lru_cache(maxsize=4096)
def _signed_rank_p(ranks: tuple[float, ...], ties: int) -> float:
    if len(ranks) == 1:
        return 1.0
    if len(ranks) + ties <= 13 and (ties or len(set(np.abs(ranks))) < len(ranks)):
        # What `wilcoxon` does here, but it takes seconds, as it ranks every permutation again.
        return float(
            scipy.stats.permutation_test((ranks,), np.sum, permutation_type="samples").pvalue
        )
    return float(scipy.stats.wilcoxon(np.append(ranks, np.zeros(ties))).pvalue)


def corrected_t(gaps: Floats, test_to_train: float) -> tuple[float, float]:
    """The mean gap and its two-sided p, with Nadeau and Bengio's (2003) larger variance."""
    if not gaps.any():
        return 0.0, 1.0
    mean, n = float(gaps.mean()), len(gaps)
    if np.allclose(gaps, mean, atol=0):
        # Accuracies are discrete, so equal gaps happen by chance: only their signs are evidence.
        return mean, 2.0 ** (1 - n)
    error = np.sqrt((1 / n + test_to_train) * gaps.var(ddof=1))
    return mean, float(2 * scipy.stats.t.sf(abs(mean) / error, n - 1))


def friedman(values: pd.DataFrame) -> float | None:
    """The p of Friedman's test on the complete rows, or None with too few rows or columns."""
    ranks = _ranks(values.dropna())
    if len(ranks) < 2 or ranks.shape[1] < 3:
        return None
    if not np.ptp(ranks, axis=1).any():
        return 1.0
    return float(scipy.stats.friedmanchisquare(*ranks.T).pvalue)


def holm(p: Sequence[float]) -> Floats:
    """Holm's step-down adjustment."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def _test_pairs(
    names: list[str],
    gaps_of: Callable[[str, str], Floats],
    test: Callable[[Floats], tuple[float, float]],
) -> list[Pair]:
    rows = []
    for first, second in combinations(names, 2):
        gaps = gaps_of(first, second)
        gaps = gaps[~np.isnan(gaps)]
        rows.append((first, second, len(gaps), *test(gaps)))
    adjusted = holm([row[-1] for row in rows])
    return [Pair(*row, float(p)) for row, p in zip(rows, adjusted, strict=True)]


def _scaled_gap(first: Floats, second: Floats) -> float:
    """The gap between two means over the range of their runs, so that no unit decides a test."""
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    gap = float(differences(first.mean(keepdims=True), second.mean(keepdims=True))[0])
    if gap == 0 or not np.isfinite(gap):
        return float(np.sign(gap))
    return gap / float(np.ptp(np.append(first, second)))


def _columns(values: pd.DataFrame) -> dict[str, Floats]:
    return {str(name): column.to_numpy(float) for name, column in values.items()}


def _ranks(values: pd.DataFrame) -> Floats:
    """Ranks within each row, from 1, with the same ties as `differences`. NaN has no rank."""
    table = values.to_numpy(float)
    signs = np.sign(differences(table[:, :, None], table[:, None, :]))
    ranks = (np.isfinite(signs).sum(axis=2) + 1 - np.nansum(signs, axis=2)) / 2
    return np.where(np.isnan(table), np.nan, ranks)


def _mean_ranks(values: pd.DataFrame) -> dict[str, float]:
    """Over the complete rows, where there are any: a rank among fewer rivals is a better one."""
    rows = values.dropna() if values.notna().all(axis=1).any() else values
    ranks = pd.DataFrame(_ranks(rows), columns=values.columns).mean()
    return {str(name): rank for name, rank in ranks.sort_values(kind="stable").items()}
