"""A global search along every axis at once, for functions that are a sum over their variables.

Each axis mixes parabolic steps with splitting the interval that most easily hides a better value,
after Brent-STEP (Baudiš and Pošík 2015).
"""

import math

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel
from swarmkit.optimizers.rng import Rng, fill_uniform

_MOST_ROUNDS = 400
_PATIENCE = 50  # rounds
_ADDITIVE = 1e-3


class AxisSearch:
    """Each round scores a base point and one probe on each axis, then joins the best places.

    The first round also scores all its probes joined. If their effects do not add up, it is `done`,
    unless told to go on `always`.
    """

    def __init__(self, rng: Rng, x: Floats, always: bool) -> None:
        # For each axis, the places tried, in order, and their costs above the best one's.
        self.places, self.heights = np.zeros((2, len(x), _MOST_ROUNDS + 1))
        self.places[:, 0], self.base, self.probes = x, x.copy(), np.empty(len(x))
        fill_uniform(rng, self.probes)
        self.cost, self.rounds, self.idle = math.inf, 0, 0
        self.testing, self.done = not always, False

    def ask(self) -> Floats:
        """The probes, the base, and perhaps the probes joined."""
        dim = len(self.base)
        points = np.empty((dim + 1 + self.testing, dim))
        points[:] = self.base
        points.flat[: dim * dim : dim + 1] = points[dim + 1 :] = self.probes
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Record the probes, and choose the next."""
        if violations.any() or not abs(costs).max() < 1e150:
            self.done = True
            return
        cost = costs.item(len(self.base))
        effects, slight = costs[: len(self.base)] - cost, 1e-14 * abs(cost)
        coupled = (
            self.testing and abs(costs[-1] - cost - effects.sum()) > _ADDITIVE * abs(effects).mean()
        )
        self.idle = 0 if cost < self.cost - slight else self.idle + 1
        self.cost, self.rounds, self.testing = min(cost, self.cost), self.rounds + 1, False
        _advance(self.places, self.heights, self.rounds, self.probes, effects, slight, self.base)
        self.done = coupled or self.idle >= _PATIENCE or self.rounds == _MOST_ROUNDS


@kernel
def _advance(
    places: Floats,
    heights: Floats,
    known: int,
    probes: Floats,
    effects: Floats,
    slight: float,
    base: Floats,
) -> None:
    for axis in range(len(base)):
        x, f, slot = places[axis, : known + 1], heights[axis, : known + 1], known
        while slot > 0 and x[slot - 1] > probes[axis]:
            x[slot], f[slot] = x[slot - 1], f[slot - 1]
            slot -= 1
        x[slot], f[slot] = probes[axis], effects[axis]
        if effects[axis] < 0:
            base[axis] = probes[axis]
            for i in range(len(f)):
                f[i] -= effects[axis]
        if x[0] > 0 or x[-1] < 1:  # the bounds come first
            probes[axis] = 0.0 if x[0] > 0 else 1.0
        else:
            probe = _vertex(x, f, slight, known % 4 == 2) if known % 4 else math.nan
            probes[axis] = probe if 0 <= probe <= 1 else _easiest_gap(x, f)


@kernel
def _vertex(x: Floats, f: Floats, slight: float, balance: bool) -> float:
    """The lowest vertex of a parabola through a dip, if it promises a gain; otherwise NaN.

    Parabolas creep towards a kink from one side, so `balance` narrows a lopsided bracket instead.
    """
    lowest, probe = -slight, math.nan
    for i in range(1, len(x) - 1):
        if f[i] < f[i - 1] and f[i] < f[i + 1]:
            below, above = x[i] - x[i - 1], x[i + 1] - x[i]
            left, right = (f[i] - f[i - 1]) / below, (f[i + 1] - f[i]) / above
            bend = (right - left) / (below + above)
            shift = -(below + left / bend) / 2
            if f[i] - bend * shift**2 < lowest and abs(shift) > 1e-15:
                lowest = f[i] - bend * shift**2
                if balance and max(below, above) > 4 * min(below, above):
                    shift = math.copysign(math.sqrt(below * above), above - below)
                probe = x[i] + shift
    return probe


@kernel
def _easiest_gap(x: Floats, f: Floats) -> float:
    """The middle of the interval where the gentlest parabola dips a little below the best."""
    dip, easiest, probe = 1e-300, math.inf, 0.5
    for i in range(1, len(x) - 1):
        dip = max(dip, 1e-9 * f[i])
    for i in range(len(x) - 1):
        difficulty = (math.sqrt(f[i] + dip) + math.sqrt(f[i + 1] + dip)) / (x[i + 1] - x[i])
        if difficulty < easiest:
            easiest, probe = difficulty, (x[i] + x[i + 1]) / 2
    return probe
