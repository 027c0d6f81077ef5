"""Calling a user's function elsewhere: sending it, and collecting its results as they come."""

import math
import secrets
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from time import monotonic, perf_counter
from typing import Any, Generic, TypeVar

import cloudpickle

Tag = TypeVar("Tag")

_WAKE = 0.2  # seconds; on Windows, Ctrl-C does not break into a wait
_LARGE = 50_000  # bytes


class WorkerLost(RuntimeError):
    """A call's worker died, or was ended after the `seconds` of its timeout."""

    seconds = math.nan


class Workers(Generic[Tag]):
    """Calls of one function that are under way.

    Attributes:
        count: Gives how many can run at once, which on a cluster may change.
    """

    def __init__(self, submit: Callable[[Any], Future[Any]], count: Callable[[], int]) -> None:
        self._submit, self.count = submit, count
        self.waiting: dict[Future[Any], Tag] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    @classmethod
    def on(cls, executor: Executor, function: Callable[[Any], Any]) -> "Workers[Any]":
        """On a user's executor, whose own pickler need not know lambdas."""
        shipped: Any = Shipped(function)
        client: Any = getattr(executor, "_client", None)  # Dask's has no public name
        if hasattr(client, "nthreads") and len(shipped.pack()) > _LARGE:
            with warnings.catch_warnings(action="ignore"):  # of its size, though it travels once
                shipped = client.submit(partial(Shipped.unpack, shipped.pack()), pure=False)

        @lru_cache(maxsize=1)
        def count(_second: int) -> int:
            threads = sum(client.nthreads().values()) if hasattr(client, "nthreads") else 0
            return max(threads or getattr(executor, "_max_workers", 1), 1)

        return cls(
            # The token keeps Dask from merging equal calls; `partial`, from searching the argument.
            lambda argument: executor.submit(
                partial(_call, argument), shipped, secrets.token_hex(8)
            ),
            lambda: count(int(monotonic())),
        )

    def submit(self, argument: Any, tag: Tag) -> None:
        """Start a call."""
        future = self._submit(argument)
        self.waiting[future] = tag
        future.add_done_callback(self._finished.put)

    def completed(self, deadline: float = math.inf) -> Iterator[tuple[Tag, Any]]:
        """Each call's tag with what it returned or raised, as it finishes, until the deadline."""
        while self.waiting and (perf_counter() < deadline or not self._finished.empty()):
            try:
                future = self._finished.get(timeout=min(max(deadline - perf_counter(), 0), _WAKE))
            except Empty:
                continue
            if future in self.waiting:
                yield self.waiting.pop(future), _answer(future)

    def cancel(self) -> None:
        """Drop the calls that have not started."""
        self.waiting = {future: tag for future, tag in self.waiting.items() if not future.cancel()}


def _call(argument: Any, function: Callable[[Any], Any], _token: str) -> Any:
    return function(argument)


def _answer(future: Future[Any]) -> Any:
    """What the function returned or raised. A broken executor is no fault of one call's."""
    error = future.exception()
    if isinstance(error, BrokenExecutor | CancelledError):
        raise error
    if type(error).__name__ == "KilledWorker":  # Dask's
        return WorkerLost(str(error))
    result = future.result() if error is None else error
    return result.error() if isinstance(result, Raised) else result


class Shipped:
    """A function that any pickler can send, even a lambda, and that returns what it raises."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._packed = b""

    def __call__(self, argument: Any) -> Any:
        """The function's result, or a `Raised`."""
        try:
            return self._function(argument)
        except BaseException as error:
            return Raised(error)

    def pack(self) -> bytes:
        """The function as bytes, which are made once."""
        try:
            self._packed = self._packed or cloudpickle.dumps(self._function)
        except Exception as error:
            raise TypeError(f"the function cannot be sent to a worker process: {error}") from error
        return self._packed

    @staticmethod
    @lru_cache(maxsize=1)
    def unpack(packed: bytes) -> "Shipped":
        """The reverse of `pack`. A worker keeps the last function, with whatever it compiled."""
        return Shipped(cloudpickle.loads(packed))

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipped.unpack, (self.pack(),)


class Raised:
    """An exception as a result, so that it is never mistaken for a fault of the executor."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def error(self) -> BaseException:
        """The exception, of the user's own class wherever that can be pickled."""
        return self._error

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (_pack_error(self._error), "".join(traceback.format_exception(self._error)))


def _pack_error(error: BaseException) -> bytes:
    # Pickle calls the class with `error.args`, which many users' own __init__ do not take.
    for candidate in error, _WithoutInit(error):
        with suppress(Exception):
            packed: bytes = cloudpickle.dumps(candidate)
            if str(cloudpickle.loads(packed)) == str(error):
                return packed
    return bytes(cloudpickle.dumps(RuntimeError(f"{type(error).__name__}: {error}")))


class _WithoutInit:
    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_error, (type(self._error), self._error.args), vars(self._error)


def _new_error(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    return kind.__new__(kind, *args)


class WorkerTraceback(Exception):
    """The text of a traceback in another process."""


def _arrive(packed: bytes, trace: str) -> Raised:
    error = cloudpickle.loads(packed)
    error.__cause__ = WorkerTraceback(f"\n{trace}")
    return Raised(error)
