"""A compiled loop over an `@njit` objective."""

from time import perf_counter
from typing import Any

from numba import types
from numba.extending import intrinsic

from swarmkit.arrays import Floats
from swarmkit.compiled import kernel
from swarmkit.search.task import Task

_QUICK = 0.005  # seconds for a batch; above it, Python's overhead is nothing beside the objective
_ROWS = types.float64[::1], types.float64[:]


class JittedLoop:
    """Does what `Task.fill` does, in compiled code for as long as batches are quick.

    Compiled code sees neither Ctrl-C nor the deadline, so the first batch, which compiles the
    objective, and any batch after a slow one go through Python.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._address = 0
        self._quick = False

    def fill(self, arguments: Floats, costs: Floats, violations: Floats, deadline: float) -> None:
        """Write the score of each row."""
        start = perf_counter()
        if self._quick and self._address:
            _loop(self._address, arguments, costs, violations)
        else:
            self._task.fill(arguments, costs, violations, deadline)
            self._address = _address(self._task.function)
        self._quick = perf_counter() - start < _QUICK


def _address(function: Any) -> int:
    """Where the machine code is that takes a row and returns a float64; 0 if there is none."""
    for row in _ROWS:
        compiled = function.overloads.get((row,))
        if compiled and compiled.signature.return_type == types.float64 and not compiled.objectmode:
            return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
    return 0


@intrinsic
def _call(_: Any, address: Any, row: Any) -> Any:
    """Call compiled code by its address, and pass on what it raises.

    A function as the argument would cost microseconds a call to unbox, or defeat the cache.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(types.float64, [row])
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        status, cost = convention.call_function(
            builder, function, types.float64, [row], arguments[1:]
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return cost

    return types.float64(address, row), generate


@kernel
def _loop(address: int, rows: Floats, costs: Floats, violations: Floats) -> None:
    for row in range(len(rows)):
        costs[row] = _call(address, rows[row])
        violations[row] = 0.0
