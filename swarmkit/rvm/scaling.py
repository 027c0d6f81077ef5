"""The scale of each feature, which a few wild cells must not decide."""

from typing import Any

import numpy as np

from swarmkit._core.arrays import Bools, Floats

_GAP = 5  # a wild value is this many times as far from the median as the farthest tame one
_MOST_ROWS = 0.1
_KURTOSIS = 5  # wild cells in a tenth of the rows, or fewer, make it at least this


def wild_cells(features: Floats) -> Bools:
    """The cells, such as a 9999 for "no reading", that lie far beyond all others of their column.

    Many different values out there are a heavy tail or a rare class, and are not wild.
    """
    is_wild = np.zeros(features.shape, bool)
    squares = np.square(features - features.mean(axis=0))
    shares = squares / np.maximum(squares.sum(axis=0), 1e-300)
    for axis in np.flatnonzero(~(len(features) * np.square(shares).sum(axis=0) < _KURTOSIS)):
        column = features[:, axis]
        if np.isnan(column).all():
            continue
        distances = np.abs(column - np.nanmedian(column))
        levels = np.unique(distances[distances > 0])[::-1]
        most = max(1, min(len(levels) // 4, max(5, len(levels) // 100)))
        for last in np.flatnonzero(levels[:-1][:most] > _GAP * levels[1:][:most]):
            if (distances >= levels[last]).sum() <= max(1, _MOST_ROWS * len(column)):
                is_wild[:, axis] = distances >= levels[last]
    return is_wild


def tamed(features: Floats) -> Floats:
    """The features with the mean of the others in place of each wild cell."""
    if not (is_wild := wild_cells(features)).any():
        return features
    return np.where(is_wild, features.mean(axis=0, where=~is_wild), features)


def fitted_scaler(features: Floats, scale: bool = True) -> Any:
    """A `StandardScaler` that has seen no wild cell."""
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler(with_mean=scale, with_std=scale).set_output(transform="default")
    return scaler.fit(tamed(np.ascontiguousarray(features)))
