"""How our outputs begin, to know those that no ledger lists: copies, and those of 0.1.0."""

import re
import zipfile
from pathlib import Path

_HEADINGS = (  # of each table, as CSV or LaTeX
    "objective,optimizer,repeat,best,evaluations,.*instance.?_seed",
    "objective,optimizer,runs,(failed,)?best,mean,median,std,worst",
    "(objective,)?first,second,n,effect,p,adjusted",
    r"objective,measure,.*\n(.*\n)?.*,best,",
    r"optimizer,mean rank\b",
    "data,(optimizer,mean fitness|features,classes,training rows)",
    "width,vectors,milliseconds",
    "measure,against,ahead",
    "objective,optimizer,(mean,(std,)?rank|seconds\\b(?!,))",
    "optimizer,biased,ratio",
    "claim,what this run found",
    r".*prediction,(std|\"?probability_.*),outside_training\r?\n",
)
_TEXTS = (
    r"<!doctype html>(?s:.*)img-src data:(?s:.*)\.verdict \{",
    r"<svg xmlns:xlink(?s:.*)'DejaVu Sans', 'Arial'",
    rf"(\\begin(?s:.*)\\toprule\s+)?({'|'.join(_HEADINGS).replace(',', '(,| & )')})",
)
# Users' tables have the same headings as these, so the file beside each has to tell.
_KNOWN_BY = {"history.csv": "runs.csv"} | dict.fromkeys(
    ["means.csv", "means.tex", "targets.csv"], "tests.csv"
)


def looks_like_ours(path: Path) -> bool:
    """Whether a file has the form of one of our outputs."""
    if path.name in _KNOWN_BY:
        return (other := path.with_name(_KNOWN_BY[path.name])).is_file() and looks_like_ours(other)
    if path.suffix == ".pdf":
        return b"/Creator (swarmkit)" in path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        sheets = re.findall(rb'<sheet [^>]*?name="(.*?)"', book)
        return "swarmkit_model.npy" in names or sheets == [b"predictions"]
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        opening = file.read(50_000)
    return any(re.match(pattern, opening) for pattern in _TEXTS)
