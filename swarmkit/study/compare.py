"""`compare`: repeated runs of optimizers on objectives."""

import platform
import sys
import warnings
from contextlib import ExitStack, closing
from importlib import import_module
from itertools import groupby
from operator import attrgetter
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from swarmkit._core import checks
from swarmkit._core.outputs import Outputs
from swarmkit._core.pool import cores
from swarmkit.objective import Objective
from swarmkit.study import bias as centre
from swarmkit.study.entries import check_reference
from swarmkit.study.job import still_holds_in
from swarmkit.study.plan import Plan, versions
from swarmkit.study.progress import progress_bar
from swarmkit.study.rivals import optimizers_of
from swarmkit.study.schedule import Schedule
from swarmkit.study.sources import objective_sources
from swarmkit.study.store import Record, Run, Store, open_store
from swarmkit.study.user_file import UserFiles

if TYPE_CHECKING:
    from swarmkit.study.results import Study

# These take seconds to import, which the first run should not wait for.
_FOR_TABLES = ["swarmkit.study.folder"]
_FOR_REPORT = ["swarmkit.study.publish", "scipy.stats", "matplotlib.backends.backend_svg"]


def compare(
    objectives: Any,
    optimizers: Any = None,
    *,
    repeats: int | None = None,
    budget: int = 2000,
    seed: int = 0,
    reference: str | None = None,
    out: str | PathLike[str] | None = None,
    report: bool = True,
    figures: int | None = None,
    bias: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> "Study":
    """Run every optimizer on every objective, and test whether they differ.

    A run that fails is reported in a warning and in the `error` column, and the others go on.

    Args:
        objectives: One, a list, or a dict by label. Each is text as on the command line, an
            `Objective`, a function with a `bounds` attribute, or a function that takes `seed` and
            returns the `Objective` of one repeat.
        optimizers: One, a list, or a dict by label. Each is text, an `Optimizer` or its class, or
            an `External` solver. Text such as "lfoa(step=[1, 2])" sweeps a setting. By default the
            paper's four and random search or, for several goals, Auto, NSGA2 and random search.
        repeats: The runs of each pair. In a repeat, all optimizers get the same instance or split.
            By default the fewest that can tell the optimizers apart, and at least 10.
        budget: The evaluations of each run.
        seed: With the labels and the repeat, fixes every run.
        reference: The label of the optimizer that the journal's table sets against the others.
        out: A folder for the results. Each run is stored there at once, so the same call resumes.
        report: Whether `out` also gets `report.html`, with the statistics, figures and tables.
        figures: How many of the objectives get figures of their own; by default the first 30.
        bias: Also test whether each optimizer favours the centre of the box.
        workers: The number of processes; by default one for each core. 1 is this process.
        scheduler: The address of a Dask scheduler, to run there instead.
        progress: Whether to show a progress bar; by default, in a terminal.
    """
    if scheduler and workers is not None:
        raise ValueError("give workers or a scheduler, not both: a cluster has its own workers")
    workers = cores() if workers in (None, -1) else checks.whole("workers", workers, 1)
    files = UserFiles()
    figures = None if figures is None else checks.whole("figures", figures, 0)
    sources = objective_sources(objectives, files)
    rivals, sweeps = (None, []) if optimizers is None else optimizers_of(optimizers, files)
    plan = Plan(
        sources,
        rivals,
        None if repeats is None else checks.whole("repeats", repeats, 1),
        checks.whole("budget", budget, 1),
        checks.whole("seed", seed, 0),
    )
    check_reference(reference, plan.optimizers)
    outputs = None if out is None else Outputs(Path(out), plan.inputs())
    if outputs:
        outputs.reserve("runs.csv", "history.csv", *("report.html", "summary.csv") * report)
    shown = sys.stderr.isatty() if progress is None else progress
    with open_store(outputs.folder if outputs else None) as store:
        how = store, workers, scheduler, shown, bool(outputs and report)
        records, found = _complete(plan, *how), None
        if bias:
            found = centre.table(
                _complete(centre.plan(plan.optimizers, seed), *how), [*plan.optimizers]
            )
        study = _study(plan, records, reference=reference, sweeps=sweeps, bias=found)
        if outputs:
            _write(study, outputs, report, figures)
    for note in study.warnings():
        warnings.warn(note, stacklevel=2)
    return study


def _complete(
    plan: Plan, store: Store, workers: int, scheduler: str | None, progress: bool, report: bool
) -> list[Record]:
    """Perform the runs that the store lacks, and return the records of all."""
    runs = plan.runs()
    _forget_changed(plan, runs, store)
    stored = [store.records[run.key] for run in runs if run.key in store.records]
    schedule = Schedule(plan, (run for run in runs if run.key not in store.records), stored)
    with ExitStack() as stack:
        advance = stack.enter_context(progress_bar(len(stored), len(runs))) if progress else None
        for records in stack.enter_context(closing(schedule.finished(workers, scheduler))):
            store.add(records)
            if not records:  # the workers are starting, so this process has time to spare
                for module in _FOR_TABLES + _FOR_REPORT * report:
                    import_module(module)
            elif advance:
                advance(len(records))
    return [store.records[run.key] for run in runs]


def _forget_changed(plan: Plan, runs: list[Run], store: Store) -> None:
    """Evaluate stored points of each objective again, and forget its runs if they now differ."""
    for name, own in groupby(runs, attrgetter("objective")):
        records = [store.records[run.key] for run in own if run.key in store.records]
        if records and not still_holds_in(plan.sources[name].instance, records):
            store.forget([key for key, run in store.records.items() if run.objective == name])


def _study(plan: Plan, records: list[Record], **more: Any) -> "Study":
    from swarmkit.study import folder as tables
    from swarmkit.study.results import Study

    scores = {name: each[0].score for name, each in plan.instances.items() if each[0].score}
    facts, fronts = {name: _facts(instances) for name, instances in plan.instances.items()}, {}
    if any(run.front is not None for run in records):
        from swarmkit.study import fronts as several

        records, references = several.ranked(records)
        fronts = several.frames(records, {name: each[0] for name, each in plan.instances.items()})
        for name, reference_point in references.items():
            scores[name], facts[name]["reference point"] = several.SCORE, reference_point
    return Study(
        tables.runs_frame(records),
        tables.history_frame(records),
        facts=facts,
        scores=scores,
        fronts=fronts,
        scored=tables.scored_frames(records),
        settings=_settings(plan),
        **more,
    )


def _write(study: "Study", outputs: Outputs, report: bool, figures: int | None) -> None:
    from swarmkit.study.folder import write_runs

    with outputs:
        write_runs(study, outputs)
        if report:
            from swarmkit.study.publish import write_report

            write_report(study, outputs, figures)


def _facts(instances: list[Objective]) -> dict[str, Any]:
    """What the instances say about themselves: the mean of a float, else the first's value."""
    facts = dict(instances[0].facts)
    for name, value in facts.items():
        if isinstance(value, float):
            facts[name] = fmean(instance.facts.get(name, value) for instance in instances)
    return facts


def _settings(plan: Plan) -> dict[str, dict[str, Any]]:
    return {
        "Protocol": {
            "repeats": plan.repeats,
            "evaluations in each run": plan.budget,
            "seed": f"{plan.seed}; runs.csv gives the seeds of each run and its instance",
        },
        "Optimizers": {label: repr(optimizer) for label, optimizer in plan.optimizers.items()},
        "Versions": {
            **versions(),
            "Python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
        },
    }
