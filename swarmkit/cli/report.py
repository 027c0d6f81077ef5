"""`swarmkit report`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmkit.cli import options, table_options
from swarmkit.cli.options import option

_RUNS = "A table with a row for each run, or a paper's table with a column for each algorithm."
_HISTORY = "A table that also has an evaluation column, for the curves."
_COLUMN = "Say which column is which, as in best=Accuracy or objective=size,radius."


def report(
    runs: Annotated[Path, typer.Argument(help=_RUNS, show_default=False)],
    minimize: Annotated[bool, typer.Option("--minimize", help="Lower values are better.")] = False,
    maximize: Annotated[bool, typer.Option("--maximize", help="Higher values are better.")] = False,
    history: Annotated[Path | None, option("TABLE", _HISTORY, "history.csv by runs.csv")] = None,
    column: Annotated[list[str] | None, option("ROLE=NAME", _COLUMN)] = None,
    drop: options.Drop = None,
    reference: options.Reference = None,
    figures: options.Figures = None,
    out: options.Out = Path("report"),
    encoding: table_options.Encoding = None,
    separator: table_options.Separator = None,
    decimal: table_options.Decimal = None,
    header_row: table_options.HeaderRow = None,
    sheet: table_options.Sheet = None,
) -> None:
    """Write the statistics and the report for results from any other tool."""
    if minimize == maximize:
        raise ValueError("say which values are better: give either --minimize or --maximize")

    from swarmkit._core.outputs import Outputs
    from swarmkit.cli.study_output import show
    from swarmkit.study.imported import read_study
    from swarmkit.study.publish import write_report
    from swarmkit.tables.layout import Layout

    if history is None and runs.name == "runs.csv" and runs.with_name("history.csv").exists():
        history = runs.with_name("history.csv")
    study = read_study(
        runs,
        maximize=maximize,
        history=history,
        reference=reference,
        columns={role: name for role, _, name in (text.partition("=") for text in column or [])},
        drop=drop or (),
        layout=Layout(encoding, separator, decimal, header_row, sheet),
    )
    with Outputs(out, [runs, history]) as outputs:
        outputs.reserve("report.html", "summary.csv", "tables/summary.csv")
        write_report(study, outputs, figures)
    for note in study.warnings():
        typer.echo(f"Warning: {note}", err=True)
    show(study, out)
