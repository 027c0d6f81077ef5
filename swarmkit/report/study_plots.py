"""The figures of a study. Each takes plain tables and returns SVG."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator
from rich.cells import cell_len, chop_cells

from swarmkit.arrays import Floats
from swarmkit.report.figures import COLOURS, styled, to_svg

# Each optimizer's colour, marker and dashes, the same in every figure.
Looks = Mapping[str, Mapping[str, Any]]

_WIDE, _NARROW = 6.5, 4.3  # inches; the two fit side by side on the page
_LABEL_CELLS = 20


def looks_of(optimizers: Sequence[str]) -> Looks:
    """Markers and dashes differ too, so that no reader needs the colours."""
    return {
        label: {
            "color": COLOURS[i % len(COLOURS)],
            "marker": "os^DvPX<>*h"[i % 11],
            "linestyle": ("-", "--", ":", "-.")[i // len(COLOURS) % 4],
        }
        for i, label in enumerate(optimizers)
    }


@styled()
def curves(
    evaluations: Floats, runs: Mapping[str, Floats], looks: Looks, measure: str, *, log: bool
) -> str:
    """The median and quartiles of each optimizer's runs, which are (repeats, evaluations)."""
    figure = _figure(_WIDE, runs)
    axes = figure.add_subplot(xlabel="evaluations", ylabel=measure)
    with np.errstate(invalid="ignore"):  # inf gives NaN, which is not drawn
        bands = {label: np.quantile(rows, [0.25, 0.5, 0.75], 0) for label, rows in runs.items()}
    lines = []
    for i, (label, (low, median, high)) in enumerate(bands.items()):
        axes.fill_between(evaluations, low, high, color=looks[label]["color"], alpha=0.12, lw=0)
        gap = max(len(evaluations) // 5, 1)
        marks = slice(i * gap // len(bands), None, gap)
        lines += axes.plot(evaluations, median, markevery=marks, ms=4.5, lw=1.3, **looks[label])
    axes.set_xscale("log" if log else "linear")
    _scale(axes, "y", np.ravel(list(bands.values())))
    figure.legend(lines, map(_wrapped, runs), loc="outside right upper")
    return to_svg(figure)


@styled()
def spread(runs: pd.DataFrame, column: str, looks: Looks, measure: str) -> str:
    """A row of dots for each optimizer, over a bar between the quartiles, with the median."""
    figure = _figure(_NARROW, looks)
    axes = figure.add_subplot(xlabel=measure)
    runs = runs[np.isfinite(runs[column])]
    _dot_rows(axes, runs, column, looks)
    for label, values in runs.groupby("optimizer")[column]:
        row, look = list(looks).index(str(label)), looks[str(label)]
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        axes.plot([low, high], [row, row], color=look["color"], lw=13, alpha=0.2, zorder=1.9)
        axes.lines[-1].set_solid_capstyle("butt")
        axes.plot(median, row, "k|", ms=15, mew=1.5)
    _scale(axes, "x", runs[column].to_numpy())
    return to_svg(figure)


@styled()
def landscape(scored: pd.DataFrame, runs: pd.DataFrame, looks: Looks) -> str:
    """The `error` against the `width` on each split, and the widths that the runs chose."""
    rows = _rows_height(looks) * 0.6
    figure = Figure((_WIDE, 2.8 + rows), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.2, rows])
    for _, split in scored[scored["width"] > 0].sort_values("width").groupby("repeat"):
        above.plot(split["width"], 1 - split["error"], color="0.55", lw=0.6)
    for label, chosen in runs.groupby("optimizer"):
        look = {**looks[str(label)], "linestyle": "none"}
        above.plot(chosen["width"], 1 - chosen["best"], ms=6, mfc="none", **look)
    _dot_rows(below, runs, "width", looks)
    above.set(xscale="log", ylabel="fitness (cross-validated accuracy)")
    below.set(xlabel="kernel width")
    return to_svg(figure)


@styled()
def rank_diagram(ranks: Mapping[str, float], groups: Sequence[Sequence[str]], looks: Looks) -> str:
    """Mean ranks, best on top, with a bar beside each group that cannot be told apart."""
    figure = Figure((_WIDE, 0.9 + _rows_height(ranks)), layout="constrained")
    dots, bars = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for row, (label, rank) in enumerate(ranks.items()):
        dots.plot(rank, row, ms=7, **looks[label])
        dots.annotate(f"{rank:.2f}", (rank, row), (8, -3), textcoords="offset points")
    _label_rows(dots, ranks)
    dots.set(xlabel="mean rank (1 is best)", xlim=(0.8, len(ranks) * 1.1 + 0.1))
    dots.locator_params("x", integer=True)
    for column, group in enumerate(groups):
        rows = [list(ranks).index(label) for label in group]
        bars.plot([column] * len(rows), rows, "k-o", lw=3, ms=5)
    bars.set(xticks=[], xlim=(-1, max(len(groups), 1)), xlabel="not told apart")
    bars.tick_params(left=False)
    bars.spines[:].set_visible(False)
    return to_svg(figure)


@styled()
def panels(table: pd.DataFrame, x: str, groups: Mapping[str, Sequence[str]]) -> str:
    """For each titled group, a panel of its columns against column `x` on a log scale."""
    figure = Figure((_WIDE + _NARROW, 3), layout="constrained")
    for axes, (title, columns) in zip(figure.subplots(1, len(groups)), groups.items(), strict=True):
        for column, look in looks_of(columns).items():
            axes.plot(table[x], table[column], ms=4, label=column, **look)
        axes.set(xscale="log", xlabel=x, ylabel=title)
        if len(columns) > 1:
            axes.legend()
    return to_svg(figure)


def _figure(width: float, labels: Mapping[str, Any]) -> Figure:
    return Figure((width, max(3.0, 0.7 + _rows_height(labels))), layout="constrained")


def _rows_height(labels: Mapping[str, Any]) -> float:
    lines = max(_wrapped(label).count("\n") + 1 for label in labels)
    return len(labels) * (0.12 + 0.16 * lines)


def _wrapped(label: str) -> str:
    """The label in at most three short lines; a longer one loses its middle."""
    lines = chop_cells(" ".join(label.split()), _LABEL_CELLS + 4 * (cell_len(label) < 25))
    return "\n".join(lines if len(lines) <= 3 else [lines[0] + "…", *lines[-2:]])


def _dot_rows(axes: Axes, runs: pd.DataFrame, column: str, looks: Looks) -> None:
    for row, (label, look) in enumerate(looks.items()):
        values = runs.loc[runs["optimizer"] == label, column]
        heights = row + np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]  # equal values stay visible
        axes.plot(values, heights, ms=3.5, mew=0, alpha=0.85, **{**look, "linestyle": "none"})
    _label_rows(axes, looks)


