"""What cells mean: numbers in either notation, missing values, and text."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats

Texts = NDArray[np.object_]

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none"})
OTHER_MARK = {".": ",", ",": "."}
NUMBER = {
    mark: re.compile(
        rf"[-+]?(((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"
        r"|inf(inity)?)"
    )
    for mark, other in OTHER_MARK.items()
}
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand or just over one


@dataclass(frozen=True)
class Notation:
    """A decimal mark. Only once the user has stated it is the other mark in 1,234 passed over."""

    decimal: str = "."
    stated: bool = False

    def parse(self, cell: object) -> float | None:
        """The value of a cell: NaN if it is missing, and None if it is no number."""
        if isinstance(cell, float):
            return cell
        text, grouping = plain(cell), OTHER_MARK[self.decimal]
        if text in MISSING:
            return np.nan
        in_doubt = grouping in text and not self.stated and AMBIGUOUS.fullmatch(text)
        if in_doubt or not NUMBER[self.decimal].fullmatch(text):
            return None
        return float(re.sub(f"[{grouping} ']", "", text).replace(",", "."))

    def numbers(self, column: pd.Series) -> Floats:
        """A column's values, with NaN for missing ones. Any other word is an error."""
        if column.dtype.kind in "iufb":
            return column.to_numpy(np.float64, na_value=np.nan)
        values = map_cells(self.parse, column)
        strays = column[np.equal(values, np.array(None))]
        if len(strays):
            cell = clean(strays.iloc[0])
            problem = "is not a number: correct it, or leave the cell empty"
            if is_number(cell):
                problem = "depends on the decimal mark: state it with --decimal . or --decimal ,"
            raise ValueError(
                f"{cell!r} in row {strays.index[0]} of column {column.name!r} {problem}"
                + f" ({len(strays)} such cells)" * (len(strays) > 1)
            )
        return values.astype(np.float64)

    def finite_numbers(self, column: pd.Series) -> Floats:
        """As `numbers`, and a value too large to be squared is an error too."""
        values = self.numbers(column)
        if (is_vast := np.abs(values) > 1e150).any():
            raise ValueError(
                f"column {column.name!r} is infinite, or nearly, in {rows(column.index[is_vast])}: "
                "correct it, or leave the cell empty"
            )
        return values


def detect_notation(cells: Iterable[str], separator: str) -> Notation:
    """Take the decimal mark from the cells that can be read in only one way."""
    marked = [plain(cell) for cell in cells if "." in cell or "," in cell]
    points, commas = (sum(bool(NUMBER[mark].fullmatch(cell)) for cell in marked) for mark in ".,")
    doubt = next(filter(AMBIGUOUS.fullmatch, marked), None)
    # Semicolons come from the countries where a point may well separate thousands.
    if points == commas and doubt and separator == ";":
        raise ValueError(
            f"{doubt!r} depends on the decimal mark: state it with --decimal . or --decimal ,"
        )
    return Notation("," if commas > points else ".")


def clean(cell: object) -> str:
    """A cell as it was typed, without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", str(cell)).strip("\ufeff\u200b\0").strip()


def plain(cell: object) -> str:
    """A cell without its letter case and typography."""
    return unicodedata.normalize("NFKC", clean(cell)).casefold().replace("\N{MINUS SIGN}", "-")


def is_number(cell: object) -> bool:
    """Whether a cell is a number under either decimal mark."""
    text = plain(cell)
    return bool(NUMBER["."].fullmatch(text) or NUMBER[","].fullmatch(text))


def vote(cell: object) -> int:
    """1 for a number, -1 for a word, and 0 for a missing value."""
    return 1 if is_number(cell) else -(plain(cell) not in MISSING)


def map_cells(function: Callable[[Any], object], column: pd.Series) -> Texts:
    """Apply a function to each distinct cell once. An empty cell is given as ""."""
    codes, distinct = pd.factorize(column)
    return np.array([*map(function, distinct.tolist()), function("")], dtype=object)[codes]


@lru_cache(maxsize=2**16)
def loosely(text: str) -> str:
    """What two spellings of one name share: neither case nor spacing, and 7 for 007 or 7.0."""
    return re.sub(r"^0*(\d+?)(\.0*)?$", r"\1", re.sub(r"[\s_]+", "", plain(text)))


def match_name(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that equals `name`, or else the only one that loosely does."""
    if name in names:
        return name
    key = loosely(name)
    similar = [other for other in names if loosely(other) == key]
    return similar[0] if len(similar) == 1 else None


def look_alike(names: Iterable[str]) -> list[str]:
    """The first few names that differ only in case, spacing, typography or a final stop."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        if plain(name) not in MISSING:
            spellings.setdefault(loosely(name).rstrip("."), []).append(name)
    return next((same for same in spellings.values() if same[1:]), [])


def listed(items: Iterable[object], most: int = 10) -> str:
    """The first few items, for a message."""
    texts = [repr(item) if isinstance(item, str) else str(item) for item in items]
    return ", ".join(texts[:most]) + f" and {len(texts) - most} more" * (len(texts) > most)


def rows(numbers: Collection[object]) -> str:
    """Such as "row 4" or "rows 4, 9", for a message."""
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(numbers)}"
