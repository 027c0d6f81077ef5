"""Pan's coding of a fly: a place (X, Y) on a plane for each variable, scored at 1/sqrt(X² + Y²).

That value is in the user's units, on a linear scale, and is clipped to the bounds. A fly holds all
its X and then all its Y. The plane has no walls, and flies start in its square from 0 to 10.
"""

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Problem

_SIDE = 10.0
_TINY = 1e-100


def to_points(flies: Floats, problem: Problem) -> Floats:
    """The points in the unit cube at which these flies are scored."""
    distances = _SIDE * np.hypot(flies[:, : problem.dim], flies[:, problem.dim :])
    values = np.clip(1.0 / np.maximum(distances, _TINY), problem.lower, problem.upper)
    return (values - problem.lower) / np.maximum(problem.upper - problem.lower, _TINY)


def move_to(flies: Floats, points: Floats, problem: Problem) -> None:
    """Move each fly whose point the driver replaced, as by a starting point, to that point."""
    replaced = (points != to_points(flies, problem)).any(axis=1)
    values = problem.lower + points[replaced] * (problem.upper - problem.lower)
    flies[replaced, : problem.dim] = 1.0 / (_SIDE * np.maximum(values, _TINY))
    flies[replaced, problem.dim :] = 0.0
