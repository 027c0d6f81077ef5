"""Digests of values and of functions, to tell whether stored results still belong to them."""

import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = type(None), bool, int, float, complex, str, bytes
_MOST_PARTS = 100_000
_STANDARD = {*sys.stdlib_module_names, "swarmkit"}


def digest(value: Any) -> str:
    """Of plain values and arrays, in lists and tuples. Any other object counts by its type."""
    if type(value) in (list, tuple):
        parts = [type(value).__name__, *value]
    elif isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype.kind in "OTV" else _hash(value.tobytes())
        parts = [str(value.dtype), value.shape, content]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, np.generic | dict):
        parts = [value.item()] if isinstance(value, np.generic) else [*value.items()]
    else:
        parts = [
            value if type(value) in _PLAIN else getattr(value, "__name__", type(value).__name__)
        ]
    texts = (repr(part) if type(part) in _PLAIN else digest(part) for part in parts)
    return _hash(",".join(texts).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def fingerprint(*things: Any) -> str:
    """Of the user's own code that these reach, its constants, and the arrays and tables in reach.

    It leaves out what may differ between two honest runs: text, clock times, lists, counters and
    the plain attributes of objects. Evaluating a stored point again is what catches those.
    """
    seen: dict[int, Any] = {}
    found, waiting = [], [*things]
    while waiting and len(seen) < _MOST_PARTS:
        thing = waiting.pop()
        if isinstance(thing, _Found):
            found.append(thing)
        elif type(thing) not in _PLAIN and id(thing) not in seen:
            seen[id(thing)] = thing  # holding it keeps its id from being reused
            with suppress(Exception):  # whatever an object does when looked at, the run goes on
                waiting += _parts(thing)
    return digest([*map(str, found)])


class _Found(str):
    """Text that counts."""


def _parts(thing: Any) -> Iterator[Any]:
    if isinstance(thing, FunctionType) and not _is_installed(thing.__module__):
        yield from _function_parts(thing)
    elif isinstance(thing, FunctionType | ModuleType):
        yield _Found(thing.__name__)
    elif isinstance(thing, type):
        for kind in (kind for kind in thing.__mro__ if not _is_installed(kind.__module__)):
            yield from (
                part for name, part in vars(kind).items() if _is_code(part) or name[0] != "_"
            )
    elif isinstance(thing, MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, partial):
        yield from map(_constant, [thing.func, *thing.args, *thing.keywords.values()])
    elif isinstance(thing, tuple | dict | list):
        parts = thing.values() if isinstance(thing, dict) else thing
        yield from filter(callable, parts) if isinstance(thing, list) else parts
    elif hasattr(type(thing), "__array__"):
        yield _Found(digest(np.asarray(thing)) if np.ndim(thing) else "")
    elif _is_installed(module := type(thing).__module__) and not module.startswith("swarmkit."):
        yield from (getattr(thing, name, None) for name in ("py_func", "__wrapped__", "fget"))
    else:
        yield from (type(thing), thing.__getstate__())


def _is_code(part: Any) -> bool:
    return isinstance(part, FunctionType | staticmethod | classmethod | property)


def _function_parts(function: FunctionType) -> Iterator[Any]:
    steps = [*_steps(function.__code__)]
    yield _Found(ascii([(step.opname, _argument(step)) for step in steps]))
    yield from (_own_source(step.argval) for step in steps if step.opname == "IMPORT_NAME")
    visible: Mapping[str, Any] = function.__globals__ | {
        name: cell.cell_contents
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        )
    }
    names = dict.fromkeys(step.argval for step in steps if isinstance(step.argval, str))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    read = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"))
    values = [visible.get(name) for name in dict.fromkeys(read) if name not in assigned]
    for module in [value for value in values if isinstance(value, ModuleType)]:
        values += [] if _is_installed(module.__name__) else map(vars(module).get, names)
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    yield from map(_constant, [*values, *defaults])


def _own_source(module: str) -> _Found | None:
    """Of a user's module that is imported inside a function, and so may not be loaded yet."""
    top = module.partition(".")[0]
    spec = find_spec(top) if top and top not in _STANDARD else None
    file = Path(spec.origin if spec and spec.origin else "")
    return _Found(_hash(file.read_bytes())) if file.is_file() and not is_a_library(file) else None


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst:  # the names of keywords are not looked up for us
            step = step._replace(argval=code.co_consts[step.arg or 0])
        yield from _steps(step.argval) if isinstance(step.argval, CodeType) else [step]


def _argument(step: dis.Instruction) -> Any:
    return sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval


def _constant(value: Any) -> Any:
    """A number counts if a person could have typed it, as nobody types a clock's reading."""
    if isinstance(value, int | float):
        return _Found(repr(value)) if abs(value) < 1e9 and float(f"{value:.7g}") == value else None
    return value


@cache
def _is_installed(module: str | None) -> bool:
    """Whether a module belongs to Python, to an installed library or to swarmkit."""
    file = Path(getattr(sys.modules.get(str(module)), "__file__", None) or "")
    is_standard = str(module).partition(".")[0] in _STANDARD
    return is_standard or is_a_library(file)


def is_a_library(file: Path) -> bool:
    """Whether a file was installed."""
    return bool({"site-packages", "dist-packages"} & {*file.parts})
