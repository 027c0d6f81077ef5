"""scikit-learn's `param_distributions` as a search space."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from swarmkit.space.conditions import conditions_of
from swarmkit.space.variables import Choice, Float, Int, Variable

_EDGE = 1e-6  # of probability, kept from each end, where a quantile may be infinite


class Distributions:
    """One dict of parameters or a list of them, among which the search then also chooses.

    Attributes:
        space: The variables to search.
    """

    def __init__(self, given: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        self._grids = [given] if isinstance(given, Mapping) else [*given]
        if not self._grids or not all(isinstance(grid, Mapping) for grid in self._grids):
            raise TypeError(f"param_distributions is a dict or a list of dicts, not {given!r}")
        self.space: dict[Any, Variable] = {}
        self._readers: dict[Any, Callable[[Any], Any]] = {}
        for index, grid in enumerate(self._grids):
            for name, values in grid.items():
                self.space[index, name], self._readers[index, name] = _variable(name, values)
            for name in grid:
                self._carry_condition(index, name)
        if len(self._grids) > 1 or not self.space:
            self.space["grid"] = Choice(range(len(self._grids)))

    def _carry_condition(self, index: int, name: str) -> None:
        """Say a parameter's `when` in the terms of the space, where a list's value is its place."""
        grid, when = self._grids[index], getattr(self._grids[index][name], "when", None)
        if when is None:
            return
        shown = {key: self._shown(index, key) for key in grid}
        needs = conditions_of(shown | {name: replace(shown[name], when=when)})[name]
        when = {(index, parent): sorted(allowed) for parent, allowed in needs.items()}
        self.space[index, name] = replace(self.space[index, name], when=when)

    def _shown(self, index: int, name: str) -> Variable:
        """A variable with the parameter's own values."""
        given, variable = self._grids[index][name], self.space[index, name]
        if isinstance(given, Variable):
            return given
        if hasattr(given, "rvs"):
            return Float(0, 1)
        return Choice(map(self._readers[index, name], range(int(variable.count))))

    def candidate(self, point: Mapping[Any, Any]) -> tuple[Any, dict[str, Any]]:
        """A key that equal candidates share, and the parameters, for a point of the space."""
        index = point.get("grid", 0)
        parameters, key = {}, list[Any]([index])
        for name in (name for name in self._grids[index] if (index, name) in point):
            value = parameters[name] = self._readers[index, name](point[index, name])
            own = (
                (type(value), value)
                if isinstance(value, Real)
                else np.ravel(point[index, name]).tobytes()
            )
            key.append((name, own))
        return tuple(key), parameters


def _variable(name: str, values: Any) -> tuple[Variable, Callable[[Any], Any]]:
    """The variable to search, and the function from its value to the parameter's."""
    if isinstance(values, Variable) and not isinstance(values, Choice):
        return replace(values, when=None), lambda value: value
    if hasattr(values, "ppf"):
        table = getattr(getattr(values, "dist", values), "xk", ())  # of `rv_discrete(values=...)`
        kind = int if hasattr(values, "pmf") and not np.any(np.mod(table, 1)) else float
        return Float(_EDGE, 1 - _EDGE), lambda share: kind(values.ppf(share))
    if hasattr(values, "rvs"):
        return Int(0, 2**31 - 1), lambda seed: values.rvs(random_state=np.random.RandomState(seed))
    if isinstance(values, tuple) and len(values) == 2 and all(map(_is_number, values)):
        kind = int if all(isinstance(value, Integral) for value in values) else float
        warnings.warn(
            f"parameter {name!r} takes only the two values {values}, as in scikit-learn. For the "
            f"range between them, give sk.{kind.__name__.title()}{values}; for the two, a list.",
            stacklevel=6,
        )
    try:
        options = (values if isinstance(values, Choice) else Choice(values)).options
    except (TypeError, ValueError):
        raise ValueError(
            f"parameter {name!r} needs a list of values, a distribution, or a Float, Int or "
            f"Choice, not {values!r}"
        ) from None
    if not isinstance(values, Choice) and all(isinstance(option, Real) for option in options):
        return Int(0, len(options) - 1), sorted(options).__getitem__
    return Choice(range(len(options))), options.__getitem__


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
