"""The one way to write an output: whole or not at all, and over nothing but our own files.

Each folder that we write to has a ledger, with a checksum for every file that we wrote there.
"""

import hashlib
import json
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

from swarmkit._core.signatures import looks_like_ours

LEDGER = ".swarmkit-outputs"


class Owner(Enum):
    """Whose a file is."""

    NOBODY = auto()  # it is absent or empty
    SWARMKIT = auto()  # we wrote it, and it has not changed
    UNLISTED = auto()  # it looks like ours, but no ledger tells whether it has changed
    USER = auto()


class Outputs:
    """The files that one command writes, named from `folder`.

    Inside a `with` block they are drafts, which take their places once all are complete.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path | None] = ()) -> None:
        self.folder = folder.expanduser()
        self._inputs = [path for path in inputs if path and path.exists()]
        self._drafts: dict[str, Path] = {}
        self._stale: list[str] = []
        self._ledger: dict[str, set[str]] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in (self.folder / LEDGER).read_bytes().splitlines():
                with suppress(ValueError):  # a line that a kill cut short
                    name, checksum = json.loads(line)
                    self._ledger.setdefault(name, set()).add(checksum)

    def reserve(self, *names: str) -> None:
        """Find out now, and not after the work, whether these files may be written."""
        for name in names:
            self._check(name)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            reason = "a file has that name" if self.folder.is_file() else error.strerror
            raise OSError(f"cannot write to the folder {self.folder}: {reason}") from error

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        """A draft to write, with the permissions of the file that it replaces."""
        self.check_place(name)
        path = (self.folder / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        self._drafts[name] = draft = path.with_name(f".{secrets.token_hex(4)}.part")
        self._cleanup.callback(draft.unlink, missing_ok=True)
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())

    def write(self, name: str, text: str) -> None:
        """Draft a text file."""
        with self.open(name) as file:
            file.write(text.encode())

    def set_aside(self, *patterns: str) -> None:
        """Have those of our files that match moved to `earlier-N/`, before any is replaced."""
        paths = (path for pattern in patterns for path in self.folder.glob(pattern))
        for name in (path.relative_to(self.folder).as_posix() for path in paths):
            if not self._is_input(name) and self._owner(name) in (Owner.SWARMKIT, Owner.UNLISTED):
                self._stale.append(name)

    def __enter__(self) -> Self:
        self._cleanup = ExitStack()
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:  # which leaves drafts
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            self._cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._cleanup:
            if failure is None:
                self._commit()

    def _commit(self) -> None:
        unlisted = [name for name in self._drafts if self._check(name) is Owner.UNLISTED]
        earlier = self._move_to_earlier([*dict.fromkeys(self._stale + unlisted)])
        # The ledger comes first and only grows, so a kill leaves both old and new files listed.
        with (self.folder / LEDGER).open("a", encoding="ascii") as ledger:
            for name, draft in self._drafts.items():
                if (checksum := _checksum(draft)) not in self._ledger.get(name, ()):
                    print(json.dumps([name, checksum]), file=ledger, flush=True)
        for name, draft in self._drafts.items():
            draft.replace((self.folder / name).resolve())
        if earlier:
            warnings.warn(
                f"{self.folder} held results of other inputs, settings or code. They were not "
                f"reused, and are now in {earlier}.",
                stacklevel=3,
            )

    def _move_to_earlier(self, names: list[str]) -> Path | None:
        if not names:
            return None
        earlier = next(
            path for n in count(1) if not (path := self.folder / f"earlier-{n}").exists()
        )
        for name in names:
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).rename(earlier / name)
        return earlier

    def check_place(self, name: str) -> None:
        """Refuse the name of an input, or of something that is no file."""
        path = self.folder / name
        if path.exists() and not path.is_file():
            raise OSError(f"{path} is not a file, so it cannot be written: choose another name")
        if self._is_input(name):
            raise ValueError(f"{path} would overwrite an input: write somewhere else")

    def _check(self, name: str) -> Owner:
        self.check_place(name)
        if (owner := self._owner(name)) is Owner.USER:
            path = self.folder / name
            fault = "has been edited" if name in self._ledger else "was not written by swarmkit"
            raise FileExistsError(
                f"{path} {fault}, so it is not overwritten: move or delete it, or write elsewhere"
            )
        return owner

    def _is_input(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and any(map(path.samefile, self._inputs))

    def _owner(self, name: str) -> Owner:
        path = self.folder / name
        if not path.is_file() or not path.stat().st_size:
            return Owner.NOBODY
        if name in self._ledger:
            return Owner.SWARMKIT if _checksum(path) in self._ledger[name] else Owner.USER
        return Owner.UNLISTED if looks_like_ours(path) else Owner.USER


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
