"""An outside solver, which runs its own loop."""

from collections.abc import Callable
from typing import Any, NoReturn

from swarmkit.optimizers.base import Optimizer


class External(Optimizer[None]):
    """Any solver of the form `solve(f, bounds, budget, seed)`, for `compare` or `minimize`.

    Its evaluations are counted. It is stopped at the budget, and started again with a new seed if
    it ends sooner. What it returns is not used.

    Attributes:
        solve: Minimises `f`, which takes a point or an (n, dim) array of them, within `bounds`, a
            list of (lower, upper) pairs.
    """

    solve: Callable[..., Any]

    def __init__(self, solve: Callable[..., Any]) -> None:
        super().__init__(solve=solve)  # type: ignore[call-arg]

    @property
    def name(self) -> str:
        """The function's, which is its label in a study unless it is given one."""
        return str(getattr(self.solve, "__name__", "External"))

    def __repr__(self) -> str:
        return f"External({self.name})"

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("an External solver runs its own loop: give it to minimize or compare")

    start = ask = tell = _refuse
