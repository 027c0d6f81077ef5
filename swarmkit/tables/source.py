"""Text files, ARFF files and workbooks, each offered as a stream of separated text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet
import clevercsv
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from swarmkit.tables.layout import Layout

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "gb18030", "big5", "cp932", "cp949"),
)
ARFF_NAME = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.I | re.M)


@dataclass(frozen=True)
class Source:
    """Separated text that can be read any number of times."""

    name: str
    content: Path | bytes
    encoding: str = "utf-8"
    separator: str = ","
    quote: str = '"'
    notes: tuple[str, ...] = ()

    def open(self) -> TextIO:
        """Return the text from its start."""
        return io.TextIOWrapper(_open_bytes(self.content), self.encoding)

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Split lines into cells."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )


def open_source(path: Path, layout: Layout) -> Source:
    """Open a file in the form that `layout` states, and detect what it does not state."""
    if path.suffix.lower() in WORKBOOKS:
        return _from_workbook(path, layout)
    content = path if path.is_file() else path.read_bytes()  # a pipe can be read only once
    encoding = layout.encoding or _detect_encoding(content)
    is_guess = not layout.encoding and not encoding.startswith(("utf", "ascii"))
    notes = (f"The text was read as {encoding}; --encoding states another.",) * is_guess
    source = Source(path.name, content, encoding, notes=notes)
    if path.suffix.lower() == ".arff":
        source = _from_arff(source)
    return replace(source, separator=layout.separator or _detect_separator(source))


def _open_bytes(content: Path | bytes) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def _detect_encoding(content: Path | bytes) -> str:
    # A table is mostly digits, which drown the few words that show its encoding.
    with _open_bytes(content) as file:
        start = file.read(200)
        file.seek(0)
        lines = b"".join(islice((line for line in file if not line.isascii()), 1000))
    words = dict.fromkeys(cell for cell in re.split(rb"[,;\t\r\n]", lines) if not cell.isascii())
    guess = chardet.detect(b" ".join(words) or start, include_encodings=ENCODINGS)
    return (guess["encoding"] or "utf-8").lower()


def _detect_separator(source: Source) -> str:
    with source.open() as file:
        lines = list(islice(filter(str.strip, file), 60))
    if lines and "\0" in lines[0]:
        raise ValueError(
            f"{source.name} is not a text table in {source.encoding}: save it as CSV or xlsx, "
            "or state its --encoding"
        )
    sample = "".join(re.sub(" +", " ", line[:2000]).strip(" \n") + "\n" for line in lines[-20:])
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=list(",;\t| "))
    return (dialect and dialect.delimiter) or ","


def _from_arff(source: Source) -> Source:
    """Put the attributes' names in place of the @data line, so that rows keep their numbers."""
    with source.open() as file:
        text = re.sub(r"(?m)^[ \t]*%.*", "", file.read())
    declarations, *data = re.split(r"(?im)^[ \t]*@data\b.*", text, maxsplit=1)
    if not data or data[0].lstrip().startswith("{"):
        raise ValueError(f"{source.name} has no @data section, or a sparse one: save it as CSV")
    source = replace(source, content=data[0].encode(), encoding="utf-8")
    quote = '"' if data[0].count('"') > data[0].count("'") else "'"
    names = [quote + "".join(name) + quote for name in ARFF_NAME.findall(declarations)]
    header = "\n" * declarations.count("\n") + _detect_separator(source).join(names)
    rows = data[0].replace("\\" + quote, quote * 2)
    return replace(source, content=(header + rows).encode(), quote=quote)


def _from_workbook(path: Path, layout: Layout) -> Source:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet, names = _choose_sheet(book, layout.sheet), book.sheet_names
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_shown(cell, layout.decimal or ".") for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    )
    if len(names) == 1:
        return Source(path.name, text.getvalue().encode())
    note = f"The workbook's sheets are {', '.join(names)}; --sheet chooses one."
    return Source(f"{path.name} (--sheet {sheet.name})", text.getvalue().encode(), notes=(note,))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The sheet that is wanted, or else the first visible one that is more than a page of notes."""
    names = book.sheet_names
    if wanted is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    else:
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {name.casefold(): name for name in names}
        if wanted.casefold() not in known:
            raise ValueError(f"there is no sheet {wanted!r}; the sheets are {', '.join(names)}")
        shown = [known[wanted.casefold()]]
    for name in shown or names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if min(sheet.height, sheet.width) > 1:
            break
    return sheet


def _as_shown(cell: object, decimal: str) -> object:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).upper() if isinstance(cell, bool) else cell
