"""How far a row lies beyond the training rows, and how much doubt that adds to a regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.rvm.kernels import Kernel
from swarmkit.rvm.scaling import tamed
from swarmkit.rvm.tasks import spread_rows

_LANDMARKS = 256
_USUAL = 0.99  # the share of the landmarks that have a neighbour within the usual distance
_SLOPE = 1.5  # of an unseen trend, in deviations of the target for each deviation of a feature
_OWN_MOVE = 0.7  # so 95% bars reach past the case that the model's extrapolation is all wrong


@dataclass(frozen=True, eq=False)
class Reach:
    """Some training rows, and the deviation of the targets."""

    landmarks: Floats
    target_std: float

    @classmethod
    def of(cls, features: Floats, targets: Floats) -> Self:
        """With rows from all over the data."""
        return cls(features[spread_rows(features, _LANDMARKS)], float(targets.std()))

    def variances(self, rows: Floats, means: Floats, at_landmarks: Floats) -> Floats:
        """The doubt in the `means`: 0 within the usual distance of a landmark, then growing.

        It is what a trend could add, and a share of how far the model has moved from the landmark.
        """
        scale, usual = self._geometry
        squares = self._squares(rows / scale)
        gaps = np.sqrt((squares.min(axis=0) - usual**2).clip(0, 1e200))
        # Among many features, distances are long while each feature has moved little.
        variances: Floats = (_SLOPE * self.target_std / max(usual / 2, 1.0) * gaps) ** 2
        far = np.flatnonzero(gaps)
        moves = (means[far] - at_landmarks[squares[:, far].argmin(axis=0)]).clip(-1e150, 1e150)
        variances[far] += (_OWN_MOVE * (gaps[far] / (gaps[far] + usual)) * moves) ** 2
        return variances

    def farthest_features(self, rows: Floats) -> Ints:
        """For each row, the feature in which it differs most from the nearest landmark."""
        scale = self._geometry[0]
        nearest = self.landmarks[self._squares(rows / scale).argmin(axis=0)]
        return np.array((abs(rows - nearest) / scale).argmax(axis=1))

    def _squares(self, rows: Floats, scale: Floats | None = None) -> Floats:
        return Kernel().distances(
            self.landmarks / (self._geometry[0] if scale is None else scale), rows
        )

    @cached_property
    def _geometry(self) -> tuple[Floats, float]:
        """Each feature's deviation, and in those units the usual distance."""
        scale = tamed(self.landmarks).std(axis=0)
        scale = np.where(scale > 1e-12 * abs(self.landmarks[0]), scale, np.inf)
        squares = self._squares(self.landmarks / scale, scale)
        np.fill_diagonal(squares, np.inf if len(squares) > 1 else 0.0)
        return scale, float(np.sqrt(np.quantile(squares.min(axis=0), _USUAL, method="lower")))
