"""The sequential sparse Bayesian solver, for classification and regression alike."""

import numpy as np

from swarmkit.compiled import fast_kernel
from swarmkit.rvm.posterior import Data, Model, Posterior, infer
from swarmkit.rvm.start import first_model, largest
from swarmkit.rvm.steps import PRUNE, prospects, take_steps

TOLERANCE = 0.1
_SHORTLIST = 16
_MANY_STEPS = 2000
_PRECISION = 0.02  # of the posterior mode, as a share of the tolerance
_AGE = 3  # rounds for which one scan of all candidates serves


def solve(data: Data, tolerance: float, model: Model | None = None) -> Posterior:
    """Raise the evidence until no single step gains more than `tolerance`."""
    model = first_model(data) if model is None else model
    rounds = 1 + 50_000_000 // data.design.size  # back to Python often enough to answer Ctrl-C
    while True:
        posterior, finished = _climb(data, model, tolerance, rounds)
        if finished:
            return posterior
        model = posterior.model


@fast_kernel
def _climb(data: Data, model: Model, tolerance: float, rounds: int) -> tuple[Posterior, bool]:
    """Each round takes many steps on the present approximation, then finds the true evidence.

    The steps' gains are only predictions. If the true evidence does not rise, the round is taken
    back and tried with fewer steps, and a column whose single step fails is barred until the model
    changes. So the evidence never cycles, and the climb ends.
    """
    posterior = infer(data, model, _PRECISION * tolerance)
    barred, gains = np.zeros(len(data.design), np.bool_), np.zeros(len(data.design))
    limit, age = _MANY_STEPS, _AGE - 1
    while rounds > 0:
        size = len(posterior.model.columns)
        if age >= _AGE:
            gains, age = prospects(data, posterior, tolerance), 0
        shortlist = largest(gains, min(4 * limit, max(_SHORTLIST, size // 2)))
        proposal, steps, last = take_steps(data, posterior, shortlist, barred, limit, tolerance)
        if steps == 0:
            if age > 0:
                age = _AGE
            elif len(shortlist) == 0:
                return posterior, True
            for j in shortlist:
                gains[j] = 0.0
            continue
        trial = infer(data, proposal, _PRECISION * tolerance)
        price = 0.5 * (1 + PRUNE) * (len(proposal.columns) - size)
        if trial.evidence - posterior.evidence > (0.1 + price) * tolerance:
            posterior, limit = trial, min(4 * limit, _MANY_STEPS)
            age, rounds = age + 1, rounds - 1
            barred[:] = False
            for j in proposal.columns:
                gains[j] = 0.0
        elif steps > 1:
            limit = max(steps // 4, 1)
        else:
            barred[last], gains[last] = True, 0.0
    return posterior, False
