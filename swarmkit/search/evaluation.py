"""Getting a batch scored: in this process or on workers, through errors and up to a deadline."""

import math
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, Protocol

from swarmkit.search.batch import Batch
from swarmkit.search.scores import read_many
from swarmkit.search.task import Task
from swarmkit.space import Space


class Lost(Exception):
    """An evaluation timed out or lost its worker. That never ends the run, whatever `on_error`."""


Rows = list[int]
Piece = tuple[Rows, Any]  # rows of a batch, and their arguments
Answer = tuple[list[float], list[float]] | BaseException
Listener = Callable[[Batch, int, str], None]  # gets each finished row, with its error if any


class Engine(Protocol):
    """Somewhere to run a task."""

    def run(self, pieces: list[Piece], deadline: float) -> Iterator[tuple[Rows, Answer]]:
        """Yield each piece's rows and answer as it finishes, until the deadline."""

    def abandon(self) -> None:
        """Make the current `run` start no more pieces."""


class Direct:
    """The quickest way, for a run that needs nothing done between two evaluations."""

    def __init__(self, task: Task, space: Space) -> None:
        self._task, self._space = task, space

    def evaluate(self, batch: Batch, deadline: float) -> None:
        """Score the batch."""
        batch.open()
        try:
            arguments = self._space.arguments(batch.values)
            self._task.fill(arguments, batch.costs, batch.violations, deadline)
        except Exception as error:
            self._note_point(error, batch)
            raise

    def _note_point(self, error: Exception, batch: Batch) -> None:
        rows = batch.pending()[: None if self._task.vectorized else 1]
        _note_points(error, self._space.arguments(batch.values[rows]))


class Vectorized(Direct):
    """A shorter way still, for a function of arrays that has no constraints beside it."""

    def evaluate(self, batch: Batch, deadline: float) -> None:
        """Score the batch."""
        try:
            results = self._task.function(batch.values.copy())
            batch.costs, batch.violations = read_many(results, len(batch.values))
        except Exception as error:
            self._note_point(error, batch)
            raise


class Piecewise:
    """Sends a batch to an engine in pieces, and deals with each as it comes back.

    Attributes:
        streak: How many evaluations in a row have raised or were lost.
        last_error: What the last such evaluation gave.
    """

    def __init__(
        self, engine: Engine, space: Space, shares: int, skip: bool, listener: Listener | None
    ) -> None:
        """`shares` is the number of pieces for a vectorized task, or 0 for a piece a row."""
        self._engine, self._space = engine, space
        self._shares, self._skip, self._listener = shares, skip, listener
        self.streak, self.last_error = 0, ""

    def evaluate(self, batch: Batch, deadline: float) -> None:
        """Score the batch's pending rows."""
        batch.open()
        rows: Rows = batch.pending().tolist()
        errors: dict[int, str] = {}
        if self._shares and rows:
            parts = [rows[share :: self._shares] for share in range(min(self._shares, len(rows)))]
            self._run(batch, parts, deadline, errors)
        self._run(batch, batch.pending()[:, None].tolist(), deadline, errors)
        # In the order of the rows, so that the number of workers cannot change the run.
        for row in sorted(errors):
            self.streak = self.streak + 1 if errors[row] else 0
            self.last_error = errors[row] or self.last_error

    def _run(
        self, batch: Batch, parts: list[Rows], deadline: float, errors: dict[int, str]
    ) -> None:
        arguments, fatal = self._space.arguments(batch.values), None
        pieces = [(rows, _select(arguments, rows)) for rows in parts]
        for rows, answer in self._engine.run(pieces, deadline):
            if not isinstance(answer, BaseException):
                for row, cost, violation in zip(rows, *answer, strict=True):
                    self._finish(batch, row, cost, violation, errors.setdefault(row, ""))
            elif not isinstance(answer, Exception if self._skip else Lost):
                _note_points(answer, self._space.arguments(batch.values[rows]))
                fatal = fatal or answer
                self._engine.abandon()
            elif len(rows) == 1:  # a larger piece stays pending, to be tried row by row
                errors[rows[0]] = str(answer) if isinstance(answer, Lost) else repr(answer)
                self._finish(batch, rows[0], math.nan, math.inf, errors[rows[0]])
        if fatal is not None:
            raise fatal

    def _finish(self, batch: Batch, row: int, cost: float, violation: float, error: str) -> None:
        batch.costs[row], batch.violations[row] = cost, violation
        if self._listener:
            self._listener(batch, row, error)


def _select(arguments: Any, rows: Rows) -> Any:
    if isinstance(arguments, list):
        return [arguments[row] for row in rows]
    return arguments.take(rows, axis=0)


class Inline:
    """The engine that runs a task in this process."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._deadline = math.inf

    def run(self, pieces: list[Piece], deadline: float) -> Iterator[tuple[Rows, Answer]]:
        """Run the pieces in turn."""
        self._deadline = deadline
        for rows, arguments in pieces:
            try:
                answer: Answer = self._task(arguments)
            except Exception as error:
                answer = error
            yield rows, answer
            if perf_counter() > self._deadline:
                return

    def abandon(self) -> None:
        """Start no more pieces."""
        self._deadline = -math.inf


def _note_points(error: BaseException, arguments: Any) -> None:
    if len(arguments) == 1:
        x = arguments[0]
        error.add_note(f"While evaluating x = {x if isinstance(x, dict) else x.tolist()}")
    else:
        error.add_note(f"While evaluating these {len(arguments)} points at once:\n{arguments}")
