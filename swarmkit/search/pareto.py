"""`pareto`: several goals at once."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from swarmkit.optimizers.base import Optimizer
from swarmkit.search.front import Front
from swarmkit.search.minimize import minimize
from swarmkit.search.task import Returning


def pareto(
    function: Callable[..., Any],
    space: Any = None,
    optimizer: str | Optimizer[Any] = "auto",
    *,
    goals: int | None = None,
    maximize: bool | Sequence[bool] = False,
    **options: Any,
) -> Front:
    """Find the points that no other beats in every goal. It takes `minimize`'s keywords.

    There is no `target`, and `patience` counts the evaluations since the front last changed.

    Args:
        function: Takes a point and returns its goals, in any units, or an `Outcome` with them as
            its cost. A goal that is NaN or infinite makes the evaluation a failure.
        optimizer: `"auto"`, `"nsga2"`, `"random"`, or another that takes several goals.
        goals: How many there are. By default `maximize`, or the first evaluation, shows it.
        maximize: For all goals or for each, whether more is better.
    """
    if not callable(function):
        raise TypeError(f"the goals must come from a function, not {function!r}")
    marked = Returning(function, "goals", goals)
    return cast(Front, minimize(marked, space, optimizer, maximize=cast(bool, maximize), **options))
