"""The distances of a travelling salesman's problem, from a TSPLIB file (Reinelt 1991)."""

import re
from pathlib import Path

import numpy as np

from swarmkit._core import checks
from swarmkit._core.arrays import Floats

_EARTH = 6378.388  # kilometres


def read_distances(path: Path, most: int) -> Floats:
    """A square matrix of whole numbers, for at most `most` cities."""
    text = path.read_text("utf-8-sig", errors="replace").upper()
    header = dict(re.findall(r"^\s*(\w+)[ \t]*:[ \t]*(\S+)", text, re.MULTILINE))
    kind = header.get("EDGE_WEIGHT_TYPE", "")
    name = "EDGE_WEIGHT_SECTION" if kind == "EXPLICIT" else "NODE_COORD_SECTION"
    section = re.search(rf"{name}\s*:?(.*?)(?=^\s*[A-Z]|\Z)", text, re.MULTILINE | re.DOTALL)
    try:
        if not (section and kind and "DIMENSION" in header):
            raise ValueError(f"it needs a DIMENSION, an EDGE_WEIGHT_TYPE and a {name}")
        if header.get("TYPE", "TSP") not in ("TSP", "ATSP"):
            raise ValueError(f"its TYPE is {header['TYPE']}, not TSP or ATSP")
        size = checks.within_limit("cities", int(header["DIMENSION"]), most)
        numbers = np.array(section[1].split(), float)
        if kind == "EXPLICIT":
            return _listed(numbers, size, header.get("EDGE_WEIGHT_FORMAT", ""))
        _check_count(numbers, 3 * size)
        return _measured(numbers[1::3, None], numbers[2::3, None], kind)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as a TSPLIB file: {error}") from None


def _check_count(numbers: Floats, wanted: int) -> None:
    if len(numbers) != wanted:
        raise ValueError(f"its DIMENSION calls for {wanted} numbers, but it has {len(numbers)}")


def _listed(numbers: Floats, size: int, form: str) -> Floats:
    if form == "FULL_MATRIX":
        _check_count(numbers, size * size)
        return numbers.reshape(size, size)
    if not re.fullmatch("(UPPER|LOWER)(_DIAG)?_(ROW|COL)", form):
        raise ValueError(f"the EDGE_WEIGHT_FORMAT {form!r} is not known")
    is_upper, skip = ("UPPER" in form) == ("ROW" in form), int("DIAG" not in form)
    rows, columns = np.triu_indices(size, skip) if is_upper else np.tril_indices(size, -skip)
    _check_count(numbers, len(rows))
    distances = np.zeros((size, size))
    distances[rows, columns] = distances[columns, rows] = numbers
    return distances


def _measured(x: Floats, y: Floats, kind: str) -> Floats:
    distances: Floats
    if kind == "GEO":  # degrees, with the minutes after the point
        x, y = (3.141592 * (np.trunc(v) + 5 * np.fmod(v, 1) / 3) / 180 for v in (x, y))
        across, along, mirrored = np.cos(y - y.T), np.cos(x - x.T), np.cos(x + x.T)
        cosines = ((1 + across) * along - (1 - across) * mirrored) / 2
        distances = np.floor(_EARTH * np.arccos(cosines.clip(-1, 1)) + 1)
    elif kind == "EUC_2D":
        distances = np.floor(np.hypot(x - x.T, y - y.T) + 0.5)
    elif kind in ("CEIL_2D", "ATT"):
        distances = np.ceil(
            np.sqrt(((x - x.T) ** 2 + (y - y.T) ** 2) / (10 if kind == "ATT" else 1))
        )
    else:
        raise ValueError(
            f"its EDGE_WEIGHT_TYPE {kind} is none of EUC_2D, CEIL_2D, ATT, GEO, EXPLICIT"
        )
    return distances
