"""The loop behind `minimize`: it sets up what the options ask for, runs, and cleans up."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core.event import install_listener
from numba.extending import is_jitted

from swarmkit.search.clock import CompileClock
from swarmkit.search.evaluation import Direct, Engine, Inline, Piecewise, Vectorized
from swarmkit.search.jitted import Jitted
from swarmkit.search.options import Options
from swarmkit.search.result import Result
from swarmkit.search.search import Search
from swarmkit.search.task import Task
from swarmkit.space import Space

if TYPE_CHECKING:
    from swarmkit.search.resume import Journalled

_GRACE = 5.0  # seconds that a journal waits for running evaluations after one has raised


def run(search: Search, task: Task, options: Options, seeded: bool) -> Result:
    """Run a search to its end. The heavier parts are imported only by the runs that use them."""
    try:
        with ExitStack() as stack:
            if search.max_time < np.inf:
                stack.enter_context(install_listener("numba:compile", CompileClock(search)))
            journal = _journal(search, task, options, seeded, stack)
            evaluator = _evaluator(search, task, options, journal, stack)
            if options.progress:
                from swarmkit.search.progress import ProgressBar

                stack.enter_context(ProgressBar(search))
            if journal:
                if options.retry_failed:
                    journal.retry(evaluator.evaluate)
                journal.replay()
            _loop(search, evaluator, options)
    except BaseException as error:
        search.stop("interrupted")
        search.accept()
        if search.record.nfev or isinstance(error, KeyboardInterrupt):
            _attach(error, search.result)
        raise
    return search.result


def _attach(error: BaseException, result: Result) -> None:
    """Keep the work done so far within reach of whoever catches the error, or reads it."""
    error.add_note(f"The best of {result.nfev} evaluations so far is {result.fun}, at {result.x}")
    if not hasattr(error, "result"):
        vars(error)["result"] = result
        error.add_note("This exception's `result` holds it.")


def _loop(search: Search, evaluator: Direct | Piecewise, options: Options) -> None:
    callback = options.callback
    guarded = evaluator if isinstance(evaluator, Piecewise) else None
    while not search.reason:
        evaluator.evaluate(search.propose(), search.deadline)
        search.accept()
        if guarded:
            search.last_error = guarded.last_error
            if guarded.streak >= options.max_failures:
                search.stop("failures")
        if callback and _asks_to_stop(callback, search.result):
            search.stop("callback")


def _asks_to_stop(callback: Callable[[Result], Any], result: Result) -> bool:
    """Only True counts, since a callback that logs may return what `write` or `plot` did."""
    try:
        answer = callback(result)
    except StopIteration:  # SciPy's way to stop
        return True
    return answer is True or answer is np.True_


def _journal(
    search: Search, task: Task, options: Options, seeded: bool, stack: ExitStack
) -> "Journalled | None":
    if options.journal is None:
        return None
    from swarmkit.search.journal import Journal
    from swarmkit.search.resume import Journalled

    journal = Journalled(stack.enter_context(Journal(options.journal)), search, task)
    journal.claim(seeded, options.trust_journal)
    stack.callback(journal.stamp)
    return journal


def _evaluator(
    search: Search, task: Task, options: Options, journal: "Journalled | None", stack: ExitStack
) -> Direct | Piecewise:
    skip = options.on_error == "skip"
    if not (options.parallel or skip or journal):
        return _quickest(task, search.space)(task, search.space)
    engine, shares = _workers(task, options, stack) if options.parallel else (Inline(task), 1)
    together = task.vectorized and options.timeout is None
    listener = journal.store if journal else None
    return Piecewise(engine, search.space, shares if together else 0, skip, listener)


def _quickest(task: Task, space: Space) -> type[Direct]:
    if task.constraints or space.names:
        return Direct
    if task.vectorized:
        return Vectorized
    return Jitted if is_jitted(task.function) else Direct


def _workers(task: Task, options: Options, stack: ExitStack) -> tuple[Engine, int]:
    """The engine, and how many pieces keep it busy; 0 if that is unknown."""
    from swarmkit._core.pool import Pool, cores
    from swarmkit.search.workers import Workers, executor_submit

    if options.executor is not None:
        count, submit = 0, executor_submit(options.executor, task)
    else:
        count = cores() if options.workers == -1 else int(options.workers)
        submit = stack.enter_context(Pool(task, count, options.timeout)).submit
    workers = Workers(submit, _GRACE if options.journal else 0.0)
    stack.callback(workers.abandon)
    return workers, count
