"""The paper's claims, each with what a run of its experiment found."""

import numpy as np
import pandas as pd
from scipy import stats

from swarmkit.study import statistics
from swarmkit.study.results import Study
from swarmkit.study.verdict import listed

# Each measure's column in the runs, and the sign that makes it a cost.
_MEASURES = {"fitness": ("fitness", -1), "speed": ("evaluation", 1), "accuracy": ("holdout", -1)}
_RIVALS = ["foa", "ga", "pso"]


def duels(runs: pd.DataFrame) -> pd.DataFrame:
    """LFOA against each other optimizer, over the splits of all the data sets together."""
    rows = []
    for measure, (column, sign) in _MEASURES.items():
        costs = sign * runs.pivot(index=["objective", "repeat"], columns="optimizer", values=column)
        ours, rivals = costs["lfoa"].to_numpy(float), [*_RIVALS, "random"]
        gaps = [statistics.differences(ours, costs[rival].to_numpy(float)) for rival in rivals]
        effects, p = zip(*map(statistics.wilcoxon, gaps), strict=True)
        for rival, gap, *test in zip(rivals, gaps, effects, statistics.holm(p), strict=True):
            rows.append([measure, rival, sum(gap > 0), sum(gap == 0), sum(gap < 0), *test])
    columns = ["measure", "against", "ahead", "level", "behind", "effect", "adjusted p"]
    table = pd.DataFrame(rows, columns=columns)
    # Test accuracies on overlapping splits are dependent, so this test does not hold for them.
    table.loc[table["measure"] == "accuracy", "adjusted p"] = np.nan
    return table


def findings(
    study: Study, accuracy: pd.DataFrame, duels: pd.DataFrame, sonar: pd.DataFrame
) -> pd.DataFrame:
    """A row for each claim."""
    found = {
        "LFOA reaches a higher fitness than FOA, GA and PSO.": _by_test(duels, "fitness"),
        "LFOA gets there sooner.": _by_test(duels, "speed"),
        "LFOA gives a higher test accuracy.": _test_accuracy(study, accuracy),
        "Its variance is the lowest on all sets but Vehicle.": _variance(accuracy),
        "Relevance vectors get fewer as the width grows.": _vectors(sonar),
        "The best widths differ widely between data sets.": _widths(accuracy),
    }
    return pd.DataFrame(found.items(), columns=["claim", "what this run found"])


def _by_test(duels: pd.DataFrame, measure: str) -> str:
    rows = duels[duels["measure"] == measure]
    signs = np.sign(rows["effect"]) * (rows["adjusted p"] < statistics.LEVEL)
    names = rows["against"].replace("random", "random search")
    words = {1: "is ahead of", -1: "is behind", 0: "cannot be told apart from"}
    parts = [
        f"{word} {listed(list(names[signs == sign]))}"
        for sign, word in words.items()
        if any(signs == sign)
    ]
    splits = rows[["ahead", "level", "behind"]].iloc[0].sum()
    return f"Over {splits} splits, LFOA {'; it '.join(parts)}."


def _test_accuracy(study: Study, accuracy: pd.DataFrame) -> str:
    alone, shared = _where_lfoa_leads(accuracy, "mean accuracy", -1)
    signs = [test.sign("lfoa", rival) for test in study.held_out.values() for rival in _RIVALS]
    return (
        f"Its mean is the highest of the four on {alone}{shared}. Of {len(signs)} corrected "
        f"t-tests against the three, it wins {signs.count(1)} and loses {signs.count(-1)}."
    )


def _variance(accuracy: pd.DataFrame) -> str:
    alone, shared = _where_lfoa_leads(accuracy, "variance", 1)
    return f"It is the lowest of the four on {alone}{shared}."


def _where_lfoa_leads(accuracy: pd.DataFrame, column: str, sign: int) -> tuple[str, str]:
    costs = sign * accuracy.pivot(index="data", columns="optimizer", values=column)
    margins = (costs[_RIVALS].min(axis=1) - costs["lfoa"]).round(12)
    alone, shared = (list(margins.index[where]) for where in (margins > 0, margins == 0))
    return listed(alone or ["no set"]), f", and shares that on {listed(shared)}" if shared else ""


def _vectors(sonar: pd.DataFrame) -> str:
    widths, vectors = sonar["width"].to_numpy(), sonar["vectors"].to_numpy()
    most, correlation = vectors.argmax(), stats.spearmanr(widths, vectors).statistic
    return (
        f"On Sonar there are {vectors[0]} at width {widths[0]:g}, at most {vectors[most]} at "
        f"{widths[most]:g}, and {vectors[-1]} at {widths[-1]:g}. The rank correlation with the "
        f"width is {correlation:.2f}."
    )


def _widths(accuracy: pd.DataFrame) -> str:
    medians = accuracy.groupby("data", sort=False)["median width"].median()
    each = listed([f"{width:.3g} on {name}" for name, width in medians.items()])
    return f"Cross-validation typically chooses {each}."
