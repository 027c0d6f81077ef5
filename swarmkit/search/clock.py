"""Keeps our own compiling, on the first run after installing, out of a search's `max_time`."""

from time import perf_counter
from typing import Any

from numba.core.event import Listener

from swarmkit.search.search import Search


class CompileClock(Listener):
    """Listens to "numba:compile", and gives the search that time back."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._starts: list[float] = []  # one kernel's compiling includes its callees'

    def on_start(self, event: Any) -> None:
        """Note when."""
        self._starts.append(perf_counter())

    def on_end(self, event: Any) -> None:
        """Stop the search's clock for as long as the outermost kernel took."""
        start = self._starts.pop() if self._starts else perf_counter()
        if not self._starts and str(event.data["dispatcher"].__module__).startswith("swarmkit."):
            self._search.postpone(perf_counter() - start)
