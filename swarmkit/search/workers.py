"""The engine that runs a task on our process pool, or on the user's executor."""

import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any

from swarmkit._core.pool import WorkerLost
from swarmkit._core.shipping import Raised, Shipped
from swarmkit.search.evaluation import Answer, Lost, Piece, Rows
from swarmkit.search.task import Task

Submit = Callable[[Any], Future[Any]]

_WAKE = 0.2  # seconds; on Windows, Ctrl-C does not break into a wait


class Workers:
    """Runs pieces through `submit`.

    Args:
        grace: How many seconds `abandon` still waits for evaluations that are under way.
    """

    def __init__(self, submit: Submit, grace: float) -> None:
        self._submit, self._grace = submit, grace
        self._waiting: dict[Future[Any], Rows] = {}
        self._deadline = 0.0

    def run(self, pieces: list[Piece], deadline: float) -> Iterator[tuple[Rows, Answer]]:
        """Submit all pieces, and yield each as it finishes."""
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        self._deadline = deadline
        for rows, arguments in pieces:
            future = self._submit(arguments)
            self._waiting[future] = rows
            future.add_done_callback(finished.put)
        while self._waiting and (perf_counter() < self._deadline or not finished.empty()):
            try:
                future = finished.get(timeout=min(max(self._deadline - perf_counter(), 0), _WAKE))
            except Empty:
                continue
            if future in self._waiting:
                yield self._waiting.pop(future), _answer(future)

    def abandon(self) -> None:
        """Cancel the pieces that have not started."""
        self._waiting = {each: rows for each, rows in self._waiting.items() if not each.cancel()}
        self._deadline = min(self._deadline, perf_counter() + self._grace)


def executor_submit(executor: Executor, task: Task) -> Submit:
    """Submit to a user's executor, whose own pickler need not know lambdas."""
    shipped = Shipped(task)
    return lambda arguments: executor.submit(shipped, arguments, secrets.token_hex(8))


def _answer(future: Future[Any]) -> Answer:
    """What the task returned or raised. A broken executor ends the run, whatever `on_error`."""
    error = future.exception()
    if isinstance(error, BrokenExecutor | CancelledError):
        raise error
    if isinstance(error, WorkerLost) or type(error).__name__ == "KilledWorker":  # Dask's
        return Lost(str(error))
    result = future.result() if error is None else error
    return result.error() if isinstance(result, Raised) else result
