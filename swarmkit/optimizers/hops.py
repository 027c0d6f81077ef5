"""Moves for integers and choices, in algorithms that were made for real numbers.

Once their steps have shrunk below the width of one value, a discrete variable would be frozen for
the rest of the run. So now and then one hops. On a continuous problem, nothing happens.
"""

import numpy as np

from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit._core.compiled import kernel
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.rng import Rng, below, uniform

_SHARE = 0.2  # of the points

Hops = tuple[Ints, Ints, Bools]


def hops_of(problem: Problem) -> Hops | None:
    """The arguments of `hop` that describe a problem; None if no variable can hop."""
    axes = np.flatnonzero(problem.levels > 1)
    return (axes, problem.levels[axes], problem.unordered[axes]) if len(axes) else None


@kernel
def hop(rng: Rng, points: Floats, axes: Ints, levels: Ints, unordered: Bools) -> None:
    """In some points, move one integer to a neighbouring value or draw one choice anew."""
    for row in range(len(points)):
        if uniform(rng) < _SHARE:
            pick = below(rng, len(axes))
            neighbour = points[row, axes[pick]] + (2 * below(rng, 2) - 1) / levels[pick]
            points[row, axes[pick]] = uniform(rng) if unordered[pick] else reflect(neighbour)
