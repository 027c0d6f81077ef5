"""The interface that every algorithm implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from swarmkit._core import checks
from swarmkit._core.arrays import Bools, Floats, Ints

State = TypeVar("State")

MAX_POPULATION = 10_000_000
MAX_CELLS = 500_000_000  # numbers in one array, which then takes 4 GB


def check_population(optimizer: object, batch: int, dim: int) -> None:
    """Refuse a population, or a batch, that is past the limits."""
    wanted = getattr(optimizer, "population", None)
    size = max(batch, wanted) if isinstance(wanted, int) else batch
    checks.within_limit("points in a population or a batch", size, MAX_POPULATION)
    checks.within_limit("numbers in a population (points x variables)", size * dim, MAX_CELLS)


@dataclass(frozen=True)
class Problem:
    """What an algorithm may know before it starts. The arrays are read-only.

    Attributes:
        dim: The number of variables.
        budget: The planned evaluations. A schedule should end there.
        levels: How many values each variable takes, 0 if it is continuous. Value k of n owns
            the stretch from k/n to (k + 1)/n of the unit interval.
        unordered: Which variables are choices, whose neighbouring values have nothing in common.
        lower: The lower bounds, in the user's units; with `user_coordinates`, those of a point.
        upper: The upper bounds, likewise.
        starts: Starting points, as `ask` gives them. The driver evaluates them in place of
            the first points asked for, so an algorithm may ignore them.
        batch: How many points `ask` should give at least, to keep the workers busy.
        noisy: Whether one point can give different costs.
        tolerance: How closely an equality must be met.
        log: Which variables are on a log scale.
        orders: For each permutation, its first axis and the one past its last. Those are continuous
            keys, one for each item, and the items go in the order of their keys.
        applies: If some variables have a `when`, tells which axes matter at a point.
        goals: How many there are. If several, the costs that are told have a column for each.
    """

    dim: int
    budget: int
    levels: Ints
    unordered: Bools
    lower: Floats
    upper: Floats
    starts: Floats
    batch: int = 1
    noisy: bool = False
    tolerance: float = 1e-4
    log: Bools = field(default_factory=lambda: np.zeros(1, bool))
    orders: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    applies: Callable[[Floats], Bools] | None = None
    goals: int = 1

    @property
    def counts(self) -> Ints:
        """As `levels`, but 1 for a continuous variable that is fixed."""
        return np.where(self.lower == self.upper, 1, self.levels)

    @property
    def is_key(self) -> Bools:
        """Which axes belong to a permutation."""
        is_key = np.zeros(self.dim, bool)
        for start, stop in self.orders:
            is_key[start:stop] = True
        return is_key


@dataclass(slots=True)
class Scored:
    """Some evaluated points, as `Optimizer.learn` gets them. The scores are as in `tell`.

    Iterating gives each point's row, the point, its cost and its violation.

    Attributes:
        ask: Which call of `ask` gave them, counted from 1; or -1 if none did.
        rows: Their places in what that call returned. Others take the places in turn.
        details: For each point, its `constraints`, `equalities` and `residuals`, if any has them.
    """

    ask: int
    rows: Ints
    points: Floats
    costs: Floats
    violations: Floats
    details: Sequence[Any] | None = None

    def __iter__(self) -> Iterator[tuple[int, Floats, float, float]]:
        scores = self.costs.tolist(), self.violations.tolist()
        return zip(self.rows.tolist(), self.points, *scores, strict=True)

    def part(self, places: Ints) -> "Scored":
        """A copy of some of the points."""
        arrays = (array[places] for array in (self.rows, self.points, self.costs, self.violations))
        details = self.details and [self.details[place] for place in places]
        return Scored(self.ask, *arrays, details)  # type: ignore[arg-type, call-arg]

    def copy(self) -> "Scored":
        """A copy of all. The driver may reuse the arrays."""
        return self.part(np.arange(len(self.rows)))


def joined(parts: Sequence[Scored]) -> tuple[Floats, Floats, Floats]:
    """All their points, costs and violations."""
    points, costs, violations = zip(
        *((s.points, s.costs, s.violations) for s in parts), strict=True
    )
    return np.concatenate(points), np.concatenate(costs), np.concatenate(violations)


class Optimizer(BaseModel, ABC, Generic[State]):
    """An algorithm: its frozen settings, and three methods that propose points and learn.

    All that changes during a run lives in the state, so one optimizer serves many runs at once.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    # If so, `learn` gets whole batches too, with their outputs.
    reads_details: ClassVar[bool] = False
    takes_goals: ClassVar[bool] = False  # several at once
    # If so, its points lie between `problem.lower` and `problem.upper`, not in the unit cube.
    user_coordinates: ClassVar[bool] = False

    def __class_getitem__(cls, state: Any) -> Any:
        # The state's type is for checkers. pydantic would make a class that workers cannot import.
        return cls

    @abstractmethod
    def start(self, problem: Problem, seed: int) -> State:
        """Return the state of a new run. All of its randomness must come from `seed`."""

    @abstractmethod
    def ask(self, state: State) -> Floats:
        """Return one or more points in the unit cube, as an (n, dim) array, which may be reused."""

    @abstractmethod
    def tell(self, state: State, points: Floats, costs: Floats, violations: Floats) -> None:
        """Update `state` in place from the points that were really evaluated.

        They are those of the last `ask`, in order, except that starting points replace the first
        ones of a run, and that unseen points replace repeats.
        Costs are minimised, never NaN and perhaps +inf. A violation is 0 where all constraints are
        met, and +inf where the evaluation failed. The batch that ends the run is not told.
        """

    def learn(self, state: State, scored: Scored) -> None:
        """Optional: update `state` from any of the points asked for, in any order.

        An optimizer that has it may be asked again while earlier points are still out.
        """
        raise NotImplementedError

    def recommend(self, state: State) -> Floats | None:
        """Optional: under noise, the point that it believes best, evaluated or not."""
        return None

    def remark(self, state: State) -> str:
        """Optional: how the run ended, for the result's message."""
        return ""


class _Steps(Protocol):
    def ask(self) -> Floats: ...
    def tell(self, points: Floats, costs: Floats, violations: Floats, /) -> None: ...
    def learn(self, scored: Scored, /) -> None: ...


Stepping = TypeVar("Stepping", bound=_Steps)


class Delegating(Optimizer[Stepping]):
    """An optimizer whose state takes the steps itself."""

    def ask(self, state: Stepping) -> Floats:
        """The state's next points."""
        return state.ask()

    def tell(self, state: Stepping, points: Floats, costs: Floats, violations: Floats) -> None:
        """Give it the scores of the last `ask`."""
        state.tell(points, costs, violations)

    def learn(self, state: Stepping, scored: Scored) -> None:
        """Give it any scores, as they come."""
        state.learn(scored)


def takes_any_order(optimizer: Optimizer[Any]) -> bool:
    """Whether it has a `learn`, and no subclass has changed `ask` or `tell` since."""
    latest = next(
        kind for kind in type(optimizer).__mro__ if {"ask", "tell", "learn"} & vars(kind).keys()
    )
    return "learn" in vars(latest) and latest is not Optimizer
