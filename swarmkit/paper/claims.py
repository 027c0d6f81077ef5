"""The paper's claims, each with what a run of its experiment found."""

import numpy as np
import pandas as pd
from scipy import stats

from swarmkit.study import signed_ranks, statistics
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
        gaps = [signed_ranks.paired_gaps(ours, costs[rival].to_numpy(float)) for rival in rivals]
        effects, p = zip(*map(signed_ranks.wilcoxon, gaps), strict=True)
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
        "LFOA reaches a higher fitness than FOA, GA and PSO.": against_the_others(duels, "fitness"),
        "LFOA gets there sooner.": against_the_others(duels, "speed"),
        "LFOA gives a higher test accuracy.": _test_accuracy(study, accuracy),
        "Its variance is the lowest on all sets but Vehicle.": _variance(accuracy),
        "Relevance vectors get fewer as the width grows.": _vectors(sonar),
        "The best widths differ widely between data sets.": _widths(accuracy),
    }
    return pd.DataFrame(found.items(), columns=["claim", "what this run found"])


def against_the_others(duels: pd.DataFrame, measure: str) -> str:
    """What the tests of one measure in `duels` say."""
    rows = duels[duels["measure"] == measure]
    signs = np.sign(rows["effect"]) * (rows["adjusted p"] < signed_ranks.LEVEL)
    names = rows["against"].str.upper().replace("RANDOM", "random search")
    words = {1: "is ahead of", -1: "is behind", 0: "cannot be told apart from"}
    parts = [
        f"{word} {listed(list(names[signs == sign]))}"
        for sign, word in words.items()
        if any(signs == sign)
    ]
    splits = rows[["ahead", "level", "behind"]].iloc[0].sum()
    return f"In {measure} over {splits} splits, LFOA {'; it '.join(parts)}."


def _test_accuracy(study: Study, accuracy: pd.DataFrame) -> str:
    signs = [test.sign("lfoa", rival) for test in study.held_out.values() for rival in _RIVALS]
    return (
        f"Of the four, it has the highest mean {_where(accuracy, 'mean accuracy', -1)}. In "
        f"{len(signs)} corrected t-tests against the three, it wins {signs.count(1)} and loses "
        f"{signs.count(-1)}."
    )


def _variance(accuracy: pd.DataFrame) -> str:
    return f"Of the four, it has the lowest {_where(accuracy, 'variance', 1)}."


def _where(accuracy: pd.DataFrame, column: str, sign: int) -> str:
    """The data sets on which LFOA leads."""
    costs = sign * accuracy.pivot(index="data", columns="optimizer", values=column)
    margins = (costs[_RIVALS].min(axis=1) - costs["lfoa"]).round(12)
    sets = [
        f"{str(name).title()}{' (jointly)' * (margin == 0)}"
        for name, margin in margins[margins >= 0].items()
    ]
    return f"on {listed(sets or ['no data set'])}"


def _vectors(sonar: pd.DataFrame) -> str:
    used = sonar[sonar["vectors"] > 0]
    widths, vectors = used["width"].to_numpy(), used["vectors"].to_numpy()
    correlation = stats.spearmanr(widths, vectors).statistic
    text = (
        f"On Sonar there are {vectors[0]} at width {widths[0]:g} and {vectors[-1]} at "
        f"{widths[-1]:g}, with a rank correlation of {correlation:.2f}."
    )
    return text + " Narrower kernels keep none." * bool(widths[0] > sonar["width"].min())


def _widths(accuracy: pd.DataFrame) -> str:
    medians = accuracy.groupby("data", sort=False)["median width"].median()
    each = listed([f"{width:.3g} on {str(name).title()}" for name, width in medians.items()])
    return f"Cross-validation typically chooses {each}."
