"""`swarmkit predict`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swarmkit.cli import table_options
from swarmkit.cli.options import option

if TYPE_CHECKING:
    import pandas as pd

_KEEP = "Copy this column, such as an id, to the output. May be repeated."
_OUT = "A .csv or an .xlsx file."


def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="What `tune` saved.")],
    table_file: Annotated[Path, typer.Argument(metavar="TABLE", help="The rows to predict.")],
    keep: Annotated[list[str] | None, option("COLUMN", _KEEP)] = None,
    out: Annotated[Path, option("FILE", _OUT, True)] = Path("predictions.csv"),
    encoding: table_options.Encoding = None,
    separator: table_options.Separator = None,
    decimal: table_options.Decimal = None,
    header_row: table_options.HeaderRow = None,
    sheet: table_options.Sheet = None,
) -> None:
    """Predict each row of a table, with class probabilities or a standard deviation."""
    from swarmkit._core.outputs import Outputs
    from swarmkit.tables.layout import Layout
    from swarmkit.tables.model import OUTSIDE
    from swarmkit.tables.model_file import load_model
    from swarmkit.tables.predictions import write_predictions
    from swarmkit.tables.table import open_table

    model = load_model(model_file)
    layout = Layout(encoding, separator, decimal, header_row, sheet)
    table = open_table(table_file, layout, [*model.schema.columns, *(keep or ())])
    kept = list(dict.fromkeys(map(table.find, keep or ())))
    outputs = Outputs(out.parent, [model_file, table_file])
    outputs.reserve()
    for note in table.notes:
        typer.echo(f"Note: {note}")
    outside, imputed = Counter[str](), Counter[str]()

    def chunks() -> Iterator["pd.DataFrame"]:
        for chunk in model.predict_table(table, kept, imputed):
            outside.update(chunk[OUTSIDE].tolist())
            yield chunk

    with outputs:
        write_predictions(chunks(), outputs, out.name)
    typer.echo(f"Wrote {outside.total():,} predictions to {out}")
    del outside[""]
    if imputed.total():
        counts = ", ".join(f"{count:,} in {name!r}" for name, count in (+imputed).most_common(5))
        typer.echo(f"Note: missing numbers were taken as the training median ({counts}).")
    if outside:
        counts = ", ".join(f"{count:,} by {name!r}" for name, count in outside.most_common(5))
        typer.echo(
            f"Warning: {outside.total():,} of the rows are far outside the training data, or have "
            f"a category that it lacks ({counts}). Check the units. Column {OUTSIDE} marks them."
        )
