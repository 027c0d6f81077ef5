import sys
import textwrap

import pandas as pd
import pytest

from swarmkit.cli import main

OWN_FILE = """
    import os
    from dataclasses import dataclass

    import numpy as np

    import swarmkit as sk

    CENTRE = 1.0

    def bowl(x):
        return float(np.sum((x - CENTRE) ** 2))

    bowl.bounds = [(-5, 5)] * 2

    def noisy(seed):
        rng = np.random.default_rng(seed)
        return sk.Objective(lambda x: bowl(x) + rng.random(), bowl.bounds)

    def unbounded(x):
        return float(x[0])

    @dataclass
    class State:
        rng: np.random.Generator
        dim: int

    class Darts(sk.Optimizer[State]):
        size: int = 10

        def start(self, problem, seed):
            return State(np.random.default_rng(seed), problem.dim)

        def ask(self, state):
            return state.rng.random((self.size, state.dim))

        def tell(self, state, points, costs, violations):
            pass

    class Broken(Darts):
        def start(self, problem, seed):
            if seed % 2:
                raise ZeroDivisionError("an odd seed")
            return super().start(problem, seed)

    class Fatal(Darts):
        def start(self, problem, seed):
            if seed == int(os.environ["FATAL_SEED"]):
                os._exit(3)
            return super().start(problem, seed)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    monkeypatch.setenv("COLUMNS", "200")


@pytest.fixture
def own_file(tmp_path):
    """A user's file, under the name that collides with the catalogue's."""
    path = tmp_path / "objectives.py"
    path.write_text(textwrap.dedent(OWN_FILE))
    return path


@pytest.fixture
def command(capsys):
    """Run `swarmkit ...`, check its status, and return what it printed."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert stop.value.code == status, printed
        return printed

    return run


@pytest.fixture
def runs_of():
    """A table of runs from {objective: {optimizer: [best of each repeat]}}."""

    def make(values):
        rows = [
            (name, label, repeat, float(best))
            for name, optimizers in values.items()
            for label, bests in optimizers.items()
            for repeat, best in enumerate(bests)
        ]
        return pd.DataFrame(rows, columns=["objective", "optimizer", "repeat", "best"])

    return make
