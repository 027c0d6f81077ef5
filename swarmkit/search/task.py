"""The user's function and constraints as one thing that scores points, here or in a worker."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Number
from time import perf_counter
from typing import Any, Literal

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit.objective import Outcome
from swarmkit.search.constraints import TOLERANCE, Constraint, as_array, limits_at, listed
from swarmkit.search.trials import NO_DETAILS, Details, Reading, Trials, signature
from swarmkit.space.variables import columns

_FLOAT = np.dtype(float)


Returns = Literal["cost", "residuals", "goals"]


@dataclass(frozen=True)
class Returning:
    """Marks a function as one that returns an array, of `count` numbers if that is known."""

    function: Callable[..., Any]
    returns: Returns
    count: int | None = None

    def __call__(self, x: Any) -> Any:
        """The array."""
        return self.function(x)


@dataclass
class Task:
    """Scores arguments, which are the rows of an array or a list of dicts.

    Attributes:
        tolerance: How closely an equality must be met.
        returns: What the function does. The cost of residuals is their sum of squares.
        example: An argument as the function gets it, if it is an array; or else the variables.
    """

    function: Callable[[Any], Any]
    constraints: Sequence[Constraint] = ()
    vectorized: bool = False
    tolerance: float = TOLERANCE
    returns: Returns = "cost"
    example: Any = (0.0,)
    _takes_rows: bool = False

    def __call__(self, arguments: Any) -> list[Reading]:
        """The reading of each argument, with the seconds that it took."""
        start = perf_counter()
        if self.vectorized:
            self.fill(arguments, trials := Trials(np.empty((len(arguments), 0))))
            readings = [*map(trials.get, range(len(arguments)))]
        else:
            readings = [self._score(x) for x in arguments]
        seconds = (perf_counter() - start) / len(readings)
        return [
            (cost, missed, Details(*rest[:4], seconds, "", rest.goals))
            for cost, missed, rest in readings
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_takes_rows"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """On arrival in a worker, compile an `@njit` function, which no timeout should pay for."""
        vars(self).update(state)
        if hasattr(function := state["function"], "py_func"):
            import numba

            with suppress(Exception):  # the first call meets the same error, and reports it
                argument = np.array([self.example] * 2 if self.vectorized else self.example)
                function.compile((numba.typeof(argument),))  # type: ignore[no-untyped-call]

    def fill(self, arguments: Any, trials: Trials, deadline: float = math.inf) -> None:
        """Write each score as soon as it is known, until the deadline passes."""
        if self._takes_rows and type(arguments) is np.ndarray and not self.constraints:
            return self.read_many(self.function(arguments), trials)  # the usual way for a batch
        if self.vectorized:
            return self._fill_at_once(arguments, trials)
        trials.open()
        function, timed = self.function, deadline < math.inf
        is_plain = self.returns == "cost" and not self.constraints
        cost_of, violation_of = trials.costs.data, trials.violations.data  # faster than the arrays
        for row, x in enumerate(arguments):
            if not is_plain:
                trials.put(row, self._score(x))
            elif isinstance(cost := function(x), float):
                cost_of[row], violation_of[row] = cost, 0.0  # type: ignore[call-overload]
            else:
                trials.put(row, self.read(cost))
            if timed and perf_counter() > deadline:
                break
        return None

    def _score(self, x: Any) -> Reading:
        limits = limits_at(self.constraints, x) if self.constraints else NO_DETAILS
        return self.read(self.function(x), limits)

    def _fill_at_once(self, arguments: Any, trials: Trials) -> None:
        size = len(arguments)
        if not self._takes_rows and size > 1 and getattr(arguments, "shape", ()) == (size, size):
            # On a square array, a function that takes points as columns would seem to work.
            readings = self(arguments[:1]) + self(arguments[1:])
            return _put_all(trials, readings)
        limits = [limits_at(self.constraints, x) for x in arguments] if self.constraints else None
        if isinstance(arguments, list):
            arguments = columns(arguments, self.example)
        self.read_many(self.function(arguments), trials, limits)
        self._takes_rows = True
        return None

    def read(self, result: Any, limits: Details = NO_DETAILS) -> Reading:
        """The reading of what the function returned for one point."""
        if isinstance(result, Outcome):
            constraints = [*limits.constraints, *listed(result.constraints)]
            equalities = [*limits.equalities, *listed(result.equalities)]
            result, limits = result.cost, Details(constraints, equalities, (), result.info)
        if self.returns == "goals":
            goals = _goals(result)
            result, limits = signature(np.array(goals)), limits._replace(goals=goals)
        elif self.returns == "residuals":
            residuals = _numbers("residuals", result)
            with np.errstate(over="ignore"):
                result = float(np.square(residuals).sum())
            limits = limits._replace(residuals=residuals)
        if limits is NO_DETAILS:
            return _cost(result), 0.0, limits
        missed = sum([value for value in limits.constraints if not value <= 0], 0.0)
        missed += sum([max(abs(value) - self.tolerance, 0.0) for value in limits.equalities])
        return _cost(result), math.inf if math.isnan(missed) else missed, limits

    def read_many(self, results: Any, trials: Trials, limits: list[Details] | None = None) -> None:
        """Score all trials, from a result for each or from one `Outcome` of arrays."""
        size, is_plain = len(trials.values), self.returns == "cost" and not limits
        if self.returns == "goals":
            results = _by_row(results, size)
            if type(results) is np.ndarray and results.ndim == 2 and not limits:
                trials.goals, (trials.costs, trials.violations) = results, np.zeros((2, size))
                return
        if is_plain and (costs := _plain_costs(results, size)) is not None:
            trials.costs, trials.violations = costs, np.zeros(size)
            return
        if not isinstance(results, Outcome):
            rows = _rows(results, size)
        elif is_plain and (costs := _plain_costs(results.cost, size)) is not None:
            trials.costs, trials.details = costs, (stack := _Stack(results, size))
            trials.violations = stack.violations(self.tolerance)
            return
        else:
            parts = zip(_rows(results.cost, size), _Stack(results, size), strict=True)
            rows = [Outcome(cost, *each[:2], each.info) for cost, each in parts]
        _put_all(trials, [*map(self.read, rows, limits or [NO_DETAILS] * size)])


def _put_all(trials: Trials, readings: list[Reading]) -> None:
    costs, violations, details = zip(*readings, strict=True)
    trials.details = [*details] if any(each is not NO_DETAILS for each in details) else None
    trials.costs, trials.violations = np.array(costs), np.array(violations)


def _plain_costs(results: Any, size: int) -> Floats | None:
    """A new array of costs, if the results are just numbers."""
    if type(results) is np.ndarray and results.dtype is _FLOAT and results.shape == (size,):
        return results.copy()
    if type(results) is list and len(results) == size:
        return np.array(results) if all(isinstance(row, float) for row in results) else None
    array = as_array(results) if hasattr(results, "__array__") else np.empty(0)
    is_plain = array.shape in ((size,), (size, 1)) and array.dtype.kind in "fiub"
    return array.astype(float).ravel() if is_plain else None


def _rows(results: Any, size: int) -> list[Any]:
    rows = [*results] if np.iterable(results) else [results]
    if len(rows) != size:
        raise ValueError(
            f"expected a value for each of {size} points, but got {len(rows)}. A vectorized "
            "function gets the points as rows: if it takes them as columns, give it x.T"
        )
    return rows


class _Stack:
    """The `Details` of each row of an `Outcome` of arrays, made only when they are asked for."""

    def __init__(self, outcome: Outcome, size: int) -> None:
        self._below = _block(outcome.constraints, size)
        self._exact = _block(outcome.equalities, size)
        self._facts = {
            name: _rows(value, size) if np.ndim(value) else [value] * size
            for name, value in (outcome.info or {}).items()
        }

    def __len__(self) -> int:
        return len(self._below)

    def __getitem__(self, row: int) -> Details:
        info = {name: values[row] for name, values in self._facts.items()} or None
        return Details(self._below[row].tolist(), self._exact[row].tolist(), (), info)

    def __iter__(self) -> Iterator[Details]:
        return map(self.__getitem__, range(len(self)))

    def violations(self, tolerance: float) -> Floats:
        """Each row's, summed in the order of a single point's."""
        missed = np.zeros((2, len(self)))
        for total, block in zip(missed, (self._below, abs(self._exact) - tolerance), strict=True):
            if block.size:
                total += np.maximum(block, 0.0).cumsum(axis=1)[:, -1]
        violations: Floats = np.fmin(missed[0] + missed[1], math.inf)  # NaN becomes infinite
        return violations


def _block(given: Any, size: int) -> Floats:
    """A batch's constraints as (n, m), from such an array or a list of m arrays of n."""
    blocks = [np.empty((size, 0))]
    for block in given if isinstance(given, list | tuple) else [given]:
        if np.shape(block)[:1] != (size,):
            raise ValueError(
                f"the constraints of {size} points are an array with {size} rows, or a list of "
                f"such arrays; found the shape {np.shape(block)}"
            )
        is_usual = type(block) is np.ndarray and block.dtype is _FLOAT
        blocks.append(np.reshape(block if is_usual else listed(block), (size, -1)))
    return np.hstack(blocks)


