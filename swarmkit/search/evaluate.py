"""Getting trials scored: in this process or on workers, through errors and up to a deadline."""

import math
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

from swarmkit._core.workers import WorkerLost, Workers
from swarmkit.search.task import Task
from swarmkit.search.trials import Details, Trials
from swarmkit.space import Space

Listener = Callable[[Trials, int, BaseException | None], None]  # a finished row, or one that raised

_GRACE = 5.0  # seconds that a journal waits for running evaluations after one has raised


class Evaluator:
    """Scores trials in this process, in the quickest way: nothing is done between two points.

    Attributes:
        streak: How many evaluations in a row have raised or were lost.
        replaying: Whether the last trials were read from a journal.
        listener: `Piecewise` calls it with each row as it finishes, or raises.
    """

    streak, replaying = 0, False
    listener: Listener | None = None

    def __init__(self, task: Task, space: Space) -> None:
        self._task, self._space = task, space
        self._out: list[Trials] = []
        self.submit: Callable[[Trials], None] = self._out.append

    def completed(self, deadline: float) -> Trials | None:
        """The next trials whose rows are all finished or, past the deadline, any."""
        trials = self._out[0]
        try:
            self._task.fill(self._space.arguments(trials.values), trials, deadline)
        except Exception as error:
            rows = trials.pending()[: None if self._task.vectorized else 1]
            self._note_points(error, trials, rows)
            raise
        return self._out.pop(0)

    def unfinished(self) -> list[Trials]:
        """The trials that are still out, of which some rows may be finished."""
        return self._out[:]

    def finished_rows(self) -> int:
        """How many rows of those are."""
        return sum(len(each.values) - len(each.pending()) for each in self.unfinished())

    def _note_points(self, error: BaseException, trials: Trials, rows: list[int]) -> None:
        arguments = self._space.arguments(trials.values[rows])
        if len(rows) == 1:
            x = arguments[0]
            error.add_note(f"While evaluating x = {x if isinstance(x, dict) else x.tolist()}")
        else:
            error.add_note(f"While evaluating these {len(rows)} points at once:\n{arguments}")


class Piecewise(Evaluator):
    """Scores trials in pieces, here or on `workers`, and deals with each piece as it finishes.

    Args:
        shares: How many pieces a vectorized task gets; 0 for a piece a row.
        skip: Whether an exception is a failure, and not the end of the run.
    """

    def __init__(
        self,
        task: Task,
        space: Space,
        workers: Workers[tuple[Trials, list[int]]] | None,
        shares: int,
        skip: bool,
    ) -> None:
        super().__init__(task, space)
        self._workers, self._shares, self._skip = workers, shares, skip
        self._here: deque[tuple[Trials, list[int], Any]] = deque()
        self._missing: dict[Trials, int] = {}
        self.submit = self._submit

    def _submit(self, trials: Trials) -> None:
        trials.open()
        rows = trials.pending()
        self._out.append(trials)
        self._missing[trials] = len(rows)
        count = min(self._shares or len(rows), len(rows))
        self._send(trials, [rows[share::count] for share in range(count)])

    def _send(self, trials: Trials, pieces: list[list[int]]) -> None:
        arguments = self._space.arguments(trials.values)
        for rows in pieces:
            some = (
                arguments.take(rows, 0)
                if self._space.names is None
                else [arguments[row] for row in rows]
            )
            if self._workers:
                self._workers.submit(some, (trials, rows))
            else:
                self._here.append((trials, rows, some))

    def completed(self, deadline: float) -> Trials:
        """The next trials whose rows are all finished or, past the deadline, any."""
        trials = self._out[0]
        for trials, rows, answer in self._answers(deadline):
            if isinstance(answer, BaseException) and not self._is_skipped(answer):
                self._raise(answer, trials, rows)
            self._finish(trials, rows, answer)
            if not self._missing[trials]:
                break
        self._out.remove(trials)
        del self._missing[trials]
        # In the order of the rows, so that the number of workers cannot change the run.
        for details in trials.details or ():
            self.streak = self.streak + 1 if details.error else 0
        return trials

    def _answers(self, deadline: float) -> Iterator[tuple[Trials, list[int], Any]]:
        if self._workers:
            for (trials, rows), answer in self._workers.completed(deadline):
                yield trials, rows, answer
            return
        while self._here:
            trials, rows, arguments = self._here.popleft()
            try:
                answer = self._task(arguments)
            except Exception as error:
                answer = error
            yield trials, rows, answer
            if perf_counter() > deadline:
                return

    def _is_skipped(self, error: BaseException) -> bool:
        return isinstance(error, Exception) and (self._skip or isinstance(error, WorkerLost))

    def _finish(self, trials: Trials, rows: list[int], answer: Any) -> None:
        if isinstance(answer, BaseException):
            if len(rows) > 1:
                return self._send(trials, [[row] for row in rows])
            details = Details(error=repr(answer))
            if isinstance(answer, WorkerLost):
                details = Details(seconds=answer.seconds, error=str(answer))
            answer = [(math.nan, math.inf, details)]
        for row, reading in zip(rows, answer, strict=True):
            trials.put(row, reading)
            if self.listener:
                self.listener(trials, row, None)
        self._missing[trials] -= len(rows)
        return None

    def _raise(self, error: BaseException, trials: Trials, rows: list[int]) -> None:
        """End the run, but keep what the other workers are about to finish."""
        self._note_points(error, trials, rows)
        if self.listener:
            self.listener(trials, rows[0], error)
        if self._workers:
            self._workers.cancel()
            for other, its_rows, answer in self._answers(
                perf_counter() + _GRACE * bool(self.listener)
            ):
                if not isinstance(answer, BaseException):
                    self._finish(other, its_rows, answer)
        raise error


class Idleness:
    """Says once if workers that wait for whole batches stand idle over half the time."""

    _LEAST_EVALUATION, _SOON = 0.005, 30.0  # seconds; below the first, sending is what takes time

    def __init__(self, workers: int) -> None:
        self._workers, self._since = workers, math.nan
        self._busy = self._paid = 0.0
        self._count = 0

    def add(self, trials: Trials) -> None:
        """Count a batch. The first includes the workers' start, so its slowest point counts."""
        seconds = [each.seconds for each in trials.details or () if each.seconds > 0]
        span = perf_counter() - self._since if self._count else max(seconds, default=0.0)
        self._busy, self._count = self._busy + sum(seconds), self._count + len(seconds)
        self._paid += max(span * self._workers, sum(seconds))
        self._since = perf_counter()
        if self._paid > self._SOON * self._workers:
            self.report()

    def report(self) -> None:
        """Warn, if there is cause."""
        if self._LEAST_EVALUATION * self._count < self._busy < self._paid / 2 and self._workers > 1:
            warnings.warn(
                f"The {self._workers} workers stood idle {1 - self._busy / self._paid:.0%} of the "
                "time, waiting for whole batches. With asynchronous=True, a free worker gets its "
                "next point at once.",
                stacklevel=5,
            )
            self._workers = 0
