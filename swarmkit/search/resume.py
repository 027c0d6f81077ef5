"""Keeping a search in a journal, and resuming it from there.

No algorithm's state is stored. The last segment is run again from its seed, with the stored scores
told in place of evaluations. Whatever cannot be replayed is counted as it stands, and the search
goes on in a new segment from the best points.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from swarmkit._core.fingerprint import fingerprint
from swarmkit.search.batch import Batch
from swarmkit.search.identity import check_same_run, header_of
from swarmkit.search.journal import Evaluation, Journal, Plan, Stamp
from swarmkit.search.search import Search
from swarmkit.search.task import Task

Evaluate = Callable[[Batch, float], None]


class Journalled:
    """Ties a search to its journal."""

    def __init__(self, journal: Journal, search: Search, task: Task) -> None:
        self._journal, self._search, self._task = journal, search, task
        self._stored = journal.contents
        self._segments = len(self._stored.plans)
        self._retried: list[Evaluation] = []

    def claim(self, seeded: bool, trust: bool) -> None:
        """Start a new journal, or check that the old one is this search's and take its seed."""
        stored, path = self._stored.header, self._journal.path
        if stored is None:
            self._journal.append(header_of(self._search))
        else:
            self._search.seed = self._search.seed if seeded else stored["seed"]
            check_same_run(path, stored, header_of(self._search))
        if self._fingerprint() in self._stored.stamps:
            return
        if any(self._stored.segments) and not trust:
            raise ValueError(
                f"the journal {path} was written with another function: its code, its constraints "
                "or a value that it uses has changed. If the stored values still hold, pass "
                "trust_journal=True; otherwise give a new path."
            )
        self.stamp(fresh=True)

    def stamp(self, fresh: bool = False) -> None:
        """Accept the function as it is now; at the end of a run, with what it changed by itself."""
        entry = Stamp(kind="stamp", function=self._fingerprint(), fresh=fresh)
        if entry["function"] not in self._stored.stamps:
            self._journal.append(entry)
            self._stored.add(entry)

    def _fingerprint(self) -> str:
        return fingerprint([self._task.function, self._task.constraints])

    def store(self, batch: Batch, row: int, error: str) -> None:
        """Write down a row that has just finished."""
        value, violation = batch.costs.item(row), batch.violations.item(row)
        if self._retried:
            entry = self._retried[row]
            entry.update({"value": value, "violation": violation, "error": error})
        else:
            entry = {
                "kind": "evaluation",
                "segment": self._search.segments - 1,
                "place": self._place() + row,
                "x": batch.values[row].tolist(),
                "value": value,
                "violation": violation,
                "error": error,
            }
        self._journal.append(entry)

    def _place(self) -> int:
        """Where the waiting batch starts in its segment, whose plan this writes if it is new."""
        segment = self._search.segment
        assert segment is not None
        if self._search.segments > self._segments:
            self._journal.append(Plan(kind="plan", planned=segment.planned))
            self._segments += 1
        return segment.planned - segment.left

    def retry(self, evaluate: Evaluate) -> None:
        """Evaluate the failed points again. The new results replace the old, at no budget."""
        self._retried = [each for each in self._stored.evaluations() if math.isnan(each["value"])]
        if self._retried:
            evaluate(Batch(np.array([each["x"] for each in self._retried])), self._search.deadline)
        self._retried = []

    def replay(self) -> None:
        """Bring the search to where the journal ends."""
        search = self._search
        if not self._stored.plans:
            return
        *earlier, last = self._stored.segments
        self._count(segment[place] for segment in earlier for place in sorted(segment))
        search.segments = len(earlier)
        segment = search.begin(self._stored.plans[-1])
        while last and segment.left and not search.reason and search.record.nfev < search.budget:
            batch, first = search.propose(), self._place()
            rows = [row for row in range(len(batch.values)) if first + row in last]
            if [last[first + row]["x"] for row in rows] != batch.values[rows].tolist():
                break
            batch.open()
            for row in rows:
                stored = last.pop(first + row)
                batch.costs[row], batch.violations[row] = stored["value"], stored["violation"]
            if len(rows) < len(batch.values):
                break
            search.accept()
        if last:
            search.segment = None
            search.accept()
            self._count(last[place] for place in sorted(last))
        search.check_limits()
        if search.reason:
            search.accept()
        search.restart_pace()
        self._stored.segments.clear()

    def _count(self, evaluations: Iterable[Evaluation]) -> None:
        if stored := [*evaluations]:
            batch = Batch(np.array([each["x"] for each in stored]))
            batch.costs = np.array([each["value"] for each in stored])
            batch.violations = np.array([each["violation"] for each in stored])
            self._search.record.add(batch)
