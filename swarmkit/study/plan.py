"""The runs of a study: their seeds, and the keys that tell a stored run from a stale one."""

import hashlib
import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from itertools import product
from math import comb
from pathlib import Path
from typing import Any

import swarmkit
from swarmkit import registry
from swarmkit._core import checks
from swarmkit._core.fingerprint import digest, fingerprint, is_a_library
from swarmkit.objective import Objective
from swarmkit.optimizers.base import Optimizer, check_population
from swarmkit.space import Space
from swarmkit.study.signed_ranks import needed
from swarmkit.study.sources import Source
from swarmkit.study.store import Run

MAX_RUNS = 2_000_000
LEAST_REPEATS = 10  # unless the user sets them
OPTIMIZERS, FOR_FRONTS = ("lfoa", "foa", "ga", "pso", "random"), ("auto", "nsga2", "random")


class Plan:
    """Makes every instance, so that bad input stops a study before its work starts."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        optimizers: Mapping[str, Optimizer[Any]] | None,
        repeats: int | None,
        budget: int,
        seed: int,
    ) -> None:
        count = len(optimizers or OPTIMIZERS)
        repeats = repeats or max(LEAST_REPEATS, needed(comb(count, 2)))
        checks.within_limit("runs in a study", len(sources) * count * repeats, MAX_RUNS)
        self.sources, self.optimizers = sources, optimizers or {}
        self.repeats, self.budget, self.seed = repeats, budget, seed
        self._instance_seeds = [derive_seed(seed, repeat) for repeat in range(repeats)]
        self.instances = {name: self._instances(name) for name in sources}
        several = [name for name, instances in self.instances.items() if instances[0].goals > 1]
        if optimizers is None:
            names = FOR_FRONTS if several else OPTIMIZERS
            self.optimizers = {name: registry.optimizer(name) for name in names}
        unfit = [label for label, each in self.optimizers.items() if not each.takes_goals]
        if several and unfit:
            raise ValueError(
                f"{several[0]} has several goals, which {', '.join(unfit)} cannot take: "
                f"there are {', '.join(FOR_FRONTS)}"
            )

    def runs(self) -> list[Run]:
        """Every run, by objective, then optimizer, then repeat."""
        objectives = {name: self._objective_digests(name) for name in self.sources}
        optimizers = {
            label: _digest(
                digest([type(optimizer), *optimizer]),
                fingerprint(optimizer),
                _installed_source(type(optimizer)),
            )
            for label, optimizer in self.optimizers.items()
        }
        shared = _digest(versions(), _source_digest(swarmkit.__name__), self.budget, self.seed)
        runs = []
        for names in product(objectives, optimizers, range(self.repeats)):
            name, label, repeat = names
            key = _digest(shared, objectives[name][repeat], optimizers[label], names)
            seed = derive_seed(self.seed, *names)
            runs.append(Run(key, *names, seed, self._instance_seeds[repeat]))
        return runs

    def inputs(self) -> list[Path]:
        """The files that the objectives are made from."""
        given = ([*each.arguments, *each.settings.values()] for each in self.sources.values())
        names = (value for values in given for value in values if isinstance(value, str | Path))
        return [Path(name) for name in names if os.path.isfile(name)]  # noqa: PTH113  # any text

    def _instances(self, name: str) -> list[Objective]:
        try:
            instances = [self.sources[name].instance(seed) for seed in self._instance_seeds]
            dim = Space(instances[0].space).dim  # checks the bounds
            for optimizer in self.optimizers.values():
                check_population(optimizer, 1, dim)
        except Exception as error:
            error.add_note(f"Raised while making the objective {name}.")
            raise
        return instances

    def _objective_digests(self, name: str) -> list[str]:
        """One for each repeat. A registered factory's first instance vouches for the others."""
        source, instances = self.sources[name], self.instances[name]
        origin = _digest(
            digest([source.arguments, dict(source.settings), Space(instances[0].space).identity]),
            fingerprint(source.make, instances[0]),
            *map(_installed_source, [source.make, instances[0].function]),
        )
        if source.registered or isinstance(source.make, Objective):
            return [origin] * self.repeats
        return [_digest(origin, fingerprint(instance)) for instance in instances]


def derive_seed(*names: str | int) -> int:
    """A seed of 31 bits that depends on the names alone, never on a place in a list."""
    return int(_digest(*names)[:8], 16) >> 1


@cache
def versions() -> dict[str, str]:
    """Of the packages that a run's numbers depend on."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")}
    return {"swarmkit": swarmkit.__version__, **libraries}


def _digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def _installed_source(thing: Any) -> str:
    """A fingerprint knows installed code only by name, so a plug-in's upgrade must show here."""
    package = str(getattr(thing, "__module__", "")).partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None)
    return _source_digest(package) if file and is_a_library(Path(file)) else ""


@cache
def _source_digest(package: str) -> str:
    file = Path(str(sys.modules[package].__file__))
    files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
