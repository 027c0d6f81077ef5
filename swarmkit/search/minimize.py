"""`minimize` and `maximize`."""

from collections.abc import Callable
from concurrent.futures import Executor
from os import PathLike
from typing import Any, Literal

from swarmkit._core import checks
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.constraints import as_constraints, equalities
from swarmkit.search.equalities import Projection
from swarmkit.search.options import Options
from swarmkit.search.result import Result
from swarmkit.search.run import run
from swarmkit.search.search import Search
from swarmkit.search.task import Task


def minimize(
    function: Callable[[Any], Any],
    space: Any = None,
    optimizer: str | Optimizer[Any] = "auto",
    *,
    budget: int | None = None,
    seed: int | None = None,
    x0: Any = None,
    vectorized: bool = False,
    constraints: Any = (),
    equality_tolerance: float = 1e-4,
    target: float | None = None,
    max_time: float | None = None,
    callback: Callable[[Result], Any] | None = None,
    progress: bool = False,
    workers: int = 1,
    executor: Executor | None = None,
    batch: int = 1,
    timeout: float | None = None,
    on_error: Literal["raise", "skip"] = "raise",
    max_failures: int = 50,
    journal: str | PathLike[str] | None = None,
    retry_failed: bool = False,
    trust_journal: bool = False,
    maximize: bool = False,
) -> Result:
    """Find the point of a space where a function is least.

    An exception that ends the run, Ctrl-C's too, holds the best point so far in its `result`.

    Args:
        function: Takes a point and returns a number or an `Outcome`; NaN counts as a failure.
            An `Objective` brings its own space and constraints.
        space: A list of (lower, upper) pairs, `Float` and `Int`, or SciPy's `Bounds`: a point is
            then an array. Or a dict of `Float`, `Int` and `Choice`: a point is then a dict.
        optimizer: A name, or an `Optimizer` with its settings.
        budget: The most evaluations. By default 1,000 a variable and at least 2,000, or no limit
            if `max_time` is given.
        seed: Fixes the run. Without it, one is drawn and reported in the result.
        x0: One or several points to evaluate first.
        vectorized: `function` takes an (n, d) array, or a dict of arrays, and returns n values.
        constraints: Functions of one point that are met at or below 0, or SciPy's constraints.
        equality_tolerance: How closely an equality constraint must be met.
        target: Stop after the batch in which a feasible point is at least this good.
        max_time: Stop after this many seconds.
        callback: Gets the `Result` so far after each batch, and stops the search by returning True.
        progress: Show a progress bar.
        workers: The number of processes that evaluate; -1 for one on each core.
        executor: Evaluate on this executor instead. It is left running.
        batch: The fewest points in a generation, to keep that many workers busy.
        timeout: End an evaluation after this many seconds, with any process that it started, and
            count it as a failure.
        on_error: "raise" the function's exception, or "skip" the point and count a failure.
        max_failures: Stop once this many evaluations in a row raised, timed out or crashed.
        journal: A file that stores each evaluation. The same call resumes from it.
        retry_failed: Evaluate the journal's failed points again.
        trust_journal: Resume although the function changed: you vouch for the stored values.
        maximize: Look for the greatest value instead, as `maximize` does.
    """
    if not callable(function):
        raise TypeError(f"the function to optimize must be callable, not {function!r}")
    tolerance = checks.positive("equality_tolerance", equality_tolerance)
    constraints = as_constraints(constraints, tolerance)
    if isinstance(function, Objective):
        space = function.space if space is None else space
        constraints += as_constraints(function.constraints, tolerance)
        vectorized, function = function.vectorized or vectorized, function.function
    options = Options(
        callback,
        progress,
        workers,
        executor,
        timeout,
        on_error,
        max_failures,
        journal,
        retry_failed,
        trust_journal,
    )
    search = Search(
        space,
        optimizer,
        budget=budget,
        seed=seed,
        x0=x0,
        target=target,
        max_time=max_time,
        batch=batch,
        maximize=maximize,
    )
    if exact := equalities(constraints):
        search.repair = Projection(exact, search.space)
    return run(search, Task(function, constraints, vectorized), options, seeded=seed is not None)


def maximize(
    function: Callable[[Any], Any],
    space: Any = None,
    optimizer: str | Optimizer[Any] = "auto",
    **options: Any,
) -> Result:
    """Find the point where a function is greatest. It takes the arguments of `minimize`.

    The result, its history and the target are all in the function's own sign.
    """
    return minimize(function, space, optimizer, maximize=True, **options)
