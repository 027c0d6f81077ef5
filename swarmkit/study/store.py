"""The finished runs of a study's folder: a file of JSON lines that only ever grows."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from swarmkit._core.log import Log

FILE = "store.jsonl"
VERSION = 1
HEADER = json.dumps({"format": "swarmkit study", "version": VERSION}).encode()


class Run(NamedTuple):
    """One optimizer on one instance of an objective."""

    key: str
    objective: str
    optimizer: str
    repeat: int
    seed: int
    instance_seed: int


class Record(BaseModel):
    """A `Run` and its result.

    Attributes:
        key: A digest of all that the result depends on.
        steps: The evaluations that improved on the best, and the last one.
        costs: The best so far at each of `steps`.
        values: The best point as a row of numbers, in which a choice is its index.
        noise: The deviation of the cost there, if it is noisy.
        scored: What this run was the first to put in its objective's cache.
        front: With several goals, those of each point of the front. `x` then lists the points,
            `values` is the first, and `best` is its goals' signature.
        error: Why the run failed. Such a run is not stored, so the next study tries it again.
    """

    model_config = ConfigDict(ser_json_inf_nan="strings")

    key: str
    objective: str
    optimizer: str
    repeat: int
    seed: int
    instance_seed: int
    best: float = float("nan")
    evaluations: int = 0
    holdout: float | None = None
    optimum: float | None = None
    seconds: float | None = None
    x: Any = None
    values: list[float] | None = None
    noise: float | None = None
    front: list[list[float]] | None = None
    error: str | None = None
    steps: list[int] = []
    costs: list[float] = []
    scored: list[tuple[float, float]] = Field(default=[], alias="widths")


@dataclass
class Store:
    """Records by key. Those of other data, settings or code stay, under their own keys."""

    records: dict[str, Record]
    log: Log | None = None

    def add(self, records: list[Record]) -> None:
        """Keep the records, and hand them to the operating system, where a kill cannot reach."""
        self.records.update((record.key, record) for record in records)
        finished = [record for record in records if record.error is None]
        if self.log and finished:
            lines = (each.model_dump_json(exclude_none=True, by_alias=True) for each in finished)
            self.log.append("\n".join(lines).encode())

    def forget(self, keys: Iterable[str]) -> None:
        """Never reuse these runs. Their lines stay in the file."""
        keys = [key for key in keys if self.records.pop(key, None)]
        if self.log:
            self.log.append(json.dumps({"forget": keys}).encode())


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """The folder's store, locked against other studies; without a folder, one in memory."""
    if folder is None:
        yield Store({})
        return
    path = folder / FILE
    fault = f"{path} is not a study store of version {VERSION}: choose another folder"
    with Log(path, f"another study is running in {folder}; wait, or choose another") as log:
        store, lines = Store({}), [*log.read(HEADER + b"\n", fault)]
        for line in lines[1:]:
            with suppress(ValueError):  # a damaged run is simply made again
                if line.startswith(b'{"forget"'):
                    store.forget(json.loads(line)["forget"])
                else:
                    store.add([Record.model_validate_json(line)])
        if not lines:
            log.append(HEADER)
        yield Store(store.records, log)
