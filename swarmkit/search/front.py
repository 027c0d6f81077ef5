"""What a search for several goals returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import moocore
import numpy as np
from numpy.typing import ArrayLike

from swarmkit._core.arrays import Floats
from swarmkit.search.endings import Verdict
from swarmkit.search.frame import Row, columns_of, frame_of
from swarmkit.search.goals import FrontArchive
from swarmkit.search.result import Account, Reason, account_of, fault_of
from swarmkit.search.trials import Details
from swarmkit.space import Space

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_EXACT_WORK = 1e10  # points to the power of half the goals, up to which a hypervolume is exact


@dataclass(frozen=True, eq=False, repr=False)
class Front(Account):
    """The feasible points that no evaluated point beats, in the order of the first goal.

    The other attributes are those of a `Result`.

    Attributes:
        x: The points as the objective takes them: the rows of an array, or a list of dicts.
        fun: Their goals, as (points, goals). Under noise, means of draws that did not choose them.
        maximize: For each goal, whether more is better.
    """

    maximize: tuple[bool, ...]
    _values: Floats = field(repr=False)
    _space: Space = field(repr=False)
    _noise: float = field(repr=False)  # the deviation of one draw's signature

    def __len__(self) -> int:
        return len(self.fun)

    def __repr__(self) -> str:
        return f"<Front of {len(self)} points after {self.nfev} evaluations: {self.message}>"

    @property
    def brief(self) -> str:
        """The state of things, for a note on an error."""
        return f"The front of {self.nfev} evaluations so far has {len(self)} points"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each point: its variables, then `goal_0`, `goal_1`, ..."""
        pairs = zip(self._values.tolist(), self.fun.tolist(), strict=True)
        rows = [Row(x, (0.0, 0.0, Details(goals=goals)), 0) for x, goals in pairs]
        frame = frame_of(columns_of(self._space), rows)
        return frame.iloc[:, : self._space.dim + len(self.maximize) * bool(rows)]

    def hypervolume(self, reference: ArrayLike) -> float:
        """The volume of all that the front beats, and that beats the point `reference`.

        With many goals and points it is a close estimate, since the exact one would take hours.
        """
        if not len(self):
            return 0.0
        return hypervolume(self._costs, self._signs * self._per_goal("reference", reference))

    def pick(self, weights: ArrayLike = 1.0) -> tuple[Any, Floats]:
        """One point and its goals. A goal with more weight comes out nearer its best.

        It has the least weighted shortfall in its worst goal, each as a share of the front's range.
        """
        if not len(self):
            raise ValueError(f"the front is empty: {self.message}")
        weights = self._per_goal("weights", weights)
        if (weights < 0).any() or not weights.any():
            raise ValueError(f"weights are 0 or more, and not all 0: {weights.tolist()}")
        shortfalls = weights * self._shares
        row = np.lexsort((shortfalls.sum(axis=1), shortfalls.max(axis=1)))[0]
        return self.x[row], self.fun[row]

    def plot(self, axes: "Axes | None" = None, names: list[str] | None = None) -> "Axes":
        """A scatter for two goals, and parallel axes for more; on `axes`, or in a new figure."""
        from swarmkit.report.fronts import draw_front

        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.figure(layout="constrained").add_subplot()
        draw_front(axes, [(self.fun, {})], names)
        return axes

    @property
    def _signs(self) -> Floats:
        return np.where(self.maximize, -1.0, 1.0)

    @property
    def _costs(self) -> Floats:
        return np.array(self.fun * self._signs)

    @property
    def _shares(self) -> Floats:
        costs = self._costs - self._costs.min(axis=0)
        return np.array(costs / np.where(costs.any(axis=0), costs.max(axis=0), 1))

    def _per_goal(self, name: str, given: ArrayLike) -> Floats:
        numbers, goals = np.array(given, float), len(self.maximize)
        if numbers.shape not in ((), (goals,)) or not np.isfinite(numbers).all():
            raise ValueError(f"{name} needs a finite number for each of {goals} goals: {given!r}")
        return np.full(goals, numbers)


def hypervolume(costs: Floats, reference: Floats) -> float:
    """Of minimised goals."""
    costs = costs[(costs < reference).all(axis=1)]
    if not len(costs):
        return 0.0
    ranges = reference - costs.min(axis=0)
    shares = (costs - costs.min(axis=0)) / ranges  # or an estimate would depend on the units
    is_exact = len(reference) < 5 or len(costs) ** (len(reference) / 2) < _EXACT_WORK
    measure = moocore.hypervolume if is_exact else moocore.hv_approx
    return float(measure(shares, ref=1.0) * ranges.prod())


def front_of(
    archive: FrontArchive,
    space: Space,
    reason: Reason | None,
    seed: int,
    verdict: Verdict,
    remark: str,
    kept: list[Row] | None,
) -> Front:
    """The front, with its message."""
    values, costs = archive.front
    fault = "" if len(values) else fault_of(archive, verdict) or "no point stayed feasible"
    remarks = [remark, *verdict.remarks]
    if verdict.is_noisy and not verdict.draws:
        remarks.append("it is noisy, and fun holds the luckiest draws, not yet means")
    return Front(
        x=space.arguments(values),
        fun=costs * archive.signs[: archive.goals],
        **account_of(archive, space, reason, seed, fault, remarks, kept),
        maximize=tuple((archive.signs[: archive.goals] < 0).tolist()),
        _values=values,
        _space=space,
        _noise=verdict.noise,
    )
