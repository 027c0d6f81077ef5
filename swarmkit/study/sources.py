"""From what a user gives to labelled optimizers, and to objectives made afresh for each repeat."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from swarmkit import registry
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer
from swarmkit.study.entries import Entry, entry, explain, with_settings
from swarmkit.study.user_file import UserFiles
from swarmkit.tables import bundled
from swarmkit.tables.layout import Layout

Thing = TypeVar("Thing")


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
    for label, item in _labelled(given):
        if isinstance(item, Entry):
            label, source = label or item.label, _named_source(item, files)
        else:
            label = label or getattr(item, "name", None) or getattr(item, "__name__", "objective")
            source = _own_source(item, str(label), {})
        pairs += _members(str(label), source)
    return _distinct(pairs, "objective")


def optimizers_of(given: Any, files: UserFiles) -> dict[str, Optimizer[Any]]:
    """The optimizers by label."""
    pairs = []
    for label, item in _labelled(given):
        if isinstance(item, Entry):
            pairs.append((label or item.label, _named_optimizer(item, files)))
        else:
            optimizer = registry.optimizer(item)
            settings = optimizer.model_dump(exclude_defaults=True)
            pairs.append((label or with_settings(type(optimizer).__name__, settings), optimizer))
    return _distinct(pairs, "optimizer")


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


def _labelled(given: Any) -> Iterator[tuple[str, Any]]:
    """Each item of one, a list or a dict, with its key if it has one. Text becomes an `Entry`."""
    if isinstance(given, str | Path | Entry | Optimizer) or not isinstance(given, Iterable):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else (("", item) for item in given)
    for label, item in pairs:
        item = Entry(use=str(item)) if isinstance(item, Path) else item
        yield str(label), entry(item) if isinstance(item, str) else item


def _distinct(pairs: list[tuple[str, Thing]], kind: str) -> dict[str, Thing]:
    labels = [label for label, _ in pairs]
    if not labels:
        raise ValueError(f"a study needs at least one {kind}")
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(
            f"two {kind}s are called {twice[0]!r}; label them, as in LABEL=name or with a dict"
        )
    return dict(pairs)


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


def _named_optimizer(item: Entry, files: UserFiles) -> Optimizer[Any]:
    found: Any = files.find(item.use) or registry.optimizer(item.use)
    try:
        if isinstance(found, type) and issubclass(found, Optimizer):
            return found(**item.settings)
        optimizer = registry.optimizer(cast(Any, found))
        chosen = {name: getattr(optimizer, name) for name in optimizer.model_fields_set}
        return type(optimizer)(**chosen | item.settings)
    except ValidationError as error:
        raise ValueError(f"{item.use}: {explain(error)}") from None
