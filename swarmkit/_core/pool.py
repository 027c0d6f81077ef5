"""A process pool in which one task can be ended without harming the others."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self

import cloudpickle
import loky
import psutil

from swarmkit._core import checks, notice
from swarmkit._core.workers import Raised, Shipped, WorkerLost

_POLL = 0.05  # seconds between checks that the process at the other end still lives
_DIED = "the worker process died"
_THREAD_LIMITS = "OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA"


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
        self._closed = threading.Event()
        self._lanes: list[threading.Thread] = []

    def submit(self, argument: Any) -> Future[Any]:
        """Queue a call of the function."""
        if self._closed.is_set():
            raise RuntimeError("the pool is closed")
        future: Future[Any] = Future()
        self._tasks.put((future, argument))
        if len(self._lanes) < self._workers:
            lane = threading.Thread(target=self._serve, args=[len(self._lanes)], daemon=True)
            self._lanes.append(lane)
            lane.start()
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for _lane in self._lanes:
            self._tasks.put(None)
        for lane in self._lanes:
            lane.join()

    def _serve(self, number: int) -> None:
        """Feed one worker, so that it is known which task a death or a timeout belongs to."""
        threads = str(max(cores() // self._workers, 1))
        names = [f"{library}_NUM_THREADS" for library in _THREAD_LIMITS]
        limits = {name: os.environ.get(name, threads) for name in names}
        worker = _Worker(self._function, limits | notice.environment(number), self._closed)
        for future, argument in iter(self._tasks.get, None):
            if self._closed.is_set():
                future.cancel()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(worker.call(argument, self._timeout))
                except BaseException as error:
                    future.set_exception(error)
        worker.end()


class _Worker:
    """One process, started on the first call and again after each loss.

    It is loky's kind of process, which does not run the user's script again, behind a bare pipe:
    loky's executor can neither end one task nor tell which one killed a worker.
    """

    def __init__(
        self, function: Shipped, environment: dict[str, str], closed: threading.Event
    ) -> None:
        self._function, self._environment, self._closed = function, environment, closed
        self._process: Any = None

    def call(self, argument: Any, timeout: float) -> Any:
        if not (self._process and _alive(self._handle)):
            self._start()
        result = self._exchange(cloudpickle.dumps(argument), timeout)
        if isinstance(result, Raised):
            raise result.error()
        return result

    def _start(self) -> None:
        """Start the process and load the function, which no timeout is charged for."""
        self.end()
        context = loky.backend.get_context("loky")
        self._pipe, far_end = context.Pipe()
        process = context.Process(
            target=_work, args=(far_end, os.getpid()), env=self._environment, daemon=True
        )
        with far_end:
            process.start()
        self._process, self._handle = process, psutil.Process(process.pid)
        if fault := self._exchange(self._function.pack(), math.inf):
            self.end()
            raise BrokenExecutor(f"a worker process cannot load the function: {fault}")

    def _exchange(self, request: bytes, timeout: float) -> Any:
        start = time.monotonic()
        try:
            self._pipe.send_bytes(request)
            self._await_reply(timeout)
            reply = self._pipe.recv_bytes()
        except (WorkerLost, EOFError, OSError) as error:
            self.end()
            lost = WorkerLost(str(error) if isinstance(error, WorkerLost) else _DIED)
            lost.seconds = time.monotonic() - start
            raise lost from None
        return cloudpickle.loads(reply)

    def _await_reply(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not self._pipe.poll(min(max(deadline - time.monotonic(), 0), _POLL)):
            if time.monotonic() >= deadline:
                raise WorkerLost(f"timed out after {timeout:g} s")
            if self._closed.is_set():
                raise WorkerLost("the pool was closed")
            if not _alive(self._handle):  # and a child of it holds the pipe open
                raise WorkerLost(_DIED)

    def end(self) -> None:
        if self._process:
            _kill_family(self._handle)
            self._process.join()
            self._pipe.close()
        self._process = None


def _alive(process: Any) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _kill_family(worker: Any) -> None:
    """Kill a worker's descendants, the orphans in its process group, and the worker itself."""
    if not worker.is_running() and psutil.pid_exists(worker.pid):
        return  # its number has passed to a stranger
    with suppress(psutil.Error):
        for child in worker.children(recursive=True):
            with suppress(psutil.Error):
                if child.pid != os.getpid():  # the watcher goes last, with the group
                    child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
    with suppress(psutil.Error):
        worker.kill()


# The rest runs in the worker.


def _work(pipe: Any, parent: int) -> None:
    _detach(pipe, parent)
    try:
        function, fault = Shipped.unpack(pipe.recv_bytes()), ""
    except Exception as error:
        fault = repr(error)
    with suppress(EOFError, OSError):  # the parent has gone
        pipe.send(fault)
        while True:
            pipe.send_bytes(_reply(function, pipe.recv_bytes()))
    _kill_family(psutil.Process())


def _reply(function: Shipped, request: bytes) -> Any:
    try:
        return cloudpickle.dumps(function(cloudpickle.loads(request)))
    except Exception as error:  # the argument or the result cannot travel
        return cloudpickle.dumps(Raised(error))
    finally:  # a worker ends by being killed, which would lose what it printed
        for stream in filter(None, [sys.stdout, sys.stderr]):
            stream.flush()


def _detach(pipe: Any, parent: int) -> None:
    """Lead a new process group, leave Ctrl-C to the parent, and die when the parent does."""
    multiprocessing.current_process().daemon = False  # or the function could have no pool
    worker = psutil.Process()
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_watch, args=[parent, worker], daemon=True).start()
    else:
        os.setsid()
        if os.fork() == 0:  # a thread would never wake while compiled code held the GIL
            try:
                pipe.close()
                _watch(parent, worker)
            finally:
                os._exit(1)


def _watch(parent: int, worker: Any) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while _alive(process):
            time.sleep(_POLL)
    _kill_family(worker)
