"""From a data set to a tuned model, and to predictions for rows that the tuning never saw."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from swarmkit._core.arrays import Ints
from swarmkit.tables import cells
from swarmkit.tables.dataset import Dataset
from swarmkit.tables.encoder import Encoder
from swarmkit.tables.model import Model
from swarmkit.tables.table import naming
from swarmkit.tables.weights import KERNELS, Weights
from swarmkit.tuning.trials import METRICS
from swarmkit.tuning.tuned import TunedRVC, TunedRVR

HELD_OUT = 0.25
FOLDS = 5
ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 2000, 100  # to score a width on
# scikit-learn's scorers by the names that the user gives; the first is the default. Averages over
# the classes stand in for the scorers that need to be told a positive class.
CLASS_METRICS = {
    **{name: name for name in ("balanced_accuracy", "accuracy", "matthews_corrcoef")},
    **{name: f"{name}_macro" for name in ("f1", "recall")},
    "roc_auc": "roc_auc_ovr",
    "log_loss": "neg_log_loss",
}
NUMBER_METRICS = {
    "r2": "r2",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}


@dataclass(frozen=True)
class Training:
    """What tuning gave.

    Attributes:
        model: Fitted on all rows of the data set.
        tuner: The fitted `TunedRVC` or `TunedRVR`, which saw only the training rows.
        seen: The training rows.
        held_out: The other rows.
        predictions: What the model of the training rows says of the held-out rows.
    """

    model: Model
    tuner: Any
    seen: Dataset
    held_out: Dataset
    predictions: pd.DataFrame


def train(
    dataset: Dataset,
    test: Dataset | None = None,
    *,
    metric: str | None = None,
    kernel: str = "rbf",
    budget: int | None = None,
    seed: int = 0,
) -> Training:
    """Tune once. Without `test`, some rows are held out, and join the others for a last fit."""
    scoring = _scoring(dataset, metric)
    if kernel.lower() not in KERNELS:
        raise ValueError(f"--kernel must be one of {', '.join(KERNELS)}, not {kernel!r}")
    with naming(dataset.name):
        _check_target(dataset)
        seen, held_out = (dataset, test) if test else _split(dataset, seed)
        folds = _folds(seen, scoring, seed)
    kind = TunedRVR if dataset.is_regression else TunedRVC
    tuner = kind(
        budget=budget,
        kernel=kernel.lower(),
        cv=folds,
        scoring=scoring,
        n_jobs=-1,
        random_state=seed,
    )
    model = _fitted(seen, tuner)
    predictions = model.predictions(held_out.features)
    return Training(
        model if test else _refit(dataset, tuner, seed), tuner, seen, held_out, predictions
    )


def _scoring(dataset: Dataset, metric: str | None) -> str:
    metrics = NUMBER_METRICS if dataset.is_regression else CLASS_METRICS
    name = (metric or next(iter(metrics))).lower().replace("-", "_")
    scoring = metrics.get(name, name)
    if scoring not in metrics.values():
        raise ValueError(f"--metric must be one of {', '.join(metrics)}, not {metric!r}")
    return scoring


def _split(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    assert dataset.ties
    is_aside = dataset.ties.set_aside(HELD_OUT, seed)
    if not is_aside.any():
        raise _too_few(dataset)
    return dataset.subset(~is_aside), dataset.subset(is_aside)


def _folds(dataset: Dataset, scoring: str, seed: int) -> list[tuple[Ints, Ints]]:
    assert dataset.ties
    bundle, classes = dataset.ties.bundle, dataset.ties.classes
    folds = dataset.ties.folds(FOLDS, seed)
    if len(folds) < 2:
        raise _too_few(dataset)
    # On a large table a few folds are enough to tell the widths apart.
    distinct, rarest = len(np.unique(bundle)), np.bincount(classes).min()
    share = max(ENOUGH_ROWS / distinct, ENOUGH_OF_A_CLASS / rarest)
    folds = folds[-math.ceil(FOLDS * share) :]
    if scoring in METRICS:
        return folds
    # scikit-learn's scorers are undefined on a fold that lacks a class.
    folds = [fold for fold in folds if np.isin(classes, classes[fold[1]]).all()]
    if not folds:
        raise ValueError(f"no fold has every class, as {scoring} needs: choose another --metric")
    return folds


def _check_target(dataset: Dataset) -> None:
    if dataset.is_regression:
        if np.ptp(dataset.target) == 0:
            raise ValueError(f"the target {dataset.schema.target!r} is the same in every row")
        return
    labels = pd.Series(dataset.target, dataset.features.index)
    alone = labels.drop_duplicates(keep=False)
    if len(alone):
        remedy = "correct the label, add rows or delete the row"
        if not dataset.schema.has_header and (first := labels.index[0]) in alone.index:
            remedy += f". If row {first} names the columns, state --header-row {first}"
        raise ValueError(
            f"a class needs two rows or more, and there is only one of {cells.listed(alone)} "
            f"({cells.rows(alone.index)}): {remedy}"
        )


def _too_few(dataset: Dataset) -> ValueError:
    units = "different rows" if dataset.groups is None else f"groups in {dataset.groups.name!r}"
    scope = "" if dataset.is_regression else " for each class"
    return ValueError(
        f"there are too few {units} to tune and to test on: it takes three{scope}, and rows with "
        "identical features always stay together"
    )


def _refit(dataset: Dataset, tuner: Any, seed: int) -> Model:
    """All rows, at the tuner's width."""
    folds, width = _folds(dataset, "accuracy", seed), tuner.width_
    last = clone(tuner).set_params(width_range=(width, width), budget=1, cv=folds, scoring=None)
    return _fitted(dataset, last)


def _fitted(dataset: Dataset, tuner: Any) -> Model:
    encoder = Encoder.fit(dataset.features)
    tuner.fit(encoder.transform(dataset.features), dataset.target)
    classes = () if dataset.is_regression else tuple(tuner.classes_.tolist())
    return Model(dataset.schema, classes, encoder, Weights.of(tuner))
