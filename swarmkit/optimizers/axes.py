"""A global search along every axis at once, for functions that are a sum over their variables.

Each axis mixes parabolic steps with splitting the interval that most easily hides a better value,
as Brent-STEP does (Baudiš and Pošík 2015).
"""

import math

import numpy as np

from swarmkit.arrays import Floats, Ints
from swarmkit.compiled import kernel
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.rng import Rng, fill_uniform

_MOST_ROUNDS = 400
_PATIENCE = 50  # rounds
_ADDITIVE = 1e-3


class AxisSearch:
    """Each round scores a base point and one probe for each axis, then joins the best places.

    The first round also scores all its probes joined. If their effects do not add up, it is `done`.
    """

    def __init__(self, rng: Rng, problem: Problem, x: Floats, always: bool) -> None:
        self.axes, self.base = np.flatnonzero(problem.levels == 0), x.copy()
        # For each axis, the places tried, in order, and their costs above the best one's.
        self.places, self.heights = np.zeros((2, len(self.axes), _MOST_ROUNDS + 1))
        self.places[:, 0], self.probes = x[self.axes], np.empty(len(self.axes))
        fill_uniform(rng, self.probes)
        self.rounds, self.idle, self.done, self.always = 0, 0, False, always
        self.cost = math.inf

    def ask(self) -> Floats:
        """The probes, the base, and in the first round the probes joined."""
        count = len(self.axes)
        points = np.tile(self.base, (count + 1 + (self.rounds == 0), 1))
        points[np.arange(count), self.axes] = points[count + 1 :, self.axes] = self.probes
        return points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Record the probes, and choose the next."""
        count, self.rounds = len(self.axes), self.rounds + 1
        if violations.any() or not np.abs(costs).max() < 1e300:
            self.done = True
            return
        cost = costs[count]
        effects = costs[:count] - cost
        if self.rounds == 1 and not self.always:
            self.done = abs(costs[-1] - cost - effects.sum()) > _ADDITIVE * np.abs(effects).mean()
        slight = 1e-14 * abs(cost)
        self.idle, self.cost = 0 if cost < self.cost - slight else self.idle + 1, min(cost, self.cost)
        _advance(self.places, self.heights, self.rounds, self.probes, effects, slight, self.axes, self.base)
        self.done = self.done or self.idle >= _PATIENCE or self.rounds == _MOST_ROUNDS


@kernel
def _advance(
    places: Floats,
    heights: Floats,
    known: int,
    probes: Floats,
    effects: Floats,
    slight: float,
    axes: Ints,
    base: Floats,
) -> None:
    for row in range(len(axes)):
        x, f, slot = places[row, : known + 1], heights[row, : known + 1], known
        while slot > 0 and x[slot - 1] > probes[row]:
            x[slot], f[slot] = x[slot - 1], f[slot - 1]
            slot -= 1
        x[slot], f[slot] = probes[row], effects[row]
        if effects[row] < 0:
            base[axes[row]] = probes[row]
            for i in range(len(f)):
                f[i] -= effects[row]
        probes[row] = _next_probe(x, f, slight, known % 4 == 0)


@kernel
def _next_probe(x: Floats, f: Floats, slight: float, explore: bool) -> float:
    """The bounds first; then the lowest parabola that promises a gain, or the easiest interval."""
    if x[0] > 0 or x[-1] < 1:
        return 0.0 if x[0] > 0 else 1.0
    lowest, probe, top = -slight, math.nan, 0.0
    for i in range(1, len(x) - 1):
        top = max(top, f[i])
        if not explore and f[i] < f[i - 1] and f[i] < f[i + 1]:
            left, right = (f[i] - f[i - 1]) / (x[i] - x[i - 1]), (f[i + 1] - f[i]) / (x[i + 1] - x[i])
            bend = (right - left) / (x[i + 1] - x[i - 1])
            vertex = (x[i - 1] + x[i] - left / bend) / 2
            height = f[i] - bend * (vertex - x[i]) ** 2
            if height < lowest and abs(vertex - x[i]) > 1e-15:
                lowest, probe = height, vertex
    if 0 <= probe <= 1:
        return probe
    # STEP: how sharp a parabola must be to dip a little below the best within the interval.
    dip, easiest, probe = 1e-9 * top + 1e-300, math.inf, 0.5
    for i in range(len(x) - 1):
        difficulty = (math.sqrt(f[i] + dip) + math.sqrt(f[i + 1] + dip)) / (x[i + 1] - x[i])
        if difficulty < easiest:
            easiest, probe = difficulty, (x[i] + x[i + 1]) / 2
    return probe
