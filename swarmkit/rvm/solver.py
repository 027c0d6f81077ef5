"""The sequential sparse Bayesian solver, for classification and regression alike."""

import numpy as np

from swarmkit._core.arrays import Ints
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import largest
from swarmkit.rvm.posterior import Data, Model, Posterior, infer
from swarmkit.rvm.scan import Memory, new_memory, prospects, sparsities
from swarmkit.rvm.start import first_model
from swarmkit.rvm.steps import PRUNE, take_steps

# In log evidence. A classifier's evidence is approximate, and steps that gain less than this
# mostly fit noise: at 0.01, test accuracy and log-loss were worse. A regression's is exact.
CLASS_TOLERANCE, VALUE_TOLERANCE = 0.15, 0.02
_PRECISION = 0.001  # of the posterior mode, as a share of the tolerance
_SHORTLIST = 16
_SCAN_SERVES = 4  # rounds
_FALLS_ALLOWED = 8
_DEEPEST_FALL = 2.0  # for each column; deeper, the approximation has broken down, as at an outlier
_NO_MODEL = Model(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), 0.0)


def solve(data: Data, model: Model | None, tolerance: float | None) -> Posterior:
    """Raise the evidence until no single step gains more than `tolerance`."""
    model = model or _NO_MODEL
    tolerance = float(tolerance or (CLASS_TOLERANCE if data.classify else VALUE_TOLERANCE))
    memory, falls = new_memory(data), np.array([_FALLS_ALLOWED])
    scans = 1 + 10_000_000 // data.design.size  # back to Python often enough to answer Ctrl-C
    while True:
        posterior, finished = _climb(data, model, memory, falls, tolerance, scans)
        if finished:
            return posterior
        model = posterior.model


@fast_kernel
def _climb(
    data: Data, model: Model, memory: Memory, falls: Ints, tolerance: float, scans: int
) -> tuple[Posterior, bool]:
    """Each round takes many steps on the present approximation, then finds the new posterior.

    The steps' gains are only predictions. The first few small falls of the evidence are let pass,
    since the Laplace approximation flatters a loose prior. Any other round that does not raise it
    is taken back and tried with fewer steps, and a column whose single step fails is barred. So
    the climb cannot cycle.
    """
    model = model if len(model.columns) else first_model(data)
    posterior = infer(data, model, _PRECISION * tolerance)
    barred, sparsity = np.zeros(len(data.design), np.bool_), np.empty(len(data.design))
    sparsity[:] = np.inf  # the first round only prunes the start
    limit = most = 2 * len(data.design)  # steps in one round
    age, bars, stale_bars = _SCAN_SERVES - 1, False, False
    while scans > 0 or age < _SCAN_SERVES:
        size = len(posterior.model.columns)
        if age >= _SCAN_SERVES:
            sparsity, age, scans = sparsities(data, posterior, memory), 0, scans - 1
        gains = prospects(data, posterior, sparsity, barred)
        shortlist = largest(gains, min(4 * limit, max(_SHORTLIST, size // 2)))
        proposal, steps, latest = take_steps(data, posterior, shortlist, barred, limit, tolerance)
        if steps == 0:
            if age > 0 or stale_bars:  # look again, at the model as it is now
                age = _SCAN_SERVES
                if stale_bars:
                    barred[:] = bars = stale_bars = False
            elif len(shortlist) == 0 or gains[shortlist[-1]] <= tolerance:
                return posterior, True
            for j in shortlist:
                sparsity[j] = np.inf
            continue
        trial = infer(data, proposal, _PRECISION * tolerance)
        price = 0.5 * (1 + PRUNE) * (len(proposal.columns) - size)  # lets the pruning through
        rise = trial.evidence - posterior.evidence
        rose = rise > (0.1 + price) * tolerance
        if rose or (falls[0] > 0 and rise > -_DEEPEST_FALL * size):
            falls[0] -= not rose
            posterior, limit, stale_bars, age = trial, min(2 * limit, most), bars, age + 1
        elif steps > 1:
            limit = max(steps // 4, 1)
        else:
            barred[latest] = bars = True
    return posterior, False
