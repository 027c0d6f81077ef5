"""Predictions as a file that Excel opens correctly, written a few rows at a time."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd

from swarmkit.report.tables import guard
from swarmkit.tables.cells import map_cells
from swarmkit.tables.source import WORKBOOKS
from swarmkit.tuning.outputs import replacing

SHEET_ROWS = 2**20


def write_predictions(chunks: Iterable[pd.DataFrame], path: Path, *, is_ascii: bool) -> None:
    """Write a workbook if the name ends in .xlsx, and else CSV."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(chunks, draft)
        elif path.suffix.lower() in (".tsv", *WORKBOOKS):
            raise ValueError(f"predictions are written as .csv or .xlsx, not as {path.suffix}")
        else:
            # Excel takes a file for UTF-8 only if it has the mark, which ASCII can do without.
            _write_csv(chunks, draft, "utf-8" if is_ascii else "utf-8-sig")


def _write_csv(chunks: Iterable[pd.DataFrame], path: Path, encoding: str) -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        for number, chunk in enumerate(chunks):
            if not number:
                file.write(",".join(map(_field, chunk.columns)) + "\n")
            # One format for each row is several times quicker than `to_csv`.
            line = ",".join("%.12g" if kind == "float64" else "%s" for kind in chunk.dtypes) + "\n"
            columns = [
                (column if column.dtype == "float64" else map_cells(_field, column)).tolist()
                for _, column in chunk.items()
            ]
            file.write("".join(map(line.__mod__, zip(*columns, strict=True))))


def _field(text: str) -> str:
    text = str(guard(text))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _write_workbook(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True}) as book:
        sheet, written = book.add_worksheet("predictions"), 0
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for chunk in chunks:
            header = [] if written else [tuple(chunk.columns)]
            if written + len(header) + len(chunk) > SHEET_ROWS:
                raise ValueError(f"a sheet holds {SHEET_ROWS:,} rows: write a .csv file instead")
            for row in chain(header, chunk.itertuples(index=False)):
                sheet.write_row(written, 0, row)
                written += 1
