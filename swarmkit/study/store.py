"""The finished runs of a study's folder: a file of JSON lines that only ever grows."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

FILE = "store.jsonl"
HEADER = {"format": "swarmkit study", "version": 1}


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
        scored: What this run was the first to put in its objective's cache.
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
    error: str | None = None
    steps: list[int] = []
    costs: list[float] = []
    scored: list[tuple[float, float]] = Field(default=[], alias="widths")


@dataclass
class Store:
    """Records by key. Those of other data, settings or code stay, under their own keys."""

    records: dict[str, Record]
    file: IO[str] | None = None

    def add(self, records: Iterable[Record]) -> None:
        """Keep the records, and hand them to the operating system, where a kill cannot reach."""
        for record in records:
            self.records[record.key] = record
            if self.file and record.error is None:
                self.file.write(record.model_dump_json(exclude_none=True, by_alias=True) + "\n")
        if self.file:
            self.file.flush()


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """The folder's store, locked against other studies; without a folder, one in memory."""
    if folder is None:
        yield Store({})
        return
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise OSError(f"another study is running in {folder}; wait, or choose another") from None
    with lock, (folder / FILE).open("a", encoding="utf-8", newline="\n") as file:
        content = (folder / FILE).read_bytes()
        records = _read(content, folder / FILE)
        if not content.endswith(b"\n"):  # a new file, or a line that a kill cut short
            file.write("\n" if content else json.dumps(HEADER) + "\n")
            file.flush()
        yield Store(records, file)


def _read(content: bytes, path: Path) -> dict[str, Record]:
    header, *lines = content.splitlines() or [json.dumps(HEADER).encode()]
    if header != json.dumps(HEADER).encode():
        raise ValueError(
            f"{path} is not a study store of version {HEADER['version']}, which this swarmkit "
            "reads; choose another folder"
        )
    records = {}
    for line in lines:
        with suppress(ValidationError):  # a damaged run is simply made again
            record = Record.model_validate_json(line)
            records[record.key] = record
    return records
