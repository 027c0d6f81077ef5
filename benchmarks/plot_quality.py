"""Draws the README's picture from the table in docs/choose.md."""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
BUDGETS = ["100", "1,000", "10,000"]
SHOWN = {
    "`Auto`": ("#0072B2", "o"),
    "pycma, IPOP": ("#D55E00", "s"),
    "minionpy jSO": ("#009E73", "^"),
    "SciPy `dual_annealing`": ("#CC79A7", "D"),
    "`LFOA`": ("#777777", "v"),
}


def main():
    text = (DOCS / "choose.md").read_text("utf-8")
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for panel, axes in enumerate(figure.subplots(1, 3, sharey=True)):
        for name, (colour, marker) in SHOWN.items():
            row = re.search(rf"^\| {re.escape(name)} \|(.*)", text, re.MULTILINE)[1]
            shares = [float(share) for share in re.findall(r"0\.\d+", row)][3 * panel :][:3]
            label = None if panel else name.replace("`", "")
            axes.plot(BUDGETS[: len(shares)], shares, color=colour, marker=marker, label=label)
        axes.set(title=f"{(5, 10, 20)[panel]} variables", xlabel="evaluations for each variable")
        axes.set(ylim=(0, 1), ylabel=None if panel else "share of BBOB targets reached")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(SHOWN), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "quality"}):
        figure.savefig(DOCS / "images/quality.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
