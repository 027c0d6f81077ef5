import pickle

import numpy as np
import pytest

import objectives
import swarmkit as sk

ioh = pytest.importorskip("ioh")


@pytest.mark.parametrize("function", [1, 7, 24])
def test_the_cost_is_the_error_above_the_optimum(function):
    objective = objectives.get("bbob", dim=3, function=function, instance=2)
    problem = ioh.get_problem(function, 2, 3)
    assert objective(problem.optimum.x) == pytest.approx(0, abs=1e-9)
    copy = pickle.loads(pickle.dumps(objective))
    assert copy(np.ones(3)) == pytest.approx(problem([1.0] * 3) - problem.optimum.y)


def test_a_study_takes_all_24_functions():
    runs = sk.compare(["bbob:2"], ["random"], repeats=1, budget=20, workers=1).runs
    assert runs["objective"].nunique() == 24


@pytest.mark.parametrize("setting", [{"function": 25}, {"dim": 1}, {"instance": 0}])
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        objectives.get("bbob", **setting)
