"""What a search for several goals remembers: the feasible points that no other beats."""

import math
from typing import Any

import moocore
import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Bools, Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.archive import Archive
from swarmkit.search.endings import Errands, Verdict
from swarmkit.search.noise import Noise
from swarmkit.search.trials import PENDING, Trials, signature
from swarmkit.space import Space

MOST_GOALS, MOST_POINTS = 20, 10_000
_STARTS = 100  # how many points of the front a new segment starts from
_DRAWS = 4  # of each point, under noise


def check_front(optimizer: Optimizer[Any], target: float | None) -> None:
    """Refuse what has no meaning with several goals."""
    if not optimizer.takes_goals:
        name = type(optimizer).__name__
        raise ValueError(f'{name} cannot take several goals: use "auto" or "nsga2"')
    if target is not None:
        raise ValueError("a front has no target: stop it by budget, patience or callback")


class FrontArchive(Archive):
    """Its cost is the goals' `signature`, which tells failures and noise, and nothing else.

    New points wait in a heap until they outnumber the front, so each costs little.

    Attributes:
        goals: How many there are; 0 until an evaluation has shown it.
        signs: For each goal, 1 to minimise it and -1 to maximise it.
        is_eager: Whether `improved` is kept true after each batch.
        means: Under noise, the rows that were measured again at the end.
    """

    def __init__(self, dim: int, goals: int | None, maximize: Any, is_eager: bool) -> None:
        super().__init__(dim, 1.0)
        wishes = np.array(maximize)
        if wishes.dtype != bool or wishes.ndim > 1:
            raise TypeError(f"maximize is True, False or a list with one a goal, not {maximize!r}")
        if wishes.ndim and goals not in (None, len(wishes)):
            raise ValueError(f"there are {goals} goals, but maximize has {len(wishes)} entries")
        self.goals, self.signs, self.is_eager = 0, np.atleast_1d(1.0 - 2 * wishes), is_eager
        self.direction = f"goals, with maximize={wishes.tolist() if wishes.any() else False}"
        self.means: Floats | None = None
        self._dim, self._count, self._sifted, self._cell = dim, 0, 0, 1 / MOST_POINTS
        self._rows = np.empty((0, dim + 1))  # the values, the evaluation's number, and the goals
        if (goals := len(wishes) if wishes.ndim else goals) is not None:
            self._set_goals(checks.whole("goals", goals))

    @property
    def standing(self) -> str:
        """A few words for a progress bar, whose thread may read them at any time."""
        return f"{self.goals} goals"

    @property
    def front(self) -> tuple[Floats, Floats]:
        """The values and the minimised goals, in the order of the first goal."""
        self._sift()
        rows = self._rows[: self._count] if self.means is None else self.means
        rows = rows[rows[:, self._dim + 1].argsort()] if len(rows) else rows
        return rows[:, : self._dim], rows[:, self._dim + 1 :]

    def check(self, trials: Trials) -> None:
        """Raise if they have another number of goals."""
        self._goals_of(trials)

    def costs_of(self, trials: Trials) -> Floats:
        """The goals as an algorithm is told them: minimised, and all +inf where one failed."""
        costs: Floats = self._goals_of(trials) * self.signs
        if self.failures:
            costs[trials.costs == math.inf] = math.inf
        return costs

    def add(self, trials: Trials) -> bool:
        """Count the finished rows, and return whether that was all of them."""
        goals, size, improved = self._goals_of(trials), len(trials.costs), self.improved
        if self._count + size > len(self._rows):
            self._sift()
            improved, wanted = self.improved, max(3 * self._count, 2000) + size
            if wanted > len(self._rows):
                kept, self._rows = self._rows, np.empty((2 * wanted, self._rows.shape[1]))
                self._rows[: self._count] = kept[: self._count]
        self._count = _heap(
            trials.values, goals, self.signs, trials.costs, trials.violations,
            self._rows, self._count, self.nfev,
        )  # fmt: skip
        is_finished = super().add(trials)
        if self._count:  # until then, a smaller violation is a gain
            self.improved = improved
        if self.is_eager:
            self._sift()
        return is_finished

    def add_known(self, trials: Trials) -> None:
        """Before any evaluation, take in points whose scores cost nothing."""
        super().add_known(trials)
        self._rows[: self._count, self._dim] = 0

    def leaders(self) -> Trials:
        """Points from all along the front."""
        values, costs = self.front
        chosen = evenly(costs, _STARTS)[0]
        trials = Trials(values[chosen])
        trials.goals = costs[chosen] * self.signs
        trials.costs, trials.violations = np.zeros((2, len(chosen)))
        return trials

    def settle(self, values: Floats, costs: Floats) -> None:
        """Make the front of these measured points."""
        rows = np.column_stack([values, np.zeros(len(values)), costs])
        self.means = rows[_unbeaten(costs)]

    def _set_goals(self, count: int) -> None:
        if checks.within_limit("goals", count, MOST_GOALS) < 2:
            raise ValueError(
                "a front needs two or more goals, which a Command gives by its read=. "
                "For one, call sk.minimize"
            )
        self.goals, self.signs = count, self.signs * np.ones(count)
        self._rows = np.empty((0, self._dim + 1 + count))

    def _goals_of(self, trials: Trials) -> Floats:
        """In the user's signs. A row without any is NaN."""
        if trials.goals is not None and not trials.details and trials.goals.shape[1] == self.goals:
            return trials.goals  # type: ignore[no-any-return]
        given = {row: each.goals for row, each in enumerate(trials.details or ()) if each.goals}
        counts = {
            *map(len, given.values()),
            *([] if trials.goals is None else trials.goals.shape[1:]),
        }
        for count in counts - {self.goals}:
            if self.goals:
                raise ValueError(f"there are {self.goals} goals, but the function gave {count}")
            self._set_goals(count)
        if trials.goals is None:
            trials.goals = np.full((len(trials.costs), self.goals), np.nan)
        if given:
            trials.goals[[*given]] = [*given.values()]
        return trials.goals  # type: ignore[no-any-return]

    def _sift(self) -> None:
        if self._count > self._sifted:
            rows = self._rows[: self._count]
            rows = rows[_unbeaten(rows[:, self._dim + 1 :])]
            self.improved = int(rows[:, self._dim].max())
            if len(rows) > MOST_POINTS:
                kept, self._cell = evenly(rows[:, self._dim + 1 :], MOST_POINTS, self._cell)
                rows = rows[kept]
            self._rows[: len(rows)], self._count, self._sifted = rows, len(rows), len(rows)


