"""`when=`: which variables apply at a point, and how many different points that leaves."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from swarmkit.space.variables import Variable

# For a variable's name, the values that each of its ancestors must have.
Conditions = dict[Any, dict[Any, frozenset[float]]]

_MOST_CASES = 10_000


def conditions_of(variables: Mapping[Any, Variable]) -> Conditions:
    """Those of each variable that has any or is named in one, with ancestors first."""
    own = {name: _own(name, variables) for name, each in variables.items() if each.when is not None}
    try:
        order = [*TopologicalSorter(own).static_order()]
    except CycleError as error:
        circle = " on ".join(map(repr, error.args[1][::-1]))
        raise ValueError(f"the variables' `when` depend on each other: {circle}") from None
    conditions: Conditions = {}
    for name in order:
        needs = conditions[name] = dict(own.get(name, {}))
        for parent in own.get(name, ()):
            needs |= {key: needs.get(key, v) & v for key, v in conditions[parent].items()}
        if never := [parent for parent, allowed in needs.items() if not allowed]:
            raise ValueError(f"{name!r} can never apply: no value of {never[0]!r} meets its `when`")
    return conditions


def _own(name: Any, variables: Mapping[Any, Variable]) -> dict[Any, frozenset[float]]:
    when, needs = variables[name].when, {}
    if not isinstance(when, Mapping):
        raise TypeError(f'the `when` of {name!r} is a dict such as {{"kind": "a"}}, not {when!r}')
    for parent, wanted in when.items():
        if (variable := variables.get(parent)) is None:
            raise ValueError(
                f"the `when` of {name!r} names {parent!r}, but the variables are {[*variables]}"
            )
        if variable.layout or not variable.axis.step:
            raise ValueError(
                f"the `when` of {name!r} names {parent!r}, which is not one Choice, Int or Float "
                "with a step"
            )
        label = f"in the `when` of {name!r}, the value of {parent!r}"
        needs[parent] = _allowed(variable, label, wanted)
    return needs


def _allowed(variable: Variable, label: str, wanted: Any) -> frozenset[float]:
    """`wanted` is one value or, failing that, several."""
    try:
        return frozenset(variable.row(label, wanted))
    except (TypeError, ValueError):
        if isinstance(wanted, str) or not isinstance(wanted, Iterable):
            raise
    return frozenset(variable.row(label, each)[0] for each in wanted)


def count_points(variables: Mapping[Any, Variable], conditions: Conditions) -> float:
    """How many points differ in a variable that applies; infinite if too many to tell."""
    free = (each.count for name, each in variables.items() if name not in conditions)
    size = math.prod(map(float, free))
    cases = Counter({frozenset[Any](): 1.0})  # by which of the later variables are off
    for name in conditions:
        children = {child: needs[name] for child, needs in conditions.items() if name in needs}
        named = frozenset[float]().union(*children.values())
        effects = Counter(
            frozenset(child for child, allowed in children.items() if value not in allowed)
            for value in named
        )
        effects[frozenset(children)] += variables[name].count - len(named)  # type: ignore[assignment]
        earlier, cases = cases, Counter()
        for off, count in earlier.items():
            for effect, ways in [(frozenset(), 1)] if name in off else (+effects).items():
                cases[(off | effect) - {name}] += count * ways
        if len(cases) > _MOST_CASES:
            return math.inf
    return size * cases.total()
