"""The figures of a study. Each takes plain tables and returns a `Picture`."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from rich.cells import cell_len

from swarmkit._core.arrays import Floats
from swarmkit.objective import Score
from swarmkit.report.figures import COLOURS, Picture, picture, styled
from swarmkit.report.fronts import draw_front

# Each optimizer's colour, marker and dashes, the same in every figure.
Looks = Mapping[str, Mapping[str, Any]]

_WIDE, _NARROW = 6.5, 4.3  # inches; the two fit side by side on the page
_LABEL_CELLS = 22  # a Chinese character takes two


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
) -> Picture:
    """The median and quartiles of each optimizer's runs, which are (repeats, evaluations)."""
    figure = _figure(_WIDE, runs)
    axes = figure.add_subplot(xlabel="evaluations", ylabel=measure)
    bands = {label: _quartiles(rows) for label, rows in runs.items()}
    gap = max(len(evaluations) // 5, 1)
    marked = {
        label: {**looks[label], "markevery": slice(i * gap // len(bands), None, gap)}
        for i, label in enumerate(bands)
    }
    _legend(figure, _draw_bands(axes, evaluations, bands, marked), bands)
    axes.set_xscale("log" if log else "linear")
    return picture(figure)


@styled()
def shares(table: pd.DataFrame, looks: Looks) -> Picture:
    """The share of targets that each optimizer, a column, has reached by each evaluation."""
    figure = _figure(_WIDE, looks)
    axes = figure.add_subplot(xlabel="evaluations", ylabel="share of targets reached", xscale="log")
    lines = [
        axes.plot(column, markevery=(0.1 * i / len(looks), 0.1), ms=4.5, lw=1.3, **looks[str(name)])
        for i, (name, column) in enumerate(table.items())
    ]
    axes.set_ylim(bottom=0)
    _legend(figure, [line for (line,) in lines], table.columns)
    return picture(figure)


@styled()
def sweep(lines: Mapping[str, Mapping[Any, Floats]], setting: str, measure: str) -> Picture:
    """The median and quartiles of what each value of a setting gave, evenly spaced."""
    figure = _figure(_WIDE, lines)
    axes = figure.add_subplot(xlabel=setting, ylabel=measure)
    values = [*dict.fromkeys(value for line in lines.values() for value in line)]
    values = sorted(values) if all(isinstance(each, int | float) for each in values) else values
    bands = {
        name: np.transpose([_quartiles(line.get(value, [np.nan])) for value in values])
        for name, line in lines.items()
    }
    _legend(figure, _draw_bands(axes, range(len(values)), bands, looks_of([*lines])), lines)
    axes.set_xticks(range(len(values)), map(str, values))
    return picture(figure)


@styled()
def spread(runs: pd.DataFrame, column: str, looks: Looks, measure: str) -> Picture:
    """A row of dots for each optimizer, over a bar between the quartiles, with the median."""
    figure = _figure(_NARROW, looks)
    axes = figure.add_subplot(xlabel=measure)
    runs = runs.dropna(subset=column)
    place = _scale(axes.xaxis, runs[column].to_numpy(), ticks=4)
    _dot_rows(axes, runs.assign(place=place(runs[column])), "place", looks)
    for label, values in runs.groupby("optimizer")[column]:
        row, look = list(looks).index(str(label)), looks[str(label)]
        low, median, high = place(_quartiles(values.to_numpy()))
        axes.plot([low, high], [row, row], color=look["color"], lw=13, alpha=0.2, zorder=1.9)
        axes.lines[-1].set_solid_capstyle("butt")
        axes.plot(median, row, "k|", ms=15, mew=1.5)
    return picture(figure)


@styled()
def landscape(scored: pd.DataFrame, runs: pd.DataFrame, looks: Looks, score: Score) -> Picture:
    """The score against the only variable in each repeat, and the values that the runs chose."""
    rows = _rows_height(looks) * 0.6
    figure = Figure((_WIDE, 2.8 + rows), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.2, rows])
    for _, split in scored[scored["value"] > 0].sort_values("value").groupby("repeat"):
        above.plot(split["value"], score.of_cost(split["cost"]), color="0.55", lw=0.6)
    for label, chosen in runs.groupby("optimizer"):
        look = {**looks[str(label)], "linestyle": "none"}
        above.plot(chosen["value"], score.of_cost(chosen["best"]), ms=6, mfc="none", **look)
    _dot_rows(below, runs, "value", looks)
    above.set(xscale="log", ylabel=score.name)
    below.set(xlabel=score.variable)
    return picture(figure)


@styled()
def fronts(points: pd.DataFrame, runs: pd.DataFrame, looks: Looks) -> Picture:
    """The front of each optimizer's median run. The goals lie between `repeat` and `x`."""
    figure, shown = _figure(_WIDE, looks), {}
    for label, own in runs.sort_values("best").groupby("optimizer"):
        repeat = own["repeat"].iloc[len(own) // 2]
        rows = points[(points["optimizer"] == label) & (points["repeat"] == repeat)]
        shown[str(label)] = rows.iloc[:, 2:-1].to_numpy(float), looks[str(label)]
    lines = draw_front(figure.add_subplot(), [*shown.values()], [*points.columns[2:-1]])
    _legend(figure, lines, shown)
    return picture(figure)


@styled()
def rank_diagram(
    ranks: Mapping[str, float], groups: Sequence[Sequence[str]], looks: Looks
) -> Picture:
    """Mean ranks, best on top, with a bar beside each group that cannot be told apart."""
    figure = Figure((_WIDE, 0.9 + _rows_height(ranks)), layout="constrained")
    dots, bars = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for row, (label, rank) in enumerate(ranks.items()):
        dots.plot(rank, row, ms=7, **looks[label])
        dots.annotate(f"{rank:.2f}", (rank, row), (8, -3), textcoords="offset points")
    _label_rows(dots, ranks)
    dots.set(xlabel="mean rank (1 is best)", xlim=(0.8, len(ranks) * 1.15))
    dots.locator_params("x", integer=True)
    for column, group in enumerate(groups):
        rows = [list(ranks).index(label) for label in group]
        bars.plot([column] * len(rows), rows, "k-o", lw=3, ms=5)
    bars.set(xticks=[], xlim=(-1, len(groups)), xlabel="not told apart", visible=bool(groups))
    bars.tick_params(left=False)
    bars.spines[:].set_visible(False)
    return picture(figure)


@styled()
def panels(table: pd.DataFrame, x: str, groups: Mapping[str, Sequence[str]]) -> Picture:
    """For each titled group, a panel of its columns against column `x` on a log scale."""
    figure = Figure((_WIDE + _NARROW, 3), layout="constrained")
    for axes, (title, columns) in zip(figure.subplots(1, len(groups)), groups.items(), strict=True):
        for column, look in looks_of(columns).items():
            axes.plot(table[x], table[column], ms=4, label=column, **look)
        axes.set(xscale="log", xlabel=x, ylabel=title)
        if len(columns) > 1:
            axes.legend()
    return picture(figure)


def _draw_bands(axes: Axes, x: Any, bands: Mapping[str, Floats], looks: Looks) -> list[Any]:
    """A line for each median, in the band between its quartiles. Returns the lines."""
    place, lines = _scale(axes.yaxis, np.ravel([*bands.values()]), ticks=7), []
    for label, band in bands.items():
        low, median, high = place(band)
        axes.fill_between(x, low, high, color=looks[label]["color"], alpha=0.12, lw=0)
        lines += axes.plot(x, median, ms=4.5, lw=1.3, **looks[label])
    return lines


def _legend(figure: Figure, lines: list[Any], labels: Iterable[str]) -> None:
    figure.legend(lines, map(_wrapped, labels), loc="outside right upper")


def _quartiles(runs: Any) -> Floats:
    """Runs without a feasible point count. A quartile among them is NaN, and is not drawn."""
    with np.errstate(invalid="ignore"):
        return np.quantile(runs, [0.25, 0.5, 0.75], axis=0)


def _figure(width: float, labels: Mapping[str, Any]) -> Figure:
    return Figure((width, max(3.0, 0.7 + _rows_height(labels))), layout="constrained")


def _rows_height(labels: Mapping[str, Any]) -> float:
    """Inches for evenly spaced rows whose labels do not touch."""
    lines = [_wrapped(label).count("\n") + 1 for label in labels]
    return len(labels) * (0.12 + 0.07 * max(map(sum, pairwise([1, *lines]))))


def _wrapped(label: str) -> str:
    """The label in at most three short lines; a longer one loses its middle."""
    lines = wrap(label, max(_LABEL_CELLS * len(label) // max(cell_len(label), 1), 1))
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


def _scale(axis: Axis, values: Floats, ticks: int) -> Callable[[Any], Floats]:
    """Label an axis for these values, and return the function that places them on it.

    Values that span decades are placed by their logarithm, with an exact 0 one tick below the
    rest. matplotlib's own log scales overflow on the 1e-300 that a good run reaches.
    """
    values = values[np.isfinite(values)]
    powers = np.log10(values[values > 0])
    if not len(powers) or values.min() < 0 or np.ptp(powers) < 2:
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(ScalarFormatter(useOffset=False))
        return np.asarray
    low, high = math.ceil(powers.min()), math.floor(powers.max())
    stride = math.ceil((high - low + 1) / ticks)
    labels: dict[float, str] = {
        power: f"{10.0**power:g}" for power in range(high, low - 1, -stride)
    }
    zero = min(min(labels) - stride, powers.min() - stride / 2)
    labels |= {zero: "0"} if values.min() == 0 else {}
    axis.set_ticks(list(labels), list(labels.values()))

    def place(values: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log10(values)).clip(min=zero)

    return place
