"""Output folders, and file names that every system accepts."""

import re
import tempfile
import zlib
from pathlib import Path


def writable_folder(path: str | Path) -> Path:
    """Create the folder, and find out now, not after the work, whether it takes a file."""
    folder = Path(path).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "a file has that name" if folder.is_file() else error.strerror
        raise OSError(f"cannot write to the folder {folder}: {reason}") from error
    return folder


def file_stem(kind: str, name: str) -> str:
    """`kind-name`, valid on Windows, and distinct for distinct names even where case is ignored."""
    if re.fullmatch(r"[a-z0-9_]{1,40}(:[a-z0-9_]{1,20})?", name):
        return f"{kind}-{name.replace(':', '-')}"
    letters = re.sub(r"\W+", "-", name, flags=re.ASCII)[-40:].strip("-")
    return f"{kind}-{letters}.{zlib.crc32(name.encode()):08x}"
