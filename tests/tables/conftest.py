import numpy as np
import pandas as pd
import pytest

from swarmkit.cli import main


@pytest.fixture
def write(tmp_path):
    """write(text, name, encoding) saves a file exactly as given, and returns its path."""

    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def faults():
    """Sixty rows, sorted by class, in which `speed` and `heat` tell three faults apart."""
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], 20)
    return pd.DataFrame(
        {
            "speed": rng.normal(1500 + 200 * (kind == 1), 20).round(1),
            "heat": rng.normal(40 + 30 * (kind == 2), 3).round(2),
            "site": rng.choice(["north yard", "south"], 60),
            "fault": np.array(["007", "NA", "inner race"])[kind],
        }
    )


@pytest.fixture
def swarmkit(tmp_path, monkeypatch, capsys):
    """swarmkit("tune ...") runs in `tmp_path`, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        printed = "".join(capsys.readouterr())
        assert stop.value.code == status, printed
        return printed

    return run
