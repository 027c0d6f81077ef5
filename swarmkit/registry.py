"""Optimizers and objectives by name. Packages add theirs through entry points, as ours do."""

from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any, cast

from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer

Factory = Callable[..., Objective]

_OPTIMIZERS, _OBJECTIVES = "swarmkit.optimizers", "swarmkit.objectives"
_registered: dict[str, Factory] = {}


def optimizer_names() -> list[str]:
    """The names of all installed optimizers."""
    return sorted(entry_points(group=_OPTIMIZERS).names)


def optimizer(given: str | Optimizer[Any] | type[Optimizer[Any]]) -> Optimizer[Any]:
    """An optimizer as it is or, with its default settings, from its name or class."""
    found = _load(_OPTIMIZERS, given.lower()) if isinstance(given, str) else given
    if found is None and isinstance(given, str):
        raise _unknown("optimizer", given, optimizer_names())
    if isinstance(found, type) and issubclass(found, Optimizer):
        return found()
    if not isinstance(found, Optimizer):
        raise TypeError(f"an optimizer is a name or a swarmkit.Optimizer, not {found!r}")
    return found


def objective_names() -> list[str]:
    """The names of all installed and registered objectives."""
    return sorted({*entry_points(group=_OBJECTIVES).names, *_registered})


def objective_factory(name: str) -> Factory:
    """The function that makes the objective of this name."""
    factory = _registered.get(name) or _load(_OBJECTIVES, name.lower())
    if factory is None:
        raise _unknown("objective", name, objective_names())
    return cast(Factory, factory)


def objective(name: str, /, *args: Any, **settings: Any) -> Objective:
    """Make an objective by name, as in `objective("rastrigin", dim=10, seed=0)`."""
    made = objective_factory(name)(*args, **settings)
    if not isinstance(made, Objective):
        raise TypeError(f"the factory of {name!r} must return an Objective, not {made!r}")
    return made


def register_objective(name: str, factory: Factory | None = None) -> Any:
    """Name a function that returns an `Objective`, for this process. Also works as a decorator.

    Its first parameter is what follows the colon in "name:10", and it takes `seed`.
    """
    if not isinstance(name, str) or not name or ":" in name:
        raise ValueError(f"an objective's name is a text without a colon, not {name!r}")
    if factory is None:
        return lambda factory: register_objective(name, factory)
    if isinstance(factory, Objective) or not callable(factory):
        raise TypeError(f"register a function that returns an Objective, not {factory!r}")
    if name.lower() in map(str.lower, entry_points(group=_OBJECTIVES).names):
        raise ValueError(f"an installed objective is already named {name!r}")
    _registered[name] = factory
    return factory


def _unknown(kind: str, name: str, known: list[str]) -> ValueError:
    return ValueError(f"no {kind} is named {name!r}; there are {', '.join(known)}")


@cache
def _entries(group: str, name: str) -> set[EntryPoint]:
    return {entry for entry in entry_points(group=group) if entry.name.lower() == name}


def _load(group: str, name: str) -> Any:
    """What the entry point of this lower-case name refers to, or None."""
    entries = _entries(group, name)
    if not entries:
        _entries.cache_clear()  # it may be installed before the next call
        return None
    entry, *others = entries
    if others:
        raise ValueError(f"{name!r} is the name of both {entry.value} and {others[0].value}")
    _check_not_shadowed(entry)
    return entry.load()


def _check_not_shadowed(entry: EntryPoint) -> None:
    """Users often have an `objectives.py`. Say so, without running it."""
    package, *inner = entry.module.split(".")
    spec = find_spec(package) if inner and package != __package__ else None
    if spec is None or spec.origin is None:
        return
    if not PathFinder.find_spec(inner[0], spec.submodule_search_locations or []):
        raise ValueError(
            f"cannot look up {entry.name!r}: {spec.origin} shadows the installed package "
            f"{package!r}. Rename yours, or run from another folder."
        )
