"""The journal file: JSON, one entry a line, only ever appended to.

The first line is a `Header`. Then each entry has a `kind`:

    plan    a segment begins at trial `first`, and is `planned` for so many
    ask     trials `id`, `id` + 1, ... went out, with the values `x`
    tell    trial `id` finished. If it is told again, as after a retry, the later line counts
    raise   trial `id` raised the error that ended the run. It is evaluated again on resuming
    stamp   a fingerprint of the function. After a `fresh` one, earlier ones no longer count

Version 1 had no asks and tells, but an `evaluation` with its `x`, at a `place` in its `segment`.
Resuming such a file appends entries of version 2.
"""

import math
import os
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json
from typing_extensions import TypedDict

from swarmkit._core.log import whole_lines
from swarmkit.search.driver import Plan
from swarmkit.search.frame import Column, Row, frame_of
from swarmkit.search.trials import Details, Reading

if TYPE_CHECKING:
    import pandas as pd

VERSION = 2
OPENING = b'{"format":"swarmkit journal"'


class Header(TypedDict):
    """What the run is. `identity` describes each part that a resumed call must share."""

    format: str
    version: int
    seed: int
    columns: list[Column]
    identity: dict[str, str]


def line(entry: Any) -> bytes:
    """An entry as strict JSON. An object in an `info` that JSON cannot hold becomes its text."""
    return to_json(entry, inf_nan_mode="strings", bytes_mode="base64", fallback=_plain)


def _plain(thing: Any) -> Any:
    return thing.tolist() if isinstance(thing, np.ndarray | np.generic) else repr(thing)


def tell_line(number: int, reading: Reading) -> bytes:
    """The value is in the user's sign, and NaN if the evaluation failed."""
    value, violation, details = reading
    entry = {"kind": "tell", "id": number, "value": value, "violation": violation}
    entry["seconds"] = details.seconds
    for name in "constraints", "equalities", "residuals", "info", "error", "goals":
        if (given := getattr(details, name)) is not None and len(given):
            entry[name] = given
    return line(entry)


@dataclass
class Contents:
    """A journal as read. `told` is in the order of finishing."""

    header: Header | None = None
    stamps: set[str] = field(default_factory=set)
    plans: list[Plan] = field(default_factory=list)
    asked: dict[int, list[float]] = field(default_factory=dict)
    told: dict[int, Reading] = field(default_factory=dict)

    @classmethod
    def of(cls, lines: Iterable[bytes], path: Path) -> "Contents":
        """Read a journal's lines."""
        contents = cls()
        for number, text in enumerate(lines, 1):
            try:
                if contents.header:
                    contents.add(from_json(text), len(contents.header["columns"]))
                else:
                    contents.header = _header(text)
            except (ValueError, LookupError, TypeError) as error:
                cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                raise ValueError(f"cannot read line {number} of {path}: {cause}") from None
        return contents

    def add(self, entry: dict[str, Any], dim: int) -> None:
        """Take in the next entry."""
        kind = entry["kind"]
        if kind == "evaluation":
            entry |= {"id": self.plans[entry["segment"]].first + entry["place"], "x": [entry["x"]]}
        if kind in ("ask", "evaluation"):
            if any(len(x) != dim for x in entry["x"]):
                raise ValueError("a point does not fit the space")
            self.asked.update(enumerate(entry["x"], entry["id"]))
        if kind in ("tell", "evaluation"):
            if entry["id"] not in self.asked:
                raise ValueError(f"trial {entry['id']} was never asked for")
            self.told[entry["id"]] = _reading(entry)
        elif kind == "plan":
            first = entry.get("first", sum(self.plans[-1]) if self.plans else 0)
            self.plans.append(Plan(int(first), int(entry["planned"])))
        elif kind == "stamp":
            self.stamps = {entry["function"], *(() if entry["fresh"] else self.stamps)}
        elif kind not in ("ask", "raise"):
            raise ValueError(f"no entry is of the kind {kind!r}")


def _header(text: bytes) -> Header:
    if (version := from_json(text).get("version")) not in range(1, VERSION + 1):
        raise ValueError(f"it has format version {version}, and this release reads up to {VERSION}")
    return TypeAdapter(Header).validate_json(text)


def _reading(entry: dict[str, Any]) -> Reading:
    details = Details(
        [*map(float, entry["constraints"])] if "constraints" in entry else (),
        [*map(float, entry["equalities"])] if "equalities" in entry else (),
        np.array(entry["residuals"], float) if "residuals" in entry else (),
        entry.get("info"),
        float(entry.get("seconds", math.nan)),
        entry.get("error", ""),
        [*map(float, entry["goals"])] if "goals" in entry else (),
    )
    return float(entry["value"]), float(entry["violation"]), details


def read_journal(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """A journal as a table, with a row for each finished evaluation. Its run may still be going.

    The columns are the variables; `value` (NaN if the evaluation failed) or `goal_0`, ...;
    `violation`, `error`, `segment` and `seconds`; `constraint_0`, ... and `equality_0`, ...; and
    the keys of `info`. A name that is taken gets a trailing underscore.
    """
    path = Path(path).expanduser()
    stored = Contents.of(whole_lines(path, OPENING, f"{path} is not a swarmkit journal"), path)
    firsts = [plan.first for plan in stored.plans]
    rows = [
        Row(stored.asked[number], stored.told[number], bisect_right(firsts, number) - 1)
        for number in sorted(stored.told)
    ]
    return frame_of(stored.header["columns"] if stored.header else [], rows)
