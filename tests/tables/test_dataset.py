from collections import Counter

import numpy as np
import pandas as pd
import pytest

from swarmkit.tables.cells import Notation
from swarmkit.tables.dataset import MAX_ROWS, load_dataset
from swarmkit.tables.encoder import Encoder

FEATURES = ["speed", "heat", "site"]
SHUFFLED = np.random.default_rng(1).permutation(60)


@pytest.fixture
def load(write):
    return lambda frame, **options: load_dataset(write(frame.to_csv(index=False)), **options)


def test_the_last_column_is_the_target_as_typed(load, faults):
    dataset = load(faults)
    assert list(dataset.features.columns) == FEATURES
    assert dataset.target.tolist() == faults["fault"].tolist()
    assert dataset.notes == ()


@pytest.mark.parametrize("target", ["fault", "FAULT", "1", 1])
def test_the_target_by_name_or_number(load, faults, target):
    assert load(faults[["fault", *FEATURES]], target=target).schema.target == "fault"


def test_a_last_column_of_measurements_names_the_columns_of_classes(load, faults):
    with pytest.raises(ValueError, match=r"'heat', does not look like classes.*'fault', 'site'"):
        load(faults[["fault", "site", "speed", "heat"]])


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("", range(60), "counts the rows"),
        ("n", np.cumsum(SHUFFLED % 3 + 1), "counts the rows"),
        ("n", SHUFFLED, "counts the rows"),
        ("n", list(range(20)) * 3, "counts the rows"),
        ("SampleID", SHUFFLED * 7, "named as an id"),
        ("pump_id", ["A7", *range(59)], "named as an id"),
        ("Serial No.", SHUFFLED * 7, "named as an id"),
        ("time (s)", np.arange(60) / 8, "a time"),
        ("when", ["2024-03-01 10:00:00", "2024-03-02 11:30:00"] * 30, "dates"),
        ("when", ["31.01.2024", "1.2.2024"] * 30, "dates"),
        ("remark", [f"seen by no. {n}" for n in range(60)], "seldom repeats"),
        ("load", [f"{n / 2}%" for n in SHUFFLED], "carry a unit"),
        ("spare", [""] * 60, "empty"),
    ],
)
def test_columns_that_are_left_out_with_a_notice(load, faults, name, values, reason):
    faults.insert(0, name, values)
    dataset = load(faults)
    assert list(dataset.features.columns) == FEATURES
    assert reason in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "values", "is_named"),
    [
        ("proline", SHUFFLED * 13, True),
        ("Id", SHUFFLED / 7, False),
        ("body mass index", SHUFFLED % 9, False),
        ("humid", SHUFFLED % 9, False),
        ("constant", [1] * 60, False),
        ("running", [True, False] * 30, False),
    ],
)
def test_columns_that_are_kept(load, faults, name, values, is_named):
    faults.insert(0, name, values)
    dataset = load(faults)
    assert list(dataset.features.columns) == [name, *FEATURES]
    assert any("might be ids" in note for note in dataset.notes) == is_named


def test_roles_can_be_stated(load, faults):
    frame = faults.assign(cycle=range(60), doors=["2", "4", "5+"] * 20, pump=SHUFFLED % 6)
    dataset = load(
        frame, target="fault", drop=["site"], group="pump", use=["cycle"], text=["doors"]
    )
    assert list(dataset.features.columns) == ["speed", "heat", "cycle", "doors"]
    assert dataset.features["doors"].tolist()[:3] == ["2", "4", "5+"]
    assert dataset.groups.nunique() == 6


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("fault", "", "'fault' is missing in rows 5, 9"),
        ("fault", "?", "'fault' is missing in rows 5, 9"),
        ("heat", "hot", "'hot' in row 5 of column 'heat'"),
        ("heat", "-inf", "'heat' is infinite, or nearly, in rows 5, 9"),
    ],
)
def test_bad_cells_are_errors_with_their_rows(load, faults, column, cell, message):
    faults = faults.astype(object)
    faults.loc[[3, 7], column] = cell
    with pytest.raises(ValueError, match=message):
        load(faults)


def test_na_among_numbered_classes_is_missing(load, faults):
    with pytest.raises(ValueError, match="missing in row 2"):
        load(faults.assign(fault=["NA", *SHUFFLED[1:] % 2]))


def test_a_total_row_is_no_sample(load, faults):
    frame = faults[["site", "speed", "heat"]].copy()
    frame.loc[60] = ["Total", frame["speed"].sum(), frame["heat"].sum()]
    with pytest.raises(ValueError, match="row 62 is the total"):
        load(frame, regression=True)


def test_too_many_rows_are_refused_without_reading_on(write):
    path = write("x,y\n" + "1.5,a\n2.5,b\n" * MAX_ROWS + "a,damaged,row,,\n")
    with pytest.raises(ValueError, match="more than 100,000 rows"):
        load_dataset(path)


def test_the_encoder_knows_only_its_training_rows():
    encoder = Encoder.fit(pd.DataFrame({"x": [1, 2, 9, np.nan], "kind": ["a", "b", "?", "a"]}))
    new = pd.DataFrame({"kind": ["B", "c", None, "a"], "x": [np.nan, 3, 4, 900]})
    matrix, outside = encoder.encode(new, Notation(), Counter())
    assert matrix.tolist() == [[2, 0, 0, 1], [3, 0, 0, 0], [4, 1, 0, 0], [900, 0, 1, 0]]
    assert outside.tolist() == ["", "kind", "", "x"]


@pytest.mark.parametrize("machines", [np.arange(60) // 4, [f"P{n // 4}" for n in range(60)]])
def test_an_id_that_repeats_groups_the_rows(load, faults, machines):
    faults.insert(0, "pump", machines)
    assert "agree in 'pump' stay on one side" in load(faults).notes[0]
    assert len(set(load(faults).ties.bundle)) == 15
    assert load(faults, group="pump").notes == load(faults, use="pump").notes == ()


def test_a_frequent_word_does_not_turn_measurements_into_categories(load, faults):
    faults["heat"] = faults["heat"].astype(object).mask(SHUFFLED < 40, "ND")
    with pytest.raises(ValueError, match=r"'ND' in row .* of column 'heat' is not a number"):
        load(faults)


def test_levels_with_a_common_word_are_categories_but_a_stray_word_is_an_error(load, faults):
    faults.insert(0, "repairs", ["0", "1", "2", "3+"] * 15)
    assert load(faults).features["repairs"].tolist() == faults["repairs"].tolist()
    with pytest.raises(ValueError, match="'lost' in row 2"):
        load(faults.assign(repairs=["lost", *SHUFFLED[1:] % 3]))


def test_classes_as_numpy_saves_them(load, faults):
    labels = [f"{number:.18e}" for number in SHUFFLED % 3 + 10]
    assert load(faults.assign(fault=labels)).target.tolist() == labels


def test_a_code_for_the_target_is_left_out(load, faults):
    faults.insert(0, "code", np.repeat([7, 3, 5], 20))
    assert "Left out 'code': it is the target in another form" in load(faults).notes[0]
    assert "code" in load(faults, use="code").features


@pytest.mark.parametrize("spelling", ["South", "south.", "\N{FULLWIDTH LATIN SMALL LETTER S}outh"])
def test_categories_that_look_alike_are_named(load, faults, spelling):
    faults.loc[:4, "site"] = spelling
    (note,) = load(faults).notes
    assert repr(spelling) in note
    assert "'south'" in note
