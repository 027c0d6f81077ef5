import csv
import html
import json
import os
import re
import shutil
import subprocess
import warnings
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import swarmkit as sk
from swarmkit._core.outputs import Outputs
from swarmkit.report.tables import latex, unguard, write_csv
from swarmkit.study.publish import file_stem, write_report

NAMES = [
    "<b>x</b>",
    "$a_1$ & 5%",
    "=1+1",
    "果蝇优化算法",
    "_first",
    r"\input{x}",
    "a long name " * 9,
]
NAMES += ["ga", "pso", "de"]
OBJECTIVE = r"</title><i>C:\数据\a.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("report"), dict(matplotlib.rcParams.copy())
    objectives = {OBJECTIVE: "sphere:2", "step": "step:1"}
    optimizers = dict(zip(NAMES, ["lfoa", "foa", "ga", "pso", "random"] * 2, strict=True))
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "No installed font")
        sk.compare(objectives, optimizers, budget=400, workers=1, out=folder, reference="ga")
    assert dict(matplotlib.rcParams.copy()) == before
    return folder


def test_names_stay_text_in_figures(folder):
    for path in (folder / "figures").glob("*.svg"):
        texts = [text.text for text in ElementTree.parse(path).findall(".//{*}text")]
        assert set(NAMES[:6]) <= set(texts)
        assert "mathdefault" not in "".join(texts)


def test_names_stay_text_in_spreadsheets(folder):
    for path in folder.rglob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        cells = {
            cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
        }
        assert {"'=1+1", "果蝇优化算法"} <= cells
        assert not any(cell.startswith("=") for cell in cells)


def test_csv_guards_formulas_but_not_numbers():
    texts = ["=A1", "+a", "-2+3", "@x", " =1", "\tx", "-1", "+1.5", "a=b"]
    with Path("a.csv").open("wb") as file:
        write_csv([pd.DataFrame({"=h": texts, "n": -1.5})], file)
    read = pd.read_csv("a.csv", dtype=str)
    assert list(read) == ["'=h", "n"]
    assert read["'=h"].str.startswith("'").tolist() == [True] * 6 + [False] * 3
    assert [*map(unguard, read["'=h"])] == texts
    assert set(read["n"]) == {"-1.5"}


def test_latex_escapes_names():
    text = latex(pd.DataFrame({"a_b": [r"[\input{x}] & $5%#~^<", "果蝇"], "n": [1.23456, np.nan]}))
    assert text.splitlines()[2:6] == [
        r"a\_b & n \\",
        r"\midrule",
        r"{[}\textbackslash{}input\{x\}{]} \& \$5\%\#\textasciitilde{}\textasciicircum{}"
        r"\textless{} & 1.235 \\",
        r"果蝇 &  \\",
    ]


def test_a_lone_greek_letter_needs_no_font():
    assert r"GA-$\alpha$ $\Delta$1 $\lambda$ λύκος" in latex(pd.DataFrame({"GA-α Δ1 λ λύκος": []}))


def test_file_names_are_distinct_and_valid_on_windows():
    names = ["a:1", "a-1", "A:1", "a/1", "CON", "..", "x" * 300, "数据" * 99, OBJECTIVE, 'a?*|"\n']
    files = [f"{file_stem('curves', name)}.svg" for name in names]
    assert len({*map(PureWindowsPath, files)}) == len(names)
    assert all(re.fullmatch(r"curves-[\w.-]+", file) and len(file.encode()) < 200 for file in files)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [
        {"f": {"alone": [3]}},
        {"f": {"a": [0, 1e-320, 1e300], "b": [np.inf, np.inf, np.nan]}},
        {"f": {"a": [-5, -5]}, "g": {"b": [1, 2], "a": [np.nan] * 2}, "h": {"a": [np.nan]}},
    ],
)
def test_odd_results_still_give_a_report(runs_of, tmp_path, values):
    runs = runs_of(values)
    study = sk.Study(runs, runs.dropna().assign(evaluation=10), reference=runs["optimizer"][0])
    with Outputs(tmp_path) as outputs:
        write_report(study, outputs)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert study.verdict in page
    assert not re.search(r"\bnan\b", page)


# Reports what the browser made of the page, in a copy that may run this script.
PROBE = """<script>
document.querySelectorAll("details").forEach(part => part.open = true);
const box = element => element.getBoundingClientRect();
const outside = (a, b) =>
    a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
const all = selector => [...document.querySelectorAll(selector)];
document.documentElement.textContent = JSON.stringify({
    figures: all("svg").filter(svg => box(svg).width > 300).length,
    clipped: all("svg text").filter(text => outside(box(text), box(text.closest("svg"))))
        .concat(all("html, .scroll, td").filter(part => part.scrollWidth > part.clientWidth + 1))
        .map(part => part.textContent.slice(0, 40)),
    markup: all("b, i").length,
    loaded: all("[src], link, iframe").length,
    headings: all("h2").map(heading => heading.textContent),
});
</script>"""


def test_page_in_a_browser(folder, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if browser is None:
        pytest.skip("Chromium is not on the path")
    page = (folder / "report.html").read_text("utf-8")
    page = re.sub('<meta http-equiv="Content-Security-Policy".*', "", page)
    (tmp_path / "page.html").write_text(page.replace("</body>", PROBE + "</body>"), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --window-size=1200,900 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, check=True, timeout=60
    ).stdout.decode()
    seen = json.loads(html.unescape(dom[dom.index("{") : dom.rindex("}") + 1]))
    assert OBJECTIVE in seen.pop("headings")
    assert seen == {"figures": 7, "clipped": [], "markup": 0, "loaded": 0}
