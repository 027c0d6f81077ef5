"""A study's report: `report.html`, with figures as SVG and PDF and tables as CSV and LaTeX."""

import re
import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmkit._core.outputs import Outputs
from swarmkit.report import study_plots as plots
from swarmkit.report.figures import Picture
from swarmkit.report.page import page
from swarmkit.report.tables import Bold, cell_text, latex, write_csv
from swarmkit.study import bias
from swarmkit.study.courses import courses, shares
from swarmkit.study.means import Means
from swarmkit.study.results import SOLVED, Study, error, stacked
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import verdict

FIGURES = 30  # objectives get figures of their own, unless more are asked for


@dataclass(frozen=True)
class Exhibits:
    """Saves each figure and table in a file of its own, on its way to the page."""

    outputs: Outputs

    def figure(self, stem: str, picture: Picture) -> str:
        """Save both forms under `figures/`, and return the SVG."""
        self.outputs.write(f"figures/{stem}.svg", picture.svg)
        with self.outputs.open(f"figures/{stem}.pdf") as file:
            file.write(picture.pdf)
        if not picture.is_whole:
            warnings.warn(
                "No installed font has every character of the names, so the PDF figures lack some. "
                "Install Noto Sans CJK, or use the SVG figures.",
                stacklevel=1,
            )
        return picture.svg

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
    study: Study,
    outputs: Outputs,
    figures: int | None = None,
    template: str = "study.html",
    **extra: Any,
) -> None:
    """Write the page and `summary.csv`. A template that extends `study.html` gets `extra`."""
    exhibits, figures = Exhibits(outputs), FIGURES if figures is None else figures
    _save_tables(study, exhibits)
    overall = study.across or next(iter(study.within.values()), None)
    caption = (
        f"A win means that {study.reference} is better than that column's optimizer, and a loss "
        f"that {study.reference} is worse, {study.reference_rule}."
    )
    reference = study.reference_table() if study.reference else None
    names = study.runs["objective"].unique()
    subject = names[0] if len(names) == 1 else f"{len(names)} objectives"
    context = {
        "title": f"Optimizers compared on {subject}",
        "study": study,
        "verdict": study.verdict,
        "overall": overall,
        "figures": {
            stem: exhibits.figure(stem, each) for stem, each in _overview(study, overall, exhibits)
        },
        "sweeps": {
            setting: exhibits.figure(file_stem("sweep", setting), picture)
            for setting, picture in _sweeps(study, _ranks(study), "mean rank on an objective")
        },
        "means": exhibits.table("means", _means(study)),
        "reference": None if reference is None else exhibits.table("reference", reference, caption),
        "reference_caption": caption,
        "bias_caption": bias.CAPTION,
        "sections": [] if isinstance(study, Means) else [*_sections(study, exhibits, figures)],
        "most_figures": figures,
    }
    outputs.write("report.html", page(template, **context | extra))


def file_stem(kind: str, name: str) -> str:
    """`kind-name`, valid on Windows, and distinct for distinct names even where case is ignored."""
    if re.fullmatch(r"[a-z0-9_]{1,40}(:[a-z0-9_]{1,20})?", name):
        return f"{kind}-{name.replace(':', '-')}"
    letters = re.sub(r"\W+", "-", name, flags=re.ASCII)[-40:].strip("-")
    return f"{kind}-{letters}.{zlib.crc32(name.encode()):08x}"


def _save_tables(study: Study, exhibits: Exhibits) -> None:
    summary = study.summary()
    with exhibits.outputs.open("summary.csv") as file:
        write_csv([summary], file)
    shown = study.shown
    if study.with_errors:
        is_error = shown["objective"].isin(study.with_errors)
        shown = shown.assign(of=np.where(is_error, "error", "value"))
    exhibits.table("summary", shown)
    exhibits.table("tests", study.tests())
    if study.held_out:
        exhibits.table("holdout_tests", stacked(study.held_out))
    if study.across:
        exhibits.table("ranks", study.across.rank_table())
        exhibits.table("tests_across", study.across.table())
    if "seconds" in study.runs:
        exhibits.table("times", study.times())
    if study.bias is not None:
        exhibits.table("bias", study.bias, bias.CAPTION)


