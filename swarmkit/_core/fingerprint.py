"""A digest of what a function computes, to tell whether stored results still belong to it."""

import ctypes
import dis
import hashlib
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

_PLAIN = type(None), bool, int, float, complex, str, bytes
# Their state differs between two honest runs: noise, and the shell's own variables.
_VOLATILE = random.Random, np.random.Generator, np.random.RandomState, type(os.environ)
_WRAPPERS = "py_func", "__wrapped__", "fget"
_NUMBA_OBJECTS = "numba.typed", "numba.experimental.jitclass"
_LOADS = "LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"


def fingerprint(thing: Any) -> str:
    """A digest that is the same in every process, until the code or the data of `thing` changes.

    It follows functions into their defaults, closures, globals and helpers, and objects into the
    state that they would pickle. It follows no calls inside installed libraries. Comments,
    docstrings, line numbers, locks, random generators and the contents of data files do not count.
    """
    return _Walk().digest(thing)


class _Walk:
    def __init__(self) -> None:
        # Holding each object keeps its id from being reused by a later temporary.
        self._seen: dict[int, tuple[Any, str]] = {}

    def digest(self, thing: Any) -> str:
        if type(thing) in _PLAIN:
            return _hash(repr(thing).encode())
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, "cycle"
            parts = (
                repr(part) if type(part) in _PLAIN else self.digest(part)
                for part in self._parts(thing)
            )
            self._seen[id(thing)] = thing, _hash(",".join(parts).encode())
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> Any:
        """The things that make up this one."""
        kind = type(thing)
        if kind in (list, tuple):
            return kind.__name__, *thing
        if kind is dict:
            return "dict", *sorted(map(self.digest, thing.items()))
        if isinstance(thing, set | frozenset):
            return "set", *sorted(map(self.digest, thing))
        if kind in (np.ndarray, np.memmap):
            return str(thing.dtype), thing.shape, _array_content(thing)
        if isinstance(thing, CodeType):
            return [part for step in dis.get_instructions(thing) for part in _step(thing, step)]
        if isinstance(thing, FunctionType):
            return _function_parts(thing)
        if isinstance(thing, MethodType):
            return thing.__func__, thing.__self__
        if isinstance(thing, ModuleType):
            return "module", thing.__name__
        if isinstance(thing, type):
            return _class_parts(thing)
        return _object_parts(thing)


def _hash(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _array_content(array: Any) -> Any:
    if array.dtype.names:  # the padding between fields holds arbitrary bytes
        return [array[name] for name in array.dtype.names]
    return array.tolist() if array.dtype.kind in "OT" else _hash(array.tobytes())


def _step(code: CodeType, step: dis.Instruction) -> tuple[Any, ...]:
    if step.opcode in dis.hasconst:
        return step.opname, code.co_consts[step.arg or 0]
    return step.opname, step.argval, step.opname == "IMPORT_NAME" and _source(step.argval)


def _source(module: str) -> bytes | None:
    """The text of a user's module that a function imports by itself, perhaps not until it runs."""
    with suppress(ImportError, ValueError, OSError):
        top = find_spec(module.partition(".")[0])
        if top and not _is_installed(top.origin) and (spec := find_spec(module)) and spec.origin:
            return Path(spec.origin).read_bytes()
    return None


def _function_parts(function: FunctionType) -> list[Any]:
    code, enclosed = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is still empty
            enclosed[name] = cell.cell_contents
    if _is_installed(function.__globals__.get("__file__")):
        ours = str(function.__module__).startswith("swarmkit.")  # a new release may resume a run
        return [function.__module__, function.__qualname__, enclosed, None if ours else code]
    codes, visible = [*_nested(code)], function.__globals__ | enclosed
    read = {name for each in codes for name in _names_read(each)}
    names = [name for each in codes for name in each.co_names]
    used = {name: _attributes(visible[name], names) for name in sorted(read & visible.keys())}
    return [code, function.__defaults__, function.__kwdefaults__, vars(function), used]


def _names_read(code: CodeType) -> Iterator[str]:
    """The outer names that can change a result: not a mere `log.append(x)` or `calls += 1`."""
    steps = [*dis.get_instructions(code)]
    for place, step in enumerate(steps):
        if step.opname in _LOADS:
            after = steps[place + 1 : place + 4]
            counts = [each.argrepr for each in after] == ["1", "+=", step.argval]
            if not counts and after[0].argval != "append":
                yield step.argval


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _attributes(value: Any, names: list[str], within: tuple[Any, ...] = ()) -> Any:
    """For a module of the user's, those of its attributes that are named; else the value."""
    if not isinstance(value, ModuleType) or value in within or _is_library(value.__name__):
        return value
    found = vars(value)
    return {
        name: _attributes(found[name], names, (*within, value)) for name in names if name in found
    }


def _class_parts(kind: type) -> list[Any]:
    if _is_library(kind.__module__):
        call = vars(kind).get("__call__")
        return [kind.__module__, kind.__qualname__, isinstance(call, FunctionType) and call]
    members = {
        name: member
        for name, member in vars(kind).items()
        if not name.startswith(("__", "_abc_"))
        or name == "__call__"
        or isinstance(member, FunctionType)
    }
    return [kind.__name__, kind.__bases__, members]


def _object_parts(thing: Any) -> list[Any]:
    if isinstance(thing, BaseModel):
        return [type(thing), dict(thing), thing.__pydantic_private__]
    if isinstance(thing, ctypes.CDLL):  # its state is an address
        return [thing._name]
    if isinstance(thing, _VOLATILE):
        return [type(thing)]
    if isinstance(thing, partial):  # before its `__wrapped__`, which lacks the arguments
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, memoryview):
        return [thing.tobytes()]
    if type(thing).__module__.startswith(_NUMBA_OBJECTS) and hasattr(thing, "_numba_type_"):
        return _numba_parts(thing)
    # Properties, static methods, and compiled or cached functions stand for the function inside.
    if isinstance(thing, cached_property):
        return [thing.func]
    for attribute in _WRAPPERS if _is_library(type(thing).__module__) else ():
        with suppress(Exception):
            if isinstance(inner := getattr(thing, attribute), FunctionType):
                return [inner]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        state = dict(thing) if isinstance(thing, Mapping) else getattr(thing, "__dict__", None)
        return [type(thing), state]
    if isinstance(reduced, str):
        return [reduced]
    return [[*part] if isinstance(part, Iterator) else part for part in reduced]


def _numba_parts(thing: Any) -> list[Any]:
    """A jitclass instance, or a typed list or dict. Python sees only a pointer in their state."""
    if model := getattr(thing._numba_type_, "class_type", None):
        fields = {name: getattr(thing, name) for name in model.struct}
        return [fields, model.jit_methods, model.jit_props]
    return [*thing.items()] if isinstance(thing, Mapping) else [*thing]


def _is_library(module: str) -> bool:
    if module.partition(".")[0] in sys.stdlib_module_names:
        return True
    return _is_installed(getattr(sys.modules.get(module), "__file__", None))


@cache
def _is_installed(file: str | None) -> bool:
    """Whether a file belongs to Python, to an installed library or to swarmkit."""
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    folders.append(str(Path(__file__).parents[1]))
    return file is not None and file.startswith(tuple(folder + os.sep for folder in folders))
