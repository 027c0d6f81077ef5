"""Tables as CSV and LaTeX, in which users' names stay text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

# What a spreadsheet would run as a formula. Labels such as -1, + and - are harmless.
_FORMULA = r"(?![+-](\d*\.?\d+)?\Z)(?=\s*[=+\-@]|[\t\r])"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # a row may not begin with these
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "≈": r"$\approx$", "\N{MINUS SIGN}": "$-$"}
)


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write `frame` without its index, with an apostrophe before any text that is a formula."""
    guarded = pd.DataFrame({n: _guard_column(cells) for n, (_, cells) in enumerate(frame.items())})
    save_csv(guarded.to_csv(index=False, header=[guard(name) for name in frame.columns]), path)


def save_csv(text: str, path: str | Path) -> None:
    """Write CSV text, whose lines already have their endings, so that spreadsheets can read it."""
    # Excel takes a file for UTF-8 only if it has the mark, which ASCII can do without.
    Path(path).write_text(text, "ascii" if text.isascii() else "utf-8-sig", newline="")


def unguard(text: str) -> str:
    """The text as it was before `write_csv` put an apostrophe in front."""
    return re.sub(f"^'{_FORMULA}", "", text)


def guard(cell: Any) -> Any:
    """The cell, after an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def _guard_column(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    changes = {cell: guard(cell) for cell in cells.dropna().unique() if guard(cell) is not cell}
    return cells.astype(object).replace(changes) if changes else cells


def cell_text(cell: Any) -> str:
    """A cell as people read it: numbers to four significant digits, and nothing for NaN."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e4 <= abs(cell) < 1e7 else f"{cell:.4g}"
    return str(cell)


def latex(frame: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: Any) -> str:
        return " & ".join(cell_text(cell).translate(_LATEX) for cell in cells) + r" \\"

    aligns = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in frame.dtypes)
    head = [rf"\begin{{tabular}}{{{aligns}}}", r"\toprule", line(frame.columns), r"\midrule"]
    rows = map(line, frame.itertuples(index=False))
    return "\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}", ""])
