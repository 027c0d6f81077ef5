"""The algorithm's side of a search: its generations, handed out and told whole or in parts.

A segment is one planned stretch of a search, which starts the algorithm afresh.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.optimizers.base import Optimizer, Problem, Scored, takes_any_order
from swarmkit.optimizers.random_search import RandomSearch
from swarmkit.optimizers.rng import new_rng
from swarmkit.search.archive import Archive
from swarmkit.search.memory import Memory
from swarmkit.search.trials import Trials
from swarmkit.space import Space
from swarmkit.space.decoding import decode

_FIRST_SHARE = 0.7  # of the budget, which a first run gets when others fill its idle workers


class Generation:
    """Points that were asked for at once. `teach` gets their trials as they come back.

    `free` is the stretch of rows that the algorithm chose, and that may still be changed.
    """

    __slots__ = ("free", "given", "missing", "number", "points", "teach", "trials")

    def __init__(self, values: Floats, teach: Callable[[Trials], object] = id) -> None:
        self.trials, self.teach = Trials(values, self), teach
        self.points, self.number, self.given, self.missing = values, 0, 0, len(values)
        self.free = 0, 0

    def hand_out(self, most: float) -> Trials | None:
        """Up to `most` of the trials that nobody has yet."""
        start, size = self.given, len(self.points)
        if not start and size <= most:
            self.given = size
            return self.trials
        self.given = int(min(size, start + most))
        return self.trials.part(np.arange(start, self.given)) if start < size else None

    def collect(self, part: Trials) -> bool:
        """Take scores back, and return whether all are in."""
        self.missing -= len(part.costs)
        if part.rows is not None:
            self.trials.open()
            for place, row in enumerate(part.rows.tolist()):
                self.trials.put(row, part.get(place))
        return not self.missing


@dataclass(frozen=True)
class Setting:
    """What all segments of a search share.

    Attributes:
        repair: Moves rows of values in place, onto the equality constraints.
        asynchronous: How many evaluations are under way at once, if they finish in any order.
    """

    optimizer: Optimizer[Any]
    space: Space
    batch: int
    asynchronous: int
    tolerance: float
    repair: Callable[[Floats], None] | None
    archive: Archive


class Segment:
    """Supplies points from the algorithm.

    One that needs whole generations cannot be asked while its own is out. It is then started again
    beside itself, from the best points, and the earlier run is served first. With a `memory`, no
    point goes out twice.
    """

    def __init__(
        self,
        setting: Setting,
        seed: int,
        planned: int,
        known: Trials,
        starts: Floats,
        noisy: bool,
        memory: Memory | None,
    ) -> None:
        if not setting.archive.goals:  # no algorithm can start before their number is known
            setting = replace(setting, optimizer=RandomSearch(population=1))
        self._setting, self._seed, self._noisy, self._started = setting, seed, noisy, 0
        self.optimizer, self._memory = setting.optimizer, memory
        is_shared = setting.asynchronous > 1 and not takes_any_order(setting.optimizer)
        self.runs = [self._run(planned * (_FIRST_SHARE if is_shared else 1), known, starts)]

    def propose(self, most: float, left: int) -> Trials:
        """At least one trial, and at most `most`, of the `left` that are still planned."""
        for run in self.runs:
            if trials := run.propose(most):
                return trials
        none = np.empty((0, self._setting.space.dim))
        self.runs = [run for run in self.runs if run.left > 0]
        self.runs.append(self._run(left, self._setting.archive.leaders(), none))
        return self.propose(most, left)

    def _run(self, planned: float, known: Trials, starts: Floats) -> "Run":
        seed, self._started = derived(self._seed, self._started), self._started + 1
        return Run(
            self._setting, seed, math.ceil(planned), known, starts, self._memory, self._noisy
        )


def derived(seed: int, number: int) -> int:
    """The seed itself for number 0, and an unrelated one for each other number."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0]) if number else seed


