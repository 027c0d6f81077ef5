"""FOA with Levy flights and two subswarms.

Reconstructed from the prose of Zhang, Fang and Zhao (2015, Journal of Computer Applications
35:1348). Steps 1 and 2 are theirs; the formulas of steps 3 and 4 are our reading. Each generation:

1. Take the generation's best and worst flies.
2. Flies closer to the best than to the worst form the better subswarm.
3. The better subswarm makes a Levy flight around the best location so far.
4. The others make FOA's move.
5. Score the flies and update the location, which is `FOA.tell`.
"""

from pydantic import Field

from swarmkit._core.arrays import Bools, Floats
from swarmkit._core.compiled import fast_kernel, inline_kernel, light_kernel
from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.foa import FOA, Swarm, foa_move
from swarmkit.optimizers.levy import fill_levy, mantegna_sigma
from swarmkit.optimizers.ranking import best_index, worst_index
from swarmkit.optimizers.rng import Rng, fill_uniform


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
            swarm.in_better,
            swarm.draws,
            radius,
            self.step,
            self.beta,
            mantegna_sigma(self.beta),
            bounded,
        )


@light_kernel
def _generation(
    rng: Rng,
    flies: Floats,
    costs: Floats,
    violations: Floats,
    location: Floats,
    in_better: Bools,
    draws: Floats,
    radius: float,
    step: float,
    beta: float,
    sigma: float,
    bounded: bool,
) -> None:
    best, worst = best_index(costs, violations), worst_index(costs, violations)  # step 1
    count = split(flies, best, worst, location, in_better)  # step 2
    levy, uniform = draws[0, :count], draws[1]
    fill_levy(rng, beta, sigma, levy, uniform[:count])
    fill_uniform(rng, uniform)
    flown = 0
    for fly in range(len(flies)):
        if in_better[fly]:
            _levy_flight(flies[fly], location, step, levy[flown], bounded)  # step 3
            flown += 1
        else:
            foa_move(flies[fly], location, radius, uniform[fly], bounded)  # step 4


@inline_kernel
def _levy_flight(x: Floats, b: Floats, step: float, levy: Floats, bounded: bool) -> None:
    """x' = b + step · (x - b) · L"""
    for axis in range(len(b)):
        moved = b[axis] + step * (x[axis] - b[axis]) * levy[axis]
        x[axis] = reflect(moved) if bounded else moved


@fast_kernel
def split(flies: Floats, best: int, worst: int, location: Floats, in_better: Bools) -> int:
    """Mark and count the flies that are strictly closer to the best fly than to the worst.

    A fly on the location is left out, as its flight would only score the location again.
    """
    count = 0
    for fly in range(len(flies)):
        to_best = to_worst = 0.0
        away = False
        for axis in range(len(location)):
            to_best += (flies[fly, axis] - flies[best, axis]) ** 2
            to_worst += (flies[fly, axis] - flies[worst, axis]) ** 2
            away |= flies[fly, axis] != location[axis]
        in_better[fly] = (to_best < to_worst) & away
        count += in_better[fly]
    return count