def _means(study: Study) -> pd.DataFrame:
    """The table that papers print: a mean and a deviation in each cell, with the best in bold."""
    rows: dict[str, dict[str, str]] = {}
    sign = -1 if study.maximize else 1
    shown = study.shown.reindex(columns=["objective", "optimizer", "mean", "std", "failed"])
    is_known = shown["objective"].isin(study.runs["objective"][study.optima.notna()])
    costs = (sign * shown["mean"]).mask(is_known & (shown["mean"].abs() < SOLVED), 0.0)
    shown["cost"] = costs.mask(shown["failed"] > 0)
    shown["least"] = shown.groupby("objective")["cost"].transform("min")
    for name, label, mean, std, failed, cost, least in shown.itertuples(index=False):
        text = " ± ".join(filter(None, map(cell_text, (mean, std))))
        text += f" ({failed} failed)" * (failed > 0)
        rows.setdefault(name, {})[label] = Bold(text) if cost == least else text
    cells = [[name, *map(row.get, study.optimizers)] for name, row in rows.items()]
    return pd.DataFrame(cells, columns=["objective", *study.optimizers], dtype=object)


def _overview(
    study: Study, overall: Comparison | None, exhibits: Exhibits
) -> Iterator[tuple[str, Picture]]:
    """The figures of the whole study."""
    looks = plots.looks_of(study.optimizers)
    if overall and overall.pairs:
        yield "ranks", plots.rank_diagram(overall.ranks, overall.groups(), looks)
    if (reached := shares(study)) is not None:
        exhibits.csv("targets", reached.reset_index(allow_duplicates=True))
        yield "targets", plots.shares(reached, looks)
    if "seconds" in study.runs and len(study.finished):
        times = study.times() if study.across else study.finished
        yield "times", plots.spread(times, "seconds", looks, "seconds in a run")


def _ranks(study: Study) -> dict[str, Any]:
    """If there are several objectives, each optimizer's mean rank on each."""
    ranks = [each.ranks for each in study.within.values()] if study.across else []
    found = {label: [own[label] for own in ranks if label in own] for label in study.optimizers}
    return {label: own for label, own in found.items() if own}


def _sweeps(study: Study, found: Mapping[Any, Any], measure: str) -> Iterator[tuple[str, Picture]]:
    """For each setting that is swept, a figure of what its optimizers have `found`."""
    lines: dict[str, dict[str, dict[Any, Any]]] = {}
    for setting, line, value, label in study.sweeps:
        if label in found:
            value = value if isinstance(value, int | float) else str(value)
            lines.setdefault(setting, {}).setdefault(line, {})[value] = found[label]
    return ((setting, plots.sweep(own, setting, measure)) for setting, own in lines.items())


def _sections(study: Study, exhibits: Exhibits, most: int) -> Iterator[dict[str, Any]]:
    """What the page shows of each objective."""
    summaries = dict(iter(study.shown.groupby("objective")))
    for place, (name, comparison) in enumerate(study.within.items()):
        if name in study.fronts:
            exhibits.csv(file_stem("fronts", name), study.fronts[name])
        rows = summaries[name].drop(columns="objective")
        figures = {
            kind: exhibits.figure(file_stem(kind, name), picture)
            for kind, picture in (_figures(study, name) if place < most else ())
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


def _figures(study: Study, name: str) -> Iterator[tuple[str, Picture]]:
    runs = study.finished[study.finished["objective"] == name].assign(optimum=study.optima)
    looks, score = plots.looks_of(study.optimizers), study.scores.get(name)
    measure = "error" if name in study.with_errors else "best value"
    measure, shown = (score.name, score.of_cost) if score else (measure, np.asarray)
    runs = runs.assign(optimum=np.nan) if score else runs
    runs = runs.assign(final=shown(error(runs["best"], runs["optimum"])))
    if name in study.fronts:
        yield "fronts", plots.fronts(study.fronts[name], runs, looks)
    early = name in study.scored  # one variable is settled in the first few generations
    evaluations, found = courses(study, runs, log=early)
    if found:
        found = {label: shown(rows) for label, rows in found.items()}
        yield "curves", plots.curves(evaluations, found, looks, measure, log=early)
    yield "final", plots.spread(runs, "final", looks, measure)
    for setting, picture in _sweeps(study, dict(iter(runs.groupby("optimizer")["final"])), measure):
        yield file_stem("sweep", setting), picture
    if score and score.variable and name in study.scored:
        scored, chosen = study.scored[name], study.choices(name)
        yield f"{score.variable}s", plots.landscape(scored, chosen, looks, score)
    if "holdout" in runs and runs["holdout"].notna().any():
        yield "holdout", plots.spread(runs, "holdout", looks, score.holdout if score else "holdout")
