"""Evening out the variances of correlated features, so that a kernel sees the faint ones too."""

from collections.abc import Callable

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.rvm.scaling import tamed

_MOST_ROWS = 2000


def whitenings(features: Floats) -> Callable[[float], Floats]:
    """For a floor, the matrix that divides each principal component by √(variance + floor).

    The floor is a share of the largest variance. The total variance stays, and with it the meaning
    of a width.
    """
    rows = tamed(features)[:: -(-len(features) // _MOST_ROWS)]
    _, sizes, directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    shares = (sizes / (sizes[0] or 1)) ** 2 + 1e-300

    def matrix(floor: float) -> Floats:
        gains = 1 / (shares + floor)
        return np.ascontiguousarray(directions.T * np.sqrt(gains * shares.sum() / (gains @ shares)))

    return matrix
