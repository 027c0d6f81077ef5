"""The five UCI data sets that ship with the package. `uci/README.md` holds their credits."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from swarmkit._core.arrays import Floats

NAMES = ("ionosphere", "segment", "sonar", "vehicle", "wine")


def load(name: str) -> tuple[Floats, NDArray[np.str_]]:
    """Return the features and the class labels of a bundled set."""
    if name not in NAMES:
        raise ValueError(f"no bundled data set is named {name!r}; there are {', '.join(NAMES)}")
    lines = files("swarmkit.tables").joinpath("uci", f"{name}.csv").read_text("ascii").splitlines()
    cells = np.loadtxt(lines, dtype=str, delimiter=",", skiprows=1)
    return cells[:, :-1].astype(float), cells[:, -1]
