"""A seed fixes the run, however the kernels came to be."""

import os
import pickle
import re
import subprocess
import sys

import numba
import numpy as np
import pytest

from swarmkit.optimizers.box import reflect
from swarmkit.optimizers.rng import below, new_rng

SEARCH = """
import swarmkit as sk
from scipy.optimize import rosen
if {other_first}:
    sk.minimize(rosen, [(-5, 10)] * 30, "cmaes", seed=1, budget=100)
print(sk.minimize(rosen, [(-5, 10)] * 30, seed=0, budget=3000).fun.hex())
"""
EVERYTHING = """
import numpy as np, swarmkit as sk
for name in "auto cmaes de foa ga lfoa pso random".split():
    print(sk.minimize(lambda x: (x - 1) @ (x - 1), [(-5, 5)] * 3, name, budget=60, seed=0).fun)
x = np.linspace(-3, 3, 30)[:, None]
t = np.sin(x[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 30)
print(sk.RVR(1.5).fit(x, t).score(x, t), sk.RVC(1.5).fit(x, t > 0).predict_proba(x)[0, 0])
"""


def printed(script, **environment):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_a_cold_cache_a_warm_one_and_another_order_give_the_same_digits(tmp_path):
    runs = [("a", False), ("a", False), ("b", True), ("b", False)]
    results = {
        printed(SEARCH.format(other_first=other_first), NUMBA_CACHE_DIR=str(tmp_path / cache))
        for cache, other_first in runs
    }
    assert len(results) == 1


def test_the_answers_are_the_same_without_the_compiler():
    compiled, plain = (printed(EVERYTHING, NUMBA_DISABLE_JIT=off).split() for off in "01")
    assert np.array(plain, float) == pytest.approx(np.array(compiled, float), rel=1e-4, abs=1e-8)


@pytest.mark.skipif(sys.platform == "win32", reason="has no limit on a file's size")
def test_a_full_disk_costs_only_the_cache(tmp_path):
    script = """if True:
        import resource, swarmkit as sk
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        print(sk.minimize(sum, [(0, 1)], "random", budget=5).nfev)"""
    assert printed(script, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") == "5\n"


@pytest.mark.skipif(sys.platform == "win32", reason="has no pseudo-terminal")
def test_workers_share_the_compiling_and_a_terminal_is_told_once(tmp_path):
    script = "import swarmkit as sk; sk.compare('sphere:2', 'random', workers=2, progress=False)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    for notices in 1, 0:
        reader, terminal = os.openpty()
        command = [sys.executable, "-c", script]
        log = subprocess.check_output(command, env=environment, stderr=terminal, text=True)
        os.write(terminal, b"\n")
        assert os.read(reader, 9999).count(b"compiling, once") == notices
        saved = re.findall(r"data saved to (\S+)", log)
        assert len(saved) == len(set(saved)) >= notices
        os.close(reader), os.close(terminal)


def test_a_users_kernel_can_call_ours():
    @numba.njit
    def roll(rng, wall):
        return below(rng, n=6), wall(1.25)

    assert roll(new_rng(0), reflect) == (below(new_rng(0), 6), 0.75)
    assert pickle.loads(pickle.dumps(below)) is below


def test_an_exact_kernel_leaves_no_trace_in_a_fast_one(tmp_path):
    (tmp_path / "squares.py").write_text(
        "from swarmkit._core.compiled import fast_kernel, kernel\n"
        "@kernel\ndef exact(x): return x ** 2\n"
        "@fast_kernel\ndef fast(x, y): return x ** 2 - y\n"
    )
    script = "from squares import *; {}; print(fast(0.1, 0.1 * 0.1).hex())"
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    alone, second = (
        printed(script.format(first), PYTHONPATH=paths, NUMBA_CACHE_DIR=str(tmp_path / cache))
        for cache, first in [("a", "pass"), ("b", "exact(0.1)")]
    )
    assert alone == second
