"""The local method: a trust region on quadratic models of the cost, constraints and residuals.

Each round fits the model to the nearest points, and evaluates the best step on it. After a step
fails, the model is first made sure by probes, and only then does the region shrink. Its points lie
as far apart as its radius, so it needs no exact digits, and it takes the shape of the model, so
that narrow valleys look round.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.optimizers.auto.ellipsoid import Ellipsoid
from swarmkit.optimizers.auto.evidence import Evidence, Point, point_at
from swarmkit.optimizers.auto.landscape import Landscape
from swarmkit.optimizers.auto.model import VAGUE, Doubts, Model
from swarmkit.optimizers.base import Problem, Scored
from swarmkit.optimizers.rng import Rng, fill_normal

_LEAST_RADIUS, _MOST_RADIUS = 1e-10, 0.5
_POOL, _WIDE_POOL, _MOST_POINTS = 1.5, 2.2, 140  # in a fit, for each coefficient of a quadratic
_MEMORY = 0.85  # the share of the last Hessian that is the next one's prior
_SURE = 1.5  # a slope with less variance than this is not to blame for a failed step
_POOR, _GOOD = 0.04, 0.7  # shares of the predicted gain
_SHRINK, _GROW, _SHORT = 0.85, 2.4, 5.0
_PROBE = 0.6  # radii
_RESHAPING, _WITH_LIMITS = 0.2, 0.3
_PATIENCE, _CATCHING_UP = 8, 0.02  # evaluations for each variable; a share of the rival's lead
# In a batch, several steps are tried at once, so each round can conclude more.
_RADII, _POINTS_PER_STEP = (1, 0.5, 2, 0.25, 4), 10
_BATCH_SHRINK, _BATCH_FOLLOW, _BATCH_PROBE, _BATCH_RESHAPING = 0.4, 1.5, 0.9, 2.0
# Under noise, the centre is evaluated again now and then, which measures the noise.
_REPEAT_EVERY, _BLURRED, _NOISY_GROW = 8, 0.05, 1.2


class Step(NamedTuple):
    """A step that is being evaluated: from where, how far in radii, and what it should gain."""

    start: Point
    length: float
    radius: float
    gain: float


class Region:
    """One descent. It is `done` when it has converged or stalled, or cannot catch up with `rival`.

    Args:
        seen: Points to begin with. The first is the centre.
        axes: The variables that it may move.
    """

    def __init__(
        self,
        rng: Rng,
        problem: Problem,
        seen: Sequence[Point],
        axes: Ints,
        radius: float,
        rival: float = math.inf,
    ) -> None:
        self.done = self.converged = False
        self._rng, self._problem, self._rival = rng, problem, rival
        self._ball = Ellipsoid(problem, axes, radius)
        self._hessian = np.zeros((len(axes), len(axes)))  # in the unit cube
        self._begin(seen)
        self._origin = self.centre.x
        self._opening = [(place, side) for side in (1, -1) for place in range(len(axes))]
        self._steps: dict[bytes, Step] = {}
        self._reshaping: Floats | None = None
        self._shrink = 0.0  # what to multiply the radius by, once the model is sure
        self._probes = self._since_repeat = 0
        self._is_fresh, self._promise = True, math.inf
        self._blur, self._noise = 0.01 * problem.noisy, 0.0
        span = _PATIENCE * len(axes) + 4 + 2 * problem.batch
        self._trail = deque[tuple[float, float, float]](maxlen=int(span))

    def ask(self, count: int) -> Floats:
        """Steps on the model, and probes that improve it."""
        count = min(count, max(self._size // 2, 4))
        if self._opening:
            return self._open(count)
        if self._blur and self._since_repeat >= _REPEAT_EVERY * count:
            self._since_repeat = 0
            return self.centre.x[None]
        landscape, doubts = self._survey()
        is_unsure = doubts.variances[0] > (_SURE if self._shrink else VAGUE / 10)
        if self._shrink and (count > 1 or not is_unsure):
            self._resize(self._ball.radius * self._shrink)
            landscape, doubts = self._survey()
        elif is_unsure or (self._promise < self._noise and not self._probes):
            return self._probe(landscape, doubts, max(count, len(self._ball.axes) // 12), None)
        points = self._step(landscape, _RADII[: 1 + int(count // _POINTS_PER_STEP)])
        if len(points) < count:
            ahead = self._ball.steps(self.centre.x, points[0]) if points else None
            points += [*self._probe(landscape, doubts, count - len(points), ahead)]
        return np.array(points)

    def learn(self, scored: Scored) -> None:
        """Move to the best point, and change the region by how well the steps were predicted."""
        results = []
        for row in range(len(scored.costs)):
            point = point_at(scored, row, self._problem.tolerance)
            if point.is_usable and len(point.outputs) > len(self.centre.outputs) == 1:
                self._begin([point])  # the centre was known by its cost alone
            is_kept, self._since_repeat = self._evidence.add(point), self._since_repeat + 1
            if step := self._steps.pop(_key(point.x), None):
                gain = self._merit(step.start) - self._merit(point) if is_kept else -math.inf
                results.append((gain, step))
            elif not is_kept or self._probes > 2 * len(self._ball.axes):  # probing leads nowhere
                self._resize(self._ball.radius * _SHRINK ** (1 / len(scored.costs)), self._shrink)
            if is_kept:
                self._consider(point, self._noise if step else -self._noise)
            self._trail.append((*self.centre.score, self._ball.radius))
        if results:
            self._judge(*max(results, key=lambda result: result[0]), len(results) > 1)
        self._is_fresh = True
        self._review()

    @property
    def _size(self) -> int:
        n, is_wide = len(self._ball.axes), self._problem.noisy or self._problem.batch > 2
        coefficients = (n + 1) * (n + 2) / 2
        return int(max(min((_WIDE_POOL if is_wide else _POOL) * coefficients, _MOST_POINTS), 3 * n))

    def _begin(self, seen: Sequence[Point]) -> None:
        self.centre, self._evidence = seen[0], Evidence(seen[0], 4 * self._size)
        for point in seen[3 * self._size :: -1]:
            self._evidence.add(point)
        self._prices, self._weights, self._margins = np.zeros((3, self.centre.shape.limits))
        self._steps = {}

    def _open(self, count: int) -> Floats:
        """A move to each side along each axis. Taken one by one, they follow the best point."""
        ball = self._ball
        count = max(count, len(ball.axes)) if count > 1 else 1
        moves, self._opening = self._opening[:count], self._opening[count:]
        points = np.tile(self.centre.x, (len(moves), 1))
        for x, (place, side) in zip(points, moves, strict=True):
            axis, start = ball.axes[place], self._origin[ball.axes[place]]
            has_moved = abs(x[axis] - start) > ball.cells[place] / 2
            shift = ball.radius * ball.shape[place, place] * (1 if start < 0.5 else -1)
            shift *= 1 if has_moved else side
            x[axis] += shift if 0 <= x[axis] + shift <= 1 else (-0.5 if has_moved else -2) * shift
        return ball.snapped(points)

    def _survey(self) -> tuple[Landscape, Doubts]:
        """Fit the model to the nearest points."""
        centre, ball, evidence = self.centre, self._ball, self._evidence
        steps = ball.steps(centre.x, evidence.x)
        distances = np.einsum("ij,ij->i", steps, steps) * ~ball.are_apart(centre.x, evidence.x)
        rows = distances.argsort(kind="stable")
        rows = rows[distances[rows] > 1e-18][: self._size]
        model = Model(steps[rows], evidence.outputs[rows] - centre.outputs, self._blur)
        if self._noise and len(rows) > len(ball.axes) + 2:
            wanted = min(self._noise / (model.amplitude() + 1e-200), 1e3) ** 2
            self._blur = min(max(math.sqrt(self._blur * wanted), 1e-8), 1e3)
        scale, inverse = ball.radius * ball.shape, ball.inverse / ball.radius
        prior, room = _MEMORY * scale.T @ self._hessian @ scale, ball.room(centre.x)
        landscape = Landscape(
            model, centre, self._prices, prior, scale, room, self._problem.tolerance
        )
        self._hessian = inverse.T @ landscape.curvature @ inverse
        return landscape, model.doubts()

    def _step(self, landscape: Landscape, radii: Sequence[float]) -> list[Floats]:
        """For each radius the best step, unless it promises nothing or is already under way."""
        ball, centre, points = self._ball, self.centre, []
        for radius in radii if self._is_fresh else ():
            u, prices = landscape.best_step(radius)
            x = (
                self._rounded(landscape, u, radius)
                if ball.has_integers
                else ball.point(centre.x, u)
            )
            predicted = landscape.predict(u := ball.steps(centre.x, x))
            if radius == 1:
                self._margins = landscape.margins
                self._prices, self._weights = landscape.reprice(prices, self._weights, predicted)
            gain = self._merit(centre) - self._merit(centre._replace(outputs=predicted))
            length, others = math.hypot(*u), (ball.steps(x, np.frombuffer(k)) for k in self._steps)
            if not (gain > 1e-15 * abs(predicted[0]) and length > 1e-6):
                idle = _SHRINK if ball.has_integers or self._blur else 0.1
                self._shrink = self._shrink or idle * (radius == 1)
            elif all(math.hypot(*other) > 0.2 * length for other in others):
                self._steps[_key(x)] = Step(centre, length, ball.radius, gain)
                self._promise, self._probes = gain, 0
                points.append(x)
        if points and len(landscape.model.steps) >= 2 * len(ball.axes):
            rate = _RESHAPING * (_WITH_LIMITS if len(self._prices) else 1)
            self._reshaping = landscape.rounding(rate * (_BATCH_RESHAPING if radii[1:] else 1))
        self._is_fresh &= not points
        return points

    def _rounded(self, landscape: Landscape, u: Floats, radius: float) -> Floats:
        """The best of a few ways to round a step's integers, each with the floats solved again."""
        ball, centre, pushes = self._ball, self.centre, self._normal(4)
        pushes[0] = 0
        ways = {_key(x := ball.point(centre.x, u, 0.3 * push)): x for push in pushes}.values()
        held = [
            landscape.with_held(ball.cells > 0, (x - centre.x)[ball.axes], radius) for x in ways
        ]
        points = [ball.point(centre.x, u) for u in held]
        outputs = [landscape.predict(ball.steps(centre.x, x)) for x in points]
        return points[np.argmin([self._merit(centre._replace(outputs=y)) for y in outputs])]

    def _probe(
        self, landscape: Landscape, doubts: Doubts, count: int, ahead: Floats | None
    ) -> Floats:
        """Points in the directions of most doubt or, `ahead` of a step, all around its end."""
        ball, centre, draws = self._ball, self.centre.x, self._normal(count)
        if ahead is None and doubts.variances[0] > 0:
            shares = (doubts.variances.clip(0) / doubts.variances[0]) ** (2 if count == 1 else 0.25)
            draws = draws * shares @ doubts.directions
        reach = _PROBE if ahead is None else _BATCH_PROBE * max(math.hypot(*ahead), 0.1)
        base, points = np.zeros(len(ball.axes)) if ahead is None else ahead, []
        for u in draws * (reach / np.linalg.norm(draws, axis=1, keepdims=True)):
            u = -u if count == 1 and landscape.slope @ u > 0 else u
            push = 0.3 * np.sign(ball.shape @ u) if ball.has_integers else 0.0
            x = ball.point(centre, base + u, push)
            gone = (ball.steps(centre, x) - base) @ u
            if gone < 0.7 * reach**2:  # a wall is in the way
                other = ball.point(centre, base - u, -push)
                x = other if abs(gone) < 0.7 * abs((ball.steps(centre, other) - base) @ u) else x
            points.append(x)
        self._probes += 1
        return np.array(points)

    def _normal(self, count: int) -> Floats:
        fill_normal(self._rng, draws := np.empty((count, len(self._ball.axes))))
        return draws

    def _merit(self, point: Point) -> float:
        """The cost, with a charge for each limit that is not met with a margin."""
        if not len(self._weights):
            return point.outputs.item(0)
        limits = point.outputs[1 : 1 + len(self._weights)] + self._margins
        return point.outputs.item(0) + float(self._weights @ np.maximum(limits, 0.0))

    def _consider(self, point: Point, allowance: float) -> None:
        """Move the centre to a better point. Under noise, a step gets the benefit of the doubt."""
        centre = self.centre
        if self._blur and abs(point.x - centre.x).max() < 1e-12:
            gap = 1.3 * abs(point.outputs[0] - centre.outputs[0]) + 1e-200
            self._noise = (self._noise or gap) ** 0.7 * gap**0.3
            self.centre = point._replace(outputs=(point.outputs + centre.outputs) / 2)
        elif len(self._weights) and not self._weights.any():  # no step has priced the limits yet
            self.centre = point if point.score < centre.score else centre
        elif self._merit(point) < self._merit(centre) + allowance:
            self.centre = point

    def _judge(self, gain: float, step: Step, is_batch: bool) -> None:
        ball, reshaping, self._reshaping = self._ball, self._reshaping, None
        if reshaping is not None and len(reshaping) == len(ball.axes):
            ball.reshape(reshaping)
        if self._blur > _BLURRED:  # the noise drowns what the region holds
            self._resize(min(ball.radius * _NOISY_GROW, _MOST_RADIUS))
        elif gain < _POOR * step.gain - self._noise:
            wanted = step.radius * min(
                max(step.length, 0.1), _BATCH_SHRINK if is_batch else _SHRINK
            )
            self._shrink = wanted / ball.radius * (wanted < ball.radius)
        elif gain > _GOOD * step.gain and step.length > 0.7:
            self._resize(min(step.radius * _GROW * max(step.length, 1), _MOST_RADIUS))
        elif is_batch or step.length < 1 / _SHORT:
            follows = (_BATCH_FOLLOW if is_batch else _SHORT) * step.length
            self._resize(min(step.radius * max(follows, 0.1), _MOST_RADIUS))

    def _resize(self, radius: float, shrink: float = 0.0) -> None:
        ball = self._ball
        ball.radius, self._shrink, self._probes = max(radius, _LEAST_RADIUS), shrink, 0
        if ball.has_integers and not self._opening:
            is_free = ball.hold_integers()
            self.done |= not is_free.any()
            self._hessian = (
                self._hessian[np.ix_(is_free, is_free)] if is_free.any() else self._hessian
            )
        if radius < _LEAST_RADIUS:
            self.done = self.converged = True

    def _review(self) -> None:
        """End a run whose region has shrunk while it gained next to nothing."""
        if len(self._trail) != self._trail.maxlen or self._blur:
            return
        (violation, cost), (earlier_violation, earlier, radius) = self.centre.score, self._trail[0]
        if self._ball.radius >= radius:
            return
        if violation > 0:
            self.done |= abs(earlier_violation - violation) < 0.01 * violation
        elif abs(earlier - cost) <= max(1e-12 * abs(cost), _CATCHING_UP * (cost - self._rival)):
            self.done = self.converged = True


def _key(x: Floats) -> bytes:
    """The same for a point that has been through the driver, or through a warp and back."""
    return (x.round(12) + 0.0).tobytes()
