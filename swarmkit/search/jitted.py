"""A compiled loop over an `@njit` objective."""

from functools import cache
from time import perf_counter
from typing import Any

import numpy as np
from numba import typeof, types
from numba.extending import intrinsic

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.search.evaluate import Evaluator
from swarmkit.search.task import Task
from swarmkit.search.trials import Trials
from swarmkit.space import Space

_QUICK = 0.005  # seconds for a batch; above it, Python's overhead is nothing beside the objective
_COSTS = types.float64, types.int64


class Jitted(Evaluator):
    """Loops in compiled code for as long as batches are quick.

    Compiled code sees neither Ctrl-C nor the deadline. So the first batch, which compiles the
    objective, and any batch after a slow one go through Python.
    """

    def __init__(self, task: Task, space: Space) -> None:
        super().__init__(task, space)
        self._address = 0
        # A copy of each row, which the objective is free to change.
        self._x = space.example

    def completed(self, deadline: float) -> Trials | None:
        """The trials that were submitted."""
        start, trials = perf_counter(), self._out[0]
        if not self._address:
            super().completed(deadline)
            if perf_counter() - start < _QUICK and _can_call_by_address():
                self._address = _address(self._task.function, self._x)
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
        if address := _address(_product, x):
            _loop(address, x[None], x.copy(), costs, violations)
    except Exception:
        return False
    return bool(costs[0] == 6)


@light_kernel
def _product(x: Floats) -> float:
    return float(x[0] * x[1])


def _address(function: Any, x: Any) -> int:
    """Where the machine code is that takes `x` and returns a number; 0 if there is none.

    It is negated if the number is an integer.
    """
    kind = typeof(x)  # type: ignore[no-untyped-call]
    for row in kind, kind.copy(layout="A"):
        compiled = function.overloads.get((row,))
        if compiled and compiled.signature.return_type in _COSTS and not compiled.objectmode:
            address = int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
            return address if compiled.signature.return_type == types.float64 else -address
    return 0


@intrinsic
def _call(_: Any, address: Any, row: Any, like: Any) -> Any:
    """Call compiled code by its address, for a result `like` this one. Pass on what it raises.

    A function as the argument would cost microseconds a call to unbox, or defeat the cache.
    """

    like = types.unliteral(like)  # type: ignore[no-untyped-call]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(like, [row])
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        status, cost = convention.call_function(builder, function, like, [row], arguments[1:2])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return cost

    return like(address, row, like), generate


@light_kernel
def _loop(address: int, rows: Floats, x: Any, costs: Floats, violations: Floats) -> None:
    elements = x.flat
    for row in range(len(rows)):
        for axis in range(x.size):
            elements[axis] = rows[row, axis]
        costs[row] = _call(address, x, 0.0) if address > 0 else _call(-address, x, 0)  # type: ignore[call-arg]
        violations[row] = 0.0
