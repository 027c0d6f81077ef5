"""Finding out whether a function is noisy and, if it is, choosing and measuring its best point."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.search.archive import Archive
from swarmkit.search.endings import Errands, Verdict
from swarmkit.search.trials import Trials
from swarmkit.space import Space

ROUNDING = 1e-11  # two values that differ by less than this share are the same
_LEAST_BUDGET = 10  # below it, no evaluation can be spared
_ATTEMPTS = 3
_HEAD_START = 4.0  # standard errors
_DRAWS = 12, 200  # for the mean. With fewer, two standard errors would cover too little.


def differ(first: float, second: float) -> bool:
    """Whether two values differ by more than rounding."""
    return not math.isclose(first, second, rel_tol=ROUNDING)


class Noise:
    """What is known of a function's noise. It is the `Ending` of a noisy search."""

    def __init__(self, noisy: bool | None, budget: float) -> None:
        if noisy not in (None, True, False):
            raise ValueError(f"noisy must be True, False or None, not {noisy!r}")
        self.is_present, self.is_unknown = bool(noisy), noisy is None and budget >= _LEAST_BUDGET
        self._probe: Floats | None = None  # laid out as a row of the elites
        self._attempts = _ATTEMPTS

    def watch(self, trials: Trials, archive: Archive, must_wait: bool) -> Floats | None:
        """Look for the repeated point among these trials, or return a point to repeat."""
        if self._probe is not None:
            rows = (trials.values == self._probe[2:]).all(axis=1).nonzero()[0]
            if not len(rows):
                return None
            cost, self._attempts = trials.costs.item(rows[0]), self._attempts - 1
            self.is_present = cost < math.inf and differ(cost, self._probe[0])
            self.is_unknown, self._probe = cost == math.inf and self._attempts > 0, None
        if self.is_unknown and not must_wait and archive.elites[0, 0] < math.inf:
            self._probe = archive.elites[0].copy()
            return np.array(self._probe[2:])
        return None

    def recall(self, draws: Iterable[tuple[Any, float]]) -> None:
        """If any of these points was evaluated twice, that settles it."""
        first: dict[Any, float] = {}
        for point, cost in draws if self.is_unknown else ():
            if point in first and math.isfinite(cost):
                self.is_present, self.is_unknown = differ(cost, first[point]), False
                return
            if math.isfinite(cost):
                first[point] = cost

    def forget(self) -> None:
        """Stop waiting for the repeated point, which will not come."""
        self._probe = None

    def settle(self, archive: Archive) -> Errands:
        """Find out at once, as the search is about to stop."""
        cost, values = archive.elites[0, 0], archive.elites[:1, 2:].copy()
        self.is_unknown = False
        again = (yield values).costs.item(0)
        self.is_present = max(cost, again) < math.inf and differ(cost, again)

    def reserve(self, total: int) -> int:
        """Draws for the mean, and as many again for the choice, as far as the budget allows."""
        draws = int(np.clip(total // 25, *_DRAWS))
        return min(draws, total // 2) + min(draws, total // 12)

    def run(
        self, verdict: Verdict, space: Space, room: int, elites: Floats, favourite: Any
    ) -> Errands:
        """Choose among the leaders, then take the mean of new draws, which no luck has selected."""
        leaders = elites[elites[:, 0] < math.inf, 2:]
        if room < 2 or not len(leaders):
            return
        if favourite is None:
            centre = space.encode(leaders).mean(axis=0, keepdims=True).clip(0, 1)
            space.decode(centre, favourite := np.empty((1, space.dim)))
        draws = max(min(room, _DRAWS[0]), room // 2)
        candidates = np.concatenate([favourite, leaders])
        verdict.values, spent = yield from _race(candidates, room - draws)
        trials = yield np.tile(verdict.values, (room - spent, 1))
        rows = np.flatnonzero(trials.costs < math.inf)
        verdict.draws, costs = len(trials.costs), trials.costs[rows]
        verdict.cost = float(costs.mean()) if len(rows) else math.inf
        verdict.stderr = float(costs.std(ddof=1) / len(rows) ** 0.5) if len(rows) > 1 else math.nan
        verdict.violation = float(np.median(trials.violations[rows])) if len(rows) else math.inf
        verdict.details = trials.get(rows[0] if len(rows) else 0)[2]
        verdict.remarks.append(f"it is noisy, so fun is the mean of {len(rows)} new draws")


def _race(candidates: Floats, room: int) -> Errands:
    """Successive halving. The first candidate rests on many evaluations, and has a head start."""
    spent, runners = 0, np.arange(len(candidates))
    costs: list[list[float]] = [[] for _ in runners]
    violations: list[list[float]] = [[] for _ in runners]
    while len(runners) > 1:
        each = (room - spent) // math.ceil(math.log2(len(runners))) // len(runners)
        if not (each := each or int(room - spent >= len(runners))):
            break
        trials = yield candidates[runners.repeat(each)]
        spent += len(trials.costs)
        for row, runner in enumerate(runners.repeat(each)):
            if trials.costs[row] < math.inf:
                costs[runner].append(trials.costs[row])
                violations[runner].append(trials.violations[row])
        marks = [_mark(costs[runner], violations[runner], runner == 0) for runner in runners]
        runners = runners[np.lexsort(np.transpose(marks))[: (len(runners) + 1) // 2]]
    return candidates[runners[0] if spent else 1], spent  # an untried guess may be infeasible


def _mark(costs: list[float], violations: list[float], has_head_start: bool) -> tuple[float, float]:
    if not costs:
        return math.inf, math.inf
    head_start = has_head_start * _HEAD_START * np.std(costs) / len(costs) ** 0.5
    return float(np.mean(costs) - head_start), float(np.median(violations))
