"""Keeping a search in a journal, and resuming it from there.

No algorithm's state is stored. The search runs again from its seed, through the usual loop, and the
journal answers in the place of the evaluator. Where the search asks for other points than it did,
the rest of that segment is counted as it stands, and a new one starts from the best points.
"""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from swarmkit._core.fingerprint import digest, fingerprint
from swarmkit._core.log import Log
from swarmkit.search.driver import Driver
from swarmkit.search.evaluate import Evaluator
from swarmkit.search.frame import JSON, columns_of
from swarmkit.search.journal import OPENING, VERSION, Contents, Header, line, tell_line
from swarmkit.search.recheck import Point, still_holds
from swarmkit.search.task import Task
from swarmkit.search.trials import Reading, Trials


@contextmanager
def journalled(
    path: str | PathLike[str],
    driver: Driver,
    task: Task,
    evaluator: Evaluator,
    seeded: bool,
    trust: bool,
    retry: bool,
) -> Iterator[Evaluator]:
    """Start a new journal, or check that the old one is this search's and this function's."""
    path = Path(path).expanduser().resolve()
    with Log(path, f"the journal {path} is locked by another run") as log:
        stored = Contents.of(log.read(OPENING, f"{path} is not a swarmkit journal"), path)
        if stored.header is None:
            log.append(line(_header(driver)))
        else:
            driver.follow(driver.seed if seeded else stored.header["seed"], stored.plans)
            _check_same_run(path, stored.header, driver)
        replay = Replay(log, stored, driver, evaluator)

        def stamp(fresh: bool) -> None:
            if (function := _fingerprint(task)) not in stored.stamps:
                entry = {"kind": "stamp", "function": function, "fresh": fresh}
                log.append(line(entry))
                stored.add(entry, 0)

        # Fingerprints of version 1 were made in another way, and are not compared.
        known = [each for each in stored.stamps if each.startswith(f"{VERSION}:")]
        is_edited = bool(known and stored.told) and _fingerprint(task) not in known
        if not trust and (is_edited or not replay.still_holds()):
            fault = "its code or data has changed" if is_edited else "it now gives other values"
            raise ValueError(
                f"the journal {path} was written with another function, or other constraints: "
                f"{fault}. If the stored values still hold, pass trust_journal=True; otherwise "
                "give a new path."
            )
        stamp(fresh=True)
        try:
            replay.start(retry)
            yield replay
        finally:
            stamp(fresh=False)  # with whatever the function has changed by itself


def _fingerprint(task: Task) -> str:
    return f"{VERSION}:{fingerprint(task.function, *task.constraints)}"


def _header(driver: Driver, stored: str = "") -> Header:
    """A setting that is newer than the `stored` description counts only if it was changed."""
    space, optimizer, fields = driver.space, driver.optimizer, type(driver.optimizer).model_fields
    settings = {
        name: value if isinstance(value, JSON) else digest(value)
        for name, value in optimizer
        if not stored or f"{name!r}:" in stored or digest(value) != digest(fields[name].default)
    }
    identity = {
        "space": digest(space.identity),
        "optimizer": f"{type(optimizer).__name__} {settings}",
        "direction": driver.archive.direction,
        "x0": digest(driver.starts),
    }
    form = "swarmkit journal"
    columns = columns_of(space)
    return Header(
        format=form, version=VERSION, seed=driver.seed, columns=columns, identity=identity
    )


def _check_same_run(path: Path, stored: Header, driver: Driver) -> None:
    wanted = _header(driver, stored["identity"].get("optimizer", ""))
    variables = driver.space.variables
    choices = [value for each in variables for value in each.options]
    has_objects = any(type(value) not in JSON for value in choices)
    identity = wanted["identity"]
    if stored["version"] == 1 and has_objects:  # which it digested in another way
        identity = {part: text for part, text in identity.items() if part != "space"}
    differences = [
        f"{part} ({stored['identity'].get(part)})" if part in ("optimizer", "direction") else part
        for part, description in identity.items()
        if stored["identity"].get(part) != description
    ]
    if stored["seed"] != wanted["seed"]:
        differences.append(f"seed ({stored['seed']})")
    if differences:
        raise ValueError(
            f"the journal {path} was written with another {' and '.join(differences)}. "
            "Repeat the call that wrote it, or give a new path."
        )


