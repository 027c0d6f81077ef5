"""A study's report: `report.html`, with its figures as SVG and its tables as CSV and LaTeX."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmkit._core.arrays import Floats
from swarmkit.report import study_plots as plots
from swarmkit.report.files import file_stem
from swarmkit.report.page import write_page
from swarmkit.report.tables import latex, write_csv
from swarmkit.study.results import Study, stacked
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import verdict

_CURVE_POINTS = 150


@dataclass(frozen=True)
class Exhibits:
    """Saves each figure and table in a file of its own, on its way to the page."""

    folder: Path

    def figure(self, stem: str, svg: str) -> str:
        """Save `svg` under `figures/`, and return it."""
        self._path("figures", f"{stem}.svg").write_text(svg, "utf-8")
        return svg

    def table(self, stem: str, frame: pd.DataFrame) -> pd.DataFrame:
        """Save `frame` under `tables/`, and return it."""
        write_csv(frame, self._path("tables", f"{stem}.csv"))
        self._path("tables", f"{stem}.tex").write_text(latex(frame), "utf-8")
        return frame

    def _path(self, kind: str, name: str) -> Path:
        (self.folder / kind).mkdir(exist_ok=True)
        return self.folder / kind / name


def write_report(study: Study, folder: Path, template: str = "study.html", **extra: Any) -> None:
    """Write the page and `summary.csv`. A template that extends `study.html` gets `extra`."""
    exhibits = Exhibits(folder)
    summary = exhibits.table("summary", study.summary())
    write_csv(summary, folder / "summary.csv")
    exhibits.table("tests", study.tests())
    if study.held_out:
        exhibits.table("holdout_tests", stacked(study.held_out))
    if study.across:
        exhibits.table("ranks", study.across.rank_table())
        exhibits.table("tests_across", study.across.table())
    overall = study.across or next(iter(study.within.values()), None)
    reference = exhibits.table("reference", study.reference_table()) if study.reference else None
    context = {
        "title": f"Optimizers compared on {_subject(study)}",
        "study": study,
        "verdict": study.verdict,
        "overall": overall,
        "ranks": _rank_figure(study, overall, exhibits),
        "reference": reference,
        "sections": list(_sections(study, summary, exhibits)),
    }
    write_page(folder / "report.html", template, **context | extra)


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
        rows = summary[summary["objective"] == name].drop(columns="objective")
        figures = {
            kind: exhibits.figure(file_stem(kind, name), svg) for kind, svg in _figures(study, name)
        }
        yield {
            "name": name,
            "verdict": verdict(comparison, "repeats"),
            "summary": rows.dropna(axis=1, how="all").rename(columns=_headings(study, name)),
            "figures": figures,
            "rvm": name in study.widths,
            "tests": comparison,
            "held_out": study.held_out.get(name),
            "facts": study.facts.get(name, {}),
        }


def _headings(study: Study, name: str) -> dict[str, str]:
    score = "test accuracy" if name in study.widths else "holdout"
    return {f"holdout_{measure}": f"{score}, {measure}" for measure in ("mean", "std", "max")}


def _figures(study: Study, name: str) -> Iterator[tuple[str, str]]:
    runs = study.finished[study.finished["objective"] == name]
    looks = plots.looks_of(study.optimizers)
    rvm = name in study.widths
    measure = "fitness (cross-validated accuracy)" if rvm else "best value"
    # Only the distance to the optimum shows the last digits of convergence on a log scale.
    optima = runs["optimum"] if "optimum" in runs else pd.Series(np.nan, runs.index)
    if optima.notna().all() and optima.any():
        measure = "best value above the optimum"
    runs = runs.assign(floor=optima.fillna(0))
    runs = runs.assign(final=1 - runs["best"] if rvm else runs["best"] - runs["floor"])
    evaluations, courses = _courses(study, runs, log=rvm)
    if courses:
        courses = {label: 1 - rows if rvm else rows for label, rows in courses.items()}
        yield "curves", plots.curves(evaluations, courses, looks, measure, log=rvm)
    yield "final", plots.spread(runs, "final", looks, measure)
    if rvm:
        yield "widths", plots.landscape(study.widths[name], study.chosen_widths(name), looks)
    if "holdout" in runs and runs["holdout"].notna().any():
        yield "holdout", plots.spread(runs, "holdout", looks, "test accuracy" if rvm else "holdout")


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