class Run:
    """One state of the algorithm. It gets the points as values, and tells it their scores.

    Args:
        planned: The evaluations that the algorithm's schedule spans.
        known: Scored points. They stand in for the first asked for, and are not evaluated again.
        starts: The values of the points to evaluate next.
    """

    def __init__(
        self,
        setting: Setting,
        seed: int,
        planned: int,
        known: Trials,
        starts: Floats,
        memory: Memory | None,
        noisy: bool,
    ) -> None:
        optimizer = setting.optimizer
        space = setting.space.unscaled if optimizer.user_coordinates else setting.space
        self.left, self._setting, self._space, self._memory = planned, setting, space, memory
        self._rng: Any = memory and new_rng(derived(seed, 2**31))
        self._ask, self._tell = optimizer.ask, optimizer.tell  # slow to look up on a pydantic model
        self._streams, self._reads = takes_any_order(optimizer), optimizer.reads_details
        self._reads &= self._streams
        self._known = [(known.values[row], known.get(row)) for row in range(len(known.values))]
        self._starts, self._again = starts, starts[:0]
        points = np.concatenate([known.values, starts])
        points = space.encode(points) if len(points) else points
        points.flags.writeable = False
        batch = min(max(setting.batch, 0 if self._streams else setting.asynchronous), planned)
        bounds = space.box.copy() if optimizer.user_coordinates else (space.lower, space.upper)
        problem = Problem(
            space.dim,
            planned + len(self._known),
            space.levels,
            space.unordered,
            bounds[0],
            bounds[1],
            points,
            batch,
            noisy,
            setting.tolerance,
            space.log,
            space.orders,
            space.applies if space.rules.size else None,
            setting.archive.goals,
        )
        self._costs_of = setting.archive.costs_of if problem.goals != 1 else None
        self.state = optimizer.start(problem, seed)
        self._edits = self._has_edits()
        self._last = Generation(np.empty((0, space.dim)), self._teach)

    def propose(self, most: float) -> Trials | None:
        """The next trials, unless the algorithm must wait for those that are out."""
        last = self._last
        if last.missing and last.given < len(last.points):
            return self._hand_out(most)
        if not self._streams and (last.missing or self.left <= 0):
            return None
        if last.missing:  # it may reuse its array
            last.points = last.points.copy()
        points = np.ascontiguousarray(self._ask(self.state), float)
        trials, size = last.trials, len(points)
        if last.missing or points.shape != trials.values.shape or not size:
            trials = (last := self._renewed(points)).trials
        else:
            trials.clear()
        last.points, last.missing, last.given = points, size, size
        last.number += 1
        self.left -= size
        space, values = self._space, trials.values
        if not (
            space.decode(points, values)
            if space.is_arranged
            else decode(points, space.table, values)
        ):
            box = "unit cube" if space is self._setting.space else "bounds"
            raise self._fault(f"a point outside the {box}, or NaN")
        if size <= most and not (self._edits or self._memory):
            return trials
        last.given, last.free = 0, (0, size)
        if self._edits:
            self._edit(last)
        return self._hand_out(most) or self.propose(most)

    def _hand_out(self, most: float) -> Trials | None:
        last, memory = self._last, self._memory
        if memory:
            values, (first, end) = last.trials.values, last.free
            start, stop = max(last.given, first), int(min(last.given + most, end))
            if start < stop and (start := memory.add_new(values, start, stop)) < stop:
                last.points = last.points.copy()
                memory.renew(self._rng, self._space, last.points[start:stop], values[start:stop])
        return last.hand_out(most)

    def favourite(self) -> Floats | None:
        """The values of the point that the algorithm recommends, if it does."""
        if (point := self._setting.optimizer.recommend(self.state)) is None:
            return None
        space = self._space
        space.decode(np.clip([point], *space.box), values := np.empty((1, space.dim)))
        return values

    def repeat(self, values: Floats) -> bool:
        """Evaluate a point again in the place of one of the next, if one can be spared."""
        if len(self._last.points) < 4 or (self._reads and self._setting.batch == 1):
            return False
        self._again, self._edits = values[None], True
        return True

    def inform(self, trials: Trials) -> None:
        """Pass on scored points that were never asked for."""
        size = len(self._last.points)
        if not (self._streams and size):
            self._known += [
                (trials.values[row], trials.get(row)) for row in range(len(trials.costs))
            ]
            self._edits = True
            return
        points, rows = self._space.encode(trials.values), np.arange(len(trials.costs)) % size
        scored = Scored(
            -1,
            rows,
            points,
            self._setting.archive.costs_of(trials),
            trials.violations,
            trials.details,
        )
        self._setting.optimizer.learn(self.state, scored)

    def _teach(self, trials: Trials) -> None:
        generation: Any = trials.origin
        costs = self._costs_of(trials) if self._costs_of else trials.costs
        if (
            trials.rows is None
            and generation is self._last
            and not (self._reads and trials.details)
        ):
            generation.missing = 0
            self._tell(self.state, generation.points, costs, trials.violations)
        elif self._streams:
            generation.missing -= len(trials.costs)
            rows = np.arange(len(trials.costs)) if trials.rows is None else trials.rows
            points = generation.points if trials.rows is None else generation.points[rows]
            scores = costs, trials.violations, trials.details
            self._setting.optimizer.learn(
                self.state, Scored(generation.number, rows, points, *scores)
            )
        elif generation.collect(trials):
            whole = generation.trials
            self._tell(
                self.state,
                generation.points,
                self._setting.archive.costs_of(whole),
                whole.violations,
            )

    def _renewed(self, points: Floats) -> Generation:
        if points.ndim != 2 or points.shape[1] != self._space.dim or not len(points):
            raise self._fault(f"the shape {points.shape}, not (n, {self._space.dim})")
        if not self._last.missing:
            self._last.trials.origin = None  # or the two would keep each other alive
        number, self._last = self._last.number, Generation(np.empty(points.shape), self._teach)
        self._last.number = number
        return self._last

    def _fault(self, what: str) -> ValueError:
        return ValueError(f"{type(self._setting.optimizer).__name__}.ask returned {what}")

    def _has_edits(self) -> bool:
        """Whether the next generation needs a closer look than the usual one."""
        waiting = self._known or self._starts.size or self._again.size
        return bool(waiting or self._setting.repair)

    def _edit(self, generation: Generation) -> None:
        """Put in known and starting points, and one to repeat, exactly as given."""
        values = generation.trials.values
        known, self._known = self._known[: len(values)], self._known[len(values) :]
        room = len(values) - len(known)
        starts, self._starts = self._starts[:room], self._starts[room:]
        fixed, proposed = len(known) + len(starts), values.copy()
        if fixed:
            values[:fixed] = np.concatenate([*(row[None] for row, _ in known), starts])
        if again := len(self._again) * (fixed < len(values)):
            values[-1], self._again = self._again[0], self._again[:0]
        if len(changed := (values != proposed).any(axis=1).nonzero()[0]):
            generation.points = generation.points.copy()
            generation.points[changed] = self._space.encode(values[changed])
        generation.free = fixed, len(values) - again
        if repair := self._setting.repair:
            repair(values[fixed : len(values) - again])
        self._edits = self._has_edits()
        if known:
            self.left, generation.given = self.left + len(known), len(known)
            part = generation.trials.part(np.arange(len(known)))
            for row, (_, reading) in enumerate(known):
                part.put(row, reading)
            self._teach(part)
