"""`swarmkit tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmkit.cli import options, table_options
from swarmkit.cli.options import option
from swarmkit.cli.terminal import console, print_table

if TYPE_CHECKING:
    from swarmkit.tables.summary import Section

_TABLE = "A CSV, TSV, space-separated, Excel, ARFF or LIBSVM file of up to 100,000 rows."
_TARGET = "The column to predict, by name or by number from 1."
_TEST = "Score this table, and not a quarter of the rows."
_METRIC = "What chooses the width, such as accuracy, f1, roc_auc, log_loss, rmse or mae."
_OUT = "The model file. The report gets the same name with .html."


def tune(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help=_TABLE)],
    target: Annotated[str | None, option("COLUMN", _TARGET, "the last")] = None,
    drop: options.Drop = None,
    use: options.Use = None,
    text: options.Text = None,
    group: options.Group = None,
    time: options.Time = None,
    shuffle: options.Shuffle = False,
    test: Annotated[Path | None, option("TABLE", _TEST)] = None,
    metric: Annotated[str | None, option("NAME", _METRIC, "balanced_accuracy, or r2")] = None,
    regression: Annotated[bool, typer.Option("--regression", help="Predict a number.")] = False,
    kernel: Annotated[str, option("NAME", "rbf, laplacian, poly or linear.", True)] = "rbf",
    budget: Annotated[int | None, option("N", "Widths to try.", "24")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Fixes every split.")] = 0,
    out: Annotated[Path, option("FILE", _OUT, True)] = Path("model.npz"),
    encoding: table_options.Encoding = None,
    separator: table_options.Separator = None,
    decimal: table_options.Decimal = None,
    header_row: table_options.HeaderRow = None,
    sheet: table_options.Sheet = None,
) -> None:
    """Tune a Relevance Vector Machine on a table, test it, and save it with a report."""
    from swarmkit._core.outputs import Outputs
    from swarmkit.tables.dataset import load_dataset, load_test
    from swarmkit.tables.layout import Layout
    from swarmkit.tables.source import WORKBOOKS

    layout = Layout(encoding, separator, decimal, header_row, sheet)
    dataset = load_dataset(
        table,
        target,
        drop or (),
        layout,
        group=group,
        time=time,
        shuffle=shuffle,
        use=use or (),
        text=text or (),
        regression=regression,
    )
    held_out = load_test(test, dataset, layout) if test else None
    outputs = Outputs(out.parent, [table, test])
    outputs.check_place(out.name)
    if out.suffix.lower() in (".html", ".csv", ".tsv", ".txt", ".arff", *WORKBOOKS):
        raise ValueError("--out names the model file, such as model.npz; the report goes beside it")
    page = out.parent / f"{out.stem}.html"
    outputs.reserve(out.name, page.name)

    from swarmkit.report.tuning_page import tuning_page
    from swarmkit.tables import summary
    from swarmkit.tables.model_file import save_model
    from swarmkit.tables.training import train

    sections = [_show(summary.describe_data(dataset))]
    with console().status("Tuning"):
        training = train(dataset, held_out, metric=metric, kernel=kernel, budget=budget, seed=seed)
    sections += [_show(summary.describe_tuning(training)), _show(summary.describe_scores(training))]
    title, tuner = f"A model of {dataset.schema.target} from {dataset.name}", training.tuner
    with outputs, outputs.open(out.name) as file:
        save_model(training.model, file)
        outputs.write(page.name, tuning_page(title, sections, tuner.cv_results_, tuner.width_))
    typer.echo(f"The model, fitted on all {len(dataset.target):,} rows, is {out}")
    typer.echo(f"The report is {page}")


def _show(section: "Section") -> "Section":
    typer.secho(section.title, bold=True)
    for name, value in section.facts.items():
        typer.echo(f"  {name}: {value}")
    for caption, frame in section.tables.items():
        print_table(frame, caption, "#.4g")
    for note in section.notes:
        typer.echo(f"Note: {note}")
    typer.echo()
    return section