def _cost(result: Any) -> float:
    if isinstance(result, float | int):
        return float(result)
    hint = ""
    if hasattr(result, "item") or isinstance(result, list | tuple | Number):
        array = as_array(result)
        if array.size == 1 and (array.dtype.kind in "fiub" or _is_real_object(array.item())):
            return float(array.item())
        if array.size > 1:
            hint = ". For residuals, call sk.least_squares, and for several goals sk.pareto"
    raise TypeError(f"an objective must return one real number or an Outcome, not {result!r}{hint}")


def _numbers(name: str, result: Any) -> Floats:
    array = as_array(result)
    if array.dtype.kind not in "fiub" or not array.size:
        raise TypeError(f"{name} must be one or more real numbers, not {result!r}")
    return array.astype(float).ravel()


def _goals(result: Any) -> list[float]:
    """None, from a failure that returned one NaN or infinity for them all."""
    if type(result) is tuple and all(isinstance(goal, float) for goal in result):
        return [*map(float, result)]
    goals: list[float] = _numbers("the goals", result).tolist()
    return [] if len(goals) == 1 and not math.isfinite(goals[0]) else goals


def _by_row(results: Any, size: int) -> Any:
    """A batch's goals as a new (n, goals) array where they are one; a tuple holds columns."""
    if isinstance(results, Outcome):
        return replace(results, cost=_by_row(results.cost, size))
    if type(results) is list and len(results) != size:
        raise ValueError(
            f"expected a row of goals for each of {size} points, but got a list of {len(results)}. "
            "To give an array for each goal, make it a tuple"
        )
    if type(results) is tuple and all(np.shape(goal) == (size,) for goal in results):
        results = np.transpose(results)
    is_array = (
        getattr(results, "ndim", 0) == 2 and (array := as_array(results)).dtype.kind in "fiub"
    )
    if is_array and len(array) != size:
        raise ValueError(
            f"the goals of {size} points need {size} rows, not the shape {array.shape}"
        )
    return np.array(array, float, order="C") if is_array else results


def _is_real_object(value: Any) -> bool:
    """Such as a Decimal or a Fraction."""
    return isinstance(value, Number) and not isinstance(value, complex)
