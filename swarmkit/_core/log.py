"""A file of JSON lines that only grows, has one writer at a time, and survives a kill."""

import os
from collections.abc import Iterator
from pathlib import Path
from time import monotonic
from typing import BinaryIO, Self

from filelock import FileLock, Timeout

_SYNC_EVERY = 1.0  # seconds. A written line survives a kill; only a synced one a power cut.


def whole_lines(path: Path, opening: bytes, fault: str) -> Iterator[bytes]:
    """The lines of a log, but for a last one that a kill cut short. Another file is a `fault`."""
    with path.open("rb") as file:
        if not opening.startswith(file.read(len(opening))):
            raise ValueError(fault)
        file.seek(0)
        yield from (line for line in file if line.endswith(b"\n"))


class Log:
    """Holds `<path>.lock` inside a `with` block. Only `append` changes the file."""

    def __init__(self, path: Path, if_locked: str) -> None:
        self.path, self._if_locked = path, if_locked
        self._lock = FileLock(f"{path}.lock", timeout=0)
        self._file: BinaryIO | None = None
        self._length, self._synced = 0, monotonic()

    def __enter__(self) -> Self:
        if self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder, and a file is needed")
        try:
            self._lock.acquire()
        except Timeout:
            raise BlockingIOError(self._if_locked) from None
        return self

    def read(self, opening: bytes, fault: str) -> Iterator[bytes]:
        """As `whole_lines`. Read them all before appending."""
        for line in whole_lines(self.path, opening, fault) if self.path.exists() else ():
            self._length += len(line)
            yield line

    def append(self, lines: bytes) -> None:
        """Hand one or more lines to the operating system."""
        if self._file is None:
            self._file = self.path.open("ab")
            self._file.truncate(self._length)
        self._file.write(lines + b"\n")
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
