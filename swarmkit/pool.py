"""A process pool in which one task can be ended without harming the others."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self

import loky
import psutil

from swarmkit import checks
from swarmkit.shipping import Raised, Shipped

_POLL = 0.1  # seconds between checks that the process at the other end still lives
_DIED = "the worker process died"
_THREAD_LIMITS = "OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA"


class WorkerLost(RuntimeError):
    """A task's worker died, or was ended because the task ran past its timeout."""


def cores() -> int:
    """How many cores this process may use, within any limit of its container."""
    return int(loky.cpu_count())


class Pool:
    """Runs one function, which may be a lambda, on `workers` processes that start when needed.

    A task that kills its worker, or runs past `timeout` seconds, fails with `WorkerLost`. Then,
    and on leaving the `with` block, the worker is ended with every process that it started.
    """

    def __init__(
        self, function: Callable[[Any], Any], workers: int, timeout: float | None = None
    ) -> None:
        self._workers = checks.whole("workers", workers, 1)
        self._timeout = math.inf if timeout is None else checks.positive("timeout", timeout)
        self._function = Shipped(function)
        self._function.pack()
        self._tasks: SimpleQueue[tuple[Future[Any], Any] | None] = SimpleQueue()
        self._closed: Future[None] = Future()
        self._lanes: list[threading.Thread] = []

    def submit(self, argument: Any) -> Future[Any]:
        """Queue a call of the function."""
        if self._closed.done():
            raise RuntimeError("the pool is closed")
        future: Future[Any] = Future()
        self._tasks.put((future, argument))
        if len(self._lanes) < self._workers:
            self._lanes.append(threading.Thread(target=self._serve, daemon=True))
            self._lanes[-1].start()
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set_result(None)
        for _lane in self._lanes:
            self._tasks.put(None)
        for lane in self._lanes:
            lane.join()

    def _serve(self) -> None:
        """Feed one worker, so that it is known which task a death or a timeout belongs to."""
        worker = _Worker(self._function, max(cores() // self._workers, 1), self._closed)
        for future, argument in iter(self._tasks.get, None):
            if self._closed.done():
                future.cancel()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(worker.call(argument, self._timeout))
                except BaseException as error:
                    future.set_exception(error)
        worker.end()


class _Worker:
    """One process, started on the first call and again after each loss."""

    def __init__(self, function: Shipped, threads: int, closed: Future[None]) -> None:
        self._function, self._closed = function, closed
        names = [f"{library}_NUM_THREADS" for library in _THREAD_LIMITS]
        self._environment = {name: os.environ.get(name, str(threads)) for name in names}
        self._executor: Any = None
        self._process: Any = None

    def call(self, argument: Any, timeout: float) -> Any:
        try:
            if not (self._process and _alive(self._process)):
                self._start()
            result = self._run(_call, argument, timeout)
        except BaseException as error:
            self.end()
            if isinstance(error, loky.process_executor.TerminatedWorkerError):
                raise WorkerLost(_DIED) from error
            raise
        if isinstance(result, Raised):
            raise result.error()
        return result

    def _start(self) -> None:
        """Start the process and load the function, which no timeout is charged for."""
        self.end()
        self._executor = loky.ProcessPoolExecutor(1, env=self._environment)
        self._process = psutil.Process(self._run(_detach, os.getpid()))
        self._run(_load, self._function.pack())

    def _run(self, function: Callable[[Any], Any], argument: Any, timeout: float = math.inf) -> Any:
        future, deadline = self._executor.submit(function, argument), time.monotonic() + timeout
        while not future.done():
            left = deadline - time.monotonic()
            if left <= 0:
                raise WorkerLost(f"timed out after {timeout:g} s")
            if self._closed.done():
                raise WorkerLost("the pool was closed")
            wait([future, self._closed], min(left, _POLL), FIRST_COMPLETED)
            # loky misses a death while a child of the worker holds its pipes open.
            if not future.done() and self._process and not _alive(self._process):
                raise WorkerLost(_DIED)
        return future.result()

    def end(self) -> None:
        if self._process:
            _kill_family(self._process)
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = self._process = None


def _alive(process: Any) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _kill_family(process: Any) -> None:
    """Kill a worker's descendants, the orphans in its process group, and the worker itself."""
    with suppress(psutil.Error):
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(psutil.Error):
        process.kill()


# The rest runs in the worker.

_function: Shipped


def _detach(parent: int) -> int:
    """Lead a new process group, leave Ctrl-C to the parent, and die when the parent does."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    threading.Thread(target=_watch, args=[psutil.Process(parent)], daemon=True).start()
    return os.getpid()


def _watch(parent: Any) -> None:
    while _alive(parent):
        time.sleep(_POLL)
    _kill_family(psutil.Process())


def _load(packed: bytes) -> None:
    global _function
    try:
        _function = Shipped.unpack(packed)
    except Exception as error:
        raise BrokenExecutor(f"a worker process cannot load the function: {error!r}") from error


def _call(argument: Any) -> Any:
    try:
        return _function(argument)
    finally:  # a worker ends by being killed, which would lose what it printed
        for stream in filter(None, [sys.stdout, sys.stderr]):
            stream.flush()
