"""The decorators that compile the project's numba kernels.

A kernel gives the same digits in every process, whatever was compiled or cached before it. That
takes two settings. Each kernel states its own `fastmath`, or it would inherit that of its first
caller. And each is inlined into its callers: otherwise a call may reach either of two copies, whose
reordered sums round differently.
"""

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with exact IEEE arithmetic."""
    return _compile(function)


def fast_kernel(function: Function) -> Function:
    """Compile with sums reordered and fused, so that they vectorise. NaN and inf still work."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def light_kernel(function: Function) -> Function:
    """Compile a short kernel that allocates nothing. With no reference counts, calls cost half."""
    return _compile(function, nogil=False, **_without_counts())


@cache
def _without_counts() -> dict[str, bool]:
    """numba's option for that is private, so it is tried first, and done without if it fails."""
    try:
        from numba.core.compiler import Flags
        from numba.core.cpu import CPUTargetOptions

        CPUTargetOptions.parse_as_flags(Flags(), option := {"_nrt": False})  # type: ignore[no-untyped-call]
    except Exception:
        return {}
    return option


def inline_kernel(function: Function) -> Function:
    """Compile into each caller: for a few lines that take arrays inside a hot loop."""
    return _compile(function, inline="always")


def _compile(function: Function, **own: Any) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    # numba names a cache file after the function, and checks only that function's own file. With
    # this suffix, an edit or upgrade of a kernel that it calls in another file is noticed too.
    function.__qualname__ += f"_{_stamp(function.__module__):08x}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options |= {"fastmath": False, "forceinline": True, **own}
    try:
        compiled: Any = numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):  # no cache folder is writable
        return cast(Function, numba.njit(**options)(function))
    with suppress(AttributeError):  # numba has no public way to outlive a full disk
        compiled._cache.save_overload = _forgiving(compiled._cache.save_overload)
    return cast(Function, compiled)


def _forgiving(save: Callable[..., None]) -> Callable[..., None]:
    @wraps(save)
    def attempt(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return attempt


@cache
def _stamp(module: str) -> int:
    """A checksum of `module`, of the files whose kernels it imports, and of this one."""
    names = vars(sys.modules[module])
    stamp = zlib.crc32(Path(__file__).read_bytes() + Path(names["__file__"]).read_bytes())
    for home in sorted({each.__module__ for each in names.values() if is_jitted(each)} - {module}):
        stamp = zlib.crc32(_stamp(home).to_bytes(4), stamp)
    return stamp


@contextmanager
def compile_time_to(report: Callable[[float], None]) -> Iterator[None]:
    """Report the seconds of each compiling of our own kernels, as it ends."""
    starts: list[float] = []  # one kernel's compiling includes its callees'

    class Clock(event.Listener):
        def on_start(self, _: Any) -> None:
            starts.append(perf_counter())

        def on_end(self, ended: Any) -> None:
            start = starts.pop() if starts else perf_counter()
            if not starts and str(ended.data["dispatcher"].__module__).startswith("swarmkit."):
                report(perf_counter() - start)

    with event.install_listener("numba:compile", Clock()):
        yield
