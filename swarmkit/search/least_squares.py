"""`least_squares`: a global fit from residuals and a box."""

from collections.abc import Callable
from typing import Any

from swarmkit.optimizers.base import Optimizer
from swarmkit.search.minimize import minimize
from swarmkit.search.result import Result
from swarmkit.search.task import Returning


def least_squares(
    residuals: Callable[..., Any],
    space: Any = None,
    optimizer: str | Optimizer[Any] = "auto",
    **options: Any,
) -> Result:
    """Find the point where the sum of squared residuals is least. It takes `minimize`'s keywords.

    The result's `fun` is that sum. Its `covariance` and `x_stderr` are those of SciPy's
    `curve_fit`, and its message names any variable that is on a bound or is not determined.

    Args:
        residuals: Takes a point and returns an array, such as the model less the data, or an
            `Outcome` with that array as its cost. To weight them, divide each by its error.
    """
    if not callable(residuals):
        raise TypeError(f"the residuals must come from a function, not {residuals!r}")
    if options.get("maximize"):
        raise ValueError("least_squares only minimises")
    return minimize(Returning(residuals, "residuals"), space, optimizer, **options)
