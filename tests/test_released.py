"""What the first release stored still opens. Its manual's examples run in `test_docs.py`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import swarmkit as sk
from swarmkit.study.store import open_store

RELEASED = Path(__file__).parent / "released"


def bowl(x):
    return float(np.sum((x - 1) ** 2))


def mixed(p):
    if p["depth"] == 9:
        raise ValueError("too deep")
    return sk.Outcome(-p["rate"] - p["depth"] - (p["kind"] == "b"), [p["depth"] - 6.0])


MIXED = {
    "space": {
        "rate": sk.Float(1e-3, 1, log=True),
        "depth": sk.Int(1, 9),
        "kind": sk.Choice([*"ab"]),
    },
    "x0": {"rate": 0.5, "depth": 9, "kind": "a"},
    "on_error": "skip",
    "maximize": True,
}
BOWL = {"space": [(-5, 5)] * 2, "optimizer": "pso"}


@pytest.mark.parametrize(
    ("name", "function", "options", "count"),
    [
        ("journal-1", bowl, BOWL, 40),
        ("journal-1-mixed", mixed, MIXED, 30),
        ("journal-2", mixed, MIXED, 30),
    ],
)
def test_a_journal_opens_whole_and_resumes(tmp_path, name, function, options, count):
    path, calls = Path(shutil.copy(RELEASED / f"{name}.jsonl", tmp_path)), []
    before, content = sk.read_journal(path), path.read_bytes()
    assert len(before) == count

    def counted(x):
        calls.append(x)
        return function(x)

    options = options | {"journal": path, "budget": count + 25}
    result = sk.minimize(counted, trust_journal=name == "journal-2", **options)
    assert result.nfev == count + 25 == len(sk.read_journal(path))
    assert 25 <= len(calls) <= 27
    assert path.read_bytes().startswith(content)
    assert sk.read_journal(path)[:count][before.columns].equals(before)
    assert sk.minimize(counted, **options).fun == result.fun
    assert len(calls) <= 29


def test_a_journal_of_version_1_refuses_another_function(tmp_path):
    path = shutil.copy(RELEASED / "journal-1.jsonl", tmp_path)
    with pytest.raises(ValueError, match="another function"):
        sk.minimize(lambda x: bowl(x - 2), journal=path, **BOWL)


def test_a_study_opens_whole(tmp_path):
    folder = Path(shutil.copytree(RELEASED / "study", tmp_path / "study"))
    with open_store(folder) as store:
        assert len(store.records) == 8
        assert sum(len(record.scored) for record in store.records.values()) > 40
    with pytest.warns(UserWarning, match="earlier-1"):
        sk.compare("sphere:2", "pso", repeats=1, budget=20, workers=1, out=folder, report=False)
    assert (folder / "earlier-1/runs.csv").read_bytes() == (
        RELEASED / "study/runs.csv"
    ).read_bytes()
