"""Predictions as a file that Excel opens correctly, written a few rows at a time."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from swarmkit._core.outputs import Outputs
from swarmkit.report.tables import write_csv
from swarmkit.tables.source import WORKBOOKS

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1


def write_predictions(chunks: Iterable[pd.DataFrame], outputs: Outputs, name: str) -> None:
    """Write a workbook if the name ends in .xlsx, and else CSV."""
    suffix = Path(name).suffix.lower()
    if suffix != ".xlsx" and suffix in (".tsv", *WORKBOOKS):
        raise ValueError(f"predictions are written as .csv or .xlsx, not as {suffix}")
    with outputs.open(name) as file:
        (_write_workbook if suffix == ".xlsx" else write_csv)(chunks, file)


def _write_workbook(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True}) as book:
        sheet, written = book.add_worksheet("predictions"), 0
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for chunk in chunks:
            header = [] if written else [("the header", *chunk.columns)]
            for number, *row in chain(header, chunk.itertuples()):
                if sheet.write_row(written, 0, row):  # it only returns a code for what it drops
                    fault = _misfit(number, dict(zip(chunk.columns, row, strict=True)))
                    raise ValueError(f"{fault}: write a .csv file instead")
                written += 1


def _misfit(number: object, row: dict[str, object]) -> str:
    for column, cell in row.items():
        if len(str(cell)) > CELL_CHARACTERS:
            return (
                f"the cell in row {number} of column {column[:40]!r} has {len(str(cell)):,} "
                f"characters, and a workbook's cell holds {CELL_CHARACTERS:,}"
            )
    return f"a sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns"
