"""Whether stored results still belong to a function: by its code and data, and by its values."""

import os
import sys

import numpy as np
import pytest

import swarmkit as sk
from swarmkit._core.fingerprint import fingerprint

SOURCE = """
import functools, logging, os, threading
import numba, numpy as np
import mine

SCALE = 2.0
LOG = []
CALLS = 0
NOISE = np.random.default_rng()
TAGS = {"a", "b", "c"}
UNUSED = 1
lock, logger = threading.Lock(), logging.getLogger("model")

@numba.njit
def compiled(x):
    return x ** 3

@functools.cache
def cached(n):
    return 1 if n == 0 else cached(n - 1)

class Model:
    power = 4
    def __init__(self, gain):
        self.gain, self.me = gain, self
    @property
    def bias(self):
        return 0.25
    def predict(self, x):
        return self.gain * x ** self.power + self.bias

def make(weights, model):
    def cost(x, offset=7):
        # a comment
        import late
        global CALLS
        CALLS += 1
        LOG.append(x)
        with lock:
            logger.info(os.environ["HOME"], TAGS, NOISE.normal(), late.FIX)
        terms = [SCALE * each for each in np.sum(x, axis=0)]
        return weights @ terms + compiled(x) + cached(3) + model.predict(x) + mine.helper(x) + 1.5
    return functools.partial(cost, offset=8)

cost = make(np.arange(5000.0), Model(11))
"""
MODULES = {"mine": "def helper(x):\n    return x - 12\n", "late": "FIX = 13\n"}


@pytest.fixture
def edited(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest(old="", new=""):
        assert any(old in text for text in [SOURCE, *MODULES.values()])
        for name, text in MODULES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        namespace = {"__name__": "script"}
        exec(SOURCE.replace(old, new), namespace)
        del sys.modules["mine"]
        return fingerprint(namespace["cost"])

    return digest


@pytest.mark.parametrize(
    "edit",
    [
        ("+ 1.5", "+ 2.5"),
        ("+ 1.5", "- 1.5"),
        ("SCALE = 2.0", "SCALE = 3.0"),
        ("x ** 3", "x ** 2"),
        ("return 1 if", "return 2 if"),
        ("0.25", "0.5"),
        ("offset=7", "offset=6"),
        ("offset=8", "offset=6"),
        ("np.sum", "np.prod"),
        ("axis=0", "keepdims=0"),
        ("np.arange(5000.0)", "np.arange(5000.0) + (np.arange(5000) == 2500)"),
        ("x - 12", "x - 11"),
    ],
)
def test_edits_that_count(edited, edit):
    assert edited(*edit) != edited()


@pytest.mark.parametrize(
    "edit",
    [
        ("# a comment", '"""A docstring."""\n\n'),
        ("UNUSED = 1", "UNUSED = 2"),
        ("LOG = []", "LOG = [1, 2]"),
        ("CALLS = 0", "CALLS = 40"),
    ],
)
def test_edits_that_do_not(edited, edit):
    assert edited(*edit) == edited()


def test_it_is_the_same_in_another_process(edited, python):
    edited()
    script = (
        f"{SOURCE}\nfrom swarmkit._core.fingerprint import fingerprint\nprint(fingerprint(cost))"
    )
    first, second = (
        python(script, env=os.environ | {"PYTHONHASHSEED": seed}).communicate()[0] for seed in "12"
    )
    assert first == second != ""


SCRIPT = """
    import os, sys, tempfile, time, numpy as np, swarmkit as sk
    START, FOLDER, DATA = time.time(), tempfile.mkdtemp(dir="."), np.load("d.npz")
    class Node:
        pass
    MESH = [Node() for _ in range(2000)]
    for node, neighbour in zip(MESH, MESH[1:] + MESH[:1]):
        node.next = neighbour
    FIRST = MESH[0]
    def cost(x):
        import late
        assert START < time.time() and FOLDER and FIRST.next
        best = float(os.environ["BEST"]) + float(sys.argv[1]) + float(open("best").read())
        return (x[0] - best - DATA["best"] - late.BEST) ** 2
    cost.bounds = [(-5, 5)]
    try:
        print(round(sk.minimize(cost, cost.bounds, budget=40, journal="run").x[0], 2))
    except ValueError as error:
        print("other values" in str(error))
    study = sk.compare(cost, "auto", repeats=2, budget=40, workers=1, out="out", report=False)
    print(round(study.runs["x"][1][0], 2), open("out/store.jsonl").read().count('"key"'))
"""


@pytest.mark.parametrize("where", [None, "environment", "argv", "file", "archive", "module"])
def test_a_change_that_no_code_shows_is_found_by_evaluating_again(python, tmp_path, where):
    def run(changed):
        (tmp_path / "best").write_text(str(1 + 2 * (changed == "file")))
        (tmp_path / "late.py").write_text("BEST = 2.0" if changed == "module" else "BEST = 0")
        np.savez(tmp_path / "d.npz", best=2 * (changed == "archive"))
        environment = os.environ | {"BEST": str(2 * (changed == "environment"))}
        return python(SCRIPT, 2 * (changed == "argv"), env=environment).communicate()[0].split()

    assert run(None) == ["1.0", "1.0", "2"]
    # A module is refused sooner, by its source.
    assert run(where) == ([str(where != "module"), "3.0", "4"] if where else ["1.0", "1.0", "2"])


@pytest.mark.parametrize("seed", range(10))
def test_known_noise_is_no_change_but_a_shift_is(tmp_path, seed):
    rng, shift = np.random.default_rng(seed), [0]

    def cost(x):
        return x @ x + shift[0] + rng.normal()

    options = {"space": [(-5, 5)], "budget": 100, "seed": seed, "journal": tmp_path / "run"}
    assert sk.minimize(cost, **options).fun == sk.minimize(cost, **options).fun
    shift[0] = 20
    with pytest.raises(ValueError, match="other values"):
        sk.minimize(cost, **options)
