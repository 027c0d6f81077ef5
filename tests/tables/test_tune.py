import re

import numpy as np
import pandas as pd
import pytest

import swarmkit as sk
from swarmkit.tables.training import CLASS_METRICS


def score(printed, name="accuracy"):
    return float(re.search(rf"held-out {name} +(\S+)", printed)[1])


@pytest.fixture
def tune(swarmkit, write):
    def run(frame, options="", status=0):
        write(frame.to_csv(index=False), "train.csv")
        return swarmkit(f"tune train.csv --budget 4 {options}", status)

    return run


def test_the_summary_the_model_and_the_report(tune, faults, tmp_path):
    faults["fault"] = faults["fault"].replace("NA", "<b>[red]")
    printed = tune(faults.reset_index(), "--out models/pump.npz")
    page = (tmp_path / "models/pump.html").read_text("utf-8")
    for words in [
        "007 (20)",
        "Left out",
        "width",
        "vectors",
        "optimistic",
        "majority",
        "Confusion",
    ]:
        assert words in printed
        assert words in page
    assert "<b>[red] (20)" in printed
    assert "<b>" not in page
    assert "<svg" in page
    assert score(printed) > 0.9
    weights = sk.load_model("models/pump.npz").weights
    assert weights.mean[:2] == pytest.approx(faults[["speed", "heat"]].mean())


def test_the_seed_fixes_the_result(tune, faults):
    assert tune(faults, "--seed 3") == tune(faults, "--seed 3") != tune(faults, "--seed 4")


def test_neither_a_counter_nor_twins_nor_groups_give_a_false_score(tune):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(160, 3)), columns=list("abc"))
    noise = noise.assign(pump=range(160), fault=np.repeat(["ok", "worn"], 80))
    assert score(tune(noise)) < 0.8
    repeated = noise.loc[noise.index.repeat(5)]
    assert score(tune(repeated.drop(columns="pump"))) < 0.8
    repeated = repeated.assign(a=repeated["a"] + rng.normal(0, 1e-3, 800))
    assert score(tune(repeated, "--group pump")) < 0.8


def test_a_test_file_in_another_form(tune, faults, write):
    test = faults.iloc[::2, ::-1].replace("007", "7").rename(columns=str.upper)
    write(test.to_csv(index=False, sep=";", decimal=","), "test.csv", "utf-16")
    printed = tune(faults.iloc[1::2], "--test test.csv")
    assert "30 held-out rows of test.csv" in printed
    assert score(printed) > 0.9
    assert "flatters" not in printed


def test_a_test_file_that_overlaps_or_has_a_new_class(tune, faults, write):
    write(faults.replace("NA", "crack").to_csv(index=False), "test.csv")
    printed = tune(faults.iloc[1::2], "--test test.csv")
    assert "30 test rows are identical" in printed
    assert "no twin or group in training" in printed
    assert "count as errors: 'crack'" in printed
    assert score(printed) <= 0.6667


@pytest.mark.parametrize("metric", CLASS_METRICS)
@pytest.mark.parametrize("rows", [slice(20, 43), slice(43)], ids=["two classes", "three"])
def test_each_metric_copes_with_a_rare_class(tune, faults, rows, metric):
    printed = tune(faults.iloc[rows], f"--metric {metric}")
    assert f"cross-validated {CLASS_METRICS[metric].replace('_', ' ')}" in printed
    assert "Warning" not in printed


def test_regression(tune, swarmkit):
    x = np.linspace(-3, 3, 80)
    frame = pd.DataFrame({"x": x, "y": np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 80)})
    assert score(tune(frame, "--regression"), "R2") > 0.9
    swarmkit("predict model.npz train.csv")
    result = pd.read_csv("predictions.csv")
    assert list(result.columns) == ["prediction", "std", "outside_training"]
    assert result["prediction"].to_numpy() == pytest.approx(np.sin(x), abs=0.15)
    assert result["std"].between(0.07, 0.2).all()


@pytest.mark.parametrize("rows", [2, 3, 4])
@pytest.mark.parametrize("start", [0, 20])
def test_a_class_smaller_than_the_folds(tune, faults, start, rows):
    printed = tune(faults.iloc[start : 40 + rows])
    assert f"inner race ({rows})" in printed
    assert "Warning" not in printed
    assert "inner race" in sk.load_model("model.npz").classes


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (slice(0), "", "no rows"),
        (slice(1), "", "only one row"),
        (slice(20), "", "only one class, '007'"),
        (slice(41), "", "only one of 'inner race' (row 42)"),
        ([0, 1, 20, 21], "", "too few different rows"),
        (slice(None), "--group site", "too few groups in 'site'"),
        (slice(None), "--target faults", "no column 'faults'"),
        (slice(None), "--target heat", "--regression"),
        (slice(None), "--regression", "is not a number"),
        (slice(None), "--drop 1 --drop 2 --drop 3", "no column is left"),
        (slice(None), "--metric r2", "--metric must be one of balanced_accuracy"),
        (slice(None), "--test absent.csv", "absent.csv"),
        (slice(None), "--out ./train.csv", "would overwrite"),
        (slice(None), "--out .", "is not a file"),
        (slice(None), "--out model.html", "the report goes beside it"),
    ],
)
def test_a_clear_refusal_that_writes_nothing(tune, faults, tmp_path, rows, options, message):
    assert message in tune(faults.iloc[rows], options, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["train.csv"]


def test_signs_come_back_as_typed(swarmkit, faults):
    faults.assign(fault=["+"] * 20 + ["-"] * 40).to_csv("signs.csv", index=False)
    swarmkit("tune signs.csv --budget 6")
    swarmkit("predict model.npz signs.csv")
    assert set(pd.read_csv("predictions.csv")["prediction"]) == {"+", "-"}


def test_a_header_of_numbers_names_its_option(swarmkit, faults):
    faults.drop(columns="site").to_csv("bands.csv", index=False, header=[10, 250, "fault"])
    assert "--header-row 1" in swarmkit("tune bands.csv", status=1)


def test_an_output_never_has_the_name_of_another_format(swarmkit, faults, write):
    faults.to_csv("faults.csv", index=False)
    other = write("my,data", "other.csv")
    assert "names the model file" in swarmkit("tune faults.csv --out other.csv", status=1)
    assert other.read_text() == "my,data"
    swarmkit("tune faults.csv --budget 2")
    assert "not as .xls" in swarmkit("predict model.npz faults.csv --out p.xls", status=1)


@pytest.mark.parametrize("kernel", ["laplacian", "poly", "linear"])
def test_other_kernels_are_saved(swarmkit, write, faults, kernel):
    write(faults.to_csv(index=False))
    swarmkit(f"tune table.csv --budget 3 --kernel {kernel}")
    model = sk.load_model("model.npz")
    assert model.weights.kernel == kernel
    assert (model.predict(faults) == faults["fault"]).mean() > 0.9


def test_a_forecast_is_flagged_and_its_bars_are_wide(swarmkit, write):
    cycles = np.random.default_rng(0).permutation(100) + 0.5
    write(
        pd.DataFrame(
            {"cycle": cycles, "capacity": 1.9 - 3e-5 * cycles**2 + 0.01 * np.sin(cycles**2)}
        ).to_csv(index=False)
    )
    swarmkit("tune table.csv --regression --use cycle")
    rows = sk.load_model("model.npz").predictions(pd.DataFrame({"cycle": [50, 100, 130, 168]}))
    assert rows["outside_training"].tolist() == ["", "", "cycle", "cycle"]
    assert rows["std"][0] < 0.02 < 0.2 < rows["std"][3]
