"""The standard errors of a least-squares fit, from the slopes of its residuals."""

import math
from typing import Any

import numpy as np

from swarmkit._core.arrays import Bools, Floats
from swarmkit.search.endings import Errands, Verdict
from swarmkit.space import Space

# Steps, as shares of a value. The wide one is for residuals with noise, or with few digits.
_FINE, _WIDE = 1e-5, 1e-2
_UNDETERMINED = 1e-9  # a singular value, as a share of the largest


class Fit:
    """The `Ending` of `least_squares`: central differences at the best point."""

    def __init__(self, space: Space) -> None:
        self._axes = np.flatnonzero(space.is_float)

    def reserve(self, total: int) -> int:
        """Two steps of each size for each continuous variable, if the budget is not tiny."""
        return 4 * len(self._axes) * (8 * len(self._axes) <= total)

    def run(
        self, verdict: Verdict, space: Space, room: int, elites: Floats, favourite: Any
    ) -> Errands:
        """Set the covariance: s² (J'J)⁻¹, where s² is the sum of squares per degree of freedom."""
        x = verdict.values
        axes = self._axes[space.applies(space.encode(x[None])[0])[self._axes]]
        count, span = len(verdict.details.residuals), (space.upper - space.lower)[axes]
        if not 0 < 4 * len(axes) <= room or not verdict.cost < math.inf:
            return
        sizes = np.minimum(np.maximum(abs(x[axes]), 1e-4 * np.minimum(span, 1)), span)
        steps = np.multiply.outer(
            [_FINE, -_FINE, _WIDE, -_WIDE], np.eye(space.dim)[axes] * sizes[:, None]
        )
        values = np.clip(x + steps, space.lower, space.upper)
        trials = yield values.reshape(-1, space.dim)
        given = [trials.get(row)[2].residuals for row in range(len(trials.costs))]
        residuals = np.reshape(
            [r if len(r) == count else [np.nan] * count for r in given], (4, -1, count)
        )
        places = values[:, np.arange(len(axes)), axes][..., None]
        slopes = _slopes(residuals, places, verdict.details.residuals, x[axes, None])
        spread = verdict.cost / (count - len(axes)) if count > len(axes) else math.inf
        verdict.covariance = np.zeros((space.dim, space.dim))
        verdict.covariance[np.ix_(axes, axes)] = _covariance(slopes, spread)
        errors = np.sqrt(verdict.covariance.diagonal()[axes])
        margin = np.minimum(x - space.lower, space.upper - x)[axes]
        for holds, words in (
            (margin <= 1e-9 * sizes, "on a bound, where a standard error does not hold"),
            (~(errors < span), "not determined by the data"),
        ):
            if names := [str(space.labels[axis]) for axis in axes[holds]]:
                verdict.remarks.append(f"{', '.join(names)} {'are' if names[1:] else 'is'} {words}")


def _slopes(residuals: Floats, places: Floats, centre: Floats, x: Floats) -> Floats:
    """J', from the fine steps wherever their two sides agree, and else from the wide ones."""
    with np.errstate(all="ignore"):
        sides = (residuals - centre) / (places - x)
    sides = np.where(np.isfinite(sides), sides, sides[[1, 0, 3, 2]])  # at a bound, or a failure
    fine, wide = (sides[0] + sides[1]) / 2, (sides[2] + sides[3]) / 2
    doubts = [np.linalg.norm(gap, axis=1) for gap in (sides[0] - sides[1], sides[2] - sides[3])]
    is_smooth = fine.any(axis=1) & ~(doubts[0] > doubts[1] + 1e-3 * np.linalg.norm(fine, axis=1))
    return np.array(np.nan_to_num(np.where(is_smooth[:, None], fine, wide)))


def _covariance(slopes: Floats, spread: float) -> Floats:
    """A variable that can change without changing the residuals has an infinite variance."""
    lengths = np.linalg.norm(slopes, axis=1)
    lengths[lengths == 0] = 1.0
    padded = np.pad(slopes / lengths[:, None], [(0, 0), (0, len(slopes))])
    directions, sizes, _ = np.linalg.svd(padded, full_matrices=False)
    is_seen: Bools = sizes > _UNDETERMINED * sizes[0]
    root = directions[:, is_seen] / sizes[is_seen] / lengths[:, None]
    is_free = (abs(directions[:, ~is_seen]) > 1e-4).any(axis=1) | (spread == math.inf)
    return np.where(
        np.logical_or.outer(is_free, is_free), math.inf, root @ root.T * min(spread, 1e300)
    )
