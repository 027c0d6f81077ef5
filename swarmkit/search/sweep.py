"""Full coverage of a space that has fewer points than the budget has evaluations."""

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.space import Space


class Sweep:
    """Swaps each repeated point for one not seen yet, so that the best one is sure to be found."""

    LARGEST = 100_000

    def __init__(self, space: Space, seed: int) -> None:
        self._lower, self._levels = space.lower, space.counts
        self._strides = np.cumprod(space.counts) // space.counts
        order = np.random.default_rng(seed).permutation(space.counts.prod())
        self._unseen = dict.fromkeys(order.tolist())

    def replace_repeats(self, values: Floats, kept: int) -> bool:
        """Change `values` in place, except its first `kept` rows. Return whether any are unseen."""
        for row, cell in enumerate(((values - self._lower) @ self._strides).astype(int).tolist()):
            if cell in self._unseen:
                del self._unseen[cell]
            elif row >= kept and self._unseen:
                cell, _ = self._unseen.popitem()
                values[row] = self._lower + cell // self._strides % self._levels
        return bool(self._unseen)
