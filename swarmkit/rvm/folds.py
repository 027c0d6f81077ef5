"""Cross-validation over widths, with all that does not depend on the width prepared once."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Basis, Kernel, Width
from swarmkit.rvm.limits import STORED_ROWS
from swarmkit.rvm.machine import Machine, run, train
from swarmkit.rvm.tasks import first_twins, plan


class Folds:
    """Fits each fold at a width. `targets` holds class numbers."""

    def __init__(
        self,
        features: Floats,
        targets: NDArray[Any],
        classes: int,
        splits: Iterable[tuple[Ints, Ints]],
        kernel: Kernel,
    ) -> None:
        self.features, self.kernel = features, kernel
        numbers, twins = np.arange(len(features)), first_twins(features)
        self.folds = [
            (plan(numbers[training], targets, classes, twins), numbers[test])
            for training, test in splits
        ]
        self._small = len(features) <= STORED_ROWS
        # Stored values are grouped by class, so that a pair of classes reads less memory.
        order = targets.argsort(kind="stable")
        self._grouped, self._places = features[order], order.argsort()
        keep = self._small and kernel.radial
        self._distances = kernel.distances(features, self._grouped) if keep else None

    def fit(self, width: Width) -> Iterator[tuple[Machine, Ints, Floats]]:
        """For each fold: its machine, its test rows, and the outputs on those."""
        basis = self._basis(width)
        for tasks, test in self.folds:
            machine = train(basis, tasks)
            parts = [test[start : start + 2048] for start in range(0, len(test), 2048)]
            outputs = [run(machine, *basis(machine.vectors, part)) for part in parts]
            yield machine, test, np.concatenate(outputs, axis=1)

    def _basis(self, width: Width) -> Basis:
        if not self._small:
            return self.kernel.between(self.features, self.features, width)
        if self._distances is None or isinstance(width, np.ndarray):
            values = self.kernel.values(self.features, self._grouped, width)
        else:
            values = self.kernel.of_distances(
                self._distances, width, np.empty_like(self._distances)
            )
        return lambda vectors, rows: (values, vectors, self._places[rows])
