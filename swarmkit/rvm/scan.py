"""The scan of all candidates for those worth adding.

Their S costs candidates * rows * vectors but changes slowly, so it serves for several rounds. Their
Q is cheap and always fresh. The scan only draws up a shortlist: the step table has exact values.
"""

from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Bools, Floats
from swarmkit._core.compiled import fast_kernel
from swarmkit._core.linalg import dot, invert, padded, products
from swarmkit.rvm.posterior import Data, Posterior, weighted
from swarmkit.rvm.steps import worth
from swarmkit.rvm.table import ALIGNED


class Memory(NamedTuple):
    """The rows of Φ'Φ that a regression has needed so far. Its B is constant, so they last."""

    inner: Floats
    known: Bools


def new_memory(data: Data) -> Memory:
    """An empty memory."""
    size = 0 if data.classify else len(data.design)
    return Memory(np.empty((size, size)), np.zeros(size, np.bool_))


@fast_kernel
def sparsities(data: Data, posterior: Posterior, memory: Memory) -> Floats:
    """Each column's S = φ'Bφ - φ'BΦΣΦ'Bφ, or inf if that is lost in rounding."""
    design, columns = data.design, posterior.model.columns
    everything = np.arange(len(design))
    if data.classify:
        shared = products(design, everything, weighted(design, columns, posterior.curvature), False)
    else:
        shared = _recall(data, posterior, memory)
    explained = products(shared, everything, invert(posterior.factor, len(columns)), False)
    result = np.empty(len(design))
    for j in range(len(design)):
        column, whole = design[j], 0.0
        for i in range(len(column)):
            whole += column[i] * column[i] * posterior.curvature[i]
        s = whole - dot(explained[j], explained[j], explained.shape[1])
        result[j] = s if s > ALIGNED * whole else np.inf
    return result


@fast_kernel
def prospects(data: Data, posterior: Posterior, sparsity: Floats, barred: Bools) -> Floats:
    """What adding each column should gain, from its S and from Q = φ'(t - y)."""
    gains, residual = np.zeros(len(sparsity)), posterior.residual
    for j in range(len(gains)):
        if sparsity[j] < np.inf and not barred[j]:
            gains[j] = worth(sparsity[j], dot(data.design[j], residual, len(residual)), 0.0)
    for j in posterior.model.columns:
        gains[j] = 0.0
    return gains


@fast_kernel
def _recall(data: Data, posterior: Posterior, memory: Memory) -> Floats:
    """φ'BΦ for each candidate of a regression."""
    design, columns, beta = data.design, posterior.model.columns, 1 / posterior.model.noise
    new, count = np.empty(len(columns), np.int64), 0
    for j in columns:
        if not memory.known[j]:
            new[count], memory.known[j] = j, True
            count += 1
    if count:
        block = weighted(design, new[:count], data.weights)
        inner = products(design, np.arange(len(design)), block, False)
        for j in range(len(design)):
            for k in range(count):
                memory.inner[new[k], j] = inner[j, k]
    shared = np.zeros((len(design), padded(len(columns))))
    for j in range(len(design)):
        for k in range(len(columns)):
            shared[j, k] = beta * memory.inner[columns[k], j]
    return shared
