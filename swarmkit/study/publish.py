"""A study's report: `report.html`, with its figures as SVG and its tables as CSV and LaTeX."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmkit._core.arrays import Floats
from swarmkit._core.outputs import Outputs
from swarmkit.report import study_plots as plots
from swarmkit.report.page import page
from swarmkit.report.tables import latex, write_csv
from swarmkit.study.results import Study, stacked
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import verdict

_CURVE_POINTS = 150
_REFERENCE_CAPTION = (
    "A win means that {0} is better than that column's optimizer, and a loss that {0} is worse, by "
    "Wilcoxon's signed-rank test over the repeats at the 5% level, with Holm's correction along "
    "each row. A tie means only that the test does not tell them apart."
)


@dataclass(frozen=True)
class Exhibits:
    """Saves each figure and table in a file of its own, on its way to the page."""

    outputs: Outputs

    def figure(self, stem: str, svg: str) -> str:
        """Save `svg` under `figures/`, and return it."""
        self.outputs.write(f"figures/{stem}.svg", svg)
        return svg

    def csv(self, stem: str, frame: pd.DataFrame) -> None:
        """Save `frame` under `tables/`, in a form for programs only."""
        with self.outputs.open(f"tables/{stem}.csv") as file:
            write_csv([frame], file)

    def table(self, stem: str, frame: pd.DataFrame, caption: str = "") -> pd.DataFrame:
        """Save `frame` under `tables/`, and return it."""
        self.csv(stem, frame)
        self.outputs.write(f"tables/{stem}.tex", latex(frame, caption))
        return frame


def write_report(
    study: Study, outputs: Outputs, template: str = "study.html", **extra: Any
) -> None:
    """Write the page and `summary.csv`. A template that extends `study.html` gets `extra`."""
    exhibits = Exhibits(outputs)
    summary = exhibits.table("summary", study.summary())
    with outputs.open("summary.csv") as file:
        write_csv([summary], file)
    exhibits.table("tests", study.tests())
    if study.held_out:
        exhibits.table("holdout_tests", stacked(study.held_out))
    if study.across:
        exhibits.table("ranks", study.across.rank_table())
        exhibits.table("tests_across", study.across.table())
    overall = study.across or next(iter(study.within.values()), None)
    reference, caption = None, _REFERENCE_CAPTION.format(study.reference)
    if study.reference:
        reference = exhibits.table("reference", study.reference_table(), caption)
    context = {
        "title": f"Optimizers compared on {_subject(study)}",
        "study": study,
        "verdict": study.verdict,
        "overall": overall,
        "ranks": _rank_figure(study, overall, exhibits),
        "reference": reference,
        "reference_caption": caption,
        "sections": list(_sections(study, summary, exhibits)),
    }
    outputs.write("report.html", page(template, **context | extra))


def file_stem(kind: str, name: str) -> str:
    """`kind-name`, valid on Windows, and distinct for distinct names even where case is ignored."""
    if re.fullmatch(r"[a-z0-9_]{1,40}(:[a-z0-9_]{1,20})?", name):
        return f"{kind}-{name.replace(':', '-')}"
    letters = re.sub(r"\W+", "-", name, flags=re.ASCII)[-40:].strip("-")
    return f"{kind}-{letters}.{zlib.crc32(name.encode()):08x}"


def _subject(study: Study) -> str:
    names = study.runs["objective"].unique()
    return str(names[0]) if len(names) == 1 else f"{len(names)} objectives"


def _rank_figure(study: Study, overall: Comparison | None, exhibits: Exhibits) -> str | None:
    if not (overall and overall.pairs):
        return None
    looks = plots.looks_of(study.optimizers)
    return exhibits.figure("ranks", plots.rank_diagram(overall.ranks, overall.groups(), looks))


def _sections(study: Study, summary: pd.DataFrame, exhibits: Exhibits) -> Iterator[dict[str, Any]]:
    """What the page shows of each objective."""
    for name, comparison in study.within.items():
        if name in study.fronts:
            exhibits.csv(file_stem("fronts", name), study.fronts[name])
        rows = summary[summary["objective"] == name].drop(columns="objective")
        figures = {
            kind: exhibits.figure(file_stem(kind, name), svg) for kind, svg in _figures(study, name)
        }
        yield {
            "name": name,
            "verdict": verdict(comparison, "repeats"),
            "summary": rows.dropna(axis=1, how="all").rename(columns=_headings(study, name)),
            "figures": figures,
            "score": study.scores.get(name),
            "tests": comparison,
            "held_out": study.held_out.get(name),
            "facts": study.facts.get(name, {}),
        }


def _headings(study: Study, name: str) -> dict[str, str]:
    score = study.scores[name].holdout if name in study.scores else "holdout"
    return {f"holdout_{measure}": f"{score}, {measure}" for measure in ("mean", "std", "max")}


def _figures(study: Study, name: str) -> Iterator[tuple[str, str]]:
    runs = study.finished[study.finished["objective"] == name]
    looks = plots.looks_of(study.optimizers)
    score = study.scores.get(name)
    measure, shown = (score.name, score.of_cost) if score else ("best value", np.asarray)
    # Only the distance to the optimum shows the last digits of convergence on a log scale.
    optima = runs["optimum"] if "optimum" in runs and not score else pd.Series(np.nan, runs.index)
    if optima.notna().all() and optima.any():
        measure = "best value above the optimum"
    runs = runs.assign(floor=optima.fillna(0))
    runs = runs.assign(final=shown(runs["best"] - runs["floor"]))
    if name in study.fronts:
        yield "fronts", plots.fronts(study.fronts[name], runs, looks)
    early = name in study.scored  # one variable is settled in the first few generations
    evaluations, courses = _courses(study, runs, log=early)
    if courses:
        courses = {label: shown(rows) for label, rows in courses.items()}
        yield "curves", plots.curves(evaluations, courses, looks, measure, log=early)
    yield "final", plots.spread(runs, "final", looks, measure)
    if score and score.variable and name in study.scored:
        scored, chosen = study.scored[name], study.choices(name)
        yield f"{score.variable}s", plots.landscape(scored, chosen, looks, score)
    if "holdout" in runs and runs["holdout"].notna().any():
        yield "holdout", plots.spread(runs, "holdout", looks, score.holdout if score else "holdout")


def _courses(study: Study, runs: pd.DataFrame, *, log: bool) -> tuple[Floats, dict[str, Floats]]:
    """A grid of evaluations, and for each optimizer its runs' best values so far on that grid."""
    if study.history is None:
        return np.empty(0), {}
    history = study.history[study.history["objective"] == runs["objective"].iloc[0]]
    steps, values = history["evaluation"].to_numpy(), history["best"].to_numpy()
    spaced = np.geomspace if log else np.linspace
    grid = np.unique(spaced(1, steps.max(initial=1), _CURVE_POINTS).round())
    places = history.groupby(["optimizer", "repeat"]).indices
    courses: dict[str, list[Floats]] = {}
    for label, repeat, floor in runs[["optimizer", "repeat", "floor"]].itertuples(index=False):
        if (rows := places.get((label, repeat))) is not None:
            known = np.append(np.nan, values[rows] - floor)
            courses.setdefault(label, []).append(known[steps[rows].searchsorted(grid, "right")])
    return grid, {label: np.array(rows) for label, rows in courses.items()}
