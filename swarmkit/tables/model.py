"""A tuned model with its preprocessing: from the rows of a table to predictions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from swarmkit._core.arrays import Floats
from swarmkit.tables import cells
from swarmkit.tables.encoder import Encoder, TextFeature
from swarmkit.tables.schema import Schema
from swarmkit.tables.table import Table, naming
from swarmkit.tables.weights import Weights

OUTSIDE = "outside_training"
CHUNK_CELLS = 2_000_000

Rows = pd.DataFrame | ArrayLike


@dataclass(frozen=True)
class Model:
    """What `swarmkit tune` saves and `load_model` returns.

    Its methods take a data frame, whose columns are matched by name, or an array in the order of
    the training table.

    Attributes:
        schema: The columns of the training table, and which of them it predicts.
        classes: The labels as they were typed; none for a regression.
    """

    schema: Schema
    classes: tuple[str, ...]
    encoder: Encoder
    weights: Weights

    def predict(self, rows: Rows) -> NDArray[Any]:
        """Each row's most probable label, or its predicted value."""
        return np.array(self.predictions(rows)["prediction"].tolist())

    def predict_proba(self, rows: Rows) -> Floats:
        """The probability of each class, in the order of `classes`."""
        if not self.classes:
            raise TypeError("a regression has no probabilities; predictions() gives its deviation")
        return self.predictions(rows).iloc[:, 1:-1].to_numpy()

    def predictions(self, rows: Rows) -> pd.DataFrame:
        """The table that `swarmkit predict` writes, with the index of `rows`."""
        frame = pd.DataFrame(rows)  # type: ignore[arg-type]
        if frame.empty:
            raise ValueError("there are no rows to predict")
        names = [cells.clean(name) for name in frame.columns]
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        places = self.schema.locate(self.encoder.names, names, has_header)
        return self._predict(frame, places, cells.Notation(), Counter())

    def predict_table(
        self, table: Table, keep: Sequence[str], imputed: Counter[str]
    ) -> Iterator[pd.DataFrame]:
        """Predict a file, some rows at a time, and count each column's missing numbers.

        The columns in `keep` come first, as typed.
        """
        with naming(table.name):
            places = self.schema.locate(self.encoder.names, table.columns, table.has_header)
            text = [
                table.columns[place]
                for place, feature in zip(places, self.encoder.features, strict=True)
                if isinstance(feature, TextFeature)
            ]
            width = len(table.columns) + len(self.weights.mean) + len(self.classes)
            for chunk in table.chunks({*keep, *text}, max(1000, CHUNK_CELLS // width)):
                results = self._predict(chunk, places, table.notation, imputed)
                kept = chunk[list(keep)].rename(
                    columns={name: f"input {name}" for name in results.columns}
                )
                yield pd.concat([kept, results], axis=1)

    def _predict(
        self,
        frame: pd.DataFrame,
        places: list[int],
        notation: cells.Notation,
        imputed: Counter[str],
    ) -> pd.DataFrame:
        features = frame.iloc[:, places].set_axis(self.encoder.names, axis=1)
        matrix, outside = self.encoder.encode(features, notation, imputed)
        values = self.weights.predict(matrix, len(self.classes))
        names = [f"probability_{label}" for label in self.classes] or ["prediction", "std"]
        results = pd.DataFrame(values, index=frame.index, columns=names)
        if self.classes:
            results.insert(0, "prediction", np.array(self.classes, object)[values.argmax(axis=1)])
        else:
            inputs = self.weights.beyond_reach(matrix, values[:, 1])
            is_new = (inputs >= 0) & (outside == "")
            outside[is_new] = np.array(self.encoder.input_names, object)[inputs[is_new]]
        return results.assign(**{OUTSIDE: outside})
