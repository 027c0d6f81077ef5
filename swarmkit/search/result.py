"""What a search returns."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.search.archive import Archive
from swarmkit.search.endings import Verdict
from swarmkit.search.frame import Column, Row, columns_of, frame_of
from swarmkit.space import Space

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Reason = Literal[
    "budget",
    "target",
    "exhausted",
    "stalled",
    "max_time",
    "callback",
    "failures",
    "unbounded",
    "interrupted",
]
MESSAGES: dict[Reason | None, str] = {
    None: "the search is still running",
    "budget": "the budget is spent",
    "target": "the target is reached",
    "exhausted": "every point of the space has been evaluated",
    "stalled": "the patience ran out without a gain",
    "max_time": "the time (max_time) is up",
    "callback": "the callback stopped the search",
    "failures": "too many evaluations in a row failed",
    "unbounded": "the objective is unbounded: it returned an infinite value that nothing can beat",
    "interrupted": "the search was interrupted",
}


@dataclass(frozen=True, eq=False)
class Account:
    """What a search found, and how it went: all that a `Result` and a `Front` share."""

    x: Any
    fun: Any
    nfev: int
    nit: int
    success: bool
    message: str
    reason: Reason | None
    failures: int
    seed: int
    _kept: tuple[list[Column], list[Row]] | None = field(repr=False)

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """A row for each evaluation, as `read_journal` gives them."""
        if self._kept is None:
            raise AttributeError("the trials were not kept: search with keep_trials=True")
        columns, rows = self._kept
        return frame_of(columns, rows[: self.nfev])


@dataclass(frozen=True, eq=False)
class Result(Account):
    """The best point of a search, and how the search went.

    Attributes:
        x: The best point, as the objective takes it; None before any evaluation.
        fun: Its value. Under noise, the mean of draws that played no part in choosing `x`.
        nfev: The number of evaluations.
        nit: The number of batches, or generations.
        success: Whether `x` is feasible with a finite value, and nothing broke off the search.
        message: Why the search stopped, and what is wrong with the result if anything is.
        reason: Why it stopped, in one word; None while it runs.
        failures: How many evaluations gave NaN, raised, timed out or lost their worker.
        seed: The seed that repeats this run.
        fun_stderr: The standard error of `fun`; 0 without noise.
        violation: The sum of the amounts by which `x` misses its constraints.
        info: What the `Outcome` at `x` gave as its `info`.
        x_stderr: From `least_squares`, the standard error of each variable, in the form of `x`.
        covariance: From `least_squares`, that of the variables.
    """

    fun: float
    fun_stderr: float
    violation: float
    info: Any = field(repr=False)
    x_stderr: Any = field(repr=False)
    covariance: Floats | None = field(repr=False)
    _values: Floats = field(repr=False)
    _noise: float = field(repr=False)  # the deviation of one draw
    _steps: Floats = field(repr=False)
    _sign: float = field(repr=False)

    @property
    def brief(self) -> str:
        """The state of things, for a note on an error."""
        return f"The best of {self.nfev} evaluations so far is {self.fun}, at {self.x}"

    @property
    def feasible(self) -> bool:
        """Whether `x` was evaluated without failure and meets every constraint."""
        return self.violation == 0

    @cached_property
    def history(self) -> Floats:
        """The best feasible value after each evaluation; infinite until there is one."""
        lengths = np.diff(self._steps[:, 0], append=self.nfev).astype(np.int64)
        return np.repeat(self._sign * self._steps[:, 1], lengths)

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draw the best value so far against the evaluations, on `axes` or in a new figure."""
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.figure(layout="constrained").add_subplot()
        counts, costs = self._steps[np.isfinite(self._steps[:, 1])].T
        values = self._sign * np.append(costs, costs[-1:])
        axes.step(np.append(counts + 1, self.nfev)[: len(values)], values, where="post")
        spans_decades = len(values) and 0 < 100 * values.min() < values.max()
        axes.set(
            xlabel="evaluations", ylabel="best value", yscale="log" if spans_decades else "linear"
        )
        return axes


def result_of(
    archive: Archive,
    space: Space,
    reason: Reason | None,
    seed: int,
    verdict: Verdict,
    remark: str,
    kept: list[Row] | None,
) -> Result:
    """The result, with its message. Without noise, the best point is the archive's."""
    best = verdict if verdict.is_noisy else Verdict.of(archive, False)
    fault = fault_of(archive, best)
    remarks = [remark, *verdict.remarks, _coarseness(space, best)] if reason and not fault else []
    if best.is_noisy and not best.draws:
        remarks.append("it is noisy, and fun is the luckiest draw, not yet a mean")
    errors = None if verdict.covariance is None else np.sqrt(verdict.covariance.diagonal())
    x: Any = space.arguments(best.values[None])[0] if archive.nfev + archive.known else None
    x_stderr = None if errors is None else space.shaped(errors)
    return Result(
        x=x,
        fun=archive.sign * best.cost,
        fun_stderr=best.stderr,
        **account_of(archive, space, reason, seed, fault, remarks, kept),
        violation=best.violation,
        info=best.details.info,
        x_stderr={name: x_stderr[name] for name in x} if isinstance(x_stderr, dict) else x_stderr,
        covariance=verdict.covariance,
        _values=best.values,
        _noise=best.noise,
        _steps=archive.steps,
        _sign=archive.sign,
    )


def account_of(
    archive: Archive,
    space: Space,
    reason: Reason | None,
    seed: int,
    fault: str,
    remarks: list[str],
    kept: list[Row] | None,
) -> dict[str, Any]:
    """The fields of an `Account`, but for what was found."""
    failure = archive.last_error and f"the last failure: {archive.last_error}"
    return {
        "nfev": archive.nfev,
        "nit": archive.batches,
        "success": not fault and reason not in ("failures", "unbounded", "interrupted"),
        "message": "; ".join(filter(None, [MESSAGES[reason], fault, failure, *remarks])),
        "reason": reason,
        "failures": archive.failures,
        "seed": seed,
        "_kept": None if kept is None else (columns_of(space), kept),
    }


def fault_of(archive: Archive, best: Verdict) -> str:
    """Why the best point is of no use, if it is not."""
    if not archive.nfev + archive.known:
        return "no evaluation has finished"
    if archive.failures == archive.nfev and not archive.known:
        return "every evaluation failed or gave NaN, so there is no finite value"
    if best.violation > 0:
        return f"no feasible point was found: the best violates constraints by {best.violation:.3g}"
    return "no finite value was found, only inf or NaN" if best.cost == math.inf else ""


def _coarseness(space: Space, best: Verdict) -> str:
    names = ", ".join(map(str, space.too_coarse(best.values)[:5]))
    return names and (
        f"the bounds of {names} are so wide that their resolution may hide a better point: narrow "
        "them, or use sk.Float(lower, upper, log=True)"
    )
