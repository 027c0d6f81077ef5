"""What `tune` tells the user, on the screen and in its report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmkit._core.arrays import Bools
from swarmkit.rvm.scaling import wild_cells
from swarmkit.tables import cells
from swarmkit.tables.dataset import Dataset
from swarmkit.tables.kinship import twins
from swarmkit.tables.model import OUTSIDE
from swarmkit.tables.training import Training

Values = NDArray[Any]


@dataclass(frozen=True)
class Section:
    """Named facts, then tables by their captions, then notes."""

    title: str
    facts: dict[str, str]
    tables: dict[str, pd.DataFrame]
    notes: list[str]


def describe_data(dataset: Dataset) -> Section:
    """What was read."""
    features, notes = dataset.features, list(dataset.notes)
    facts = {"rows": f"{len(features):,}", "features": str(features.shape[1])}
    if text := features.select_dtypes(exclude=float).columns.tolist():
        facts["features"] += f", with categories in {cells.listed(text)}"
    facts["target"] = dataset.schema.target
    if not dataset.is_regression:
        counts = pd.Series(dataset.target).value_counts().sort_index()
        facts["classes"] = ", ".join(f"{label} ({count:,})" for label, count in counts.items())
        alike = counts.index[counts.index.map(cells.loosely).duplicated(keep=False)]
        if len(alike):
            notes.append(
                f"These labels look alike, but are separate classes: {cells.listed(alike)}."
            )
        if blank := [label for label in counts.index if not cells.vote(label)]:
            notes.append(f"Taken as a class, and not as a missing label: {cells.listed(blank)}.")
    if dataset.groups is not None:
        facts["groups"] = f"{dataset.groups.nunique():,} in {dataset.groups.name!r}"
    if missing := features.isna().to_numpy().sum():
        facts["missing values"] = f"{missing:,}, each replaced by the training rows' median"
    if repeats := len(features) - len(np.unique(twins(features))):
        facts["repeated rows"] = f"{repeats:,}, each on the same side of every split as its twin"
    return Section(f"Read {dataset.name}", facts, {}, [*notes, *_wild_cells(dataset)])


def _wild_cells(dataset: Dataset) -> Iterator[str]:
    numbers = dataset.features.select_dtypes(float)
    if dataset.is_regression:
        numbers = numbers.assign(**{dataset.schema.target: dataset.target})
    is_wild = wild_cells(numbers.fillna(numbers.median()).to_numpy(float))
    for place in np.flatnonzero(is_wild.any(axis=0))[:10]:
        wild = numbers.iloc[is_wild[:, place], place]
        effect = (
            "The scaling ignores it" if wild.name in dataset.features else "It is fitted as it is"
        )
        yield (
            f"Column {wild.name!r} is far from its other values in {cells.rows(wild.index)} "
            f"({wild.iloc[0]:g}). {effect}; if it is a mistake, correct it."
        )


def describe_tuning(training: Training) -> Section:
    """The model that was chosen."""
    tuner, rows = training.tuner, len(training.seen.target)
    tried, metric = len(tuner.cv_results_["width"]), tuner.scoring.replace("_", " ")
    facts = {
        "width": f"{tuner.width_:g} standard deviations, the best of {tried}",
        "folds scored": str(len(tuner.cv)),
        "relevance vectors": f"{len(training.model.weights.vectors)} in the saved model",
        f"cross-validated {metric}": f"{tuner.best_score_:.3f} (optimistic: it chose the width)",
    }
    return Section(f"Tuned on {rows:,} rows", facts, {}, [])


def describe_scores(training: Training) -> Section:
    """How the model did on rows that played no part in making it."""
    seen, test = training.seen, training.held_out
    truth, predicted = test.target, training.predictions["prediction"].to_numpy()
    score = _errors if test.is_regression else _accuracies
    tables, notes = {"Scores": score(seen, truth, predicted)}, _cautions(training)
    if (is_known := _overlap(seen, test)).any():
        notes.append(
            f"{is_known.sum():,} test rows are identical to a training row or share its group, "
            "which flatters any score that counts them."
        )
        if not is_known.all():
            caption = "Scores on the test rows that have no twin or group in training"
            new = score(seen, truth[~is_known], predicted[~is_known])
            tables = {caption: new, "Scores on all test rows": tables["Scores"]}
    if not test.is_regression:
        tables |= _by_class(training.model.classes, truth, predicted)
    return Section(f"Tested on {len(truth):,} held-out rows of {test.name}", {}, tables, notes)


def _accuracies(seen: Dataset, truth: Values, predicted: Values) -> pd.DataFrame:
    def measures(is_right: Bools) -> list[float]:
        return [is_right.mean(), pd.Series(is_right).groupby(truth).mean().mean()]

    majority = pd.Series(seen.target).mode()[0]
    return pd.DataFrame(
        {
            "score": ["held-out accuracy", "held-out balanced accuracy"],
            "model": measures(truth == predicted),
            f"majority-class baseline ({majority})": measures(truth == majority),
        }
    )


def _errors(seen: Dataset, truth: Values, predicted: Values) -> pd.DataFrame:
    def measures(errors: Values) -> list[float]:
        square = np.mean(errors**2)
        explained = 1 - square / truth.var() if truth.var() else np.nan
        return [square**0.5, np.mean(abs(errors)), explained]

    return pd.DataFrame(
        {
            "score": ["held-out RMSE", "held-out mean absolute error", "held-out R2"],
            "model": measures(predicted - truth),
            "baseline (the mean)": measures(seen.target.mean() - truth),
        }
    )


def _by_class(classes: Sequence[str], truth: Values, predicted: Values) -> dict[str, pd.DataFrame]:
    labels = pd.Index([*classes, *truth.tolist()]).unique()
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(counts, tuple(labels.get_indexer(pd.Index(x)) for x in (truth, predicted)), 1)
    confusion = pd.DataFrame(counts, labels, labels)
    rows = confusion.sum(axis=1)
    return {
        "Recall for each class": pd.DataFrame(
            {"class": labels, "rows": rows, "recall": counts.diagonal() / rows}
        ),
        "Confusion matrix: true classes down, predicted classes across": confusion.reset_index(
            names="class", allow_duplicates=True
        ),
    }


def _overlap(seen: Dataset, test: Dataset) -> Bools:
    """The test rows with a twin or a group in training, as only a separate file can have."""
    numbers = twins(pd.concat([seen.features, test.features]))
    is_known = np.isin(numbers[len(seen.target) :], numbers[: len(seen.target)])
    if seen.groups is not None and test.groups is not None:
        is_known |= test.groups.isin(seen.groups).to_numpy()
    return is_known


def _cautions(training: Training) -> list[str]:
    seen, test = training.seen, training.held_out
    notes = [note for note in test.notes if note not in seen.notes]
    if not test.is_regression:
        if untested := np.setdiff1d(seen.target, test.target).tolist():
            notes.append(f"No held-out row tests these classes: {cells.listed(untested)}.")
        if unknown := np.setdiff1d(test.target, seen.target).tolist():
            notes.append(f"Classes that training lacks count as errors: {cells.listed(unknown)}.")
    if count := (training.predictions[OUTSIDE] != "").sum():
        notes.append(f"Held-out rows far outside the training data: {count:,}.")
    return notes
