"""What a fitted model says about where to go: its Lagrangian, its best step, and a step's merit."""

# NumPy's arithmetic is often typed as Any.
# mypy: disable-error-code="no-any-return"

import numpy as np

from swarmkit._core.arrays import Bools, Floats
from swarmkit.optimizers.auto.evidence import Point
from swarmkit.optimizers.auto.model import Model
from swarmkit.optimizers.auto.step import best_step

_MARGIN = 1e-3  # of a limit's change across the region. Steps aim that far inside it.
_CORRECTIONS = 2
_LEAST_WEIGHT = 0.3  # of a violation, against the cost's own slope
_FLAT_SLOPE, _FLAT_BEND = 0.06, 1e-3  # curvature under these shares does not shape the region


class Landscape:
    """The model around `centre`, in units of the trust region.

    Args:
        prices: The limits' multipliers, as of the last step.
        prior: The Lagrangian's last Hessian.
        scale: Turns a step into a move in the unit cube.
        room: How far each variable can rise, and then fall.

    Attributes:
        curvature: What was fitted of the Hessian, for the next `prior`.
    """

    def __init__(
        self,
        model: Model,
        centre: Point,
        prices: Floats,
        prior: Floats,
        scale: Floats,
        room: Floats,
        tolerance: float,
    ) -> None:
        self.model, self._centre, self._prices, self._scale = model, centre, prices, scale
        self._limits, self._residuals = slice(1, 1 + len(prices)), slice(1 + len(prices), None)
        self._room, self._jacobian = room, model.slopes[:, self._residuals]
        self._normals = model.slopes[:, self._limits].T
        changes = model.changes[:, self._limits] @ prices
        if centre.shape.residuals:  # Gauss and Newton's Hessian
            self.curvature = model.quadratic(changes, prior)[1]
            self.slope = 2 * self._jacobian @ centre.outputs[self._residuals]
            self._hessian = self.curvature + 2 * self._jacobian @ self._jacobian.T
        else:
            slope, self.curvature = model.quadratic(model.changes[:, 0] + changes, prior)
            self.slope, self._hessian = slope - prices @ self._normals, self.curvature
        self._steepness = np.linalg.norm(self._normals, axis=1) + 1e-100
        self.margins = _MARGIN * self._steepness
        sides = slice(len(prices) - 2 * centre.shape.equalities, None)
        self.margins[sides] = self.margins[sides].clip(max=0.9 * tolerance)
        self._bends, self._basis = np.linalg.eigh(self._hessian)
        if self._bends[0] < 0 and prices.any():
            # Only the curvature along the active limits matters, so across them it is raised.
            across = (self._normals / self._steepness[:, None])[prices > 0]
            raised = self._hessian - 10 * self._bends[0] * across.T @ across
            self._bends, self._basis = np.linalg.eigh(raised)

    def best_step(
        self, radius: float, room: Floats | None = None, start: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The step and the limits' multipliers, corrected for how limits and residuals bend."""
        room = self._room if room is None else room
        rows = np.concatenate([self._normals, self._scale, -self._scale]) @ self._basis
        outputs, slope, first = self._centre.outputs, self.slope, None
        limits = outputs[self._limits] + self.margins
        if start is not None:
            slope, limits = slope + self._hessian @ start, limits + self._normals @ start
        bent_slope, bent_limits = slope, limits
        for _ in range(1 + _CORRECTIONS * (len(outputs) > 1)):
            allowed = np.concatenate([-bent_limits, room])
            z, prices = best_step(
                bent_slope @ self._basis, self._bends, rows, allowed, len(limits), float(radius)
            )
            found = self._basis @ z + (0 if start is None else start), prices[: len(limits)]
            first = first or found
            if np.linalg.norm(found[0] - first[0]) > 0.5 * np.linalg.norm(first[0]):
                return first
            if len(outputs) > 1:
                bend = self.model.bend(found[0])
                bent_slope = slope + 2 * self._jacobian @ bend[self._residuals]
                bent_limits = limits + bend[self._limits]
        return found

    def with_held(self, held: Bools, move: Floats, radius: float) -> Floats:
        """The best step that makes exactly `move` in the held variables."""
        start = np.linalg.lstsq(self._scale[held], move[held])[0].astype(float)
        if held.all():
            return start
        moved = np.tile(held, 2)
        shift = self._scale @ start
        room = np.where(moved, 0.0, (self._room - np.append(shift, -shift)).clip(0))
        return self.best_step(radius, room, start)[0]

    def predict(self, u: Floats) -> Floats:
        """The outputs after a step."""
        outputs = self._centre.outputs
        cost = outputs[0] + self.slope @ u + 0.5 * u @ self._hessian @ u
        if len(outputs) == 1:
            return np.array([cost])
        bend = self.model.bend(u)
        predicted = outputs + u @ self.model.slopes + bend
        predicted[0] = cost - self._prices @ bend[self._limits]
        if self._centre.shape.residuals:
            squares = np.square(predicted[self._residuals]).sum()
            predicted[0] = squares if squares < outputs[0] else predicted[0]
        return predicted

    def reprice(self, prices: Floats, weights: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        """The next multipliers, and weights of the violations under which the step gains."""
        if not len(prices):
            return prices, weights
        now, then = (
            (y[self._limits] + self.margins).clip(0) for y in (self._centre.outputs, predicted)
        )
        size = np.linalg.norm(self.slope) + 1e-3 * abs(self._bends).max() + 1e-50
        fair = size / np.maximum(self._steepness, 1e-6 * abs(self._centre.outputs[self._limits]))
        prices = np.minimum(prices, 1e3 * fair)
        weights = np.max(
            [1.5 * prices, 0.5 * weights + 0.75 * prices, _LEAST_WEIGHT * fair], axis=0
        )
        relief, rise = 0.7 * weights @ (now - then), predicted[0] - self._centre.outputs[0]
        if 0 < relief < rise:
            weights *= min(rise / relief, 1e3)
        return np.minimum(prices, 30 * fair), weights.clip(max=1e150)

    def rounding(self, rate: float) -> Floats:
        """A change of the region's shape, at constant volume, that makes the model rounder."""
        bends = abs(self._bends)
        slope = np.linalg.norm(self.slope + self._prices @ self._normals)
        logs = np.log(bends + _FLAT_SLOPE * slope + _FLAT_BEND * bends.max() + 1e-300)
        return (self._basis * np.exp(-0.5 * rate * (logs - logs.mean()))) @ self._basis.T
