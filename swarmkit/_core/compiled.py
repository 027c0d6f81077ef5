"""The decorators that compile the project's numba kernels."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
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
    return _compile(function, _nrt=False, nogil=False)


def inline_kernel(function: Function) -> Function:
    """Compile into each caller: for a few lines that take arrays inside a hot loop."""
    return _compile(function, inline="always")


def _compile(function: Function, **options: Any) -> Function:
    # numba names a cache file after the function, and checks only that function's own file. With
    # this suffix, an edit or upgrade of a kernel that it calls in another file is noticed too.
    function.__qualname__ += f"_{_imported_stamp(function.__module__):08x}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**options)(function))


@cache
def _imported_stamp(module: str) -> int:
    """A checksum of the files whose kernels `module` imports, directly or through others."""
    names = vars(sys.modules[module]).values() if module in sys.modules else ()
    homes = {value.__module__ for value in names if is_jitted(value)} - {module}
    stamp = zlib.crc32(Path(__file__).read_bytes())
    for home in sorted(homes):
        source = Path(str(sys.modules[home].__file__)).read_bytes()
        stamp = zlib.crc32(source, stamp ^ _imported_stamp(home))
    return stamp