def _unbeaten(costs: Floats) -> Bools:
    return moocore.is_nondominated(costs) if len(costs) else np.zeros(0, bool)


def evenly(costs: Floats, most: int, cell: float = 0.0) -> tuple[Ints, float]:
    """At most `most` rows: the best in each goal, and the first in each cell of a grid.

    Also returns the cells' width, as a share of each range, for the next call to begin with.
    """
    kept, cell = np.arange(len(costs)), cell or 0.5 / most
    while len(kept) > most:
        places = (costs - costs.min(axis=0)) / (np.ptp(costs, axis=0) * cell + 1e-300)
        cells = places.astype(np.int64) @ np.cumprod(np.full(costs.shape[1], 1_000_003))
        kept = np.union1d(np.unique(cells, return_index=True)[1], costs.argmin(axis=0)[:most])
        kept = kept[:most] if cell > 1 else kept
        cell *= 1.1 if len(kept) > most else 1.0
    return kept, cell


@light_kernel
def _heap(
    values: Floats,
    goals: Floats,
    signs: Floats,
    costs: Floats,
    violations: Floats,
    rows: Floats,
    count: int,
    nfev: int,
) -> int:
    """Write each finished row's cost, add the feasible ones to `rows`, and return their count."""
    dim = values.shape[1]
    for row in range(len(costs)):
        if violations[row] == PENDING:
            continue
        costs[row], nfev = signature(goals[row]), nfev + 1
        if violations[row] == 0 and math.isfinite(costs[row]):
            for goal in range(goals.shape[1]):
                rows[count, dim + 1 + goal] = signs[goal] * goals[row, goal]
            for axis in range(dim):
                rows[count, axis] = values[row, axis]
            rows[count, dim], count = nfev, count + 1
    return count


class FrontNoise(Noise):
    """A noisy front is made anew, from the means of new draws at points all along it."""

    def __init__(self, noisy: bool | None, budget: float, archive: FrontArchive) -> None:
        super().__init__(noisy, budget)
        self._archive = archive

    def reserve(self, total: int) -> int:
        """A tenth of the budget."""
        return _DRAWS * min(total // (10 * _DRAWS), _STARTS)

    def run(
        self, verdict: Verdict, space: Space, room: int, elites: Floats, favourite: Any
    ) -> Errands:
        """Measure as many points as there is room for."""
        values, costs = self._archive.front
        if room < _DRAWS or not len(values):
            return
        values = np.unique(values[evenly(costs, room // _DRAWS)[0]], axis=0)
        draws = room // len(values)
        trials = yield values.repeat(draws, axis=0)
        costs = self._archive.costs_of(trials).reshape(len(values), draws, -1)
        is_valid = (trials.violations == 0).reshape(-1, draws, 1)
        kept = 2 * is_valid.sum(axis=(1, 2)) > draws
        self._archive.settle(values[kept], costs[kept].mean(axis=1, where=is_valid[kept]))
        totals = trials.costs.reshape(-1, draws)[is_valid.all(axis=(1, 2))]
        verdict.draws = draws
        verdict.stderr = (
            float(totals.std(axis=1, ddof=1).mean() / draws**0.5) if len(totals) else 0.0
        )
        verdict.remarks.append(f"it is noisy, so fun holds the means of {draws} new draws each")
