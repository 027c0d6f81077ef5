"""Evaluations that the driver itself asks for, to measure what is still unknown at the end."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from swarmkit._core.arrays import Floats
from swarmkit.search.archive import Archive
from swarmkit.search.segment import Generation
from swarmkit.search.trials import Details, Trials
from swarmkit.space import Space

Errands = Generator[Floats, Trials, Any]  # yields rows of values, and is sent them scored


class Errand(NamedTuple):
    """A generator of evaluations, and the `round` that it waits for."""

    steps: Errands | None
    round: Generation

    @classmethod
    def of(cls, steps: Errands, scored: Any = None) -> Self | None:
        """At its next round, if it has one."""
        try:
            return cls(steps, Generation(steps.send(scored)))
        except StopIteration:
            return None

    def collect(self, trials: Trials) -> Self | None:
        """What is left of it once these trials are in."""
        if not self.round.collect(trials):
            return self
        return self.of(self.steps, self.round.trials) if self.steps else None


@dataclass
class Verdict:
    """The point that a search returns, and what is known of it. `cost` is a mean of `draws`."""

    values: Floats
    cost: float
    violation: float
    details: Details
    is_noisy: bool
    stderr: float
    draws: int = 0
    covariance: Floats | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def noise(self) -> float:
        """The deviation of one draw, or 0 if that is not known."""
        return self.stderr * math.sqrt(self.draws) if self.stderr > 0 else 0.0

    @classmethod
    def of(cls, archive: Archive, is_noisy: bool) -> Self:
        """The best point, by its one evaluation."""
        (cost, violation), values = archive.elites[0, :2].tolist(), archive.elites[0, 2:].copy()
        return cls(
            values, cost, violation, archive.details, is_noisy, math.nan if is_noisy else 0.0
        )


class Ending(Protocol):
    """Something to measure with a search's last evaluations."""

    def reserve(self, total: int) -> int:
        """How many it wants, of so many in all."""

    def run(
        self, verdict: Verdict, space: Space, room: int, elites: Floats, favourite: Any
    ) -> Errands:
        """Spend `room` evaluations, and write what they show in `verdict`."""
