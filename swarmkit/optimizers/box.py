"""Keeping points in the unit cube."""

import numpy as np

from swarmkit._core.compiled import kernel


@kernel
def reflect(x: float) -> float:
    """Mirror a coordinate at 0 and 1, as often as it takes. NaN and infinities go to the middle."""
    folded = abs(x - 2.0 * float(np.rint(0.5 * x)))
    return folded if folded <= 1.0 else 0.5
