"""An outside program as an objective."""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from swarmkit.objective import Outcome

Name = str | os.PathLike[str]

STDOUT, STDERR = "stdout.txt", "stderr.txt"
_SCRIPTS = (".py", ".sh", ".r", ".jl", ".m", ".js", ".pl", ".rb", ".jar", ".lua", ".ps1")
_NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan\b|inf(?:inity)?\b)", re.IGNORECASE
)
_JINJA = jinja2.Environment(
    undefined=jinja2.StrictUndefined, keep_trailing_newline=True, comment_start_string="{##"
)


class CommandError(RuntimeError):
    """The program failed, or its result could not be read. Its folder is kept."""


class Command:
    """Runs a program for each point, in a new folder and without a shell.

    In its arguments and templates, `{{ name }}` stands for a variable of a dict. For a list of
    bounds there are `{{ x0 }}`, `{{ x1 }}`, ..., and all of them as `x`. The syntax is Jinja's, and
    an array is a list.

    Args:
        arguments: The program and its arguments. The program, and a script such as `solve.py`, are
            found from the present folder.
        templates: For each file to write in the folder, the path of its template.
        files: Files or folders to copy there as they are.
        read: Gets the folder, and returns a number or an `Outcome`. What the program printed is
            in `stdout.txt` there. By default, the cost is the last number printed.
        folder: Where to make the folders; by default, in the system's temporary one.
    """

    def __init__(
        self,
        arguments: Sequence[Name],
        *,
        templates: Mapping[str, Name] | None = None,
        files: Iterable[Name] = (),
        read: Callable[[Path], Any] | None = None,
        folder: Name | None = None,
    ) -> None:
        if isinstance(arguments, str | os.PathLike) or not arguments:
            raise TypeError(
                f'a command is a list, such as ["./solver", "case.in"], not {arguments!r}'
            )
        # Latin-1 maps each byte to itself, so a template keeps its encoding and its line endings.
        self._templates = {
            name: Path(path).read_bytes().decode("latin-1")
            for name, path in (templates or {}).items()
        }
        for name in self._templates:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(
                    f"a template's file must lie inside the evaluation's folder: {name}"
                )
        self._files = [Path(path).resolve(strict=True) for path in files]
        self._arguments = [*map(self._located, map(str, arguments), range(len(arguments)))]
        self._read, self._folder = read or _last_number, folder and Path(folder).resolve()
        self.__name__ = Path(self._arguments[0]).stem
        for text in *self._arguments, *self._templates.values():
            _template(text)

    def _located(self, argument: str, place: int) -> str:
        path = Path(argument)
        if path.as_posix() in [*self._templates, *(file.name for file in self._files)]:
            return argument
        if place:
            is_script = path.suffix.lower() in _SCRIPTS and os.path.isfile(path)  # noqa: PTH113
            return str(path.absolute()) if is_script else argument
        if not (found := shutil.which(argument)):
            raise FileNotFoundError(f"the program {argument!r} is not there, or cannot be run")
        if found.lower().endswith((".bat", ".cmd")):
            raise ValueError(f"Windows would run {argument} in a shell: call the program itself")
        return str(Path(found).absolute())

    def __call__(self, x: Any) -> Any:
        """Run the program at one point."""
        if not isinstance(x, Mapping):
            x = {"x": np.asarray(x)} | {f"x{i}": v for i, v in enumerate(_listed(np.ravel(x)))}
        x = {name: _listed(v) if isinstance(v, np.ndarray) else v for name, v in x.items()}
        arguments = [_filled(text, x) for text in self._arguments]
        as_bytes = {
            k: v.encode().decode("latin-1") if isinstance(v, str) else v for k, v in x.items()
        }
        contents = {name: _filled(text, as_bytes) for name, text in self._templates.items()}
        if self._folder:
            Path(self._folder).mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="swarmkit-", dir=self._folder or None))
        try:
            self._prepare(folder, contents)
            result = self._run(arguments, folder)
        except Exception as error:
            fault = error if isinstance(error, CommandError) else repr(error)
            said = _tail(folder / STDERR, 1000).strip()
            ending = f" Its stderr ends: {said}" * bool(said)
            raise CommandError(f"{self.__name__}: {fault}. See {folder}.{ending}") from error
        cost = result.cost if isinstance(result, Outcome) else result
        if not any(isinstance(each, float) and math.isnan(each) for each in np.ravel(cost)):
            shutil.rmtree(folder, ignore_errors=True)
        return result

    def _prepare(self, folder: Path, contents: Mapping[str, str]) -> None:
        for path in self._files:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        for name, text in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode("latin-1"))

    def _run(self, arguments: list[str], folder: Path) -> Any:
        with (folder / STDOUT).open("wb") as out, (folder / STDERR).open("wb") as err:
            ended = subprocess.run(
                arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        if ended.returncode:
            raise CommandError(f"it ended with status {ended.returncode}")
        return self._read(folder)


def _listed(array: Any) -> Any:
    """Nested lists with every digit, in which a whole number has no point, and a bit is 0 or 1."""
    if array.ndim:
        return [*map(_listed, array)] if array.dtype.kind in "fiub" else array.tolist()
    return int(array) if float(array).is_integer() and abs(array) < 2**53 else float(array)


@lru_cache(maxsize=256)
def _template(text: str) -> jinja2.Template:
    try:
        environment = _JINJA.overlay(newline_sequence="\r\n" if "\r\n" in text else "\n")
        return environment.from_string(text)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of a template cannot be read: {error}") from None


def _filled(text: str, values: Mapping[Any, Any]) -> str:
    try:
        return _template(text).render(values)
    except jinja2.UndefinedError as error:
        raise ValueError(
            f"in a template, {error}; there are {', '.join(map(str, values))}"
        ) from None


def _tail(path: Path, size: int) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read().decode(errors="replace")


def _last_number(folder: Path) -> float:
    if not (numbers := _NUMBER.findall(_tail(folder / STDOUT, 100_000))):
        raise CommandError("it printed no number")
    return float(numbers[-1].lower().replace("d", "e"))
