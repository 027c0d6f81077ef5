"""The scan of all candidates for those worth adding: the one step whose cost grows with both."""

from typing import NamedTuple

import numpy as np

from swarmkit.arrays import Bools, Floats
from swarmkit.compiled import fast_kernel
from swarmkit.linalg import dot, invert, padded, products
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
def prospects(data: Data, posterior: Posterior, memory: Memory, barred: Bools) -> Floats:
    """What adding each column should gain, from S = φ'Bφ - φ'BΦΣΦ'Bφ and Q = φ'(t - y)."""
    design, columns = data.design, posterior.model.columns
    everything = np.arange(len(design))
    if data.classify:
        shared = products(design, everything, weighted(design, columns, posterior.curvature), False)
    else:
        shared = _recall(data, posterior, memory)
    explained = products(shared, everything, invert(posterior.factor, len(columns)), False)
    gains = np.zeros(len(design))
    for j in range(len(design)):
        column, whole, q = design[j], 0.0, 0.0
        for i in range(len(column)):
            whole += column[i] * column[i] * posterior.curvature[i]
            q += column[i] * posterior.residual[i]
        s = whole - dot(explained[j], explained[j], explained.shape[1])
        if s > ALIGNED * whole and not barred[j]:
            gains[j] = worth(s, q, 0.0)
    for j in columns:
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
        block = weighted(design, new[:count], np.ones(design.shape[1]))
        inner = products(design, np.arange(len(design)), block, False)
        for j in range(len(design)):
            for k in range(count):
                memory.inner[new[k], j] = inner[j, k]
    shared = np.zeros((len(design), padded(len(columns))))
    for j in range(len(design)):
        for k in range(len(columns)):
            shared[j, k] = beta * memory.inner[columns[k], j]
    return shared
