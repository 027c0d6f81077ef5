"""One run, from start to record. This is all of a study that a worker process loads."""

import json
import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numba.core import event

from swarmkit._core.fingerprint import is_a_library
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.constraints import as_constraints
from swarmkit.search.minimize import minimize
from swarmkit.search.recheck import Point, still_holds
from swarmkit.search.task import Task
from swarmkit.search.trials import NO_DETAILS, Reading, signature
from swarmkit.space import Space
from swarmkit.study.store import Record, Run

# Runs quicker than this travel to a worker several at a time, and are stored together.
BATCH_SECONDS = 0.1
MOST_STORED = 1000  # points of a run's front

Known = Mapping[float, float]


class Job(NamedTuple):
    """A run with all that it needs, so that a worker has to see no file."""

    run: Run
    objective: bytes
    optimizer: bytes
    budget: int
    known: Known


def perform_some(jobs: Sequence[Job]) -> list[Record]:
    """Perform the first job, and as many of the next as begin within `BATCH_SECONDS`."""
    records, deadline = [], perf_counter() + BATCH_SECONDS
    for run, objective, optimizer, budget, known in jobs:
        # Each run unpickles an objective of its own, which no earlier run can have changed.
        records.append(perform(run, cloudpickle.loads(objective), _load(optimizer), budget, known))
        if perf_counter() > deadline:
            break
    return records


_load = lru_cache(maxsize=64)(cloudpickle.loads)


def perform(
    run: Run, objective: Objective, optimizer: Optimizer[Any], budget: int, known: Known
) -> Record:
    """The record of a run, or of its failure. `known` is what other runs have scored."""
    try:
        if objective.cache:
            objective.cache.remember(known)
        record = (_seek_front if objective.goals > 1 else _search)(
            run, objective, optimizer, budget
        )
        scored = objective.cache.known() if objective.cache else {}
        record.scored = [(value, cost) for value, cost in scored.items() if value not in known]
    except (Exception, SystemExit) as error:
        return failure(run, error)
    return record


def failure(run: Run, error: BaseException) -> Record:
    """The record of a run that raised `error`."""
    # The first note gives the point. The others are for a caller who holds the exception.
    text = ". ".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", [])[:1]])
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if _is_users(Path(frame.filename))]:
        text += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
    return Record(**run._asdict(), error=" ".join(text.split()))


def _is_users(file: Path) -> bool:
    return not (is_a_library(file) or file.is_relative_to(Path(__file__).parents[1]))


def _search(run: Run, objective: Objective, optimizer: Optimizer[Any], budget: int) -> Record:
    result, seconds = _timed(minimize, objective, optimizer=optimizer, budget=budget, seed=run.seed)
    history = result.history
    steps = np.flatnonzero(np.concatenate([[True], history[1:] != history[:-1]]))
    steps = steps if steps[-1] == len(history) - 1 else np.append(steps, len(history) - 1)
    x = (objective.canonical or _same)(result.x)
    return Record(
        **run._asdict(),
        best=result.fun if result.feasible else math.inf,
        evaluations=result.nfev,
        holdout=objective.holdout(x) if objective.holdout and result.success else None,
        optimum=objective.optimum,
        seconds=seconds,
        x=_plain(x),
        values=result._values.tolist(),
        noise=result._noise or None,
        steps=(steps + 1).tolist(),
        costs=history[steps].tolist(),
    )


def _seek_front(run: Run, objective: Objective, optimizer: Optimizer[Any], budget: int) -> Record:
    from swarmkit.search.goals import evenly
    from swarmkit.search.pareto import pareto

    front, seconds = _timed(pareto, objective, optimizer=optimizer, budget=budget, seed=run.seed)
    kept = evenly(front.fun, MOST_STORED)[0]
    return Record(
        **run._asdict(),
        best=signature(front.fun[kept[0]]) if len(kept) else math.inf,
        evaluations=front.nfev,
        seconds=seconds,
        x=[_plain((objective.canonical or _same)(front.x[row])) for row in kept],
        values=front._values[kept[0]].tolist() if len(kept) else None,
        noise=front._noise or None,
        front=front.fun[kept].tolist(),
    )


def _timed(search: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """The result, and the seconds that it took apart from compiling or loading kernels."""
    compiling: list[float] = []
    with event.install_timer("numba:compiler_lock", compiling.append):
        start = perf_counter()
        result = search(*arguments, **options)
        seconds = perf_counter() - start
    return result, round(seconds - sum(compiling), 6)


def _same(x: Any) -> Any:
    return x


def still_holds_in(instance: Callable[[int], Objective], records: Sequence[Record]) -> bool:
    """Whether an objective, made from an instance's seed, gives these runs' best values again."""
    runs = [run for run in records if run.values and math.isfinite(run.best)]
    made = lru_cache(instance)

    def evaluate(point: Point) -> Reading:
        objective = made(point[0])
        space, constraints = Space(objective.space), as_constraints(objective.constraints)
        task = Task(objective.function, constraints, objective.vectorized, example=space.example)
        task.returns = "goals" if objective.goals > 1 else "cost"
        try:
            return task(space.arguments(np.array([point[1:]])))[0]
        except Exception:  # the runs will meet the same error, and report it
            return math.nan, math.inf, NO_DETAILS

    ends = runs[:1] if runs and runs[0].noise else runs[:1] + runs[1:][-1:]
    stored = [
        ((run.instance_seed, *run.values), (run.best, 0.0, NO_DETAILS))
        for run in ends
        if run.values
    ]
    return still_holds(stored, evaluate, runs[0].noise or 0.0) if runs else True


def _plain(x: Any) -> Any:
    """A point as JSON can hold it; a choice may be any object."""
    if isinstance(x, dict):
        x = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in x.items()}
        return json.loads(json.dumps(x, default=str, skipkeys=True))
    return np.ravel(x).tolist()
