"""Compiling a kernel and the kernels that it calls as one piece.

Left to itself, numba gives each callee a Python wrapper, optimises it and makes machine code of it,
and then does the last two again within each caller, at every level. Here a callee is only lowered,
and the whole is optimised once. That halves the wait for a large kernel.

It also makes the digits the same in every process. Each piece has private copies of its callees,
so no call can reach one that was compiled elsewhere, and whose reordered sums round differently.

The libraries override private steps of numba's. If it renames one, both gains may be lost
without an error; `tests/test_compiling.py` checks the digits.
"""

# mypy: disable-error-code="no-untyped-call, assignment, misc"

import inspect
from collections.abc import Callable
from typing import Any

from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import intrinsic


class _Whole(JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and not function.name.startswith("NRT_"):
                function.linkage = "internal"
        super()._optimize_final_module()


class _Part(_Whole):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Flags(compiler.Flags):
    """Equal where the code that they give is. numba compiles its own helpers for each kind."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return type(other) is _Flags and (self.nrt, self.fastmath) == (other.nrt, other.fastmath)


# numba keeps some helpers, such as that of x ** 2, as their first caller had them compiled.
_HELPERS: dict[_Flags, dict[Any, Any]] = {}


class Pipeline(compiler.Compiler):
    """numba's own, into one of our libraries."""

    def __init__(
        self, typing: Any, target: Any, _: Any, types: Any, returns: Any, flags: Any, names: Any
    ) -> None:
        library = (_Part if flags.no_compile else _Whole)(target.codegen(), "swarmkit")
        library.enable_object_caching()
        super().__init__(typing, target, library, types, returns, _Flags(flags), names)
        self.state.targetctx.cached_internal_func = _HELPERS.setdefault(_Flags(flags), {})


def as_part(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """What compiled code calls in the place of a kernel."""
    signature, parts = inspect.signature(function), {}

    def part(typing: Any, *arguments: Any, **keywords: Any) -> Any:
        flags, types = compiler.Flags(), signature.bind(*arguments, **keywords).args
        cpu_target.options.parse_as_flags(flags, options)
        flags.no_compile = flags.no_cpython_wrapper = True
        if (key := (types, flags.nrt)) not in parts:  # a light caller passes its lightness on
            target = cpu_target.target_context
            parts[key] = compiler.compile_extra(
                typing, target, function, types, None, flags, {}, pipeline_class=Pipeline
            )
        made = parts[key]

        def call(context: Any, builder: Any, _: Any, values: Any) -> Any:
            context.add_linking_libs([made.library])
            return context.call_internal(builder, made.fndesc, made.signature, values)

        return made.signature, call

    first = inspect.Parameter("typing", inspect.Parameter.POSITIONAL_ONLY)
    vars(part)["__signature__"] = inspect.Signature([first, *signature.parameters.values()])
    part.__name__ = function.__name__
    return intrinsic(part)
