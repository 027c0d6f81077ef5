"""The journal file: JSON, one entry a line, only ever appended to.

The first line is a `Header`. Then come `Plan`s, which each begin a segment, the `Evaluation`s of
that segment in the order that they finished, and `Stamp`s. An evaluation that is retried appears
again, and the later line counts. A last line without its newline was cut by a kill, and is ignored.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json
from typing_extensions import TypedDict

if TYPE_CHECKING:
    import pandas as pd

VERSION = 1
_OPENING = b'{"format":"swarmkit journal"'
_SYNC_EVERY = 1.0  # seconds. A written line survives a kill; only a synced one a power cut.


class Column(TypedDict):
    """How to show a variable's stored number: a choice is stored as its index."""

    name: str
    whole: bool
    choices: list[Any]


class Header(TypedDict):
    """What the run is. `identity` describes each part that a resumed call must share."""

    format: str
    version: int
    seed: int
    columns: list[Column]
    identity: dict[str, str]


class Stamp(TypedDict):
    """A fingerprint of the function. After a `fresh` one, earlier ones no longer count."""

    kind: Literal["stamp"]
    function: str
    fresh: bool


class Plan(TypedDict):
    """The start of a segment, and the evaluations planned for it."""

    kind: Literal["plan"]
    planned: int


class Evaluation(TypedDict):
    """One evaluation, at its place in a segment. The value is in the user's sign; NaN if failed."""

    kind: Literal["evaluation"]
    segment: int
    place: int
    x: list[float]
    value: float
    violation: float
    error: str


Entry = Stamp | Plan | Evaluation
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


@dataclass
class Contents:
    """A journal as read. `segments` holds the evaluations of each of `plans`, by their place."""

    header: Header | None = None
    stamps: set[str] = field(default_factory=set)
    plans: list[int] = field(default_factory=list)
    segments: list[dict[int, Evaluation]] = field(default_factory=list)
    length: int = 0  # the bytes that whole lines take

    def add(self, entry: Entry) -> None:
        """Take in the next entry."""
        if entry["kind"] == "evaluation":
            if not self.header or len(entry["x"]) != len(self.header["columns"]):
                raise ValueError("the point does not fit the space")
            self.segments[entry["segment"]][entry["place"]] = entry
        elif entry["kind"] == "plan":
            self.plans.append(entry["planned"])
            self.segments.append({})
        else:
            self.stamps = {entry["function"], *(() if entry["fresh"] else self.stamps)}

    def evaluations(self) -> list[Evaluation]:
        """All evaluations, in the order that they were asked for."""
        return [segment[place] for segment in self.segments for place in sorted(segment)]


def load(path: Path) -> Contents:
    """Read a journal, which another process may be writing."""
    contents = Contents()
    with path.open("rb") as file:
        if not _OPENING.startswith(file.read(len(_OPENING))):
            raise ValueError(f"{path} is not a swarmkit journal")
        file.seek(0)
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                break
            try:
                if number == 1:
                    contents.header = _header(line)
                else:
                    contents.add(_ENTRY.validate_json(line))
            except (ValueError, LookupError) as error:
                cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                raise ValueError(f"cannot read line {number} of {path}: {cause}") from None
            contents.length += len(line)
    return contents


def _header(line: bytes) -> Header:
    if (version := from_json(line).get("version")) != VERSION:
        raise ValueError(f"it has format version {version}, and this release reads {VERSION}")
    return TypeAdapter(Header).validate_json(line)


class Journal:
    """The one writer of a journal. The file stays as it is until the first `append`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self._lock = FileLock(f"{self.path}.lock", timeout=0)
        self._file: Any = None
        self._synced = monotonic()

    def __enter__(self) -> Self:
        if self.path.is_dir():
            raise IsADirectoryError(f"a journal is a file, but {self.path} is a folder")
        try:
            self._lock.acquire()
        except Timeout:
            raise BlockingIOError(f"the journal {self.path} is locked by another run") from None
        try:
            self.contents = load(self.path) if self.path.exists() else Contents()
        except BaseException:
            self._lock.release()
            raise
        return self

    def append(self, entry: Header | Entry) -> None:
        """Hand one line to the operating system."""
        if self._file is None:
            self._file = self.path.open("ab")
            self._file.truncate(self.contents.length)
        self._file.write(to_json(entry, inf_nan_mode="strings") + b"\n")
        self._file.flush()
        if monotonic() - self._synced > _SYNC_EVERY:
            os.fsync(self._file.fileno())
            self._synced = monotonic()

    def __exit__(self, *_: object) -> None:
        try:
            if self._file:
                with self._file:
                    os.fsync(self._file.fileno())
        finally:
            self._lock.release()


def read_journal(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """A journal as a table, with a row for each finished evaluation. Its run may still be going.

    The columns are the variables, then `value` (NaN if the evaluation failed), `violation`,
    `error` and `segment`. One of these gets a trailing underscore if a variable has its name.
    """
    import pandas as pd

    contents = load(Path(path).expanduser())
    evaluations = contents.evaluations()
    table = {}
    for axis, column in enumerate(contents.header["columns"] if contents.header else []):
        values = [each["x"][axis] for each in evaluations]
        if column["choices"]:
            values = [column["choices"][int(index)] for index in values]
        table[column["name"]] = pd.Series(values, dtype=int if column["whole"] else None)
    for key in "value", "violation", "error", "segment":
        name: str = key
        while name in table:
            name += "_"
        table[name] = pd.Series([each[key] for each in evaluations])
    return pd.DataFrame(table)
