"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str, text: str, default: str | bool = False) -> Any:
    """An option whose default is stated in words, since a `study.toml` may give the value."""
    return typer.Option(metavar=metavar, help=text, show_default=default)


Budget = Annotated[int | None, option("N", "Evaluations in each run.", "2000")]
Seed = Annotated[int | None, option("N", "Fixes every run, instance and split.", "0")]
Workers = Annotated[int | None, option("N", "Processes to run on.", "every core")]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this Dask scheduler instead.")]
Reference = Annotated[str | None, option("NAME", "Set this optimizer against the others.")]
Figures = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="So many objectives get figures of their own.", show_default="30"
    ),
]
Out = Annotated[Path, option("DIR", "Folder for the results.", True)]

_Columns = list[str] | None
Drop = Annotated[_Columns, option("COLUMN", "Leave this column out. May be repeated.")]
Use = Annotated[_Columns, option("COLUMN", "Use this column though it looks like an id or a date.")]
Text = Annotated[_Columns, option("COLUMN", "This column holds categories, not numbers.")]
Group = Annotated[
    str | None, option("COLUMN", "Rows that agree in it stay together in every split.")
]
Time = Annotated[str | None, option("COLUMN", "The rows' time. Later rows test the earlier ones.")]
Shuffle = Annotated[bool, typer.Option("--shuffle", help="The order of the rows means nothing.")]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user stated."""
    return {name: value for name, value in options.items() if value is not None}
