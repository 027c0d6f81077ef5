import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import scale

from swarmkit.tables import bundled


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def wine():
    X, y = bundled.load("wine")
    return scale(X), y


@pytest.fixture
def sinc(random):
    X = random.uniform(-10, 10, (100, 1))
    return X, np.sinc(X[:, 0] / np.pi) + random.normal(0, 0.1, 100)


@pytest.fixture
def reference():
    """The folder of the sets behind Tipping's figures, which may not be bundled."""
    if "SWARMKIT_TEST_DATA" not in os.environ:
        pytest.skip("SWARMKIT_TEST_DATA is not set")
    return Path(os.environ["SWARMKIT_TEST_DATA"], "reference")
