"""A function to minimise, with what a search or a study needs to know about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

import numpy as np

from swarmkit.space.variables import Choice, Float, Variable, columns


@dataclass(frozen=True)
class Outcome:
    """What an objective returns when one simulation gives both the cost and the constraints.

    Attributes:
        cost: The objective's value; for `least_squares` the residuals, and for `pareto` the goals.
        constraints: Each is met when its value is at most 0.
        equalities: Each is met when its value is within `equality_tolerance` of 0.
        info: Any other findings by name, which the result, its trials and the journal keep.
    """

    cost: Any
    constraints: Any = ()
    equalities: Any = ()
    info: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.info is not None and not isinstance(self.info, Mapping):
            raise TypeError(f"an Outcome's info is a dict, not {self.info!r}")


@dataclass(frozen=True)
class Score:
    """What a report shows in place of an objective's cost. Higher is better.

    Attributes:
        name: A word for it, such as "fitness".
        meaning: What it is, such as "cross-validated accuracy".
        of_cost: Turns an array of costs into scores.
        holdout: What the objective's `holdout` gives.
        variable: The name of the objective's only variable, if its values are worth showing.
    """

    name: str
    meaning: str
    of_cost: Callable[[Any], Any]
    holdout: str = "holdout"
    variable: str = ""


class Cache(Protocol):
    """The costs that an objective of one variable has computed, by that variable's value."""

    def known(self) -> dict[float, float]:
        """All so far."""

    def remember(self, costs: Mapping[float, float]) -> None:
        """Take over what another copy's `known` gave."""


@dataclass(frozen=True, eq=False)
class Objective:
    """A cost function that carries its own space, so `minimize` and `compare` need nothing else.

    Attributes:
        function: The cost of one point or, if `vectorized`, of each row of an array.
        space: Bounds or a dict of variables, as `minimize` takes them.
        name: The label in tables and plots; by default the function's name.
        vectorized: Whether `function` takes (n, d) points and returns (n,) costs.
        constraints: As `minimize` takes them.
        holdout: A score of one point on data that the search never sees; higher is better.
        optimum: The least cost, or the best known one.
        canonical: The point that `function` really uses for a given one, if it rounds.
        facts: Plain values that describe this instance in a report.
        goals: How many costs it returns. Several make it one for `pareto`.
        goal_names: Their labels in a report.
        noisy: Whether one point can give different costs. If None, a search finds out.
        score: How a study's report shows the cost.
        cache: Through it, a study's runs on this instance share what they have computed.
    """

    function: Callable[[Any], Any]
    space: Any
    name: str = ""
    _: KW_ONLY
    vectorized: bool = False
    constraints: Sequence[Any] = ()
    holdout: Callable[[Any], float] | None = None
    optimum: float | None = None
    canonical: Callable[[Any], Any] | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    goals: int = 1
    goal_names: Sequence[str] = ()
    noisy: bool | None = None
    score: Score | None = None
    cache: Cache | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"an objective's function must be callable, not {self.function!r}")
        if not self.name:
            object.__setattr__(self, "name", getattr(self.function, "__name__", "objective"))

    def __call__(self, x: Any) -> Any:
        """The cost of one point, or its `Outcome`."""
        whole = self.space if isinstance(self.space, Variable) else Float(0, 1, shape=1)
        point: Any = x if isinstance(x, Mapping) else np.array(x, whole.dtype, ndmin=1)
        if not self.vectorized or np.ndim(point) > len(whole.layout):
            return self.function(point)
        if isinstance(x, Mapping):
            variables = {name: Choice([value]) for name, value in x.items()}
            variables |= {name: v for name, v in self.space.items() if isinstance(v, Variable)}
            result = self.function(columns([x], variables))
        else:
            result = self.function(point[None])
        if isinstance(result, Outcome):
            limits = np.ravel(result.constraints), np.ravel(result.equalities)
            return Outcome(self._of_one(result.cost), *limits, result.info)
        return self._of_one(result)

    def _of_one(self, costs: Any) -> Any:
        return np.ravel(costs) if self.goals > 1 else float(np.ravel(costs).item())
