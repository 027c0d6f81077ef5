"""Draws the picture in docs/goals.md."""

from pathlib import Path

from matplotlib.figure import Figure

import objectives
import swarmkit as sk
from swarmkit.report.figures import styled, to_svg

BUDGET = 300


@styled()
def main():
    brake, figure = objectives.get("disc_brake"), Figure((6, 3.2), layout="constrained")
    axes = figure.add_subplot(title=f"A disc brake, after {BUDGET} evaluations")
    for name in "auto", "nsga2":
        sk.pareto(brake, optimizer=name, budget=BUDGET, seed=0).plot(axes, [*brake.goal_names])
    axes.legend(["Auto", "NSGA2"])
    (Path(__file__).parents[1] / "docs/images/front.svg").write_text(to_svg(figure), "utf-8")


if __name__ == "__main__":
    main()
