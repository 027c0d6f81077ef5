"""A study's results in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from swarmkit.cli.terminal import console, print_table

if TYPE_CHECKING:
    import pandas as pd

    from swarmkit.study.results import Study

_MOST_TABLES = 6
_COLUMNS = {"mean": "mean", "std": "std", "best": "best", "worst": "worst", "rank": "mean rank"}
_RVM_COLUMNS = {
    "fitness": "mean fitness",
    "holdout_mean": "mean test accuracy",
    "holdout_std": "std",
    "holdout_max": "highest",
    "width": "median width",
}


@contextmanager
def resumable() -> Iterator[None]:
    """After Ctrl-C, say that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. The finished runs are stored, and the same command resumes.", err=True)
        raise


def show(study: "Study", folder: Path) -> None:
    """Print a table for each of a few objectives, the ranks across them, and the verdict."""
    if not study.within:
        raise ValueError("every run failed")
    summary = study.summary()
    for name in study.within if len(study.within) <= _MOST_TABLES else ():
        rows = summary[summary["objective"] == name].dropna(axis=1, how="all")
        if name in study.widths:
            _show_rvm(study, name, rows)
        else:
            print_table(_pick(rows, _COLUMNS | {"holdout_mean": "mean holdout"}), name)
    if study.across:
        print_table(study.across.rank_table(), f"Across {len(study.within)} objectives", ".2f")
    if study.reference:
        totals = study.reference_table().iloc[-3:, 3:].set_axis(["wins", "ties", "losses"])
        totals = totals.T.astype(int).reset_index(names="against")
        print_table(totals, f"{study.reference} against the others")
    conclude(study.verdict, folder)


def conclude(verdict: str, folder: Path) -> None:
    """Print the verdict, and where the report is."""
    console().print(f"\n{verdict}\n")
    console().print(f"The report is {folder / 'report.html'}", soft_wrap=True)


def _show_rvm(study: "Study", name: str, rows: "pd.DataFrame") -> None:
    widths = study.chosen_widths(name).groupby("optimizer")["width"].median()
    rows = rows.assign(fitness=1 - rows["mean"], width=rows["optimizer"].map(widths))
    rows["width"] = rows["width"].map("{:.3g}".format)
    title = f"{name}: fitness is cross-validated accuracy on the training rows"
    print_table(_pick(rows, _RVM_COLUMNS), title, ".4f")
    if notes := study.facts[name].get("notes"):
        console().print(notes)


def _pick(rows: "pd.DataFrame", headings: dict[str, str]) -> "pd.DataFrame":
    return rows.filter(["optimizer", *headings]).rename(columns=headings)
