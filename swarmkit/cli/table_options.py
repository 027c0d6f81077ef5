"""The options of every command that reads a table, in the order of `Layout`'s fields."""

from typing import Annotated, Any

import typer


def _option(metavar: str, text: str) -> Any:
    panel = "Form of the table (worked out from the file unless stated)"
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


Encoding = Annotated[str | None, _option("NAME", "Text encoding, such as utf-8, cp1252 or gbk.")]
Separator = Annotated[str | None, _option("CHARACTER", "One character, or tab or space.")]
Decimal = Annotated[str | None, _option("MARK", "Decimal mark: '.' or ','.")]
HeaderRow = Annotated[int | None, _option("ROW", "Row of the column names, from 1; 0 for none.")]
Sheet = Annotated[str | None, _option("NAME", "Sheet of a workbook, by name or number.")]
