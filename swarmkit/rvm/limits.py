"""The sizes at which the RVM changes its method, and those that it refuses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats

MAX_ROWS = 200_000
MAX_CLASSES = 200
MAX_VALUE = 1e140  # sums of squares must not overflow

ALL_CANDIDATES = 1024  # up to this many rows, every one is a candidate vector
FIRST_POOL, SECOND_POOL = 512, 2048  # past it, the first; the second if the model outgrows that
STORED_ROWS = 3000  # up to this many rows, cross-validation keeps all distances
SEARCH_ROWS = 8000  # a tuner searches on a sample of this many rows, and refits on all


def check_rows(data: object) -> None:
    """Refuse too many rows, before anything is copied."""
    shape = getattr(data, "shape", None)
    rows = shape[0] if shape else len(data) if isinstance(data, list | tuple) else 0
    if rows > MAX_ROWS:
        raise ValueError(
            f"an RVM trains on at most {MAX_ROWS:,} rows, and there are {rows:,}; "
            "train on a random sample of them"
        )


def check_values(name: str, values: Floats) -> None:
    """Refuse what is too large to square."""
    if not np.abs(values).max() <= MAX_VALUE:
        raise ValueError(f"{name} has values beyond ±{MAX_VALUE:g}, or NaN; rescale or drop them")


def check_classes(classes: NDArray[Any]) -> None:
    """Refuse one class, and so many that the pairs would not end."""
    if len(classes) < 2:
        raise ValueError(f"all rows are of one class, '{classes[0]}'; at least two are needed")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES}; "
            "if the target is a quantity, use regression"
        )
