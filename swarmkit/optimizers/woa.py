"""The Whale Optimization Algorithm (Mirjalili and Lewis 2016, Adv. Eng. Software 95:51).

As in the authors' program, a whale draws one A, one C and one l for all its variables.
"""

import math

from pydantic import Field

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.pack import Hunt, Pack
from swarmkit.optimizers.rng import Rng, below, uniform


class WOA(Hunt):
    """Each whale closes in on the best point or on another whale, or spirals about the best.

    It is a baseline, and does far better when the optimum is at the origin.

    Attributes:
        population: The number of whales.
        spiral: The paper's b, which sets how tightly the spiral winds.
    """

    spiral: float = Field(default=1.0, ge=0, le=100)

    def _move(self, pack: Pack, a: float) -> None:
        _swim(pack.rng, pack.positions, pack.leaders, pack.bounds, a, self.spiral)


@light_kernel
def _swim(rng: Rng, whales: Floats, leaders: Floats, bounds: Floats, a: float, b: float) -> None:
    for whale in range(len(whales)):
        A, C = 2 * a * uniform(rng) - a, 2 * uniform(rng)  # (2.3), (2.4)
        p, turns = uniform(rng), 2 * uniform(rng) - 1  # the paper's l
        other = below(rng, len(whales))
        if p >= 0.5:  # the spiral, (2.5)
            prey, C, step = leaders[0], 1.0, math.exp(b * turns) * math.cos(2 * math.pi * turns)
        elif abs(A) < 1:  # encircling, (2.1) and (2.2)
            prey, step = leaders[0], -A
        else:  # searching, (2.7) and (2.8)
            prey, step = whales[other], -A
        for axis in range(len(prey)):
            moved = prey[axis] + step * abs(C * prey[axis] - whales[whale, axis])
            whales[whale, axis] = min(max(moved, bounds[0, axis]), bounds[1, axis])
