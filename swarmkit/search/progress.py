"""A progress bar, for terminals and notebooks."""

import math
from collections.abc import Iterable
from time import perf_counter

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from swarmkit.search.search import Search


class ProgressBar(Progress):
    """Reads the search each time that it redraws, so the loop spends nothing on it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}"
        # Rich's own notebook display needs ipywidgets, but every notebook redraws a line of text.
        console = Console(
            stderr=True, force_jupyter=False, force_terminal=Console().is_jupyter or None
        )
        super().__init__(*columns, console=console, redirect_stdout=False)
        self.add_task("", total=1.0)

    def get_renderables(self) -> Iterable[RenderableType]:
        """The bar as the search stands now."""
        search, batch = self._search, self._search.batch
        count = search.record.nfev + (len(batch.values) - len(batch.pending()) if batch else 0)
        share = count / search.budget
        if search.max_time < math.inf:
            share = max(share, 1 - (search.deadline - perf_counter()) / search.max_time)
        text = f"{count:,} evaluations, best {search.record.sign * search.record.least:.6g}"
        for task in self.task_ids:
            self.update(task, completed=share, description=text)
        return super().get_renderables()
