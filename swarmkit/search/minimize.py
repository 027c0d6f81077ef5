"""`minimize` and `maximize`: they set up a driver and an evaluator, and run the one loop."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, Literal

import numpy as np
from numba.extending import is_jitted

from swarmkit._core import checks
from swarmkit._core.compiled import compile_time_to
from swarmkit._core.workers import Workers
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer
from swarmkit.optimizers.external import External
from swarmkit.search.constraints import TOLERANCE, as_constraints, check_linear, equalities
from swarmkit.search.covariance import Fit
from swarmkit.search.driver import Driver
from swarmkit.search.evaluate import Evaluator, Idleness, Piecewise
from swarmkit.search.jitted import Jitted
from swarmkit.search.meter import Meter
from swarmkit.search.projection import Projection
from swarmkit.search.result import Result
from swarmkit.search.task import Returning, Task
from swarmkit.space import Space


def minimize(
    function: Callable[[Any], Any],
    space: Any = None,
    optimizer: str | Optimizer[Any] = "auto",
    *,
    args: Any = (),
    budget: int | None = None,
    seed: int | None = None,
    x0: Any = None,
    known: Iterable[tuple[Any, Any]] = (),
    vectorized: bool = False,
    noisy: bool | None = None,
    constraints: Any = (),
    equality_tolerance: float = TOLERANCE,
    target: float | None = None,
    max_time: float | None = None,
    patience: int | None = None,
    callback: Callable[[Result], Any] | None = None,
    progress: bool = False,
    keep_trials: bool = False,
    workers: int = 1,
    executor: Executor | None = None,
    asynchronous: bool = False,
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
            then an array. So it is for one `Bits`, `Permutation`, or variable with a `shape`.
            Or a dict of any variables: a point is then a dict.
        optimizer: A name, or an `Optimizer` with its settings.
        args: A tuple of further arguments, as in `function(x, *args)`.
        budget: The most evaluations. By default 1,000 a variable and at least 2,000, or no limit
            if `max_time` is given.
        seed: Fixes the run. Without it, one is drawn and reported in the result.
        x0: One or several points to evaluate first.
        known: (point, value) pairs that are learnt from, but neither evaluated nor counted.
        vectorized: `function` takes an (n, d) array, or a dict of arrays, and returns n values.
        noisy: Whether one point can give different values. By default, one evaluation is repeated
            to find out.
        constraints: Functions of one point that are met at or below 0, or SciPy's constraints.
        equality_tolerance: How closely an equality constraint must be met.
        target: Stop after the batch in which a feasible point is at least this good.
        max_time: Stop after this many seconds.
        patience: Stop after this many evaluations without a better point.
        callback: Gets the `Result` so far after each batch, and stops the search by returning True.
        progress: Show a progress bar.
        keep_trials: Keep every evaluation, as the result's `trials`.
        workers: The number of processes that evaluate; -1 for one on each core.
        executor: Evaluate on this executor instead. It is left running.
        asynchronous: Give a free worker its next point at once. The run then depends on the
            order in which evaluations finish.
        batch: The fewest points in a generation, to keep that many workers busy.
        timeout: End an evaluation after this many seconds, with any process that it started, and
            count it as a failure.
        on_error: "raise" the function's exception, or "skip" the point and count a failure.
        max_failures: Stop once this many evaluations in a row raised, timed out or crashed.
        journal: A file that stores each evaluation. The same call resumes from it.
        retry_failed: Evaluate the journal's failed points again.
        trust_journal: Resume without checking the function: you vouch for the stored values.
        maximize: Look for the greatest value instead, as `maximize` does.
    """
    if not callable(function):
        raise TypeError(f"the function to optimize must be callable, not {function!r}")
    _check_options(callback, on_error, workers, executor, timeout)
    if journal is None and (retry_failed or trust_journal):
        raise ValueError("retry_failed and trust_journal need a journal")
    if isinstance(optimizer, External) and (journal or asynchronous or x0 is not None):
        raise ValueError("an External solver runs its own loop: no journal, x0 or asynchronous")
    max_failures = checks.whole("max_failures", max_failures, 1)
    tolerance = checks.positive("equality_tolerance", equality_tolerance)
    marked = function if isinstance(function, Returning) else Returning(function, "cost")
    function, returns, goals = marked.function, marked.returns, marked.count
    constraints = as_constraints(constraints)
    if isinstance(function, Objective):
        space = function.space if space is None else space
        constraints += as_constraints(function.constraints)
        goals = goals or (function.goals if function.goals > 1 else None)
        noisy = function.noisy if noisy is None else noisy
        vectorized, function = function.vectorized or vectorized, function.function
    if args := args if isinstance(args, tuple) else (args,):  # as SciPy takes them
        function = _WithArgs(function, args)
    check_linear(constraints, space := Space(space))
    task = Task(function, constraints, vectorized, tolerance, returns, space.example)
    exact = equalities(constraints)
    with ExitStack() as stack:
        pool = _workers(task, workers, executor, timeout, stack)
        ahead = max(pool.count() if pool else 1, checks.whole("batch", batch, 1)) * asynchronous
        driver = Driver(
            space, optimizer, task, budget=budget, seed=seed, x0=x0, known=known, target=target,
            max_time=max_time, patience=patience, batch=1 if asynchronous else batch,
            maximize=maximize, noisy=noisy, keep_trials=keep_trials, asynchronous=ahead,
            ending=Fit(space) if returns == "residuals" else None, goals=goals,
            repair=Projection(exact, space, tolerance) if exact else None,
        )  # fmt: skip
        evaluator: Evaluator
        if pool or journal or keep_trials or on_error == "skip":
            shares = (
                (pool.count() if pool else 1) if vectorized and not (timeout or executor) else 0
            )
            evaluator = Piecewise(task, space, pool, shares, on_error == "skip")
        else:
            is_bare = not (constraints or space.names or vectorized or returns == "residuals")
            evaluator = (Jitted if is_bare and is_jitted(function) else Evaluator)(task, space)
        if journal is not None:
            from swarmkit.search.replay import journalled

            options = seed is not None, trust_journal, retry_failed
            evaluator = stack.enter_context(journalled(journal, driver, task, evaluator, *options))
        if driver.clock.max_time < math.inf:
            stack.enter_context(compile_time_to(driver.clock.postpone))
        if progress:
            from swarmkit.search.progress import ProgressBar

            stack.enter_context(ProgressBar(driver, evaluator.finished_rows))
        idleness = Idleness(pool.count()) if pool and not asynchronous else None
        return _run(driver, evaluator, ahead, max_failures, callback, idleness)


