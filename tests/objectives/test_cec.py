import pickle
from importlib.resources import files

import numpy as np
import pytest

import objectives

pytest.importorskip("minionpy")


@pytest.mark.parametrize(("year", "dim", "count"), [(2017, 10, 29), (2017, 30, 29), (2022, 20, 12)])
def test_each_function_has_its_optimum_at_the_published_shift(year, dim, count):
    from swarmkit import registry

    suite = registry.objective_factory(f"cec{year}").suite
    made = [objectives.get(f"cec{year}", dim=dim, **settings) for settings in suite.values()]
    assert len(made) == count
    for name, objective in zip(suite, pickle.loads(pickle.dumps(made)), strict=True):
        shifts = files("minionpy") / f"cec_input_data/input_data_{year}/shift_data_{name[1:]}.txt"
        error = objective(np.array(shifts.read_text().split()[:dim], float)) - objective.optimum
        assert abs(error) < 1e-8 or (year, name) == (2017, "f9")  # Levy's lies beside its shift
        assert objective(np.zeros(dim)) > objective.optimum


@pytest.mark.parametrize("settings", [{"dim": 7}, {"function": 13}])
def test_what_the_suite_lacks_is_refused(settings):
    with pytest.raises(ValueError, match="CEC 2022"):
        objectives.get("cec2022", **settings)
