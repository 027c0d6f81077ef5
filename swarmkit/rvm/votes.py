"""From the log-odds of each pair of classes to one probability for each class."""

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.exponential import exp
from swarmkit._core.linalg import cholesky, solve

METHODS = ("coupling", "sum")


def probabilities(log_odds: Floats, classes: int, method: str) -> Floats:
    """(rows, classes) from (pairs, rows), where positive log-odds favour a pair's later class.

    "sum" is the paper's vote, normalised: it ranks the classes, but never exceeds 2 / classes.
    "softmax" takes a row for each class instead.
    """
    if method == "softmax":
        odds = np.exp((log_odds - log_odds.max(axis=0)).clip(-700))
        return np.array((odds / odds.sum(axis=0)).T)
    if method == "sum" or classes == 2:
        return _summed(log_odds, classes)
    return _coupled(log_odds, classes)


@fast_kernel
def _shares(log_odds: float) -> tuple[float, float]:
    """The probabilities of a pair's earlier and later class."""
    odds = exp(-abs(log_odds))
    small, large = odds / (1 + odds), 1 / (1 + odds)
    return (small, large) if log_odds > 0 else (large, small)


@fast_kernel
def _summed(log_odds: Floats, classes: int) -> Floats:
    result, pair = np.zeros((log_odds.shape[1], classes)), 0
    for a in range(classes):
        for b in range(a + 1, classes):
            for row in range(len(result)):
                earlier, later = _shares(log_odds[pair, row])
                result[row, a] += earlier / len(log_odds)
                result[row, b] += later / len(log_odds)
            pair += 1
    return result


@fast_kernel
def _coupled(log_odds: Floats, classes: int) -> Floats:
    """Wu, Lin and Weng (2004), second method: minimise p'Qp subject to sum(p) = 1.

    The minimum is proportional to (Q + 11')⁻¹ 1, and that matrix is positive definite.
    """
    result, matrix = np.empty((log_odds.shape[1], classes)), np.empty((classes, classes))
    ones, zeros = np.ones(classes), np.zeros(classes)
    for row in range(len(result)):
        matrix[:], pair = 1.0, 0
        for a in range(classes):
            for b in range(a + 1, classes):
                earlier, later = _shares(log_odds[pair, row])
                matrix[a, a] += later * later
                matrix[b, b] += earlier * earlier
                matrix[b, a] -= earlier * later
                pair += 1
        cholesky(matrix, zeros)
        shares, total = solve(matrix, ones), 0.0
        for a in range(classes):
            shares[a] = max(shares[a], 1e-15)  # below this there is only rounding
            total += shares[a]
        for a in range(classes):
            result[row, a] = shares[a] / total
    return result
