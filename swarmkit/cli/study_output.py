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
_TOTALS = {"win": "wins", "tie": "ties", "loss": "losses", "too few repeats": "too few repeats"}
_COLUMNS = {"mean": "mean", "std": "std", "best": "best", "worst": "worst", "rank": "mean rank"}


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
    summary = study.shown
    for name in study.within if len(study.within) <= _MOST_TABLES else ():
        rows = summary[summary["objective"] == name].dropna(axis=1, how="all")
        if name in study.scores:
            _show_scores(study, name, rows)
        else:
            title = name + ": error above the optimum" * (name in study.with_errors)
            print_table(_pick(rows, _COLUMNS | {"holdout_mean": "mean holdout"}), title)
    if study.across and study.across.ranks:
        used = len(study.within) - len(study.across.left_out)
        print_table(study.across.rank_table(), f"Across {used} objectives", ".2f")
    if study.reference:
        table = study.reference_table()
        table = table[table.iloc[:, 1].isin(_TOTALS)]
        totals = table.iloc[:, 3:].set_axis(table.iloc[:, 1].map(_TOTALS).tolist())
        totals = totals.T.astype(int).reset_index(names="against")
        print_table(totals, f"{study.reference} against the others")
    if study.bias is not None:
        print_table(study.bias.iloc[:, :3], "Bias toward the centre", ".3g")
    conclude(study.verdict, folder)


def conclude(verdict: str, folder: Path) -> None:
    """Print the verdict, and where the report is."""
    console().print(f"\n{verdict}\n")
    console().print(f"The report is {folder / 'report.html'}", soft_wrap=True)


def _show_scores(study: "Study", name: str, rows: "pd.DataFrame") -> None:
    score = study.scores[name]
    rows = rows.assign(mean=score.of_cost(rows["mean"]))
    headings = {"mean": f"mean {score.name}", "holdout_mean": f"mean {score.holdout}"}
    headings |= {
        "holdout_std": "std",
        "holdout_max": "highest",
        "value": f"median {score.variable}",
    }
    if score.variable:
        medians = study.choices(name).groupby("optimizer")["value"].median()
        rows["value"] = rows["optimizer"].map(medians).map("{:.3g}".format)
    print_table(_pick(rows, headings), f"{name}: {score.name} is {score.meaning}", ".4f")
    if notes := study.facts[name].get("notes"):
        console().print(notes)


def _pick(rows: "pd.DataFrame", headings: dict[str, str]) -> "pd.DataFrame":
    return rows.filter(["optimizer", *headings, "failed"]).rename(columns=headings)
