"""What changes a function's fingerprint, and what does not."""

import functools
import os
import sys

import numba
import pytest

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
        ("power = 4", "power = 5"),
        ("0.25", "0.5"),
        ("Model(11)", "Model(12)"),
        ("offset=7", "offset=6"),
        ("offset=8", "offset=6"),
        ("np.sum", "np.prod"),
        ("axis=0", "keepdims=0"),
        ("np.arange(5000.0)", "np.arange(5000.0) + (np.arange(5000) == 2500)"),
        ("x - 12", "x - 11"),
        ("FIX = 13", "FIX = 14"),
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


def wrapped_partial(k):
    def scaled(x, k):
        return k * x

    return functools.update_wrapper(functools.partial(scaled, k=k), scaled)


def static_call(k):
    return type("Model", (), {"__call__": staticmethod(lambda x: k * x)})()


@numba.experimental.jitclass
class Spring:
    stiffness: float

    def __init__(self, stiffness):
        self.stiffness = stiffness


@pytest.mark.parametrize(
    "holding",
    [
        wrapped_partial,
        static_call,
        Spring,
        lambda k: numba.typed.List([k]),
        lambda k: memoryview(bytes([k])),
    ],
)
def test_a_value_counts_wherever_it_is_held(holding):
    assert fingerprint(holding(1)) == fingerprint(holding(1)) != fingerprint(holding(2))


def test_fitted_models_and_tables_count_by_their_content():
    import pandas as pd
    from sklearn.ensemble import RandomForestRegressor

    def digest(last):
        table = pd.DataFrame({"x": [1.0, 2.0, 3.0], "y": [1.0, 2.0, last], "name": [*"abc"]})
        model = RandomForestRegressor(3, random_state=0).fit(table[["x"]], table["y"])
        return fingerprint(lambda x: model.predict(x)), fingerprint(lambda x: table["y"] @ x)

    assert digest(3.0) == digest(3.0)
    assert not {*digest(3.0)} & {*digest(4.0)}
