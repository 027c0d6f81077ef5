"""Any file that holds a table, offered as a stream of separated text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet
import clevercsv

from swarmkit.tables import formats
from swarmkit.tables.layout import Layout

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "gb18030", "big5", "cp932", "cp949"),
)
EXAMINED = 2**25  # bytes that the encoding is detected from


@dataclass(frozen=True)
class Source:
    """Separated text that can be read any number of times.

    A format that declares its columns gives its `header_row`, and which hold `categories`.
    """

    name: str
    content: Path | bytes
    encoding: str = "utf-8"
    separator: str = ","
    notes: tuple[str, ...] = ()
    header_row: int | None = None
    categories: tuple[int, ...] = ()

    def open(self) -> TextIO:
        """Return the text from its start."""
        return io.TextIOWrapper(_open_bytes(self.content), self.encoding)

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Split lines into cells."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)


def open_source(path: Path, layout: Layout, expected: Collection[str]) -> Source:
    """Open a file in the form that `layout` states, and detect what it does not state."""
    if path.suffix.lower() in WORKBOOKS:
        rows, sheet, sheets = formats.workbook(path, layout.sheet, layout.decimal or ".")
        if len(sheets) == 1:
            return Source(path.name, _as_csv(rows))
        note = f"The workbook's sheets are {', '.join(sheets)}; --sheet chooses one."
        return Source(f"{path.name} (--sheet {sheet})", _as_csv(rows), notes=(note,))
    content = path if path.is_file() else path.read_bytes()  # a pipe can be read only once
    encoding = layout.encoding or _detect_encoding(content)
    is_guess = not layout.encoding and not encoding.startswith("utf")
    notes = (f"The text was read as {encoding}; --encoding states another.",) * is_guess
    source = Source(path.name, content, encoding, notes=notes)
    with source.open() as file:
        if path.suffix.lower() == ".arff":
            rows, categories = formats.arff_table(file)
            return Source(
                path.name, _as_csv(rows), notes=notes, header_row=1, categories=categories
            )
        lines = list(islice(filter(str.strip, file), 60))
        if formats.is_libsvm(lines):
            file.seek(0)
            rows = formats.libsvm_table(file.read(), expected)
            return Source(path.name, _as_csv(rows), header_row=1)
    if lines and "\0" in lines[0]:
        raise ValueError(
            f"{path.name} is not a text table in {encoding}: save it as CSV or xlsx, "
            "or state its --encoding"
        )
    return replace(source, separator=layout.separator or _detect_separator(lines))


def _open_bytes(content: Path | bytes) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def _detect_encoding(content: Path | bytes) -> str:
    with _open_bytes(content) as file:
        guess = chardet.detect(file.read(EXAMINED), max_bytes=EXAMINED, include_encodings=ENCODINGS)
    return (guess["encoding"] or "ascii").lower().replace("ascii", "utf-8")


def _detect_separator(lines: list[str]) -> str:
    sample = "".join(re.sub(" +", " ", line[:2000]).strip(" \n") + "\n" for line in lines[-20:])
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=list(",;\t| "))
    return (dialect and dialect.delimiter) or ","


def _as_csv(rows: formats.Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
