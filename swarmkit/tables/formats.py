"""Workbooks, ARFF and LIBSVM files as rows of cells, each through its library."""

import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import arff
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from swarmkit._core import checks

Rows = Iterable[Sequence[object]]

MAX_SPARSE_CELLS = 100_000_000
_LIBSVM_ROW = re.compile(r"\s*[-+.,\deE]*((^|\s+)(qid|\d+):[-+.\deE]+)*\s*(#.*)?\s*")
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('(?:\\.|[^'])*'|".*?"|[^\s{]+)\s*(\w+|.*)""")
# Weka's types that liac-arff lacks, or would truncate.
_ARFF_TYPES = {"date": "string", "integer": "numeric"}
_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>(0?)</v>)?</c>'
)


def workbook(path: Path, wanted: str | None, decimal: str) -> tuple[Rows, str, list[str]]:
    """A sheet's rows as they are shown, its name, and the names of all sheets."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, wanted, path.suffix.lower() != ".ods")
            names = book.sheet_names
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None
    _check_formulas(path, names.index(sheet.name) + 1)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top : bottom + 1]:
            # A title or a group's name spans columns too, but shares its row with no number.
            last = right if any(isinstance(cell, float) for cell in row) else left
            row[left : last + 1] = rows[top][left : left + 1] * len(row[left : last + 1])
    return ([_as_shown(cell, decimal) for cell in row] for row in rows), sheet.name, names


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, merged: bool) -> CalamineSheet:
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
        sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
        if min(sheet.height, sheet.width) > 1:
            break
    return sheet


def _check_formulas(path: Path, number: int) -> None:
    """Scripts store a formula with no value, or with 0, and ask Excel to compute it on opening."""
    part = f"xl/worksheets/sheet{number}.xml"
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if part not in archive.namelist():
            return
        is_uncomputed = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        cells = archive.read(part)
    for formula in _FORMULA.finditer(cells) if b"<f" in cells else ():
        if is_uncomputed or not formula[2]:
            raise ValueError(
                f"cell {formula[1].decode()} holds a formula with no stored value: open the "
                "workbook in a spreadsheet program, and save it again"
            )


def _as_shown(cell: object, decimal: str) -> object:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).upper() if isinstance(cell, bool) else cell


def arff_table(file: Iterable[str]) -> tuple[Rows, tuple[int, ...]]:
    """The names and the rows, each at the number of its line; and the nominal columns."""
    number, line = 0, ""

    def lines() -> Iterator[str]:
        nonlocal number, line
        for number, line in enumerate(file, 1):  # noqa: B007
            if declared := _ATTRIBUTE.match(line):
                name, kind = declared.groups()
                line = f"@attribute {name} {_ARFF_TYPES.get(kind.lower(), kind)}"
            yield line

    try:
        table = arff.load(lines(), return_type=arff.DENSE_GEN)
        rows: list[Any] = [[re.sub(r"\\(.)", r"\1", name) for name, _ in table["attributes"]]]
        for row in table["data"]:
            cells = ["?" if cell is None else _as_shown(cell, ".") for cell in row]
            rows += [*[()] * (number - len(rows) - 1), cells]
    except (arff.ArffException, ValueError) as error:
        if isinstance(error, UnicodeError):
            raise
        error.line = number  # type: ignore[union-attr]
        raise ValueError(
            f"line {number}, {line.strip()[:60]!r}, cannot be read as ARFF. {error} "
            "(Row weights, comments after a row and relational attributes are not read.)"
        ) from None
    kinds = [kind for _, kind in table["attributes"]]
    return rows, tuple(place for place, kind in enumerate(kinds) if isinstance(kind, list))


def is_libsvm(lines: Sequence[str]) -> bool:
    """Whether the first lines are a label and `index:value` pairs, and not times of day."""
    pairs = [re.findall(r"(\d+):(\S+)", line) for line in lines]
    is_clock = all(len(row) < 2 and all(len(value) == 2 for _, value in row) for row in pairs)
    return not is_clock and all(map(_LIBSVM_ROW.fullmatch, lines))


def libsvm_table(text: str, expected: Collection[str]) -> Rows:
    """The names, then the rows with the label last. `expected` features that no row has are 0."""
    from sklearn.datasets import load_svmlight_file

    try:
        sparse, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except ValueError as error:
        raise ValueError(
            f"it looks like a LIBSVM file, but cannot be read as one: {error}"
        ) from None
    known = [int(name[8:]) for name in expected if re.fullmatch(r"feature \d+", name)]
    indices = sorted({*sparse.indices.tolist(), *known})
    checks.within_limit("cells in a LIBSVM table", len(labels) * len(indices), MAX_SPARSE_CELLS)
    sparse.resize(len(labels), max(sparse.shape[1], indices[-1] + 1))
    yield [*(f"feature {index}" for index in indices), "label"]
    for row, label in zip(sparse[:, indices].toarray(), labels.tolist(), strict=True):
        yield [*row.tolist(), _as_shown(label, ".")]
