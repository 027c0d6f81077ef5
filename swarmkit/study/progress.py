"""A study's progress and the time left, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic

from rich import progress
from rich.console import Console

_LOG_SECONDS = 15
_STARTING = "(warming up)"


@contextmanager
def progress_bar(done: int, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished runs. A log, which cannot be redrawn, gets lines."""
    console = Console(stderr=True, highlight=False)
    if done:
        console.print(f"{done} of {total} runs are already stored.")
    bar = progress.Progress(
        progress.BarColumn(bar_width=16),
        progress.MofNCompleteColumn(),
        "runs,",
        progress.TimeElapsedColumn(),
        "so far,",
        progress.TimeRemainingColumn(),
        "left {task.description}",
        console=console,
        speed_estimate_period=inf,
        refresh_per_second=2,
        disable=done == total,
    )
    task, logged = bar.add_task(_STARTING, completed=done, total=total), monotonic()

    def advance(runs: int) -> None:
        nonlocal logged
        bar.update(task, advance=runs, description="")
        if not console.is_terminal and monotonic() > logged + _LOG_SECONDS:
            console.print(bar.get_renderable())
            logged = monotonic()

    with bar:
        yield advance
