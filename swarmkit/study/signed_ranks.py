"""Wilcoxon's signed-rank test, exact with ties and zeros."""

from functools import lru_cache
from math import erfc, floor, gcd, ldexp, log2

import numpy as np

from swarmkit._core.arrays import Floats

LEVEL = 0.05
MOST_EXACT = 1000  # gaps. Past that, the normal approximation is good to three digits.
_ROUNDING = 1e-14  # of a value, from arithmetic
_PRINTING = 1e-9  # of a gap, from values that were cut to a dozen digits


def needed(tests: int) -> int:
    """The fewest gaps with which one of so many tests can pass, after Holm's correction."""
    return floor(2 + log2(max(tests, 1) / LEVEL))


def differences(first: Floats, second: Floats) -> Floats:
    """How much better `first` is. Values that differ only by rounding, or both inf, are ties."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(first, second, rtol=_ROUNDING, atol=0), 0.0, second - first)


def paired_gaps(first: Floats, second: Floats) -> Floats:
    """The `differences`, of which those whose sizes differ only by rounding are made equal."""
    gaps = differences(first, second)
    finite = np.isfinite(gaps) & (gaps != 0)
    gaps[finite] = _levelled(gaps[finite], _ROUNDING * np.abs(first[finite]))
    return gaps


def _levelled(gaps: Floats, slack: Floats) -> Floats:
    order = np.argsort(np.abs(gaps))
    sizes, slack = np.abs(gaps)[order], slack[order]
    is_new = np.ones(len(gaps), bool)
    is_new[1:] = np.diff(sizes) > slack[1:] + slack[:-1]
    levels: Floats = sizes[is_new][is_new.cumsum() - 1]
    return levels[order.argsort()] * np.sign(gaps)


def wilcoxon(gaps: Floats) -> tuple[float, float]:
    """The rank-biserial correlation and the two-sided p of Wilcoxon's signed-rank test.

    Zero gaps are dropped, equal ones share their ranks, and p is exact given those ranks.
    """
    gaps = gaps[gaps != 0].clip(-np.finfo(float).max, np.finfo(float).max)
    if not len(gaps):
        return 0.0, 1.0
    sizes = np.abs(_levelled(gaps, _PRINTING * np.abs(gaps)))
    _, places, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    doubled = (2 * counts.cumsum() - counts + 1)[places]  # twice the ranks, which is whole
    ahead, behind = int(doubled[gaps > 0].sum()), int(doubled[gaps < 0].sum())
    if len(gaps) > MOST_EXACT:
        p = erfc(abs(ahead - behind) / np.sqrt(2 * np.square(doubled, dtype=float).sum()))
    else:
        p = 2 * _chance_of_at_most(min(ahead, behind), tuple(np.sort(doubled).tolist()))
    return (ahead - behind) / (ahead + behind), min(p, 1.0)


@lru_cache(maxsize=4096)
def _chance_of_at_most(most: int, ranks: tuple[int, ...]) -> float:
    """The chance that the ranks that fair coins pick add up to `most` or less."""
    unit = gcd(*ranks)
    ways, reach = np.zeros(most // unit + 1), 1
    ways[0] = 1.0
    for rank in (rank // unit for rank in ranks if rank <= most):
        reach = min(reach + rank, len(ways))
        ways[rank:reach] += ways[: reach - rank]
    return ldexp(ways.sum(), -len(ranks))
