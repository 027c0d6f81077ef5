"""Getting a study's runs done: here, on every core, or on Dask, with the same numbers."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle

from swarmkit._core.pool import Pool
from swarmkit._core.workers import Workers
from swarmkit.study.job import Job, failure, perform, perform_some
from swarmkit.study.plan import Plan
from swarmkit.study.store import Record, Run


class Schedule:
    """Hands out the runs that are left, each with the costs already known on its instance."""

    def __init__(self, plan: Plan, runs: Iterable[Run], stored: Iterable[Record]) -> None:
        self._plan = plan
        # One optimizer at a time: runs on one instance then follow each other, and share more.
        places = {label: place for place, label in enumerate(plan.optimizers)}
        self._left = deque(sorted(runs, key=lambda run: (places[run.optimizer], run.repeat)))
        self._known: dict[tuple[str, int], dict[float, float]] = defaultdict(dict)
        self._suspects: set[Run] = set()
        self._packed: dict[int, bytes] = {}
        self._learn(stored)

    def finished(self, workers: int, scheduler: str | None) -> Generator[list[Record]]:
        """Yield records as runs finish, and none once workers have begun. Closing it ends them."""
        if self._left and scheduler:
            with _dask(scheduler) as cluster:
                yield from self._spread(cluster)
        elif self._left and workers > 1:
            with Pool(perform_some, workers) as pool:
                yield from self._spread(Workers(pool.submit, lambda: workers))
        else:
            yield from self._here()

    def _here(self) -> Iterator[list[Record]]:
        plan = self._plan
        for run in self._left:
            objective = plan.sources[run.objective].instance(run.instance_seed)
            known = self._known[run.objective, run.repeat]
            records = [perform(run, objective, plan.optimizers[run.optimizer], plan.budget, known)]
            self._learn(records)
            yield records

    def _spread(self, workers: Workers[list[Run]]) -> Iterator[list[Record]]:
        records: list[Record] = []
        size = 1
        while True:
            # Workers get their next runs before anything is stored, so that they wait for nothing.
            while self._left and len(workers.waiting) < workers.count():
                runs = self._take(min(size, len(self._left) // workers.count()))
                workers.submit([*map(self._job, runs)], runs)
            yield records
            if not workers.waiting:
                return
            runs, answer = next(workers.completed())
            records = self._collect(answer, runs)
            size = 2 * len(records) if len(records) == len(runs) else len(records) + 1

    def _take(self, size: int) -> list[Run]:
        runs = [self._left.popleft()]
        while len(runs) < size and runs[0] not in self._suspects:
            runs.append(self._left.popleft())
        return runs

    def _collect(self, answer: list[Record] | BaseException, runs: list[Run]) -> list[Record]:
        """A batch's records. The runs that it did not reach go back to the front."""
        if isinstance(answer, Exception):
            # Any run of the batch may have killed the worker, so each is tried again alone.
            records = [failure(runs[0], answer)] if len(runs) == 1 else []
            self._suspects.update(runs)
        elif isinstance(answer, BaseException):
            raise answer
        else:
            records = answer
        self._left.extendleft(reversed(runs[len(records) :]))
        self._learn(records)
        return records

    def _learn(self, records: Iterable[Record]) -> None:
        for record in records:
            self._known[record.objective, record.repeat].update(record.scored)

    def _job(self, run: Run) -> Job:
        plan = self._plan
        objective = self._pack(plan.instances[run.objective][run.repeat], run.objective)
        optimizer = self._pack(plan.optimizers[run.optimizer], run.optimizer)
        known = dict(self._known[run.objective, run.repeat])
        return Job(run, objective, optimizer, plan.budget, known)

    def _pack(self, thing: Any, name: str) -> bytes:
        if id(thing) not in self._packed:
            try:
                self._packed[id(thing)] = cloudpickle.dumps(thing)
            except Exception as error:
                raise TypeError(
                    f"{name} cannot be sent to another process ({error}); run it with one worker"
                ) from error
        return self._packed[id(thing)]


@contextmanager
def _dask(address: str) -> Iterator[Workers[list[Run]]]:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a scheduler needs Dask: install swarmkit with its dask extra") from None
    with Client(address, timeout=10, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        yield Workers.on(client.get_executor(pure=False), perform_some)
