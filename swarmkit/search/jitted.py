"""A compiled loop over an `@njit` objective."""

from functools import cache
from itertools import product
from time import perf_counter
from typing import Any

import numpy as np
from numba import typeof
from numba.extending import intrinsic

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel, light_kernel
from swarmkit.search.evaluate import Evaluator
from swarmkit.search.task import Task
from swarmkit.search.trials import Trials
from swarmkit.space import Space

_QUICK = 0.005  # seconds for a batch; above it, Python's overhead is nothing beside the objective


class Jitted(Evaluator):
    """Loops in compiled code for as long as batches are quick.

    Compiled code sees neither Ctrl-C nor the deadline. So the first batch, which compiles the
    objective, and any batch after a slow one go through Python.
    """

    def __init__(self, task: Task, space: Space) -> None:
        super().__init__(task, space)
        self._address = 0
        self._like: Any = None  # something of the type that the objective returns
        # A copy of each row, which the objective is free to change.
        self._x = space.example

    def completed(self, deadline: float) -> Trials | None:
        """The trials that were submitted."""
        start, trials = perf_counter(), self._out[0]
        if not self._address:
            super().completed(deadline)
            if perf_counter() - start < _QUICK and not trials.pending() and _can_call_by_address():
                self._address, self._like = _address(self._task.function, self._x, trials)
            return trials
        trials.open()
        try:
            if self._task.returns == "cost":
                _loop(
                    self._address,
                    self._like,
                    trials.values,
                    self._x,
                    trials.costs,
                    trials.violations,
                )
            else:
                trials.goals = np.empty((len(trials.values), len(self._like)))
                _loop_goals(
                    self._address,
                    self._like,
                    trials.values,
                    self._x,
                    trials.goals,
                    trials.violations,
                )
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
        if address := _address(_product, x, Trials(x[None]))[0]:
            _loop(address, 0.0, x[None], x.copy(), costs, violations)
    except Exception:
        return False
    return bool(costs[0] == 6)


@light_kernel
def _product(x: Floats) -> float:
    return float(x[0] * x[1])


def _address(function: Any, x: Any, scored: Trials) -> tuple[int, Any]:
    """Where the machine code for `x` is, or 0; and a result like the one that it returns."""
    goals = np.zeros(len(scored.get(0)[2].goals))
    likes = [goals, tuple(goals.tolist())] if len(goals) else [0.0, 0]
    kind = typeof(x)  # type: ignore[no-untyped-call]
    for row, like in product([kind, kind.copy(layout="A")], likes):
        compiled = function.overloads.get((row,))
        if compiled and compiled.signature.return_type == typeof(like) and not compiled.objectmode:  # type: ignore[no-untyped-call]
            return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name), like
    return 0, None


@intrinsic
def _call(_: Any, address: Any, row: Any, like: Any) -> Any:
    """Call compiled code by its address, for a result `like` this one. Pass on what it raises.

    A function as the argument would cost microseconds a call to unbox, or defeat the cache.
    """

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
def _loop(address: int, like: Any, rows: Floats, x: Any, costs: Floats, violations: Floats) -> None:
    for row in range(len(rows)):
        _fill(x, rows[row])
        costs[row], violations[row] = _call(address, x, like), 0.0  # type: ignore[call-arg]


@kernel
def _loop_goals(
    address: int, like: Any, rows: Floats, x: Any, goals: Floats, violations: Floats
) -> None:
    for row in range(len(rows)):
        _fill(x, rows[row])
        result: Any = _call(address, x, like)  # type: ignore[call-arg]
        if len(result) != len(like):
            raise ValueError("the function gave another number of goals than before")
        for goal in range(len(result)):
            goals[row, goal] = result[goal]
        violations[row] = 0.0


@light_kernel
def _fill(x: Any, row: Floats) -> None:
    elements = x.flat
    for axis in range(x.size):
        elements[axis] = row[axis]
