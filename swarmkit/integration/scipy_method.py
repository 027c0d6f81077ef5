"""Any optimizer as a `method` of `scipy.optimize.minimize`."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult, OptimizeWarning

from swarmkit import registry
from swarmkit._core import checks
from swarmkit.optimizers.base import Optimizer
from swarmkit.search.driver import default_budget
from swarmkit.search.minimize import minimize
from swarmkit.search.result import Result

# SciPy passes these to every method, and asks that those that it cannot use be ignored.
_DERIVATIVES = "jac", "hess", "hessp"
_SCIPY_NAMES = {"maxfev": "budget", "maxfun": "budget", "disp": "progress", "rng": "seed"}
_STOPS = "maxfev, maxiter, target or max_time"


def scipy_method(
    optimizer: str | Optimizer[Any] = "auto", **defaults: Any
) -> Callable[..., OptimizeResult]:
    """A `method` for `scipy.optimize.minimize`, which then needs finite `bounds`.

    `defaults` and SciPy's `options` are keywords of `swarmkit.minimize`. SciPy's own `maxfev`,
    `maxiter` (generations), `rng` and `disp` work too. Any other, such as `tol`, gets a warning.
    """
    chosen = registry.optimizer(optimizer)

    def method(
        fun: Callable[..., Any],
        x0: Any,
        args: tuple[Any, ...] = (),
        bounds: Any = None,
        callback: Callable[..., Any] | None = None,
        **options: Any,
    ) -> Any:
        options = _renamed(defaults) | _renamed(options)
        monitor = _Monitor(callback, options.pop("maxiter", None))
        space = _space(bounds, len(x0))
        if monitor.maxiter:  # enough for that many generations, which a schedule then spans
            size = getattr(chosen, "population", None) or max(20, 2 * len(x0))
            enough = monitor.maxiter * max(size, options.get("batch", 1))
            options.setdefault("budget", max(enough, default_budget(len(x0))))
        result = minimize(
            fun,
            space,
            chosen,
            args=args,
            x0=np.clip(x0, *space.T),  # as SciPy's bounded methods do
            callback=monitor if callback or monitor.maxiter else None,
            **options,
        )
        converted = _converted(result)
        if result.reason == "callback" and result.nit == monitor.maxiter:
            converted.message = result.message.replace("the callback", "maxiter", 1)
        return converted

    return method


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    """SciPy asks a custom method to accept any option, and its own warn of those that they lack."""
    renamed = {_SCIPY_NAMES.get(name, name): value for name, value in options.items()}
    known = {*inspect.signature(minimize).parameters, "maxiter"}
    if unknown := [name for name in renamed if name not in known and name not in _DERIVATIVES]:
        message = f"Unknown solver options: {', '.join(unknown)}. A search here stops on {_STOPS}."
        warnings.warn(message, OptimizeWarning, stacklevel=4)
    if isinstance(seed := renamed.get("seed"), np.random.Generator | np.random.RandomState):
        renamed["seed"] = int.from_bytes(seed.bytes(4))
    return {name: value for name, value in renamed.items() if name in known and value is not None}


def _space(bounds: Any, dim: int) -> Any:
    if bounds is None:
        raise ValueError("a swarmkit method needs bounds")
    pairs = np.array(np.transpose([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds)
    if pairs.shape not in ((1, 2), (dim, 2)):
        raise ValueError(f"bounds must be {dim} (lower, upper) pairs, one for each value of x0")
    if not np.isfinite(pairs.astype(float)).all():
        raise ValueError("bounds must all be finite, not None or inf")
    return np.broadcast_to(pairs.astype(float), (dim, 2))


class _Monitor:
    """Calls a callback of either of SciPy's forms, and ends the search after `maxiter` batches."""

    def __init__(self, callback: Callable[..., Any] | None, maxiter: int | None) -> None:
        self._callback = callback
        self.maxiter = None if maxiter is None else checks.whole("maxiter", maxiter, 1)
        parameters = inspect.signature(callback).parameters if callback else ()
        self._wants_result = set(parameters) == {"intermediate_result"}

    def __call__(self, result: Result) -> bool:
        if self._callback and self._wants_result:
            self._callback(intermediate_result=_converted(result, history=False))
        elif self._callback:
            self._callback(result.x)
        return result.nit == self.maxiter


def _converted(result: Result, history: bool = True) -> Any:
    names = "x", "fun", "nfev", "nit", "success", "message", "violation", "seed"
    fields = {name: getattr(result, name) for name in (*names, *["history"] * history)}
    return OptimizeResult(fields | {"status": 0 if result.success else 1})  # type: ignore[call-arg]