def _run(
    driver: Driver,
    evaluator: Evaluator,
    ahead: int,
    max_failures: int,
    callback: Callable[[Result], Any] | None,
    idleness: Idleness | None,
) -> Result:
    """Keep `ahead` single trials under way or, if that is 0, one whole generation."""
    most, room = (1, ahead) if ahead else (math.inf, 1)

    def work(errands_only: bool) -> None:
        while not driver.reason and (not errands_only or driver.has_errand):
            while driver.pending < room and (trials := driver.propose(most)):
                evaluator.submit(trials)
            if driver.pending and (trials := evaluator.completed(driver.clock.deadline)):
                driver.accept(trials)
                if evaluator.streak >= max_failures:
                    driver.stop("failures")
                if idleness and not evaluator.replaying:
                    idleness.add(trials)
                if callback and not evaluator.replaying and _asks_to_stop(callback, driver.result):
                    driver.stop("callback")

    try:
        if isinstance(driver.optimizer, External):
            Meter(driver, partial(work, errands_only=True)).run(driver.optimizer)
        work(errands_only=False)
    except BaseException as error:
        driver.stop("interrupted")
        _attach(error, _gathered(driver, evaluator))
        raise
    if idleness:
        idleness.report()
    return _gathered(driver, evaluator)


def _gathered(driver: Driver, evaluator: Evaluator) -> Result:
    for trials in evaluator.unfinished():
        if len(trials.pending()) < len(trials.values):
            driver.accept(trials)
    return driver.result


def _attach(error: BaseException, result: Result) -> None:
    """Keep the work done so far within reach of whoever catches the error, or reads it."""
    if result.nfev or isinstance(error, KeyboardInterrupt):
        error.add_note(result.brief)
        if not hasattr(error, "result"):
            vars(error)["result"] = result
            error.add_note("This exception's `result` holds it.")


def _asks_to_stop(callback: Callable[[Result], Any], result: Result) -> bool:
    """Only True counts, since a callback that logs may return what `write` or `plot` did."""
    try:
        answer = callback(result)
    except StopIteration:  # SciPy's way to stop
        return True
    return answer is True or answer is np.True_


def _check_options(callback: Any, on_error: str, workers: int, executor: Any, timeout: Any) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, not {callback!r}")
    if on_error not in ("raise", "skip"):
        raise ValueError(f"on_error must be 'raise' or 'skip', not {on_error!r}")
    if executor is None:
        return
    if not isinstance(executor, Executor):
        raise TypeError(
            "executor must be a concurrent.futures.Executor, such as Dask's "
            f"client.get_executor(), not {executor!r}"
        )
    if workers != 1:
        raise ValueError("give workers or executor, not both: an executor has its own workers")
    if timeout is not None:
        raise ValueError("an executor cannot end a running evaluation: timeout needs workers=")


def _workers(
    task: Task, count: int, executor: Executor | None, timeout: float | None, stack: ExitStack
) -> Workers[Any] | None:
    """Where evaluations run, if they leave this thread. Only another process can be timed out."""
    if executor is not None:
        workers = Workers.on(executor, task)
    elif count != 1 or timeout is not None:
        from swarmkit._core.pool import Pool, cores

        count = cores() if count == -1 else checks.whole("workers", count, 1)
        workers = Workers(stack.enter_context(Pool(task, count, timeout)).submit, lambda: count)
    else:
        return None
    stack.callback(workers.cancel)
    return workers


@dataclass(frozen=True)
class _WithArgs:
    function: Callable[..., Any]
    args: tuple[Any, ...]

    def __call__(self, x: Any) -> Any:
        return self.function(x, *self.args)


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
