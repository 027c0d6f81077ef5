"""Tables as CSV and LaTeX, in which users' names stay text."""

import codecs
import re
import shutil
import unicodedata
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from pydantic_core import to_json

# What a spreadsheet would run as a formula. Labels such as -1, + and - are harmless.
_FORMULA = r"(?![+-](\d*\.?\d+)?\Z)(?=\s*[=+\-@]|[\t\r])"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # a row may not begin with these
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "≈": r"$\approx$", "\N{MINUS SIGN}": "$-$"}
)
_PAGE_ROWS = 35
# Alone in a name, as in LFOA-α, these become symbols, which every engine and font has.
_GREEK = re.compile(r"(?<![Ά-ώ])[ΓΔΘΛΞΠΣΦΨΩα-ξπρσ-ω](?![Ά-ώ])")


class Bold(str):
    """A cell that stands out on the page and in LaTeX."""


def write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Write frames as one table, with an apostrophe before any text that is a formula."""
    is_ascii = True
    with SpooledTemporaryFile(2**24) as spool:
        for number, chunk in enumerate(chunks):
            rows = zip(*(_fields(cells) for _, cells in chunk.items()), strict=True)
            header = [] if number else [",".join(map(_field, chunk.columns))]
            text = "\n".join([*header, *map(",".join, rows), ""])
            is_ascii &= text.isascii()
            spool.write(text.encode())
        # Excel takes a file for UTF-8 only if it has the mark, which ASCII can do without.
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        spool.seek(0)
        shutil.copyfileobj(spool, file)


def _fields(cells: "pd.Series[Any]") -> Any:
    """A column as text. This is several times quicker than `to_csv`."""
    if cells.dtype == np.float64 and len(cells):
        text = to_json(cells.tolist()).decode()[1:-1]
        return text.replace("NaN", "").replace("Infinity", "inf").split(",")
    codes, distinct = pd.factorize(cells)
    return np.array([*map(_field, distinct.tolist()), ""], dtype=object)[codes].tolist()


def _field(cell: object) -> str:
    text = f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else str(cell)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def unguard(text: str) -> str:
    """The text as it was before `write_csv` put an apostrophe in front."""
    return re.sub(f"^'{_FORMULA}", "", text)


def cell_text(cell: Any) -> str:
    """A cell as people read it: numbers to four significant digits, and nothing for NaN."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e4 <= abs(cell) < 1e7 else f"{cell:.4g}"
    return str(cell)


def latex(frame: pd.DataFrame, caption: str = "") -> str:
    """A `tabular` for the booktabs package, or one a page; with a caption, each in a `table`."""

    def line(cells: Any) -> str:
        return " & ".join(map(_typeset, cells)) + r" \\"

    aligns = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in frame.dtypes)
    head = [rf"\begin{{tabular}}{{{aligns}}}", r"\toprule", line(frame.columns), r"\midrule"]
    rows, parts = [*map(line, frame.itertuples(index=False))], []
    for start in range(0, max(len(rows), 1), _PAGE_ROWS):
        lines = [*head, *rows[start : start + _PAGE_ROWS], r"\bottomrule", r"\end{tabular}"]
        if caption:
            title = rf"\caption{{{'Continued.' if start else _typeset(caption)}}}"
            lines = [r"\begin{table}", r"\centering", title, *lines, r"\end{table}"]
        parts.append("\n".join([*lines, ""]))
    return "\n".join(parts)


def _typeset(cell: Any) -> str:
    text = _GREEK.sub(_symbol, cell_text(cell).translate(_LATEX))
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text


def _symbol(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.title() if letter[0].isupper() else name}$"
