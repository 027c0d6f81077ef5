"""From what a user gives to labelled objectives, made afresh for each repeat."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from swarmkit import registry
from swarmkit.objective import Objective
from swarmkit.study.entries import Entry, distinct, labelled
from swarmkit.study.user_file import UserFiles
from swarmkit.tables import bundled
from swarmkit.tables.layout import Layout


@dataclass(frozen=True)
class Source:
    """An objective that is the same in every repeat, or a factory with its arguments."""

    make: Objective | Callable[..., Objective]
    arguments: tuple[Any, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    registered: bool = False

    def instance(self, seed: int) -> Objective:
        """The objective of one repeat. A `seed` among the settings fixes it for all repeats."""
        if isinstance(self.make, Objective):
            return self.make
        made = self.make(*self.arguments, **{"seed": seed, **self.settings})
        if not isinstance(made, Objective):
            raise TypeError(f"a function that takes `seed` must return an Objective, not {made!r}")
        return made


def objective_sources(given: Any, files: UserFiles) -> dict[str, Source]:
    """The objectives by label; a suite gives one for each member."""
    pairs = []
    for label, item in labelled(given):
        if isinstance(item, Entry):
            label, source = label or item.label, _named_source(item, files)
        else:
            label = label or getattr(item, "name", None) or getattr(item, "__name__", "objective")
            source = _own_source(item, str(label), {})
        pairs += _members(str(label), source)
    return distinct(pairs, "objective")


def reads_table(use: str) -> bool:
    """Whether this is the RVM objective of a user's table, not of a bundled set."""
    name, argument = _name_and_argument(use)
    return name.lower() == "rvm" and argument not in ("", *bundled.NAMES)


def _name_and_argument(use: str) -> tuple[str, str]:
    """Split at the first colon. The path of a table stands for `rvm:PATH`."""
    name, _, argument = use.partition(":")
    is_named = ".py:" in use or name.lower() in map(str.lower, registry.objective_names())
    if not is_named and (Path(use).suffix or Path(use).is_file()):
        return "rvm", use
    return name, argument


def _named_source(item: Entry, files: UserFiles) -> Source:
    if (found := files.find(item.use)) is not None:
        return _own_source(found, item.use, item.settings)
    name, argument = _name_and_argument(item.use)
    settings = item.settings
    if name.lower() == "rvm":
        settings = _for_the_reader(settings)
    arguments = [int(argument) if argument.isdecimal() else argument] if argument else []
    source = Source(registry.objective_factory(name), (*arguments,), settings, registered=True)
    return _checked(source, item.use)


def _for_the_reader(settings: dict[str, Any]) -> dict[str, Any]:
    """A table's settings as `load_dataset` takes them. In an entry, `use` means something else."""
    if isinstance(settings.get("layout"), dict):
        settings["layout"] = Layout(**settings["layout"])
    return {"use" if name == "features" else name: value for name, value in settings.items()}


def _own_source(thing: Any, name: str, settings: dict[str, Any]) -> Source:
    if not callable(thing):
        raise TypeError(f"an objective is a name, a function or an Objective, not {thing!r}")
    if not isinstance(thing, Objective):
        bounds = settings.pop("bounds", getattr(thing, "bounds", None))
        if bounds is None and _is_factory(thing, settings):
            return _checked(Source(thing, (), settings), name)
        if bounds is None:
            short = name.rpartition(":")[2]
            raise ValueError(
                f"{name} has no bounds: add a line such as `{short}.bounds = [(-5, 5)] * 10` "
                f"below it, or wrap it as `swarmkit.Objective({short}, bounds)`"
            )
        vectorized = settings.pop("vectorized", getattr(thing, "vectorized", False))
        constraints = getattr(thing, "constraints", ())
        thing = Objective(thing, bounds, vectorized=vectorized, constraints=constraints)
    if settings:
        raise ValueError(f"{name} takes no setting {next(iter(settings))!r}")
    return Source(thing)


def _is_factory(function: Callable[..., Any], settings: Mapping[str, Any]) -> bool:
    """Whether it takes `seed`, and no point."""
    parameters = inspect.signature(function).parameters
    needed = [
        name for name, parameter in parameters.items() if parameter.default is parameter.empty
    ]
    return "seed" in parameters and set(needed[:1]) <= {"seed", *settings}


def _checked(source: Source, name: str) -> Source:
    signature = inspect.signature(source.make)
    try:
        signature.bind(*source.arguments, **{"seed": 0, **source.settings})
    except TypeError as error:
        raise ValueError(f"{name} takes {', '.join(signature.parameters)}: {error}") from None
    return source


def _members(label: str, source: Source) -> list[tuple[str, Source]]:
    """A factory's `suite` gives the settings of each member, unless the user has picked one."""
    suite = getattr(source.make, "suite", {})
    if not suite or any(set(settings) & set(source.settings) for settings in suite.values()):
        return [(label, source)]
    return [
        (f"{label}/{member}", replace(source, settings={**source.settings, **settings}))
        for member, settings in suite.items()
    ]
