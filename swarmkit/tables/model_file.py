"""The model file: a NumPy archive with the arrays of `Weights` and a description in JSON."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import MISSING, asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from swarmkit.tables.encoder import Encoder, NumberFeature, TextFeature
from swarmkit.tables.model import Model
from swarmkit.tables.schema import Schema
from swarmkit.tables.weights import Weights

VERSION = 2
DESCRIPTION = "swarmkit_model"
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # of the archive
    *(KeyError, TypeError, ValueError),  # of what is in it
)


def save_model(model: Model, file: BinaryIO) -> None:
    """Write a model."""
    description = {
        "version": VERSION,
        **asdict(model.schema),
        "classes": model.classes,
        "features": [asdict(feature) for feature in model.encoder.features],
    }
    arrays = {DESCRIPTION: np.array(json.dumps(description)), **asdict(model.weights)}
    np.savez_compressed(file, **arrays)


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `swarmkit tune` saved. Nothing in the file is run."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            description = json.loads(archive[DESCRIPTION].item())
            if description["version"] in range(1, VERSION + 1):
                return _build(description, archive)
        except DAMAGE as error:
            raise ValueError(f"{path} is not a swarmkit model file, or it is damaged") from error
    raise ValueError(
        f"{path} has model format {description['version']}, and this swarmkit reads up to "
        f"{VERSION}: upgrade swarmkit"
    )


def _build(description: dict[str, Any], arrays: Mapping[str, Any]) -> Model:
    features = tuple(
        TextFeature(entry["name"], tuple(entry["categories"]))
        if "categories" in entry
        else NumberFeature(**entry)
        for entry in description["features"]
    )
    classes = tuple(description["classes"])
    is_old = description["version"] == 1
    names = [each.name for each in fields(Weights) if each.default_factory is MISSING or not is_old]
    weights, encoder = Weights(*map(arrays.__getitem__, names)), Encoder(features)
    if not weights.fits(len(encoder.input_names), len(classes)):
        raise ValueError("its arrays do not fit together")
    schema = Schema(tuple(description["columns"]), description["has_header"], description["target"])
    return Model(schema, classes, encoder, weights)
