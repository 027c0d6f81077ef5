"""A progress bar, for terminals and notebooks."""

import math
from collections.abc import Callable, Iterable
from time import perf_counter

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from swarmkit.search.driver import Driver


class ProgressBar(Progress):
    """Reads the search each time that it redraws, so the loop spends nothing on it."""

    def __init__(self, driver: Driver, finished: Callable[[], int]) -> None:
        self._driver, self._finished = driver, finished
        columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}"
        # Rich's own notebook display needs ipywidgets, but every notebook redraws a line of text.
        console = Console(
            stderr=True, force_jupyter=False, force_terminal=Console().is_jupyter or None
        )
        super().__init__(*columns, console=console, redirect_stdout=False)
        self.add_task("", total=1.0)

    def get_renderables(self) -> Iterable[RenderableType]:
        """The bar as the search stands now."""
        driver, archive = self._driver, self._driver.archive
        count = archive.nfev + self._finished()
        share = count / driver.budget
        if driver.clock.max_time < math.inf:
            share = max(share, 1 - (driver.clock.deadline - perf_counter()) / driver.clock.max_time)
        text = f"{count:,} evaluations, {archive.standing}"
        for task in self.task_ids:
            self.update(task, completed=share, description=text)
        return super().get_renderables()
