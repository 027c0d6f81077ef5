"""What a column is good for: as classes, as a feature, or only to tell rows apart."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats
from swarmkit.tables import cells

MAX_CLASSES = 100
FEW = 10  # values: the levels of a setting, not measurements or ids
ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid)|id .*|index|idx|row|no|nr|#|serial|unnamed 0|.*(序号|编号)"
    r"|(row|line|sample|serial|record|case|patient|subject|specimen) ?(id|no|nr|num|number|index|#)"
)
UNIT_NAME = re.compile(
    r"(patient|subject|participant|person|user|customer|animal|specimen|machine|device|engine)"
    r"( (name|code|no|nr|num|number|#))?"
)
TIME_NAME = re.compile(r"t|(.* )?(time|timestamp|date|datetime|elapsed|seconds)( .*)?|时间")
DATE = re.compile(
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}"
    r"|[a-z]{3,9} \d\d?,? \d{4}|\d\d?:\d\d)(\D.*)?"
)
QUANTITY = re.compile(r"-?[$€£¥] ?-?[\d., ]+|-?[\d., ]+[^\d\s]{1,5}")


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is one of numbers, so that any word in it is a fault and no category."""
    if column.dtype.kind in "iuf":
        return True
    counts = column.value_counts()
    votes = np.array([*map(cells.vote, counts.index)])
    numbers, words = counts[votes > 0], counts[votes < 0]
    if len(numbers) > FEW * max(len(words), 1):  # measurements, however often "ND" comes
        return True
    is_level = len(counts) <= FEW and words.min() >= max(5, len(column) / 20)  # as in 0, 1, 2, 3+
    return bool(numbers.sum() >= words.sum() and not is_level)


def looks_like_classes(column: pd.Series, *, is_chosen: bool = False) -> bool:
    """Whether a column has few values, each in several rows.

    Numbers must also be whole and fewer still, unless the user has chosen the column.
    """
    distinct = column.dropna().unique()
    if not 2 <= len(distinct) <= min(MAX_CLASSES, len(column) / 2):
        return False
    if is_chosen or not holds_numbers(column):
        return True
    is_few = len(distinct) <= min(30, max(3, len(column) / 4))
    return is_few and not any(map(_is_fraction, distinct))


def is_named_as_id(column: pd.Series) -> bool:
    """Whether a column's name says that it is an id. Fractions, as of the current Id, are none."""
    is_named = ID_NAME.fullmatch(_words(str(column.name)))
    return bool(is_named) and not any(map(_is_fraction, column.unique()))


def why_not_numbers(name: str, values: Floats) -> str | None:
    """The reason why a column of numbers is no feature, if there is one."""
    values = values[~np.isnan(values)]
    if not len(values):
        return "it is empty"
    steps = np.diff(values)
    if len(values) < 5 or not steps.any():
        return None
    is_sorted = bool((steps > 0).all() or (steps < 0).all())
    is_shuffled_count = len(np.unique(values)) == len(values) == np.ptp(values) + 1
    if _are_whole(values) and (is_sorted or is_shuffled_count or np.mean(steps == 1) >= 0.9):
        return "it counts the rows"
    if TIME_NAME.fullmatch(_words(name)) and (steps >= 0).all():
        return "it is a time that follows the order of the rows"
    return None


def why_not_text(column: pd.Series) -> str | None:
    """The reason why a column of text is no feature, if there is one."""
    distinct = [cell for cell in column.unique() if cells.vote(cell)]
    if all(DATE.fullmatch(cell.casefold()) for cell in distinct[:100]):
        return "it holds dates or times"
    if len(distinct) <= max(5, (column != "").sum() / 2):
        return None
    if all(map(QUANTITY.fullmatch, distinct[:100])):
        return f"its numbers carry a unit, as in {distinct[0]!r}; remove that, and they count"
    return f"it is text that seldom repeats, such as {distinct[0][:40]!r}"


def might_be_id(values: Floats) -> bool:
    """Whether numbers are whole and mostly differ, or follow the order of the rows."""
    values = values[~np.isnan(values)]
    if len(np.unique(values)) <= max(FEW, 0.6 * len(values)):
        return False
    return _are_whole(values) or bool((np.diff(values) >= 0).all())


def names_units(column: pd.Series) -> bool:
    """Whether a column may say which patient or machine a row is of, going by its name."""
    is_named = UNIT_NAME.fullmatch(_words(str(column.name)))
    return is_named_as_id(column) or bool(is_named and not any(map(_is_fraction, column.unique())))


def acts_as_units(values: pd.Series, target: NDArray[Any]) -> bool:
    """Whether there are many values, each in one block of rows or, if text, with one target."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    count = codes.max() + 1
    if not FEW < count <= len(values) / 2:
        return False
    if np.count_nonzero(np.diff(codes)) + 1 == count:
        return True
    return values.dtype.kind != "f" and bool(pd.Series(target).groupby(codes).nunique().max() == 1)


def holds_times(column: pd.Series) -> bool:
    """Whether a column's name or its first cell says that it holds times."""
    first = cells.plain(column.iloc[0])
    return bool(TIME_NAME.fullmatch(_words(str(column.name))) or DATE.fullmatch(first))


def copies_of(labels: NDArray[Any], features: pd.DataFrame) -> list[str]:
    """The features that have one value for each class, as a fault's code has for its name."""
    classes = pd.factorize(labels)[0]
    return [name for name in features.columns if (pd.factorize(features[name])[0] == classes).all()]


def _is_fraction(cell: object) -> bool:
    return bool((cells.Notation().parse(str(cell).replace(",", ".")) or 0) % 1 > 0)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _words(name: str) -> str:
    """A name as words in lower case: "sample id" for SampleID or sample_id."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