class Replay(Evaluator):
    """Answers from the journal, in the stored order, and then has `live` evaluate and store."""

    def __init__(self, log: Log, stored: Contents, driver: Driver, live: Evaluator) -> None:
        self._log, self._stored, self._driver, self._live = log, stored, driver, live
        self._order, self._all = deque(stored.told), stored.told.copy()
        self._out: list[Trials] = []
        self._written = len(stored.plans)
        self.submit = self._out.append

    def still_holds(self) -> bool:
        """Whether the function gives the stored values again."""
        stored = self._stored

        def evaluate(point: Point) -> Reading:
            self._live.submit(trials := Trials(np.array([point])))
            self._live.completed(math.inf)
            return trials.get(0)

        pairs = [(tuple(stored.asked[number]), each) for number, each in stored.told.items()]
        return still_holds(pairs, evaluate)

    def start(self, retry: bool) -> None:
        """Begin to store. A retry's result replaces the failure, at no cost to the budget."""
        told, live = self._stored.told, self._live
        live.listener, live.streak = self._store, 0
        failed = [number for number in told if retry and math.isnan(told[number][0])]
        for number in failed:
            trials = Trials(np.array([self._stored.asked[number]]))
            trials.first = number
            live.submit(trials)
        for _ in failed:
            if (retried := live.completed(self._driver.clock.deadline)) and not retried.pending():
                told[retried.first] = retried.get(0)

    def completed(self, deadline: float) -> Trials | None:
        """The trials that finished next. None if the search has left the stored path."""
        self.replaying, told = bool(self._order), self._stored.told
        if self._order:
            trials = next(filter(self._holds_next, self._out), None)
            if trials is None or not self._is_stored(trials):
                return self._skip_segment()
            trials.open()
            for row in range(len(trials.values)):
                if trials.first + row in told:
                    trials.put(row, told.pop(trials.first + row))
            self._forget()
            if not trials.pending():
                self._out.remove(trials)
                return trials
            if self._order and self._order[-1] >= self._next_plan():
                self._driver.accept(trials)
                return self._skip_segment()
        while self._out:
            self._ask(self._out[0])
            self._live.submit(self._out.pop(0))
        trials, self.replaying = self._live.completed(deadline), False
        self.streak = self._live.streak
        return trials

    def unfinished(self) -> list[Trials]:
        """The trials that are out, and the stored ones that the search did not get to."""
        return [*self._out, *self._live.unfinished(), *self._take(math.inf)]

    def finished_rows(self) -> int:
        """Of the trials that are being evaluated."""
        return self._live.finished_rows()

    def _holds_next(self, trials: Trials) -> bool:
        return 0 <= self._order[0] - trials.first < len(trials.values)

    def _is_stored(self, trials: Trials) -> bool:
        rows = enumerate(trials.values.tolist(), trials.first)
        return all(self._stored.asked[n] == x for n, x in rows if n in self._stored.told)

    def _next_plan(self) -> float:
        later = self._stored.plans[len(self._driver.plans) :]
        return later[0].first if later else math.inf

    def _skip_segment(self) -> Trials | None:
        self._driver.noise.recall(
            (tuple(self._stored.asked[n]), r[0]) for n, r in self._all.items()
        )
        self._driver.start_over(max(self._stored.asked) + 1, self._out)
        self._out.clear()
        for trials in self._take(self._next_plan()):
            self._driver.accept(trials)
        return None

    def _take(self, end: float) -> list[Trials]:
        """The stored trials before number `end`, as one."""
        stored = self._stored
        numbers = sorted(number for number in stored.told if number < end)
        values, readings = [stored.asked[n] for n in numbers], [*map(stored.told.pop, numbers)]
        self._forget()
        return [Trials.scored(values, readings)] if numbers else []

    def _forget(self) -> None:
        while self._order and self._order[0] not in self._stored.told:
            self._order.popleft()
        self._driver.restart_pace()

    def _ask(self, trials: Trials) -> None:
        for plan in self._driver.plans[self._written :]:
            self._log.append(line({"kind": "plan", **plan._asdict()}))
            self._written += 1
        values = trials.values.tolist()
        if any(self._stored.asked.get(n) != x for n, x in enumerate(values, trials.first)):
            self._log.append(line({"kind": "ask", "id": trials.first, "x": values}))

    def _store(self, trials: Trials, row: int, error: BaseException | None) -> None:
        if error is None:
            self._log.append(tell_line(trials.first + row, trials.get(row)))
        else:
            self._log.append(
                line({"kind": "raise", "id": trials.first + row, "error": repr(error)})
            )
