"""Writing files so that nothing is lost: whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from swarmkit.report.files import writable_folder


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Find out before the work whether `path` may be written."""
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a file: give --out the name of one")
    for source in inputs:
        if source and source.exists() and path.exists() and path.samefile(source):
            raise ValueError(f"{path} would overwrite the input {source}: choose another --out")
    writable_folder(path.parent)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
