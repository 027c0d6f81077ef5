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
from swarmkit.optimizers.levy import levy_steps, mantegna_sigma
from swarmkit.optimizers.ranking import best_index, worst_index
from swarmkit.optimizers.rng import Rng


class LFOA(FOA):
    """FOA in which the flies near the best one make Levy flights.

    It has FOA's settings too.

    Attributes:
        step: The scale of a flight, as a multiple of the fly's distance from the best location.
        beta: The Levy exponent. The smaller it is, the more often a flight is long.
    """

    step: float = Field(default=1.5, gt=0)
    beta: float = Field(default=1.5, ge=0.3, lt=2)

    def _fly(self, swarm: Swarm, radius: float, bounded: bool) -> None:
        _generation(
            swarm.rng,
            swarm.flies,
            swarm.costs,
            swarm.violations,
            swarm.location,
            radius,
            self.step * mantegna_sigma(self.beta),
            self.beta,
            bounded,
        )


@kernel
def _generation(
    rng: Rng,
    flies: Floats,
    costs: Floats,
    violations: Floats,
    location: Floats,
    radius: float,
    scale: float,
    beta: float,
    bounded: bool,
) -> None:
    members, dim = better_subswarm(flies, costs, violations, location), len(location)
    flights = levy_steps(rng, scale, beta, len(members) * dim)  # step 3
    for member, fly in enumerate(members):
        for axis in range(dim):
            x = location[axis] + (flies[fly, axis] - location[axis]) * flights[member * dim + axis]
            flights[member * dim + axis] = reflect(x) if bounded else x
    scatter(rng, flies, location, radius, bounded)  # step 4, for all that made no flight
    for member, fly in enumerate(members):
        for axis in range(dim):
            flies[fly, axis] = flights[member * dim + axis]


@fast_kernel
def better_subswarm(flies: Floats, costs: Floats, violations: Floats, location: Floats) -> Ints:
    """Steps 1 and 2: the flies that are strictly closer to the best fly than to the worst.

    A fly on the location is left out, as its flight would only score the location again.
    """
    best, worst = best_index(costs, violations), worst_index(costs, violations)
    members, count = np.empty(len(flies), np.int64), 0
    for fly in range(len(flies)):
        to_best = to_worst = 0.0
        away = False
        for axis in range(len(location)):
            to_best += (flies[fly, axis] - flies[best, axis]) ** 2
            to_worst += (flies[fly, axis] - flies[worst, axis]) ** 2
            away |= flies[fly, axis] != location[axis]
        members[count] = fly
        count += (to_best < to_worst) & away
    return members[:count]
