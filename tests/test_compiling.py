"""A seed fixes the run, however the kernels came to be."""

import os
import subprocess
import sys

import numpy as np
import pytest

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
