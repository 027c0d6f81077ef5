"""From what a user gives to labelled optimizers: one for each value of a setting that is swept."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial, update_wrapper
from itertools import product
from math import prod
from typing import Any, NamedTuple

from pydantic import ValidationError

from swarmkit import registry
from swarmkit._core import checks
from swarmkit.optimizers.base import Optimizer
from swarmkit.optimizers.external import External
from swarmkit.study.entries import Entry, distinct, explain, labelled, with_settings
from swarmkit.study.user_file import UserFiles

MAX_SWEPT = 1000


class Swept(NamedTuple):
    """An optimizer's place in the sweep of one setting. A `line` holds those that differ in it."""

    setting: str
    line: str
    value: Any
    optimizer: str


def optimizers_of(given: Any, files: UserFiles) -> tuple[dict[str, Optimizer[Any]], list[Swept]]:
    """The optimizers by label, and the sweeps among them."""
    pairs, sweeps = [], []
    for label, item in labelled(given):
        if isinstance(item, Entry):
            for name, optimizer, swept in _variants(item, label or item.label, files):
                pairs.append((name, optimizer))
                sweeps += swept
        else:
            optimizer = registry.optimizer(item)
            pairs.append((label or _own_label(optimizer), optimizer))
    return distinct(pairs, "optimizer"), sweeps


def _own_label(optimizer: Optimizer[Any]) -> str:
    if isinstance(optimizer, External):
        return optimizer.name
    return with_settings(type(optimizer).__name__, optimizer.model_dump(exclude_defaults=True))


def _variants(
    item: Entry, label: str, files: UserFiles
) -> Iterator[tuple[str, Optimizer[Any], list[Swept]]]:
    make = _maker(files.find(item.use) or registry.optimizer(item.use), item.use)
    swept = _swept(make, item.settings)
    checks.within_limit("optimizers in a sweep", prod(map(len, swept.values())), MAX_SWEPT)
    is_plain = label == with_settings(item.use, item.settings)
    stem, fixed = (item.use, item.settings) if is_plain else (label, {})
    for values in product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        try:
            optimizer = make(**item.settings | chosen)
        except ValidationError as error:
            raise ValueError(f"{item.use}: {explain(error)}") from None
        shown = fixed | chosen
        name, places = with_settings(stem, shown), []
        for setting, value in chosen.items():
            others = {key: each for key, each in shown.items() if key != setting}
            places.append(Swept(setting, with_settings(stem, others), value, name))
        yield name, optimizer, places


def _swept(make: Callable[..., Optimizer[Any]], settings: dict[str, Any]) -> dict[str, list[Any]]:
    """The settings that are given a list, but take none."""
    lists = {key: value for key, value in settings.items() if isinstance(value, list) and value}
    try:
        return lists if isinstance(make(**settings), External) else {}
    except ValidationError as error:
        refused = {part for found in error.errors() for part in found["loc"][:1]}
        return {key: values for key, values in lists.items() if key in refused}


def _maker(found: Any, use: str) -> Callable[..., Optimizer[Any]]:
    """What makes the optimizer from an entry's settings."""
    if isinstance(found, type) and issubclass(found, Optimizer):
        return found
    if isinstance(found, External) or (callable(found) and not isinstance(found, type)):
        return partial(_external, found.solve if isinstance(found, External) else found, use)
    optimizer = registry.optimizer(found)
    chosen = {name: getattr(optimizer, name) for name in optimizer.model_fields_set}
    return partial(type(optimizer), **chosen)


def _external(solve: Callable[..., Any], use: str, /, **settings: Any) -> External:
    try:
        inspect.signature(solve).bind("f", "bounds", "budget", "seed", **settings)
    except TypeError as error:
        raise ValueError(
            f"{use} is no Optimizer, so it is called as solve(f, bounds, budget, seed): {error}"
        ) from None
    return External(update_wrapper(partial(solve, **settings), solve) if settings else solve)
