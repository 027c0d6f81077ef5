"""How papers write a result, and the words that they put beside their results."""

import re
from collections.abc import Sequence

from swarmkit.tables.cells import MISSING, plain

MEAN, STD, OTHER = "mean", "std", "other"

_NUMBER = r"(?:[\d.,]*\d\.?(?:e[-+]?\d+)?|inf)"
_MARKS = r"[-+=≈~*†‡•◦○●↑↓()%]*"  # bold type, and the outcome of the authors' own test
_CELL = re.compile(rf"(?:\**([-+]?{_NUMBER})[%*]*)?(?:(?:[(\[]±?|±|\+/?-)({_NUMBER})]?)?{_MARKS}")
_MEASURE = re.compile(
    r"(?:(.+?)[\W_]+?)??\(?(?:(mean|average|avg|ave)|(std|s\.?d|st(?:an)?d\w*\.? ?dev\w*|stdev)"
    r"|best|worst|median|min|max|var(?:iance)?|rank|time|p.?value|result|failed)"
    r"(?: error| value| fitness)?\.?\)?",
    re.IGNORECASE,
)
_SUMMING_UP = re.compile(
    r"(mean|average|avg|ave|std|sd|median|total|overall|friedman|cpu)\b.*|sum|score|count|time"
    r"|(.* )?rank(s|ing)?|p.?values?|r[-+]|arv|mfr|.{1,6}/.{1,6}/.{1,6}(?<!\d)"
    r"|(#|no\.? of|number of)? ?(wins?|loss(es)?|lose|ties?|draws?|better|worse|similar|equal|best)"
    r"( count)?"
)
_ABOUT = re.compile(
    r"[dnhpz#]|no\.?|id|dim(ension)?s?\.?|f.?(min|opt|\*)|opt(imal)?\.?|bks|best.known|[lu]b|r[-+]"
    r"|sig\w*\.?|winner|size|range|type|(#|no\.? of)? ?(sample|instance|feature|attribute|classe)s"
)
_PROBLEM = re.compile(
    r"f|fn|fun|func|no\.?|#|name|column 1|.*(problem|function|data|instance|benchmark).*"
)


def split_cell(cell: str) -> tuple[str, str] | None:
    """The texts of a mean and a deviation, which may be empty; None for any other cell."""
    text = plain(cell).replace("\\pm", "±").replace("\N{EN DASH}", "-").replace("\N{EM DASH}", "-")
    if text in MISSING:
        return "", ""
    if re.search(r"\d\s+(?!\d{3}\b)\d", text):
        return None
    text = re.sub(r"[\s${}]", "", text)
    match = _CELL.fullmatch(re.sub(r"(?:[x\N{MULTIPLICATION SIGN}·]|\\times)10\^?", "e", text))
    return (match[1] or "", match[2] or "") if match else None


def split_label(label: str) -> tuple[str, str]:
    """The name and the measure in a label such as "GWO mean". Either may be empty."""
    label = re.sub(r"^column \d+$| \(column \d+\)$", "", label)  # the reader's own names
    if not (match := _MEASURE.fullmatch(label)):
        return label, ""
    return (match[1] or "").strip(), MEAN if match[2] else STD if match[3] else OTHER


def is_about_problems(column: str) -> bool:
    """Whether a column describes the problems, or holds the authors' tests."""
    return bool(_ABOUT.fullmatch(plain(column)))


def names_problems(column: str) -> bool:
    """Whether papers give this name to their column of problems."""
    return bool(_PROBLEM.fullmatch(plain(column)))


def are_problems(names: Sequence[str]) -> bool:
    """Whether all are like F1, F2, ..."""
    return all(re.fullmatch(r"(f|fn|func\w*|p|problem|cec)\W?\d+", plain(name)) for name in names)


def footer_start(labels: Sequence[str]) -> int:
    """Where the last rows begin that sum the others up, by their words or by breaking a series."""
    end = len(labels)
    while end and sums_up(labels[end - 1]):
        end -= 1
    stems = [re.sub(r"\d+$", "0", label) for label in labels[:end]]
    count = stems.count(stems[0]) if stems and stems[0].endswith("0") else 0
    is_series = len({*labels[:count]}) > 2 and not re.search(r"\d", "".join(labels[count:end]))
    return count if is_series and count > end - count else end


def sums_up(label: str) -> bool:
    """Whether a row anywhere in the table sums others up."""
    return bool(_SUMMING_UP.fullmatch(plain(label)))
