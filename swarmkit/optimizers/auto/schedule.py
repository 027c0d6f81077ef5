"""Auto's schedule: which method runs next, from where, and for how long.

Budgets and allowances are in evaluations for each variable, or in shares of what is left.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit.optimizers.auto.axes import AxisSearch
from swarmkit.optimizers.auto.descent import Descent
from swarmkit.optimizers.auto.evidence import Point
from swarmkit.optimizers.auto.region import Region
from swarmkit.optimizers.auto.stages import Generations, Kick, Neighbours, Sample, Stage, Turns
from swarmkit.optimizers.auto.warp import Warp
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.cmaes import MOST_GROWTH, Evolution, somewhere, usual_size
from swarmkit.optimizers.de import JSO
from swarmkit.optimizers.moves import is_switch
from swarmkit.optimizers.rng import Rng
from swarmkit.optimizers.walk import Walk

# The most variables for BFGS and the axis search; for models that must beat BFGS, that have no
# such rival, and that have constraints or residuals to go by.
_MOST_SQUARE, _MOST_RIVALLED, _MOST_MODELLED, _MOST_WITH_OUTPUTS = 2000, 12, 30, 100
_SCARCE, _AMPLE = 150, 3000  # budgets: with no room for a polish; with room for what seldom pays
_DESCENT, _SHORT_DESCENT, _MODELLING, _RADIUS = 400, 80, 250, 0.2
_BEFORE_AXES, _LEAST_FOR_AXES = 9, 12
_MODEL_SHARE, _MOST_MODELLING = 0.7, 1000
_CONVERGENCE = 270  # about what CMA-ES needs to converge, for each usual population
_FIRST_GROWTH = 4
_DE_LEAST, _DE_SHARE = 450, 0.45
_LOCAL_SHARE = 0.15
_POLISH, _POLISH_SHARES = 100, (0.04, 0.15)
_KICK_SHARE, _MIXED_MODELLING, _MOST_MIXED_MODELLING, _MIXED_DE_SHARE = 0.15, 40, 300, 0.85
_MIXED_RADIUS = 0.3
_MANY_SWITCHES = 8
_FITS, _FIT_SHARE = 4, 0.3  # between the stretches of a walk: how many, and their share
_NOISY_MODELLING, _NOISY_GROWTH = 150, 100

Score = tuple[float, float]  # a violation and a cost, which Python orders as `better` does
_WORST = math.inf, math.inf


@dataclass(slots=True)
class Leg:
    """A stage, when it must end as a count of evaluations, and the coordinates that it works in."""

    name: str
    stage: Stage
    until: float = math.inf
    warp: Warp | None = None


class Schedule:
    """What has happened so far, and `next_leg`, which decides on it.

    Attributes:
        spent: The evaluations so far. The present leg `began` at so many, and the last gain of
            any size came at `improved`.
        runs: How many legs of each name have begun. `used` holds their evaluations, and
            `ended_at` the best score when the last one ended.
        seen: The best points of the last sample.
    """

    def __init__(self, rng: Rng, problem: Problem) -> None:
        self.rng, self.problem, self.dim, self.warp = rng, problem, problem.dim, Warp(problem)
        self.spent = self.began = self.improved = 0
        self.score, self.x = _WORST, np.full(self.dim, 0.5)
        self.point: Point | None = None
        self.runs, self.used, self.ended_at = Counter[str](), Counter[str](), dict[str, Score]()
        self.leg = self.sample = Leg("", Sample(rng, problem, 0))
        self.paused: Leg | None = None
        self.seen: list[Point] = []
        self.scores: set[Score] = set()
        self.growth, self.is_smooth, self.is_rounded = 1.0, False, False
        self.is_parallel = problem.batch > 2
        self.floats = np.flatnonzero((problem.counts == 0) & ~problem.is_key)
        self.ordered = np.flatnonzero((problem.counts != 1) & ~problem.unordered & ~problem.is_key)
        self.is_combinatorial = len(problem.orders) or is_switch(problem).sum() >= _MANY_SWITCHES
        self.walk: Generations | None = None
        self.is_scarce = problem.budget <= _SCARCE * self.dim
        reserve = np.clip(_POLISH * self.dim / problem.budget, *_POLISH_SHARES)
        self.polish_at = math.inf if self.is_scarce else float(problem.budget * (1 - reserve))

    def next_leg(self) -> Leg:
        """End the present stage, and begin the next."""
        self._close(self.leg)
        if not self.runs["sample"]:
            leg = self._sample("sample", max(len(self.problem.starts), usual_size(self.dim)))
        elif self.warp.is_wide and not self.runs["decades"]:
            leg = self._sample("decades", 2 * usual_size(self.dim), self.warp)
        elif self.is_combinatorial:
            leg = self._among_orders_and_bits()
        elif len(self.scores) < 2:  # all points have failed, or scored the same
            size = min(max(4, self.spent // 8), 1000)
            leg = Leg("explore", Sample(self.rng, self.problem, size, margin=0))
        elif self.problem.noisy:
            leg = self._against_noise()
        elif (self.problem.counts > 1).any():
            leg = self._among_levels()
        else:
            leg = self._among_floats()
            if self.spent < self.polish_at and leg.name != "breed":
                leg.until = min(leg.until, self.polish_at)
        self.leg, self.began = leg, self.spent
        self.runs[leg.name] += 1
        return leg

    def _among_floats(self) -> Leg:
        runs, left, warp = self.runs, self.left, self.best_warp
        is_bare = not self.has_outputs and self.dim <= _MOST_SQUARE and self.cost < math.inf
        local = self.used["scout"] + self.used["anew"]
        if self.spent >= self.polish_at > self.began > 0:
            return self._polish()
        # 1. Down the slope: by BFGS where that is enough, and on models where it is not.
        if is_bare and not (self.needs_models or runs["descend"]) and left >= 4:
            descent = Descent(self.problem, self._start(warp), self.cost)
            return self._leg(
                "descend", Turns(descent), _SHORT_DESCENT if self.is_uneven else _DESCENT, warp
            )
        if (self.needs_models or self.is_uneven) and self.best.is_usable and not runs["model"]:
            pauses = is_bare and left >= _BEFORE_AXES + _LEAST_FOR_AXES and not self.is_parallel
            return self._model("model", self.floats, _BEFORE_AXES if pauses else _MODELLING)
        # 2. Along each axis, if the variables' effects add up.
        if is_bare and left >= _LEAST_FOR_AXES and not runs["axes"]:
            self.paused = self.leg if self.leg.name == "model" and not self.leg.stage.done else None
            search = AxisSearch(self.rng, self._start(warp), always=left > _AMPLE)
            return self._leg("axes", Turns(search), max(left / 2, 100), warp)
        if paused := self.paused:
            self.paused = None
            return self._leg("model", paused.stage, _MODELLING, paused.warp)
        # 3. Models from new starts, where each finds its local minimum soon.
        if self.leg.name == "scout" and self.seen[0].is_usable:
            return self._descend_anew()
        most = min(_MODEL_SHARE * self.problem.budget, _MOST_MODELLING * self.dim)
        is_promising = (self.has_outputs and self.needs_models) or self.is_uneven
        if is_promising and local + self.used["model"] < most:
            return self._scout()
        # 4. CMA-ES from the best point. The easy functions are solved, so its population is large.
        if not runs["evolve"]:
            growth = min(_FIRST_GROWTH, left / _CONVERGENCE) if is_bare else 1
            return self._evolve("evolve", self._start(warp), growth, math.inf, warp)
        # 5. DE.
        if not runs["breed"] and left >= _DE_LEAST:
            return self._breed(max(_DE_LEAST, _DE_SHARE * left))
        # 6. Restarts, with descents among them if those converge.
        if self.is_smooth and (local < _LOCAL_SHARE * self.spent or left < _CONVERGENCE):
            return self._scout()
        return self._restart()

    def _among_levels(self) -> Leg:
        last, left, axes = self.leg.name, self.left, self._applying(self.ordered)
        local = sum(self.used[name] for name in ("model", "anew", "kick"))
        can_model = 0 < len(axes) <= _MOST_MODELLED and self.best.is_usable
        can_model &= local < _MOST_MIXED_MODELLING * self.dim
        # 1. Single changes and models take turns, for as long as the best point improves.
        if (
            last == "kick"
            and self.seen[0].is_usable
            and len(own := self._applying(self.ordered, self.seen[0].x))
        ):
            region = Region(self.rng, self.problem, self.seen[:1], own, _MIXED_RADIUS, self.cost)
            return self._leg("anew", region, _MIXED_MODELLING)
        if self._has_gained_since("neighbours"):
            integers = last == "model" or not can_model
            return Leg("neighbours", Neighbours(self.rng, self.problem, self.best, integers))
        if can_model and self._has_gained_since("model"):
            return self._model("model", axes, _MIXED_MODELLING, _MIXED_RADIUS)
        # 2. Other discrete values, each with the rest fitted to it.
        if (can_model or self.problem.applies) and local < _KICK_SHARE * self.problem.budget * (
            1 + self.runs["breed"]
        ):
            return Leg("kick", Kick(self.rng, self.problem, self.x))
        # 3. DE, and on an ample budget CMA-ES.
        if not self.runs["breed"] or left < _AMPLE / 3:
            return self._breed(_MIXED_DE_SHARE * left if left > 10 else max(left, 1), adopt=True)
        return self._restart()

    def _among_orders_and_bits(self) -> Leg:
        """One guided annealing. It pauses a few times, for models to fit any numbers."""
        problem = self.problem
        axes = self._applying(self.ordered[~is_switch(problem)[self.ordered]])
        can_fit = 0 < len(axes) <= _MOST_MODELLED and self.best.is_usable and not problem.noisy
        fit = can_fit * min(_FIT_SHARE * problem.budget / _FITS, _MIXED_MODELLING * len(axes))
        if can_fit and self.leg.name == "walk":
            return self._model("model", axes, fit / self.dim)
        planned = problem.budget - _FITS * fit
        self.walk = self.walk or Generations(Walk(self.rng, problem, self.x, planned, guided=True))
        violation, cost = np.array(self.score)[:, None]
        self.walk.tell(np.array([self.x]), cost, violation)
        fits = _FITS - self.runs["model"]
        walking = problem.budget - self.spent - fits * fit
        return Leg(
            "walk", self.walk, self.spent + walking / fits if can_fit and fits > 0 else math.inf
        )

    def _against_noise(self) -> Leg:
        """Models that average over the noise or, given the time, a large population that does."""
        is_short = self.problem.budget <= _NOISY_MODELLING * self.dim and not self.runs["model"]
        if is_short and len(self.ordered) == self.dim <= _MOST_MODELLED and self.best.is_usable:
            return self._model("model", self.ordered, math.inf)
        favourite, warp = self.favourite(), self.best_warp
        start = (
            self._start(warp) if favourite is None else warp.back(favourite) if warp else favourite
        )
        return self._evolve("evolve", start, self.left / _NOISY_GROWTH, math.inf, warp)

    def spare_leg(self) -> Leg:
        """For workers that the present stage leaves idle."""
        mean = somewhere(self.rng, (self.dim,)) if self.runs["spare"] else self.x
        self.runs["spare"] += 1
        problem, size = replace(self.problem, batch=1), 2 * usual_size(self.dim)
        if self.walk:
            return Leg("spare", self.walk)
        return Leg(
            "spare", Generations(Evolution(self.rng, problem, mean, _RADIUS, size, self.cost))
        )

    def favourite(self) -> Floats | None:
        """The centre of the present run, which under noise is a better guess than any one point."""
        stage, warp = self.leg.stage, self.leg.warp
        if isinstance(stage, Region):
            x = stage.centre.x
        elif isinstance(stage, Generations) and isinstance(stage.method, Evolution | Walk):
            x = stage.method.centre
        else:
            return None
        return warp.out(x) if warp else x

    # What it goes by

    @property
    def left(self) -> float:
        """The budget that is left."""
        return (self.problem.budget - self.spent) / self.dim

    @property
    def cost(self) -> float:
        """The least feasible cost so far."""
        return math.inf if self.score[0] else self.score[1]

    @property
    def best(self) -> Point:
        """The best point so far."""
        return self.point or Point(self.x, self.score[0], np.array(self.score[1:]))

    @property
    def best_warp(self) -> Warp | None:
        """The coordinates to work in near the best point."""
        return self.warp if self.warp.suits(self.x) else None

    @property
    def has_outputs(self) -> bool:
        """Whether the function gives constraints or residuals."""
        return len(self.best.outputs) > 1

    @property
    def needs_models(self) -> bool:
        """A model costs a hundred times as much of our own time as BFGS, so it needs a reason."""
        most = _MOST_RIVALLED * self.is_scarce
        most = _MOST_MODELLED if self.is_rounded or self.is_parallel else most
        return 0 < len(self.floats) <= (_MOST_WITH_OUTPUTS if self.has_outputs else most)

    @property
    def is_uneven(self) -> bool:
        """Whether there are a few quantities of unlike sizes, which make thin valleys."""
        return self.warp.is_uneven and len(self.floats) <= _MOST_RIVALLED

    def _applying(self, axes: Ints, x: Floats | None = None) -> Ints:
        """Those of the axes that matter at a point, by default the best."""
        applies = self.problem.applies
        return axes[applies(self.x if x is None else x)[axes]] if applies else axes

    def _has_gained_since(self, name: str) -> bool:
        violation, cost = self.ended_at.get(name, _WORST)
        return self.score < (violation, cost - 1e-6 * abs(cost) if cost < math.inf else cost)

    def _close(self, leg: Leg) -> None:
        self.used[leg.name] += self.spent - self.began
        self.ended_at[leg.name] = self.score
        method = leg.stage.method if isinstance(leg.stage, Generations) else leg.stage
        if isinstance(method, Sample):
            self.sample, self.seen = leg, method.best(3 * self.dim + 10)
            self.scores |= method.extremes() if len(self.scores) < 2 else set()
        elif isinstance(method, Descent | Region):
            self.is_smooth = method.converged
            self.is_rounded |= isinstance(method, Descent) and method.is_blind

    # The legs

    def _start(self, warp: Warp | None) -> Floats:
        return warp.back(self.x) if warp else self.x

    def _leg(self, name: str, stage: Stage, allowance: float, warp: Warp | None = None) -> Leg:
        return Leg(name, stage, self.spent + allowance * self.dim, warp)

    def _sample(self, name: str, size: int, warp: Warp | None = None) -> Leg:
        return Leg(name, Sample(self.rng, self.problem, size), warp=warp)

    def _model(self, name: str, axes: Ints, allowance: float, radius: float = _RADIUS) -> Leg:
        warp = self.best_warp
        seen = [self.best._replace(x=self._start(warp)), *self.seen * (warp is self.sample.warp)]
        region = Region(self.rng, self.problem, seen, axes, radius)
        return self._leg(name, region, allowance, warp)

    def _scout(self) -> Leg:
        """A few random points, of which the best starts a descent. Half span the decades."""
        warp = self.warp if len(self.warp.axes) and self.runs["scout"] % 2 == 0 else None
        return self._sample("scout", self.dim * (1 + self.has_outputs) + 1, warp)

    def _descend_anew(self) -> Leg:
        start, warp = self.seen[0], self.leg.warp
        if self.needs_models or self.is_uneven:
            region = Region(self.rng, self.problem, self.seen, self.floats, _RADIUS, self.cost)
            return self._leg("anew", region, _MODELLING, warp)
        descent = Descent(self.problem, start.x, start.score[1], self.cost)
        return self._leg("anew", Turns(descent), _DESCENT / 4, warp)

    def _breed(self, allowance: float, *, adopt: bool = False) -> Leg:
        population = JSO(self.rng, self.problem, None, max(1, int(allowance * self.dim)))
        if adopt:
            population.adopt(self.x, self.score[1], self.score[0])
        return self._leg("breed", Generations(population), allowance)

    def _restart(self) -> Leg:
        """Twice the population, if it has time to find its basin; the polish does the rest."""
        growth = min(2 * self.growth, 2 * self.left / _CONVERGENCE, MOST_GROWTH)
        return self._evolve("restart", somewhere(self.rng, (self.dim,)), growth, self.cost)

    def _polish(self) -> Leg:
        """Let a leading run finish, or search closely around the best point."""
        is_leading = self.improved > self.began and not self.leg.stage.done
        is_modelled = self.has_outputs and self.needs_models and self.best.is_usable
        if is_leading and (isinstance(self.leg.stage, Region) or not is_modelled):
            return replace(self.leg, until=math.inf)
        if is_modelled:
            return self._model("polish", self.floats, math.inf, 0.01)
        warp = self.best_warp
        method = Evolution(self.rng, self.problem, self._start(warp), 0.003, usual_size(self.dim))
        return Leg("polish", Generations(method), warp=warp)

    def _evolve(
        self, name: str, mean: Floats, growth: float, rival: float, warp: Warp | None = None
    ) -> Leg:
        self.growth = min(max(growth, 1.0), MOST_GROWTH)
        size = 2 * round(self.growth * usual_size(self.dim) / 2)  # even, to share among workers
        return Leg(
            name, Generations(Evolution(self.rng, self.problem, mean, 0.2, size, rival)), warp=warp
        )
