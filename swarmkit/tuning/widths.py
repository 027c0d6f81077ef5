"""The search for a kernel width: its range, its first grid, and the choice at the end."""

from typing import Any

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer
from swarmkit.rvm.kernels import Kernel, Width
from swarmkit.search.minimize import minimize
from swarmkit.space.variables import Float
from swarmkit.tuning.trials import Trial, Trials

_BUDGET, _BUDGET_PER_FEATURE = 24, 20
_GRID = 16
_BATCH = 8  # fixed, so that the number of threads cannot change the search


def search_widths(
    trials: Trials,
    optimizer: str | Optimizer[Any],
    budget: int | None,
    width_range: tuple[float, float] | None,
    per_feature: bool,
    seed: int,
) -> tuple[Width, Trial, dict[str, Floats]]:
    """The best width, its trial, and all that were tried."""
    count = trials.features.shape[1] if per_feature else 1
    default = _BUDGET + per_feature * _BUDGET_PER_FEATURE * count
    budget = default if budget is None else checks.whole("budget", budget)
    if trials.kernel.form == "linear" and not per_feature:
        low = high = 1.0  # the ridge does what a width would
    elif width_range is not None:
        low, high = _checked(width_range)
    else:
        low, high = sensible_range(trials.turned, trials.kernel)
        low /= np.sqrt(count)  # a feature that matters alone has closer neighbours
    steps = min(_GRID, (2 * budget + 2) // 3)
    grid = low * (high / low) ** ((np.arange(steps) + 0.5) / steps)
    space, starts = [Float(low, high, log=True)] * count, np.outer(grid, np.ones(count))
    minimize(
        trials,
        space,
        optimizer,
        budget=budget,
        seed=seed,
        x0=starts,
        vectorized=True,
        batch=_BATCH,
        noisy=False,
    )
    widths, tried = np.array([*trials.tried]), [*trials.tried.values()]
    scores, losses = np.array([(trial.score, trial.loss) for trial in tried]).T
    best = np.lexsort((losses, -scores.clip(max=trials.as_good_as(np.fmax.reduce(scores)))))[0]
    if not np.isfinite(scores[best]):
        raise ValueError("no width got a finite score: the scorer fails on at least one fold")
    widths = widths if per_feature else widths[:, 0]
    return widths[best], tried[best], {"width": widths, "mean_test_score": scores}


def sensible_range(features: Floats, kernel: Kernel) -> tuple[float, float]:
    """Narrower than the gaps between rows, a kernel only memorises; far wider, it is flat."""
    typical = kernel.typical_width(features)
    if not kernel.radial:
        return typical / 4, typical * 4
    sample = features[:: -(-len(features) // 1000)]
    distances = kernel.distances(sample[:: -(-len(sample) // 100)], sample)
    nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    gap = float(np.sqrt(nearest) if kernel.form == "rbf" else nearest)
    return float(np.clip(0.75 * gap, typical / 32, typical / 2)), typical * 4


def _checked(width_range: Any) -> tuple[float, float]:
    ends = [checks.positive("width_range", end) for end in np.ravel(width_range)]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"width_range must be (low, high) with low <= high, not {width_range!r}")
    return ends[0], ends[1]
