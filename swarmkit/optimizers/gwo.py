"""The Grey Wolf Optimizer (Mirjalili, Mirjalili and Lewis 2014, Adv. Eng. Software 69:46)."""

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.pack import Hunt, Pack
from swarmkit.optimizers.rng import Rng, fill_uniform


class GWO(Hunt):
    """Each wolf moves to the mean of three steps: about alpha, beta and delta, the best so far.

    It is a baseline, and does far better when the optimum is at the origin.

    Attributes:
        population: The number of wolves.
    """

    def _move(self, pack: Pack, a: float) -> None:
        _encircle(pack.rng, pack.draws, pack.positions, pack.leaders, pack.bounds, a)


@light_kernel
def _encircle(
    rng: Rng, r: Floats, wolves: Floats, leaders: Floats, bounds: Floats, a: float
) -> None:
    for wolf in range(len(wolves)):
        fill_uniform(rng, r)
        for axis in range(wolves.shape[1]):
            X, total = wolves[wolf, axis], 0.0
            for leader in range(3):
                A, C = 2 * a * r[leader, axis] - a, 2 * r[3 + leader, axis]  # (3.3), (3.4)
                D = abs(C * leaders[leader, axis] - X)  # (3.5)
                total += leaders[leader, axis] - A * D  # (3.6)
            wolves[wolf, axis] = min(max(total / 3, bounds[0, axis]), bounds[1, axis])  # (3.7)
