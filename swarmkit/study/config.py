"""`study.toml`: the arguments of `compare`, kept in a file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationError

from swarmkit.study.entries import Entry, explain


class Config(BaseModel):
    """What the file may hold. Anything that it leaves out has the command's default."""

    model_config = ConfigDict(extra="forbid")

    objectives: list[Entry]
    optimizers: list[Entry] | None = None
    repeats: PositiveInt | None = None
    budget: PositiveInt | None = None
    seed: NonNegativeInt | None = None
    reference: str | None = None
    out: Path | None = None
    figures: NonNegativeInt | None = None
    bias: bool | None = None
    workers: PositiveInt | None = None
    scheduler: str | None = None


def read_config(path: Path) -> dict[str, Any]:
    """The keywords that the file gives."""
    try:
        config = Config.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None
    except ValueError as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}") from None
    return {name: value for name, value in config if value is not None}
