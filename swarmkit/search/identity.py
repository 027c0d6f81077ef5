"""The header of a new journal, and the check that an old one belongs to this call."""

from pathlib import Path
from typing import Any

import numpy as np

from swarmkit._core.fingerprint import fingerprint
from swarmkit.search.journal import VERSION, Column, Header
from swarmkit.search.search import Search
from swarmkit.variables import Choice, Int, Variable


def header_of(search: Search) -> Header:
    """Describe a search."""
    space, optimizer = search.space, search.optimizer
    settings = {name: _plain(value) for name, value in optimizer}
    variables = [
        each.values if isinstance(each, Choice) else (type(each).__name__, each.log)
        for each in space.variables
    ]
    return Header(
        format="swarmkit journal",
        version=VERSION,
        seed=search.seed,
        columns=[*map(_column, space.labels, space.variables)],
        identity={
            "space": fingerprint([space.names, variables, space.lower, space.upper]),
            "optimizer": f"{type(optimizer).__name__} {settings}",
            "direction": "minimize" if search.record.sign > 0 else "maximize",
            "x0": fingerprint(search.starts),
        },
    )


def check_same_run(path: Path, stored: Header, wanted: Header) -> None:
    """Refuse a journal that another search wrote."""
    differences = [
        f"{part} ({stored['identity'].get(part)})" if part in ("optimizer", "direction") else part
        for part, description in wanted["identity"].items()
        if stored["identity"].get(part) != description
    ]
    if stored["seed"] != wanted["seed"]:
        differences.append(f"seed ({stored['seed']})")
    if differences:
        raise ValueError(
            f"the journal {path} was written with another {' and '.join(differences)}. "
            "Repeat the call that wrote it, or give a new path."
        )


def _column(name: Any, variable: Variable) -> Column:
    values = variable.values if isinstance(variable, Choice) else ()
    choices = [value.item() if isinstance(value, np.generic) else value for value in values]
    choices = [value if isinstance(value, _JSON) else repr(value) for value in choices]
    return Column(name=str(name), whole=isinstance(variable, Int), choices=choices)


def _plain(setting: Any) -> Any:
    return setting if isinstance(setting, _JSON) else fingerprint(setting)


_JSON = bool, int, float, str, type(None)
