"""The report of `swarmkit tune`."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from swarmkit._core.arrays import Floats
from swarmkit.report.figures import styled, to_svg
from swarmkit.report.page import page


def tuning_page(
    title: str, sections: Sequence[object], tried: Mapping[str, Floats], width: float
) -> str:
    """The sections of the summary, and a plot of a tuner's `cv_results_`."""
    return page("tune.html", title=title, sections=sections, curve=_curve(tried, width))


@styled()
def _curve(tried: Mapping[str, Floats], width: float) -> str:
    figure = Figure(figsize=(6, 3))
    axes = figure.add_axes((0.11, 0.16, 0.87, 0.81))
    order = tried["width"].argsort()
    axes.semilogx(tried["width"][order], tried["mean_test_score"][order], marker=".")
    axes.axvline(width, color="black", linestyle="--", linewidth=1)
    axes.set(xlabel="width, in standard deviations", ylabel="cross-validated score")
    return to_svg(figure)
