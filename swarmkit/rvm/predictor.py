"""A trained machine with its vectors: all that prediction needs, and no scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Kernel, Width
from swarmkit.rvm.machine import Machine, run
from swarmkit.rvm.reach import Reach
from swarmkit.rvm.votes import probabilities


@dataclass(frozen=True, eq=False)
class Predictor:
    """`machine.vectors` points into `vectors`, which were the training rows at `places`.

    Attributes:
        whitening: A matrix that turns rows and vectors before the kernel sees them.
        is_pairwise: Whether a classifier has the log-odds of each pair of classes as its outputs,
            and not the log-probability of each class, up to a constant.
        reach: Widens a regressor's deviations away from the training rows.
    """

    kernel: Kernel
    width: Width
    vectors: Floats
    places: Ints
    machine: Machine
    whitening: Floats | None = None
    is_pairwise: bool = True
    reach: Reach | None = None

    @classmethod
    def of(
        cls,
        machine: Machine,
        features: Floats,
        kernel: Kernel,
        width: Width,
        whitening: Floats | None = None,
        *,
        is_pairwise: bool = True,
    ) -> Self:
        """Keep just those training rows that `machine` uses, each once."""
        places = np.array(sorted(set(machine.vectors.tolist())), dtype=np.int64)
        renumbered = machine._replace(vectors=places.searchsorted(machine.vectors))
        return cls(kernel, width, features[places], places, renumbered, whitening, is_pairwise)

    def probabilities(self, rows: Floats, classes: int, method: str = "coupling") -> Floats:
        """A classifier's (rows, classes) probabilities."""
        blocks = self._blocks(rows)
        method = method if self.is_pairwise else "softmax"
        return np.concatenate([probabilities(odds, classes, method) for _, odds in blocks])

    def means(self, rows: Floats) -> Floats:
        """A regressor's predictions."""
        return np.concatenate([outputs[0] for _, outputs in self._blocks(rows)])

    def means_and_deviations(self, rows: Floats) -> tuple[Floats, Floats]:
        """A regressor's predictions, and the standard deviation of a new measurement at each."""
        machine, factor = self.machine, self.machine.covariance_factor
        means, variances, done = [], [], 0
        for values, outputs in self._blocks(rows):
            variance = np.full(outputs.shape[1], machine.noise_std**2)
            if factor.size:
                variance += ((factor[:, :1] + factor[:, 1:] @ values[machine.vectors]) ** 2).sum(0)
            if self.reach:
                block = rows[done : done + len(variance)]
                variance += self.reach.variances(block, outputs[0], self._at_landmarks)
            means.append(outputs[0])
            variances.append(variance)
            done += len(variance)
        return np.concatenate(means), np.sqrt(np.concatenate(variances))

    @cached_property
    def _at_landmarks(self) -> Floats:
        assert self.reach
        return self.means(self.reach.landmarks)

    def _blocks(self, rows: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The kernel values and the outputs, for as many rows at a time as suit the cache."""
        machine, vectors = self.machine, self._turned(self.vectors)
        step = max(64, 100_000 // (len(self.vectors) + len(machine.intercepts) + rows.shape[1]))
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            if self.kernel.form == "precomputed":
                values = np.array(block.T[self.places], order="C")
            else:
                values = self.kernel.values(vectors, self._turned(block), self.width)
            yield values, run(machine, values, machine.vectors, np.arange(len(block)))

    def _turned(self, rows: Floats) -> Floats:
        return rows if self.whitening is None else rows @ self.whitening
