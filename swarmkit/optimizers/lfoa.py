"""FOA with Levy flights and two subswarms.

Reconstructed from the prose of Zhang, Fang and Zhao (2015, Journal of Computer Applications
35:1348). Steps 1 and 2 are theirs; the formulas of steps 3 and 4 are our reading. Each generation:

1. Take the generation's best and worst flies.
2. Flies closer to the best than to the worst form the better subswarm.
3. The better subswarm makes a Levy flight around the best location so far.
4. The others make FOA's move.
5. Score the flies and update the location, which is `FOA.tell`.
"""

import numpy as np
from pydantic import Field

from swarmkit.arrays import Floats, Ints
from swarmkit.compiled import fast_kernel, kernel
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.foa import FOA, Swarm, scatter
from swarmkit.optimizers.levy import levy_steps
from swarmkit.optimizers.ranking import best_index, worst_index
from swarmkit.optimizers.rng import Rng


class LFOA(FOA):
    """FOA in which the flies near the best one make Levy flights. It has FOA's settings, and:

    Attributes:
        step: The scale of a flight, as a multiple of the fly's distance from the best location.
        beta: The Levy exponent. The smaller it is, the more often a flight is long.
    """

    step: float = Field(default=1.5, gt=0)
    beta: float = Field(default=1.5, ge=0.3, lt=2)

    def _fly(self, swarm: Swarm, radius: float, bounded: bool, flies: Floats) -> None:
        scored = swarm.flies, swarm.costs, swarm.violations
        _generation(
            swarm.rng, *scored, swarm.location, radius, self.step, self.beta, bounded, flies
        )


@kernel
def _generation(
    rng: Rng,
    flies: Floats,
    costs: Floats,
    violations: Floats,
    location: Floats,
    radius: float,
    step: float,
    beta: float,
    bounded: bool,
    moved: Floats,
) -> None:
    # Step 4 for every fly, which step 3 then overrides for the better subswarm.
    scatter(rng, location, radius, bounded, moved)
    members, dim = better_subswarm(flies, costs, violations), len(location)
    levy = levy_steps(rng, beta, len(members) * dim)
    for member, fly in enumerate(members):
        if _squared_distance(flies[fly], location) == 0:
            continue  # its flight would only score the location again
        for axis in range(dim):
            flight = step * (flies[fly, axis] - location[axis]) * levy[member * dim + axis]
            moved[fly, axis] = (
                reflect(location[axis] + flight) if bounded else location[axis] + flight
            )


@kernel
def better_subswarm(flies: Floats, costs: Floats, violations: Floats) -> Ints:
    """Steps 1 and 2: the flies that are strictly closer to the best fly than to the worst."""
    best, worst = flies[best_index(costs, violations)], flies[worst_index(costs, violations)]
    members, count = np.empty(len(flies), np.int64), 0
    for fly in range(len(flies)):
        members[count] = fly
        count += _squared_distance(flies[fly], best) < _squared_distance(flies[fly], worst)
    return members[:count]


@fast_kernel
def _squared_distance(a: Floats, b: Floats) -> float:
    total = 0.0
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) * (a[axis] - b[axis])
    return total
