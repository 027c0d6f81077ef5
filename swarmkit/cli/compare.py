"""`swarmkit compare`."""

from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swarmkit.cli import options, table_options
from swarmkit.cli.options import given, option

if TYPE_CHECKING:
    from swarmkit.study.entries import Entry

_OBJECTIVES = "rvm:wine, rvm:my.csv, rastrigin:10, cec2022:10, my_file.py:name; or one study.toml."
_OPTIMIZERS = (
    "With commas: names, my_file.py:Class, my_file.py:solve, variants such as "
    "'wide=lfoa(step=3)', or sweeps such as 'lfoa(step=[1, 2, 3])'."
)
_BIAS = "Also test whether each optimizer favours the centre of the box."


def compare(
    objectives: Annotated[list[str], typer.Argument(help=_OBJECTIVES, show_default=False)],
    optimizers: Annotated[
        str | None,
        option("LIST", _OPTIMIZERS, "lfoa,foa,ga,pso,random; for several goals, auto,nsga2,random"),
    ] = None,
    repeats: Annotated[
        int | None,
        option("N", "Runs of each optimizer on each objective.", "10, or enough to conclude"),
    ] = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    reference: options.Reference = None,
    bias: Annotated[bool, typer.Option("--bias", help=_BIAS)] = False,
    figures: options.Figures = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: Annotated[Path | None, option("DIR", "Folder for the results.", "results")] = None,
    target: Annotated[str | None, option("COLUMN", "A table's column of classes.")] = None,
    drop: options.Drop = None,
    use: options.Use = None,
    text: options.Text = None,
    group: options.Group = None,
    time: options.Time = None,
    shuffle: options.Shuffle = False,
    encoding: table_options.Encoding = None,
    separator: table_options.Separator = None,
    decimal: table_options.Decimal = None,
    header_row: table_options.HeaderRow = None,
    sheet: table_options.Sheet = None,
) -> None:
    """Compare optimizers on objectives, and write a report. The same command resumes."""
    from swarmkit.cli.study_output import resumable, show
    from swarmkit.study.compare import compare as run_study
    from swarmkit.study.entries import split_entries

    home, settings = _read_objectives(objectives)
    if workers is not None or scheduler:
        settings |= {"workers": None, "scheduler": None}
    settings |= given(repeats=repeats, budget=budget, seed=seed, reference=reference)
    settings |= given(workers=workers, scheduler=scheduler, figures=figures, bias=bias or None)
    settings |= given(optimizers=None if optimizers is None else split_entries(optimizers))
    layout = given(encoding=encoding, separator=separator, decimal=decimal, sheet=sheet)
    layout |= given(header_row=header_row)
    table = given(target=target, drop=drop or None, layout=layout or None)
    table |= given(features=use or None, text=text or None)
    table |= given(group=group, time=time, shuffle=shuffle or None)
    settings["objectives"] = _with_table_options(settings["objectives"], table, home)
    out = out or home / settings.get("out", "results")
    settings["out"] = out.expanduser().absolute()
    with chdir(home), resumable():  # the paths in a study.toml start from its folder
        study = run_study(**settings, progress=True)
    show(study, out)


def _read_objectives(objectives: list[str]) -> tuple[Path, dict[str, Any]]:
    """The folder that paths start from, and the keywords for `compare`."""
    from swarmkit.study.config import read_config
    from swarmkit.study.entries import entry

    if not any(name.lower().endswith(".toml") for name in objectives):
        return Path(), {"objectives": [*map(entry, objectives)]}
    if len(objectives) > 1:
        raise ValueError("a study.toml lists its own objectives: give it alone")
    return Path(objectives[0]).parent, read_config(Path(objectives[0]))


def _with_table_options(entries: list["Entry"], table: dict[str, Any], home: Path) -> list["Entry"]:
    from swarmkit.study.sources import reads_table

    with chdir(home):
        tables = [entry for entry in entries if table and reads_table(entry.use)]
    if table and not tables:
        raise ValueError("--target, --drop and the table's form apply only to rvm:PATH")
    return [entry.model_copy(update=table) if entry in tables else entry for entry in entries]
