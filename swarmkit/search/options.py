"""The options of `minimize` that concern evaluation, and the checks that they can be honoured."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

from swarmkit._core import checks
from swarmkit.search.result import Result


@dataclass(frozen=True)
class Options:
    """See `minimize`."""

    callback: Callable[[Result], Any] | None
    progress: bool
    workers: int
    executor: Executor | None
    timeout: float | None
    on_error: Literal["raise", "skip"]
    max_failures: int
    journal: str | PathLike[str] | None
    retry_failed: bool
    trust_journal: bool

    def __post_init__(self) -> None:
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function, not {self.callback!r}")
        if self.on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {self.on_error!r}")
        if self.workers != -1:
            checks.whole("workers", self.workers, 1)
        checks.whole("max_failures", self.max_failures, 1)
        if self.journal is None and (self.retry_failed or self.trust_journal):
            raise ValueError("retry_failed and trust_journal need a journal")
        if self.executor is not None:
            self._check_executor()

    def _check_executor(self) -> None:
        if not isinstance(self.executor, Executor):
            raise TypeError(
                "executor must be a concurrent.futures.Executor, such as Dask's "
                f"client.get_executor(), not {self.executor!r}"
            )
        if self.workers != 1:
            raise ValueError("give workers or executor, not both: an executor has its own workers")
        if self.timeout is not None:
            raise ValueError("an executor cannot end a running evaluation: timeout needs workers=")

    @property
    def parallel(self) -> bool:
        """Whether evaluations leave this thread. Only another process can be timed out."""
        return self.workers != 1 or self.timeout is not None or self.executor is not None
