"""The flagship objective: the cross-validated error of an RVM's kernel width, as in the paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmkit._core.arrays import Floats, Ints
from swarmkit.objective import Objective, Score
from swarmkit.rvm.fitness import KERNEL, VOTE, Fitness, Measure, rounded
from swarmkit.rvm.kernels import checked_width
from swarmkit.rvm.limits import check_classes, check_rows
from swarmkit.rvm.machine import train
from swarmkit.rvm.predictor import Predictor
from swarmkit.rvm.scaling import fitted_scaler
from swarmkit.rvm.tasks import first_twins, plan
from swarmkit.space.variables import Bits, Float
from swarmkit.tables import bundled
from swarmkit.tuning.splits import Ties, ties_of

WIDTHS = (0.0, 500.0)
TEST_SHARE = 0.3
FOLDS = 5
_LEFT_OUT = 1e200
_MEANING = "cross-validated accuracy on the training rows"


def rvm(
    data: str | PathLike[str] | tuple[ArrayLike, ArrayLike] = "wine",
    seed: int = 0,
    *,
    per_feature: bool = False,
    select: bool = False,
    goals: int = 1,
    scale: bool = True,
    **reading: Any,
) -> Objective:
    """The 5-fold error of an RBF RVM on 70% of the rows, for a width from 0 to 500.

    `holdout` gives the accuracy on the other 30%, which nothing else sees.

    Args:
        data: The name of a bundled set, the path of a table, or (X, y).
        seed: Fixes the split and the folds.
        per_feature: One width for each feature.
        select: Choose the features too. A point is then a dict of `features`, as bits, and `width`.
        goals: With 2, the second is the mean number of vectors in the folds' models.
        scale: Standardise the features by the training rows.
        reading: For a table: `target`, `drop`, `group`, `time`, `shuffle` and `layout`.
    """
    if goals not in (1, 2):
        raise ValueError(f"rvm has 1 goal, the error, or 2 with the vectors: not {goals!r}")
    name, source, labels, ties, notes = _load(data, reading)
    classes, numbers = _number(labels)
    training, test, splits = _split(numbers, ties, seed)
    features = _encode(source, training)
    twins = first_twins(features)
    if scale:
        features = np.asarray(fitted_scaler(features[training]).transform(features))
    fitness = Fitness(features[training], numbers[training], classes, splits)
    count, is_single = features.shape[1], not (per_feature or select or goals > 1)
    chosen = {
        "features": Bits(count),
        "width": Float(*WIDTHS, shape=count if per_feature else None),
    }
    return Objective(
        _Costs(fitness, goals) if select or goals > 1 else fitness,
        chosen if select else [WIDTHS] * (count if per_feature else 1),
        f"rvm:{name}",
        vectorized=True,
        holdout=_Holdout(fitness, features[test], numbers[test]),
        canonical=_rounded_subset if select else rounded,
        goals=goals,
        goal_names=("cross-validated error", "vectors")[: 2 * goals - 2],
        noisy=False,
        score=Score("fitness", _MEANING, _accuracy, "test accuracy", "width" if is_single else ""),
        cache=_Widths(fitness) if is_single else None,
        facts={
            "features": count,
            "classes": classes,
            "training rows": len(training),
            "test rows": len(test),
            "test rows with a twin": float(np.isin(twins[test], twins[training]).mean()),
        }
        | ({"notes": " ".join(notes)} if notes else {}),
    )


def _widths(point: Any) -> Any:
    """Of one point or of many. A feature that is left out is so wide that it has no effect."""
    if not isinstance(point, Mapping):
        return point
    kept = np.asarray(point["features"], bool)
    return np.where(kept, np.reshape(point["width"], (*kept.shape[:-1], -1)), _LEFT_OUT)


def _rounded_subset(point: Mapping[str, Any]) -> dict[str, Any]:
    return {**point, "width": rounded(point["width"]).tolist()}


@dataclass(frozen=True, eq=False)
class _Costs:
    fitness: Fitness
    goals: int

    def __call__(self, points: Any) -> Floats:
        measures = self.fitness.measures_of(_widths(points))
        costs = np.array([(1 - measure.score, measure.vectors) for measure in measures])
        return costs if self.goals > 1 else costs[:, 0]


def _accuracy(errors: Floats) -> Floats:
    return 1 - errors


@dataclass(frozen=True, eq=False)
class _Widths:
    """The error of each width that was fitted, which the runs on one split share."""

    fitness: Fitness

    def known(self) -> dict[float, float]:
        return {width: 1 - measure.score for (width,), measure in self.fitness.measures.items()}

    def remember(self, costs: Mapping[float, float]) -> None:
        for width, error in costs.items():
            self.fitness.measures.setdefault((width,), Measure(round(1 - error, 12), np.nan))


@dataclass(frozen=True, eq=False)
class _Holdout:
    """The accuracy on the test rows, after a fit on all training rows."""

    fitness: Fitness
    features: Floats
    numbers: Ints

    def __call__(self, point: Any) -> float:
        known, classes = self.fitness.features, self.fitness.classes
        width = checked_width(rounded(_widths(point)), known.shape[1])
        tasks = plan(np.arange(len(known)), self.fitness.targets, classes, first_twins(known))
        machine = train(KERNEL.between(known, known, width), tasks)
        votes = Predictor.of(machine, known, KERNEL, width).probabilities(
            self.features, classes, VOTE
        )
        return float(np.mean(votes.argmax(axis=1) == self.numbers))


def _split(
    numbers: Ints, ties: Ties | None, seed: int
) -> tuple[Ints, Ints, list[tuple[Ints, Ints]]]:
    """The training rows, the test rows, and the folds within the training rows."""
    # Imported here, so that workers, which only evaluate, start without scikit-learn.
    from sklearn.model_selection import StratifiedKFold, train_test_split

    if ties is None or ties.are_loose:
        training, test = train_test_split(
            np.arange(len(numbers)), test_size=TEST_SHARE, stratify=numbers, random_state=seed
        )
        splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
        return training, test, list(splitter.split(training, numbers[training]))
    is_test = ties.set_aside(TEST_SHARE, seed)
    folds = ties.subset(~is_test).folds(FOLDS, seed)
    if not is_test.any() or len(folds) < 2:
        raise ValueError("there are too few different rows, or groups, for a test set and folds")
    return np.flatnonzero(~is_test), np.flatnonzero(is_test), folds


def _load(
    data: Any, reading: dict[str, Any]
) -> tuple[str, Any, NDArray[Any], Ties | None, tuple[str, ...]]:
    """A name, the features, the labels, their ties, and what the table reader assumed.

    The bundled sets have no ties: they keep the paper's protocol.
    """
    if isinstance(data, str | PathLike) and data not in bundled.NAMES:
        if not Path(data).is_file():
            raise ValueError(
                f"{str(data)!r} is neither a file nor a bundled set ({', '.join(bundled.NAMES)})"
            )
        from swarmkit.tables.dataset import load_dataset

        dataset = load_dataset(data, **reading)
        return Path(data).name, dataset.features, dataset.target, dataset.ties, dataset.notes
    if reading:
        raise TypeError(f"rvm got {', '.join(reading)}, but only a table takes further settings")
    if isinstance(data, str):
        return data, *bundled.load(data), None, ()
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise TypeError("data must be a bundled set's name, a path, or a pair (X, y)")
    from sklearn.utils import check_X_y
    from sklearn.utils.multiclass import check_classification_targets

    check_rows(data[0])
    features, labels = check_X_y(*data, dtype=np.float64, order="C")
    check_classification_targets(labels)
    return (
        "data",
        features,
        labels,
        ties_of(features, np.unique(labels, return_inverse=True)[1]),
        (),
    )


def _number(labels: NDArray[Any]) -> tuple[int, Ints]:
    """How many classes there are, and each row's."""
    classes, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    check_classes(classes)
    least = int(np.ceil(FOLDS / (1 - TEST_SHARE)))
    if counts.min() < least:
        raise ValueError(
            f"the class '{classes[counts.argmin()]}' has {counts.min()} rows, and each needs "
            f"{least} to fill a test set and {FOLDS} folds"
        )
    return len(classes), numbers.astype(np.int64)


def _encode(source: Any, training: Ints) -> Floats:
    """A table's missing values and categories are filled in from the training rows alone."""
    if isinstance(source, np.ndarray):
        return source
    from swarmkit.tables.encoder import Encoder

    return Encoder.fit(source.iloc[training]).transform(source)
