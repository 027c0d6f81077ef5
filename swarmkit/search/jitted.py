"""A compiled loop over an `@njit` objective."""

from functools import cache
from time import perf_counter
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.search.evaluate import Evaluator
from swarmkit.search.task import Task
from swarmkit.search.trials import Trials
from swarmkit.space import Space

_QUICK = 0.005  # seconds for a batch; above it, Python's overhead is nothing beside the objective
_ROWS = types.float64[::1], types.float64[:]


class Jitted(Evaluator):
    """Loops in compiled code for as long as batches are quick.

    Compiled code sees neither Ctrl-C nor the deadline. So the first batch, which compiles the
    objective, and any batch after a slow one go through Python.
    """

    def __init__(self, task: Task, space: Space) -> None:
        super().__init__(task, space)
        self._address = 0
        self._x = np.empty(space.dim)  # a copy of each row, which the objective is free to change

    def completed(self, deadline: float) -> Trials | None:
        """The trials that were submitted."""
        start, trials = perf_counter(), self._out[0]
        if not self._address:
            super().completed(deadline)
            if perf_counter() - start < _QUICK and _can_call_by_address():
                self._address = _address(self._task.function)
            return trials
        trials.open()
        try:
            _loop(self._address, trials.values, self._x, trials.costs, trials.violations)
        except Exception as error:
            self._note_points(error, trials, trials.pending()[:1])
            raise
        if perf_counter() - start > _QUICK:
            self._address = 0
        return self._out.pop(0)


@cache
def _can_call_by_address() -> bool:
    """That rests on numba's insides, so it is tried first. If they change, Python does the loop."""
    try:
        x, (costs, violations) = np.array([2.0, 3.0]), np.zeros((2, 1))
        _product(x)
        if address := _address(_product):
            _loop(address, x[None], x.copy(), costs, violations)
    except Exception:
        return False
    return bool(costs[0] == 6)


@light_kernel
def _product(x: Floats) -> float:
    return float(x[0] * x[1])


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


@light_kernel
def _loop(address: int, rows: Floats, x: Floats, costs: Floats, violations: Floats) -> None:
    for row in range(len(rows)):
        for axis in range(len(x)):
            x[axis] = rows[row, axis]
        costs[row] = _call(address, x)  # type: ignore[call-arg]
        violations[row] = 0.0
