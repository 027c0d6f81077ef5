"""The decorators that compile the project's numba kernels."""

# mypy: disable-error-code="no-untyped-call"

import gc
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing.typeof import Purpose, typeof_impl
from numba.extending import is_jitted

from swarmkit._core import linking, notice

Function = TypeVar("Function", bound=Callable[..., Any])

_RULES = zlib.crc32(Path(__file__).read_bytes() + Path(linking.__file__).read_bytes())
_PATIENCE = 60  # seconds for another process to compile a kernel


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

        CPUTargetOptions.parse_as_flags(Flags(), option := {"_nrt": False})
    except Exception:
        return {}
    return option


def inline_kernel(function: Function) -> Function:
    """Compile into each caller: for a few lines inside a hot loop."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **own: Any) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    # numba names a cache file after the function, and checks only that function's own file. With
    # this suffix, an edit or upgrade of a kernel that it calls in another file is noticed too.
    function.__qualname__ += f"_{_stamp(function.__module__):08x}"
    # Each states its own `fastmath`, or it would inherit that of its caller.
    options: dict[str, Any] = {"nopython": True, "nogil": True, "error_model": "numpy"}
    options |= {"no_cfunc_wrapper": True, "fastmath": False, **own}
    return cast(Function, _Kernel(function, options))


class _Kernel(CPUDispatcher):
    """What `numba.njit` makes, but compiled in one piece, and by one process at a time."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=linking.Pipeline)
        self._held = ExitStack()
        with suppress(RuntimeError, OSError):  # no cache folder is writable
            self._cache = _SharedCache(function, self._held)

    @cached_property
    def part_type(self) -> Any:
        part = linking.as_part(self.py_func, self.targetoptions)
        self.typingctx.refresh()
        return self.typingctx.resolve_value_type(part)

    def __reduce__(self) -> Any:
        return self.py_func.__name__

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, self._held:
            if gc.isenabled():  # it would walk numba's many objects again and again
                gc.disable()
                self._held.callback(gc.enable)
            return super().compile(sig)


@typeof_impl.register(_Kernel)
def _type_of(kernel: _Kernel, context: Any) -> Any:
    """Called by name, it is a part of its caller. As an argument, it is any compiled function."""
    return kernel.part_type if context.purpose is Purpose.constant else kernel._numba_type_


class _SharedCache(FunctionCache):
    """On a miss it takes a lock, so that other processes wait for this one's result."""

    def __init__(self, function: Callable[..., Any], held: ExitStack) -> None:
        super().__init__(function)
        self._held, self._lock = held, Path(self.cache_path, f"{function.__qualname__}.lock")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if found := super().load_overload(sig, target_context):
            return found
        from filelock import FileLock

        notice.give()
        with suppress(OSError, NotImplementedError):  # such as a timeout; then it compiles its own
            self._held.enter_context(FileLock(self._lock, timeout=_PATIENCE))
        return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(sig, data)


@cache
def _stamp(module: str) -> int:
    """A checksum of `module`, of the files whose kernels it imports, and of how we compile."""
    names = vars(sys.modules[module])
    stamp = zlib.crc32(Path(names["__file__"]).read_bytes(), _RULES)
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
