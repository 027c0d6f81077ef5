"""The one reader of users' tables. Rows keep the numbers that a spreadsheet shows for them."""

import csv
import sys
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from swarmkit._core.arrays import Floats
from swarmkit.tables import cells
from swarmkit.tables.header import Head, Header
from swarmkit.tables.layout import AUTOMATIC, Layout
from swarmkit.tables.source import Source, open_source

HEAD_ROWS = 100
COMMON_MISSING = ["", "?", "NA", "N/A", "NaN", "nan"]
# By default, pandas 2 reads only the first 17 digits of a number, and counts leading zeros.
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


@dataclass(frozen=True)
class Table:
    """A file whose form is known, and whose rows are yet to be read."""

    source: Source
    header: Header
    notation: cells.Notation
    length: int  # the cells in a row, with the empty ones that trail it
    numeric: tuple[int, ...]  # the places of the columns that start with numbers

    @property
    def name(self) -> str:
        """The file's name, for messages."""
        return self.source.name

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns' names, all different. One without a name is called "column 3"."""
        return self.header.names

    @property
    def has_header(self) -> bool:
        """Whether the names come from the file."""
        return self.header.is_present

    @cached_property
    def categories(self) -> set[str]:
        """The columns that the file itself declares to hold categories."""
        return {self.columns[place] for place in self.source.categories}

    @property
    def notes(self) -> list[str]:
        """What was assumed about the file that a user may want to correct."""
        return [*self.source.notes, *self.header.notes]

    def match(self, name: str) -> str | None:
        """The column with this name, whatever its case and spacing, if there is one."""
        return cells.match_name(name, self.columns)

    def find(self, column: str | int) -> str:
        """The column with this name, or else with this number, counted from 1."""
        if isinstance(column, str) and (name := self.match(column)):
            return name
        if str(column).isdecimal() and 1 <= int(column) <= len(self.columns):
            return self.columns[int(column) - 1]
        raise ValueError(
            f"{self.name} has no column {column!r}; its {len(self.columns)} columns, counted "
            f"from 1, are {cells.listed(self.columns, 30)}"
        )

    def numbers(self, column: pd.Series) -> Floats:
        """A column that was read from this table as numbers, with NaN for missing ones."""
        with naming(self.name):
            return self.notation.numbers(column)

    def read(self, text: Collection[str] = (), limit: int | None = None) -> pd.DataFrame:
        """Read all rows, as `chunks` does, and refuse as soon as there are more than `limit`."""
        frames = []
        for frame in self.chunks(text, limit + 1 if limit else sys.maxsize):
            frames.append(frame)
            if limit and sum(map(len, frames)) > limit:
                raise ValueError(
                    f"{self.name} has more than {limit:,} rows, which is the limit: use a sample"
                )
        return pd.concat(frames)

    def chunks(self, text: Collection[str], size: int) -> Iterator[pd.DataFrame]:
        """Read the rows that are not empty, `size` at a time, indexed by their numbers.

        The columns in `text` stay as they were typed, with "" for an empty cell. Any other is
        numeric if it holds only plain numbers; `numbers` reads it if it does not.
        """
        width, is_empty, is_even = len(self.columns), True, False
        with naming(self.name):
            for frame in self._parse(text, size):
                frame.index += self.header.skipped + 1
                frame = _without_empty_rows(frame)
                frame, spare = frame.iloc[:, :width], frame.iloc[:, width:]
                # pandas pads a short row, which then looks like a row with empty cells.
                in_doubt = frame.iloc[:, -1].isna().any() or spare.notna().any(axis=None)
                if in_doubt and not is_even:
                    self._check_row_lengths()
                    is_even = True
                frame = frame.set_axis(list(self.columns), axis=1)
                if len(frame):
                    is_empty = False
                    yield _with_clean(frame, text)
        if is_empty:
            raise ValueError(f"{self.name} has a header but no rows")

    def _parse(self, text: Collection[str], size: int) -> Iterator[pd.DataFrame]:
        # The parser is far quicker than `numbers`, so it gets the common signs of a missing value,
        # but not in the first column: a row of nothing else is no empty row.
        typed = {self.columns.index(name) for name in text}
        quick = set(self.numeric) - typed - {0}
        places = range(self.length + 1)  # one to spare, in which a long row shows
        missing: dict[Any, list[str]] = {n: COMMON_MISSING if n in quick else [""] for n in places}
        with self.source.open() as file:
            deque(islice(self.source.rows(file), self.header.skipped), maxlen=0)
            try:
                yield from pd.read_csv(
                    file,
                    sep=r"\s+" if self.source.separator == " " else self.source.separator,
                    decimal=self.notation.decimal,
                    names=places,
                    dtype=dict.fromkeys(typed, object),
                    keep_default_na=False,
                    na_values=missing,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    low_memory=False,
                    chunksize=size,
                    **_EXACT_FLOATS,
                )
            except pd.errors.ParserError:
                self._check_row_lengths()
                raise

    def _check_row_lengths(self) -> None:
        width, skipped = len(self.columns), self.header.skipped
        with self.source.open() as file:
            for number, row in islice(enumerate(self.source.rows(file), 1), skipped, None):
                is_short = len(row) < width and any(map(cells.clean, row))
                if is_short or len(row) > self.length + 1 or any(map(cells.clean, row[width:])):
                    raise ValueError(
                        f"row {number} does not have the table's {width} cells, but {len(row)}: "
                        "correct the row, or state the --separator or the --header-row"
                    )


def open_table(
    path: str | PathLike[str], layout: Layout = AUTOMATIC, expected: Collection[str] = ()
) -> Table:
    """Work out a file's form from its first rows, and from the `expected` names of columns."""
    with naming(Path(path).name):
        source = open_source(Path(path), layout, expected)
    with naming(source.name), source.open() as file:
        numbered = enumerate(([*map(cells.clean, row)] for row in source.rows(file)), 1)
        filled = ((number, row) for number, row in numbered if any(row))
        rows = dict(islice(filled, HEAD_ROWS + (layout.header_row or 0)))
        if not rows:
            raise ValueError(f"{source.name} is empty")
        head = Head(rows)
        header = head.header(source.header_row or layout.header_row, expected)
        body = [row for number, row in rows.items() if number > header.skipped]
        notation = (
            cells.Notation(layout.decimal, stated=True)
            if layout.decimal
            else cells.detect_notation(chain(*body), source.separator)
        )
    length = max(map(len, [header.names, *body]))
    return Table(source, header, notation, length, tuple(head.numeric))


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Make the errors that are raised inside name the file."""
    try:
        yield
    except UnicodeError:
        raise ValueError(
            f"{file} is not text in the encoding that it was read with: state its --encoding"
        ) from None
    except (ValueError, csv.Error) as error:
        raise ValueError(error if str(error).startswith(file) else f"{file}: {error}") from None


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = frame.index
    for _, column in frame.items():
        column = column.loc[empty]
        if column.dtype.kind in "iuf":
            empty = empty[column.isna()]
        else:
            empty = empty[cells.map_cells(cells.clean, column) == ""]
        if empty.empty:
            return frame
    return frame.drop(empty)


def _with_clean(frame: pd.DataFrame, text: Collection[str]) -> pd.DataFrame:
    for name in text:
        frame[name] = cells.map_cells(cells.clean, frame[name])
    return frame
