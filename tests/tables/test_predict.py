import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import swarmkit as sk
from swarmkit.tables.dataset import load_dataset
from swarmkit.tables.model_file import VERSION, save_model
from swarmkit.tables.training import train

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture
def fit(write, tmp_path):
    def run(frame, header=True, **options):
        dataset = load_dataset(write(frame.to_csv(index=False, header=header)), **options)
        training = train(dataset, dataset, budget=4)
        with (tmp_path / "model.npz").open("wb") as file:
            save_model(training.model, file)
        return training

    return run


@pytest.fixture
def predict(swarmkit, write):
    def run(frame, options="", **form):
        write(frame.to_csv(index=False, **form), "new.csv")
        printed = swarmkit(f"predict model.npz new.csv {options}")
        return pd.read_csv("predictions.csv", dtype=str, keep_default_na=False), printed

    return run


def test_the_model_is_the_tuned_estimator(fit, faults):
    training = fit(faults)
    matrix = training.model.encoder.transform(faults)
    np.testing.assert_equal(
        training.model.predict_proba(faults), training.tuner.predict_proba(matrix)
    )
    training = fit(faults, target="heat", drop=["fault"], regression=True)
    expected = training.tuner.predict(training.model.encoder.transform(faults), return_std=True)
    np.testing.assert_equal(training.model.predictions(faults).to_numpy().T[:2], np.array(expected))


def test_another_process_predicts_exactly_the_same_without_scikit_learn(fit, faults, tmp_path):
    expected = fit(faults).model.predict_proba(faults)
    script = (
        "import sys, numpy, pandas, swarmkit as sk\n"
        "numpy.save('p', sk.load_model('model.npz').predict_proba(pandas.read_csv('table.csv')))\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "p.npy"), expected, rtol=0, atol=0)


def test_columns_by_name_and_labels_as_typed_in_many_chunks(fit, faults, predict, monkeypatch):
    model = fit(faults).model
    monkeypatch.setattr("swarmkit.tables.model.CHUNK_CELLS", 1)
    faults = pd.concat([faults] * 40)
    new = faults[["site", "heat", "speed"]].assign(tag=[f"{n:03}" for n in range(2400)], junk="a,b")
    result, printed = predict(new.rename(columns=str.title), "--keep tag", sep=";", decimal=",")
    assert result["prediction"].tolist() == faults["fault"].tolist()
    assert result["Tag"].tolist() == new["tag"].tolist()
    shares = result[["probability_007", "probability_NA", "probability_inner race"]].astype(float)
    np.testing.assert_allclose(shares, model.predict_proba(faults), rtol=1e-9)
    assert "2,400 predictions" in printed
    assert "Warning" not in printed


@pytest.mark.parametrize("trained_with_header", [True, False])
@pytest.mark.parametrize("absent", [[], ["fault"], ["fault", "index"]])
def test_a_table_without_a_header(fit, faults, predict, trained_with_header, absent):
    frame = faults.reset_index()[["fault", "index", "speed", "heat", "site"]]
    model = fit(frame, trained_with_header, target=1).model
    new = frame.drop(columns=absent)
    assert predict(new, header=False)[0]["prediction"].tolist() == faults["fault"].tolist()
    assert model.predict(new.to_numpy()).tolist() == faults["fault"].tolist()


def test_rows_far_outside_are_marked_and_counted(fit, faults, predict):
    fit(faults)
    faults.loc[:1, "speed"] /= 60
    faults.loc[2, "site"] = "west"
    faults.loc[3, "heat"] = np.nan
    result, printed = predict(faults)
    assert result["outside_training"].tolist() == ["speed", "speed", "site"] + [""] * 57
    assert "3 of the rows are far outside" in printed


def test_spreadsheets_get_text_not_formulas(fit, faults, predict, swarmkit):
    faults["fault"] = faults["fault"].replace({"NA": "=1+1", "inner race": '内圈, "a"'})
    fit(faults)
    assert set(predict(faults)[0]["prediction"]) == {"007", "'=1+1", '内圈, "a"'}
    assert Path("predictions.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    swarmkit("predict model.npz new.csv --out result.xlsx")
    cells = load_workbook("result.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(x, "s") for x in faults["fault"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("speed,other\n1,2\n", "", "missing: 'heat', 'site'"),
        ("1,2\n", "", "matched by their order"),
        ("speed,heat,site\n1,2,a\n1,hot,a\n", "", "'hot' in row 3 of column 'heat'"),
        ("speed,heat,site\n1,2,a\n1,inf,a\n", "", "infinite, or nearly, in row 3"),
        ("speed,heat,site\n", "", "no rows"),
        ("speed,heat,site\n1,2,a\n", "--keep tag", "no column 'tag'"),
        ("speed,heat,site\n1,2,a\n", "--out new.csv", "would overwrite"),
        ("speed,heat,site\n1,2,a\n", "--out model.npz", "would overwrite"),
    ],
)
def test_a_failure_harms_no_file(swarmkit, write, tmp_path, text, options, message):
    (tmp_path / "model.npz").write_bytes((FORMATS / "classifier-1.npz").read_bytes())
    write(text, "new.csv")
    write("earlier results", "predictions.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in swarmkit(f"predict model.npz new.csv {options}", status=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_every_format_version_still_predicts_the_same(kind, version):
    expected = pd.read_csv(FORMATS / f"{kind}-{version}.csv", na_filter=False)
    result = sk.load_model(FORMATS / f"{kind}-{version}.npz").predictions(expected)
    pd.testing.assert_frame_equal(result, expected[result.columns], check_dtype=False, rtol=1e-7)


def test_damaged_and_foreign_files(tmp_path):
    good, path = (FORMATS / "classifier-1.npz").read_bytes(), tmp_path / "bad.npz"
    with np.load(FORMATS / "classifier-1.npz") as archive:
        arrays = dict(archive)
    for content in [b"", b"a,b\n1,2\n", good[:-40], good[:100] + bytes(20) + good[120:]]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a swarmkit model file, or it is damaged"):
            sk.load_model(path)
    for wrong in [
        {"weights": np.ones(3)},
        arrays | {"mean": np.array([print], dtype=object)},
        arrays | {"term_vectors": arrays["term_vectors"] + 1000},
        arrays | {"vectors": arrays["vectors"][:, 1:]},
    ]:
        np.savez(path, **wrong)
        with pytest.raises(ValueError, match="damaged"):
            sk.load_model(path)
    np.savez(path, swarmkit_model=json.dumps({"version": VERSION + 1}))
    with pytest.raises(ValueError, match="upgrade swarmkit"):
        sk.load_model(path)


def test_missing_numbers_are_counted_on_screen(fit, predict, faults):
    fit(faults)
    assert "missing" not in predict(faults)[1]
    assert "(7 in 'heat')" in predict(faults.assign(heat=faults["heat"][7:]))[1]