def _label_rows(axes: Axes, labels: Mapping[str, Any]) -> None:
    axes.set_yticks(range(len(labels)), map(_wrapped, labels))
    axes.set_ylim(len(labels) - 0.5, -0.5)


def _scale(axes: Axes, which: Literal["x", "y"], values: Floats) -> None:
    """A log scale for values that span decades, with room for an exact 0."""
    values = values[np.isfinite(values)]
    positive = np.log10(values[values > 0])
    ticks = 4 if which == "x" else 7
    if not len(positive) or values.min() < 0 or np.ptp(positive) < 2:
        axes.locator_params(which, nbins=ticks)
        axes.ticklabel_format(axis=which, useOffset=False)
        return
    # Ticks are placed here since matplotlib's own crowd each other, and its minor ones are slow.
    low, high = max(np.floor(positive.min()), -300), np.floor(positive.max())
    stride = np.ceil((high - low + 1) / ticks)
    decades = 10 ** np.arange(high, low - 1, -stride)
    set_scale = axes.set_xscale if which == "x" else axes.set_yscale
    if values.min() > 0:
        set_scale("log")
    else:
        set_scale("symlog", linthresh=10**low, linscale=stride)
        decades = np.append(decades, 0)
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(FixedLocator(list(decades)))
    axis.set_minor_locator(NullLocator())
