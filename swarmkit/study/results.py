"""A finished study: its runs, and the tables that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from swarmkit.objective import Score
from swarmkit.study import statistics
from swarmkit.study.entries import check_reference
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import too_few, verdict

if TYPE_CHECKING:
    from swarmkit.study.rivals import Swept

RUN = ["objective", "optimizer", "repeat"]
SOLVED = 1e-8  # an error this small counts as none, as in the CEC and BBOB protocols
_MEASURES = ["best", "mean", "median", "std", "worst"]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The results of `compare`.

    Attributes:
        runs: A row for each run. `best` is NaN if the run failed, and infinite if it found no
            valid point.
        history: The `best` so far at each `evaluation` of a run that improved it, and at the last.
        maximize: Whether a higher `best` is the better one.
        reference: The optimizer that `reference_table` sets against the others.
        facts: What each objective says about itself.
        scores: What to show in place of the cost, for the objectives that say so.
        scored: For each objective with a cache, the `cost` of each `value` in each `repeat`.
        fronts: For each objective with several goals, a row for each point of each run's front.
        sweeps: The optimizers that differ in the value of one setting.
        bias: If it was asked for, whether each optimizer favours the centre of the box.
        settings: Titled groups of settings and versions, for the report.
    """

    reference_rule: ClassVar[str] = (
        "by Wilcoxon's signed-rank test over the repeats at the 5% level, with Holm's correction "
        "along each row. A tie means only that the test does not tell them apart"
    )
    runs: pd.DataFrame
    history: pd.DataFrame | None = None
    maximize: bool = False
    reference: str | None = None
    facts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scores: Mapping[str, Score] = field(default_factory=dict)
    scored: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    fronts: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    sweeps: Sequence["Swept"] = ()
    bias: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        check_reference(self.reference, self.optimizers)

    def __repr__(self) -> str:
        return f"<Study of {len(self.runs)} runs. {self.verdict}>"

    @cached_property
    def optimizers(self) -> list[str]:
        """The optimizers' labels, in the order given."""
        return list(self.runs["optimizer"].unique())

    @cached_property
    def finished(self) -> pd.DataFrame:
        """The runs that did not fail."""
        return self.runs.dropna(subset="best")

    @cached_property
    def optima(self) -> "pd.Series[float]":
        """For each run, its objective's least cost; NaN unless that is known in all its runs."""
        if "optimum" not in self.runs or self.maximize:
            return pd.Series(np.nan, self.runs.index)
        optima = self.runs["optimum"].astype(float)
        is_lacking = optima.isna() & self.runs["best"].notna()
        return optima.mask(is_lacking.groupby(self.runs["objective"]).transform("any"))

    @cached_property
    def with_errors(self) -> set[str]:
        """The objectives whose errors, which a report shows, are not their values."""
        return set(self.runs["objective"][self.optima.fillna(0) != 0])

    @cached_property
    def within(self) -> dict[str, Comparison]:
        """For each objective, Wilcoxon-Holm over its repeats."""
        return {name: statistics.within(costs) for name, costs in self._costs.items()}

    @cached_property
    def across(self) -> Comparison | None:
        """Friedman and Wilcoxon-Holm over the objectives, if there are several."""
        return statistics.across(self._costs) if len(self._costs) > 1 else None

    @cached_property
    def held_out(self) -> dict[str, Comparison]:
        """Corrected t-tests of `holdout`, for each objective that gives the sizes of its split."""
        tests = {}
        errors = self._by_repeat(-self.runs["holdout"]) if "holdout" in self.runs else {}
        for name, table in errors.items():
            facts = self.facts.get(name, {})
            if {"test rows", "training rows"} <= set(facts):
                ratio = facts["test rows"] / facts["training rows"]
                tests[name] = statistics.held_out(table, ratio)
        return tests

    @cached_property
    def verdict(self) -> str:
        """What the study shows, in plain words."""
        if not self.within:
            return "Every run failed."
        if self.across is None:
            return verdict(next(iter(self.within.values())), "repeats")
        text = verdict(self.across, "objectives")
        if decided := sum(bool(comparison.wins) for comparison in self.within.values()):
            text += f" On {decided} of the objectives taken singly, some optimizers differ."
        elif (fullest := max(self.within.values(), key=lambda one: one.n)).is_too_small:
            text += f" On each objective taken singly, {too_few(fullest, 'repeats')}"
        return text

    def summary(self) -> pd.DataFrame:
        """A row for each objective and optimizer, over the repeats that did not fail.

        Where an optimum is known and is not 0, `error_mean` and the like give the distance to it.
        """
        table = self._summary(self.runs)
        if not self.with_errors:
            return table
        errors = self.shown[self.shown["objective"].isin(self.with_errors)]
        return table.join(errors.filter(_MEASURES).add_prefix("error_"))

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The summary as a report gives it: of the errors, where the optimum is known."""
        return self._summary(self.runs.assign(best=error(self.runs["best"], self.optima)))

    def _summary(self, runs: pd.DataFrame) -> pd.DataFrame:
        table = self._measured(runs.assign(failed=runs["best"].isna()))
        ranks = {name: comparison.ranks for name, comparison in self.within.items()}
        labels = table[RUN[:2]].itertuples(index=False)
        return table.assign(rank=[ranks.get(name, {}).get(label, np.nan) for name, label in labels])

    def _measured(self, runs: pd.DataFrame) -> pd.DataFrame:
        best, worst = ("max", "min") if self.maximize else ("min", "max")
        columns = {"runs": ("best", "count")}
        if len(self.finished) < len(runs):
            columns["failed"] = "failed", "sum"
        ways = [best, "mean", "median", "std", worst]
        columns |= {name: ("best", way) for name, way in zip(_MEASURES, ways, strict=True)}
        if "holdout" in runs:
            columns |= {f"holdout_{name}": ("holdout", name) for name in ("mean", "std", "max")}
        table = runs.groupby(RUN[:2], sort=False).agg(**columns).reset_index()
        table["median"] = table["median"].fillna(table["mean"])  # pandas loses an infinite one
        return table

    def times(self) -> pd.DataFrame:
        """The median `seconds` of a run, for each objective and optimizer."""
        return self.finished.groupby(RUN[:2], sort=False)["seconds"].median().reset_index()

    def tests(self) -> pd.DataFrame:
        """A row for each objective and pair of optimizers, with its effect size and p."""
        return stacked(self.within)

    def reference_table(self) -> pd.DataFrame:
        """The table that journals expect. A win is the reference's, over that column."""
        if self.reference is None:
            raise ValueError("this study has no reference; name one of its optimizers as such")
        summary = self.shown.set_index(RUN[:2]).to_dict()
        rivals = [label for label in self.optimizers if label != self.reference]
        results = {name: self._against(each, self.reference) for name, each in self.within.items()}
        rows: list[list[Any]] = []
        for name in self.within:
            for measure in filter(summary.get, ["best", "mean", "std", "worst", "failed"]):
                cells = [summary[measure].get((name, label)) for label in [self.reference, *rivals]]
                is_error = name in self.with_errors and measure in ("best", "mean", "worst")
                rows.append([name, measure + " error" * is_error, *cells])
            rows.append([name, "result", None, *map(results[name].get, rivals)])
        for word in ("win", "tie", "loss", statistics.TOO_FEW):
            counts = [sum(row.get(rival) == word for row in results.values()) for rival in rivals]
            if any(counts) or word != statistics.TOO_FEW:
                rows.append(["total", word, None, *counts])
        return pd.DataFrame(rows, columns=["objective", "measure", self.reference, *rivals])

    def _against(self, comparison: Comparison, reference: str) -> dict[str, str]:
        return comparison.against(reference)

    def choices(self, objective: str) -> pd.DataFrame:
        """The finished runs on an objective of one variable, with the `value` that each chose."""
        runs = self.finished[self.finished["objective"] == objective]
        return runs.assign(value=[x[0] for x in runs["x"]])

    def warnings(self) -> list[str]:
        """A sentence for each kind of run that gave no usable value."""
        failed = self.runs[self.runs["best"].isna()]
        failed = failed if "error" in failed else failed.assign(error="no value is given")
        kinds = [error.partition(":")[0] for error in failed["error"]]
        notes = [
            f"{len(runs)} of {len(self.runs)} runs failed, and each counts as a loss. "
            "The first is {optimizer} on {objective}, repeat {repeat}: {error}".format(
                **runs.iloc[0]
            )
            for _, runs in failed.groupby(np.array(kinds), sort=False)
        ]
        worst = float("-inf" if self.maximize else "inf")
        if lost := (self.runs["best"] == worst).sum():
            notes.append(
                f"{lost} of the runs found no feasible, finite point. Such a run ranks last."
            )
        return notes

    @cached_property
    def _costs(self) -> dict[str, pd.DataFrame]:
        best = self.runs["best"]
        if "optimum" in self.runs:
            best = best.mask((best - self.runs["optimum"]).abs() < SOLVED, self.runs["optimum"])
        return self._by_repeat(-best if self.maximize else best)

    def _by_repeat(self, costs: "pd.Series[float]") -> dict[str, pd.DataFrame]:
        """For each objective that has any costs, its repeats x optimizers. A failed run is inf."""
        tables = {}
        for name, runs in self.runs[RUN].assign(cost=costs).groupby("objective", sort=False):
            if runs["cost"].notna().any():
                runs = runs.fillna({"cost": np.inf})
                table = runs.pivot(index="repeat", columns="optimizer", values="cost")
                tables[str(name)] = table[[label for label in self.optimizers if label in table]]
        return tables


def error(values: Any, optima: Any) -> Any:
    """How far above their optima, where those are known. Rounding never takes one below 0."""
    errors = values - np.nan_to_num(optima)
    return np.where(~np.isnan(optima) & (errors < 0) & (errors > -SOLVED), 0.0, errors)


def stacked(comparisons: Mapping[str, Comparison]) -> pd.DataFrame:
    """The tables of several objectives' comparisons, as one."""
    tables = {
        name: comparison.table() for name, comparison in comparisons.items() if comparison.pairs
    }
    tables = tables or {"": Comparison({}, []).table()}
    return pd.concat(tables, names=["objective"]).reset_index(level=0).reset_index(drop=True)
