"""The default optimizer: a plan that hands the budget from one method to the next."""

import math
from typing import Protocol

import numpy as np

from swarmkit.arrays import Floats
from swarmkit.optimizers.axes import AxisSearch
from swarmkit.optimizers.base import Optimizer, Problem
from swarmkit.optimizers.cmaes import Evolution, somewhere, usual_size
from swarmkit.optimizers.de import Population
from swarmkit.optimizers.descent import Descent
from swarmkit.optimizers.ranking import best_index
from swarmkit.optimizers.rng import Rng, fill_uniform, new_rng, uniform

P = dict(first=0.8, cap=200, sigma1=0.15, de=0.3, demin=3000, local=0.15, polish=0.04, grow=2.0, always=3000, size1=1, spread=.6, sigma=.2, mixde=.6, small=0.)


class Stage(Protocol):
    """One run of one method."""

    @property
    def done(self) -> bool:
        """Whether it has no more to gain."""

    def ask(self) -> Floats:
        """Its next points."""

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Their scores."""


class Sample:
    """One batch of given points."""

    def __init__(self, points: Floats) -> None:
        self.points, self.done = points, False

    def ask(self) -> Floats:
        return self.points

    def tell(self, points: Floats, costs: Floats, violations: Floats) -> None:
        best = best_index(costs, violations)
        self.x, self.cost, self.violation = points[best].copy(), costs[best], violations[best]
        self.done = True


class Plan:
    def __init__(self, rng: Rng, problem: Problem) -> None:
        self.rng, self.problem = rng, problem
        self.x, self.best = np.full(problem.dim, 0.5), (math.inf, math.inf)
        self.spent = self.asked = 0
        self.constrained = False
        self.stage = self._sample(max(len(problem.starts), usual_size(problem.dim)), P["spread"])
        self.until = math.inf
        self.agenda = ["descend", "axes", "refine", "de"]
        self.growth, self.local, self.polished, self.began, self.small = 1, 0, False, 0, 0
        self.kind = ""
        self.smooth = False

    def _sample(self, size: int, spread: float = 1.0) -> Sample:
        points = np.empty((max(size, self.problem.batch), self.problem.dim))
        fill_uniform(self.rng, points)
        return Sample(0.5 + spread * (points - 0.5))

    def advance(self) -> None:
        p, rng = self.problem, self.rng
        dim, left = p.dim, p.budget - self.spent
        continuous = int((p.levels == 0).sum())
        plain = continuous == dim and not self.constrained
        rival = math.inf if self.best[0] else self.best[1]
        last, kind, used = self.stage, self.kind, self.spent - self.began
        if kind == "descend":
            self.smooth = last.done and len(last.costs) > 4
        if kind in ("seed", "again"):
            self.local += used
        if kind == "small":
            self.small += used
        end = p.budget - int(max(P["polish"] * p.budget, min(100 * dim, 0.15 * p.budget)))
        stage, allowed = None, end - self.spent
        while stage is None:
            if self.agenda:
                kind = self.agenda.pop(0)
                if kind == "descend" and plain and rival < math.inf and left >= 4 * dim:
                    stage, allowed = Descent(p, self.x, rival), P["cap"] * dim
                elif kind == "axes" and plain and rival < math.inf and left >= 20 * dim:
                    stage, allowed = AxisSearch(rng, p, self.x, p.budget >= P["always"] * dim), left if p.budget < 200*dim else left / 2
                elif kind == "refine" and (plain or left < 100 * dim):
                    stage, allowed = Evolution(rng, p, self.x, P["sigma1"], int(P["size1"]*usual_size(dim))), left
                elif kind == "de" and (left >= P["demin"] * dim or not plain):
                    allowed = int(left * (P["de"] if plain else P["mixde"]))
                    stage = Population(rng, p, None, max(allowed, 1))
                    if not plain:
                        self.agenda.append("near")
                elif kind == "near":
                    stage, allowed = Evolution(rng, p, self.x, 0.01, usual_size(dim)), left
            elif self.spent >= end and not self.polished:
                self.polished, kind, allowed = True, "polish", left
                if isinstance(last, Evolution) and not last.done and last.best == self.best:
                    stage = last
                else:
                    stage = Evolution(rng, p, self.x, 0.003, usual_size(dim))
            elif kind == "seed" and not last.violation and last.cost < math.inf:
                kind, stage, allowed = "again", Descent(p, last.x, last.cost, rival), 100 * dim
            elif self.smooth and (self.local < P["local"] * self.spent or left < 60 * dim):
                kind, stage = "seed", self._sample(dim)
            elif self.small < P["small"] * self.spent:
                kind = "small"
                stage = Evolution(rng, p, self.x, .2 * 10 ** (-2 * uniform(rng)), usual_size(dim), rival)
            else:
                self.growth = min(P["grow"] * self.growth, 512)
                size = int(max(usual_size(dim), min(self.growth * usual_size(dim), left / (50 + 10 * dim))))
                kind, stage = "restart", Evolution(rng, p, somewhere(rng, dim), P["sigma"], size, rival)
        self.stage, self.kind, self.began = stage, kind, self.spent
        self.until = self.spent + (allowed if allowed > 0 else left)


class Auto(Optimizer[Plan]):
    """Chooses for you."""

    def start(self, problem: Problem, seed: int) -> Plan:
        return Plan(new_rng(seed), problem)

    def ask(self, state: Plan) -> Floats:
        if state.stage.done or state.spent >= state.until:
            state.advance()
        points = state.stage.ask()
        state.asked = len(points)
        if len(points) < state.problem.batch:
            return np.concatenate([points, state._sample(0).points[len(points) :]])
        return points

    def tell(self, state: Plan, points: Floats, costs: Floats, violations: Floats) -> None:
        best = best_index(costs, violations)
        score = violations.item(best), costs.item(best)
        if score < state.best:
            state.best, state.x = score, points[best].copy()
        if not state.constrained and state.kind in ("", "descend"):
            state.constrained = bool(((violations > 0) & (violations < math.inf)).any())
        state.spent += len(points)
        if state.asked < len(points):
            points, costs, violations = points[: state.asked], costs[: state.asked], violations[: state.asked]
        state.stage.tell(points, costs, violations)
