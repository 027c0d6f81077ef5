"""Tests of whether optimizers differ. Lower values are better throughout.

A pair's unadjusted p depends on those two optimizers alone, never on who else is in the study
(Benavoli, Corani and Mangili 2016).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # loads `stats` on first use, which a study without a report never pays for

from swarmkit._core.arrays import Floats
from swarmkit.study.signed_ranks import LEVEL, differences, needed, paired_gaps, wilcoxon

TOO_FEW = "too few repeats"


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
        left_out: The objectives that play no part, since an optimizer has no run on them.
    """

    ranks: dict[str, float]
    pairs: list[Pair]
    friedman: float | None = None
    left_out: tuple[str, ...] = ()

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
    def least_n(self) -> int:
        """The fewest that any pair shares."""
        return min((pair.n for pair in self.pairs), default=0)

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
        return needed(len(self.pairs))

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

    def against(self, reference: str) -> dict[str, str]:
        """The "win", "tie", "loss" or `TOO_FEW` of one optimizer against each other.

        Holm's correction runs over these pairs alone.
        """
        pairs = [pair for pair in self.pairs if reference in pair[:2]]
        results = {}
        for pair, p in zip(pairs, holm([pair.p for pair in pairs]), strict=True):
            rival, sign = (pair.second, 1) if pair.first == reference else (pair.first, -1)
            if p < LEVEL:
                results[rival] = "win" if sign * pair.effect > 0 else "loss"
            else:
                is_hopeless = len(pairs) * 2.0 ** (1 - pair.n) >= LEVEL
                results[rival] = TOO_FEW if is_hopeless and pair.effect else "tie"
        return results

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
    pairs = _test_pairs(list(columns), lambda a, b: paired_gaps(columns[a], columns[b]), wilcoxon)
    return Comparison(_mean_ranks(values), pairs)


def across(objectives: Mapping[str, pd.DataFrame]) -> Comparison:
    """Compare optimizers on the objectives that all have runs on, given as `within` takes them."""
    names = list(dict.fromkeys(str(name) for values in objectives.values() for name in values))
    left_out = tuple(name for name, values in objectives.items() if values.shape[1] < len(names))
    tables = [_columns(values) for name, values in objectives.items() if name not in left_out]
    if not tables:
        return Comparison({}, [], left_out=left_out)
    gaps = np.zeros((len(tables), len(names), len(names)))
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        gaps[:, i, j] = [_scaled_gap(table[a], table[b]) for table in tables]
        gaps[:, j, i] = -gaps[:, i, j]
    ranks = pd.DataFrame(_ranks_from(gaps), columns=names)
    pairs = _test_pairs(names, lambda a, b: gaps[:, names.index(a), names.index(b)], wilcoxon)
    return Comparison(_mean_ranks(ranks), pairs, friedman(ranks.to_numpy()), left_out)


def held_out(errors: pd.DataFrame, test_to_train: float) -> Comparison:
    """Like `within`, for test errors on splits that overlap and so are not independent."""
    columns = _columns(errors)

    def gaps(a: str, b: str) -> Floats:
        """A t-test needs finite gaps, so a failed run loses by the range of the pair's others."""
        both = np.append(columns[a], columns[b])
        reach = np.ptp(both[np.isfinite(both)]) if np.isfinite(both).any() else 0.0
        return differences(columns[a], columns[b]).clip(-(reach or 1.0), reach or 1.0)

    pairs = _test_pairs(list(columns), gaps, lambda gaps: corrected_t(gaps, test_to_train))
    return Comparison(_mean_ranks(errors), pairs)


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


def friedman(ranks: Floats) -> float | None:
    """The p of Friedman's test, or None with too few rows or columns."""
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
    """The gap between two means over the range of their runs, so that no unit decides a test.

    Single values, such as a paper's means, have no range to speak of, so theirs is over their size.
    Whichever has the larger share of failed runs loses by the whole range.
    """
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if lost := np.mean(second == np.inf) - np.mean(first == np.inf):
        return float(np.sign(lost))
    first, second = first[first < np.inf], second[second < np.inf]
    if not len(first):
        return 0.0
    gap = float(differences(first.mean(keepdims=True), second.mean(keepdims=True))[0])
    if gap == 0 or not np.isfinite(gap):
        return float(np.sign(gap))
    both = np.append(first, second)
    return gap / float(np.ptp(both) if len(both) > 2 else np.abs(both).sum())


def _columns(values: pd.DataFrame) -> dict[str, Floats]:
    return {str(name): column.to_numpy(float) for name, column in values.items()}


def _ranks_from(gaps: Floats) -> Floats:
    """Ranks within each row, from 1, given the gaps of all pairs. NaN has no rank."""
    rivals = np.isfinite(signs := np.sign(gaps)).sum(axis=2)
    return np.where(rivals, (rivals + 1 - np.nansum(signs, axis=2)) / 2, np.nan)


def _mean_ranks(values: pd.DataFrame) -> dict[str, float]:
    """Over the complete rows, where there are any: a rank among fewer rivals is a better one."""
    rows = (values.dropna() if values.notna().all(axis=1).any() else values).to_numpy(float)
    ranks = _ranks_from(differences(rows[:, :, None], rows[:, None, :]))
    means = pd.DataFrame(ranks, columns=values.columns).mean()
    return {str(name): rank for name, rank in means.sort_values(kind="stable").items()}
