import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from swarmkit.tables import cells, roles
from swarmkit.tables.dataset import load_dataset
from swarmkit.tables.layout import AUTOMATIC, Layout
from swarmkit.tables.table import open_table

CLEAN = """\
speed,heat,load,fault
1500.5,-40.25,3,ok
1620,41.5,7,007
1480.75,39,2,ok
1710.2,55.125,9,NA
1505,40.5,4,007
"""
HEADER, BODY = CLEAN.split("\n", 1)
SITES = "west,1.5,2.5,ok\neast,0.5,7,worn\nwest,3,1.25,ok\neast,8,4.5,worn\n" * 4
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "".join(f"  {line.replace(',', '   ')} \n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": "".join(f'"{x}"\n'.replace(";", '","') for x in GERMAN.splitlines()),
    "thousands": GERMAN.replace("1500,5", "1.500,5").replace("1620", "1\N{NO-BREAK SPACE}620"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "title": "Pump tests, March\n\n" + CLEAN,
    "title with commas": "Pumps, March, north yard, rig 2\n" + CLEAN,
    "title above spaces": "Tests of the pumps in March\n" + CLEAN.replace(",", " "),
    "padded details": "Pump tests,,,\nRate,12000,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "group names": "motor,motor,rig,rig\n" + CLEAN,
    "units": f"{HEADER}\nrpm,°C,kN,-\n{BODY}",
    "empty rows": "\n" + CLEAN.replace("ok\n", "ok\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "numpy's header": "# " + CLEAN.replace(",", " "),
}


def read_table(path, layout=AUTOMATIC, text=()):
    """A whole table: columns of numbers as floats, and the others and `text` as typed."""
    table = open_table(path, layout)
    text = [table.find(name) for name in text]
    frame = table.read(text)
    for name, column in frame.items():
        is_numeric = name not in text and roles.holds_numbers(column)
        frame[name] = table.numbers(column) if is_numeric else cells.map_cells(cells.clean, column)
    return frame


def assert_clean(frame, names=("speed", "heat", "load", "fault")):
    assert tuple(frame.columns) == names
    assert [frame[name].tolist() for name in names] == [
        [1500.5, 1620, 1480.75, 1710.2, 1505],
        [-40.25, 41.5, 39, 55.125, 40.5],
        [3, 7, 2, 9, 4],
        ["ok", "007", "ok", "NA", "007"],
    ]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(write, form):
    assert_clean(read_table(write(FORMS[form]), text=[4]))


@pytest.mark.parametrize("title", ["", "Pump tests\n"])
def test_without_a_header_no_row_is_lost(write, title):
    frame = read_table(write(title + BODY), text=[4])
    assert_clean(frame, ("column 1", "column 2", "column 3", "column 4"))


@pytest.mark.parametrize(
    ("encoding", "name", "label"),
    [
        ("utf-8", "温度", "défaut"),
        ("utf-8-sig", "温度", "défaut"),
        ("utf-16", "温度", "défaut"),
        ("utf-16-le", "heat", "worn"),
        ("cp1252", "température °C", "défaut"),
        ("cp1251", "температура", "износ"),
        ("cp1254", "sıcaklık", "arızalı"),  # noqa: RUF001
        ("gbk", "温度", "内圈故障"),
    ],
)
def test_encodings(write, encoding, name, label):
    path = write(CLEAN.replace("heat", name).replace("ok", label), encoding=encoding)
    frame = read_table(path, text=["fault"])
    assert list(frame.columns) == ["speed", name, "load", "fault"]
    assert frame["fault"].iloc[0] == label


def test_an_accent_far_down_decides_the_encoding(write):
    path = write(CLEAN + BODY * 5000 + "1,2,3,défaut\n", encoding="cp1252")
    assert read_table(path, text=["fault"])["fault"].iloc[-1] == "défaut"


def test_stated_layout_is_followed(write):
    path = write("a:b:c\nhöhe:2:5\nx:1,234:3\n", encoding="cp850")
    frame = read_table(path, Layout("cp850", ":", ",", 2))
    assert frame.to_dict("list") == {"höhe": ["x"], "2": [1.234], "5": [3]}
    assert read_table(path, Layout("cp850", ":", ".", 2))["2"].tolist() == [1234]


def test_missing_values_and_row_numbers(write):
    frame = read_table(write('Title\n\na,b,c\n1,?,"two\nlines"\n\n,n/a,x\n3,4,\n'))
    assert frame.index.tolist() == [4, 6, 7]
    np.testing.assert_equal(frame[["a", "b"]].to_numpy(), [[1, np.nan], [np.nan, np.nan], [3, 4]])
    assert frame["c"].tolist() == ["two\nlines", "x", ""]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("a,,a,b\n1,5,3,4\n5,2,7,8\n", ["a", "column 2", "a (column 3)", "b"], 2),
        ('"a" "b"\n"1" 5 3\n"2" 2 7\n', ["column 1", "a", "b"], 2),
        ("0,1,2,label\n.5,.1,.7,a\n.4,.9,.2,b\n", ["0", "1", "2", "label"], 2),
        ("400,402,404,y\n.5,.1,.7,1\n.4,.9,.2,0\n.3,.1,.2,0\n", ["400", "402", "404", "y"], 3),
        ("1,2,3,a\n5,1,7,b\n4,9,2,a\n", ["column 1", "column 2", "column 3", "column 4"], 3),
        ("2,4,6\n5,1,7\n4,9,2\n", ["column 1", "column 2", "column 3"], 3),
        ("a,b\n1,2\n?,?\n5,3\n", ["a", "b"], 3),
        ("size,kind\nbig,a\nsmall,b\nbig,a\n", ["size", "kind"], 3),
        ("big,a\nsmall,b\nbig,a\n", ["column 1", "column 2"], 3),
        ("a,b,c,d\n,,,x\n1,5,2,y\n4,3,8,x\n", ["a", "b", "c", "d"], 3),
        ("x\n1.5\n2.5\n", ["x"], 2),
        ("a,b\n1,2\n", ["a", "b"], 1),
    ],
)
def test_headers(write, text, names, rows):
    frame = read_table(write(text))
    assert (list(frame.columns), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("41.5", "broken"), "'broken' in row 3 of column 'heat' is not a number"),
        (CLEAN.replace("41.5", '"41,5"'), "'41,5' in row 3 .* --decimal"),
        (CLEAN.replace("1620", '"1,620"'), "'1,620' in row 3 .* --decimal"),
        ("a;b\n1.234;x\n950;y\n", "'1.234' .* --decimal"),
        (CLEAN.replace("41.5,", ""), "row 3 .* 4 cells, but 3"),
        (CLEAN.replace("41.5", "41,5"), "row 3 .* but 5"),
        (CLEAN + BODY * 30 + "1,2,3,ok,,5,6\n", "row 157 .* but 7"),
        (CLEAN + BODY * 30 + "1,2,3,ok,5\n", "row 157 .* but 5"),
        ("a,b,c\n1,5,2,7,x\n3,1,0,2,y\n", "names 3 columns, but the rows have 5 cells"),
        ("site,a,b,fault\neast,n.d.,0.5,ok\n" + SITES, "'n.d.' in row 2 of column 'a'"),
        ("site,a,b,fault\neast,n.d.,n.d.,ok\n" + SITES, "'n.d.' in row 2 of column 'a'"),
        ("east,n.d.,0.5,ok\n" + SITES, "--header-row 1 .* --header-row 0"),
        ("east,n.d.,n.d.,ok\n" + SITES, "--header-row 1 .* --header-row 0"),
        (BODY.replace("-40.25", "oops"), "--header-row 1 .* --header-row 0"),
        (CLEAN.replace("NA", '"NA'), "table.csv"),
        ("PK\3\4\0\0\1\2", "not a text table"),
    ],
)
def test_doubt_is_an_error_that_names_its_cause(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(text))


@pytest.mark.parametrize(
    "stated", [{"encoding": "klingon"}, {"separator": "ab"}, {"decimal": ";"}, {"header_row": -1}]
)
def test_a_wrong_option_is_named(stated):
    with pytest.raises(ValueError, match="--" + next(iter(stated)).replace("_", "-")):
        Layout(**stated)


def test_a_wrong_encoding_names_the_option(write):
    with pytest.raises(ValueError, match="--encoding"):
        read_table(write(CLEAN.replace("ok", "é"), encoding="cp1252"), Layout("utf-8"))


def test_arff(write):
    text = (
        "% a comment, it's so\n@RELATION pumps\n@attribute speed REAL\n@attribute 'oil heat' real\n"
        "@attribute fault{'inner, race',ok,'it\\'s worn'}\n\n@DATA\n1.5, 2,'inner, race'\n"
        "% more\n?,3,ok\n2,4,'it\\'s worn'\n"
    )
    frame = read_table(write(text, "pumps.arff"))
    assert list(frame.columns) == ["speed", "oil heat", "fault"]
    assert frame["fault"].to_dict() == {8: "inner, race", 10: "ok", 11: "it's worn"}
    np.testing.assert_equal(frame["speed"].to_numpy(), [1.5, np.nan, 2])


def test_workbook(write, tmp_path):
    book = Workbook()
    book.active.append(["Read me first"])
    data, other = book.create_sheet("Data"), book.create_sheet("Other")
    clean = read_table(write(CLEAN), text=["fault"])
    for row in [["Pump tests"], [], list(clean.columns), *clean.to_numpy().tolist()]:
        data.append(row)
    for row in [["x", "y"], [1, 2], ["#DIV/0!", 3], [4, 5]]:
        other.append(row)
    book.save(path := tmp_path / "pumps.XLSX")
    assert_clean(read_table(path, text=["fault"]))
    with pytest.raises(ValueError, match=r"--sheet Other.*'#DIV/0!' in row 3"):
        read_table(path, Layout(sheet="3"))
    with pytest.raises(ValueError, match="the sheets are Sheet, Data, Other"):
        read_table(path, Layout(sheet="Summary"))
    with pytest.raises(ValueError, match="cannot be read as a workbook"):
        read_table(write(CLEAN, "fake.xlsx"))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_chunks_add_up_to_the_whole(write, size):
    table = open_table(write(FORMS["empty rows"]))
    chunks = list(table.chunks(["fault"], size))
    assert pd.concat(chunks)["fault"].to_dict() == table.read(["fault"])["fault"].to_dict()
    heat = np.concatenate([table.numbers(chunk["heat"]) for chunk in chunks])
    assert heat.tolist() == [-40.25, 41.5, 39, 55.125, 40.5]


@pytest.mark.skipif("SWARMKIT_TEST_DATA" not in os.environ, reason="needs the published files")
@pytest.mark.parametrize(
    ("name", "options", "shape", "counts"),
    [
        ("wine.data", {"target": 1}, (178, 13), [48, 59, 71]),
        ("ionosphere.data", {}, (351, 34), [126, 225]),
        ("segmentation.data", {"target": 1}, (210, 19), [30] * 7),
        ("xaa.dat", {}, (94, 18), [20, 20, 26, 28]),
        ("breast-cancer-wisconsin.data", {"drop": [1]}, (699, 9), [241, 458]),
        ("glass.arff", {}, (214, 9), [9, 13, 17, 29, 70, 76]),
        ("winequality-red.csv", {}, (1599, 11), [10, 18, 53, 199, 638, 681]),
    ],
)
def test_files_as_published(name, options, shape, counts):
    dataset = load_dataset(Path(os.environ["SWARMKIT_TEST_DATA"], "as-published", name), **options)
    assert dataset.features.shape == shape
    assert sorted(np.unique(dataset.target, return_counts=True)[1]) == counts


ARFF = "@relation r\n@attribute 'owner\\'s age' integer\n@attribute gear {1,2,3}\n"
ARFF += "@attribute day date\n@attribute fault {ok,worn}\n@data\n"


def test_arff_declarations_are_followed(write):
    rows = "".join(
        f"{n * 7 % 11}.5,{1 + n % 3},2024-01-01,{('ok', 'worn')[n % 2]}\n" for n in range(9)
    )
    dataset = load_dataset(write(ARFF + rows + "{0 4, 2 2024-01-02, 3 worn}\n", "a.arff"))
    assert dataset.features.iloc[-2:].to_dict("list") == {
        "owner's age": [1.5, 4],
        "gear": ["3", "1"],
    }


@pytest.mark.parametrize("end", [",{2}", " % a comment"])
def test_arff_that_the_library_cannot_read_is_refused_by_its_line(write, end):
    with pytest.raises(ValueError, match=r"line 7, .*Row weights, comments after a row"):
        read_table(write(f"{ARFF}1,2,x,ok{end}\n", "a.arff"))


def test_libsvm(write):
    path = write("+1 1:0.5 3:2e-3\n-1 2:1.5 # a note\n1 3:4\n", "heart_scale")
    assert read_table(path).to_numpy().tolist() == [
        [0.5, 0, 0.002, 1],
        [0, 1.5, 0, -1],
        [0, 0, 4, 1],
    ]
    assert open_table(path, expected=["feature 5"]).columns[-2:] == ("feature 5", "label")
    assert read_table(write("1 10:30\n2 10:45\n5 11:00\n")).shape == (3, 2)


def test_merged_cells_and_formulas_without_a_value(tmp_path):
    book = Workbook()
    for row in [["Tests"], ["site", "a", "b"], ["east", 1, 5], [None, 7, 2], ["west", 3, None]]:
        book.active.append(row)
    for cells_ in "A1:C1", "A3:A4", "B5:C5":
        book.active.merge_cells(cells_)
    book.save(path := tmp_path / "a.xlsx")
    assert read_table(path).to_numpy().tolist() == [["east", 1, 5], ["east", 7, 2], ["west", 3, 3]]
    book.active["C4"] = "=B4*2"
    book.save(path)
    with pytest.raises(ValueError, match="cell C4 holds a formula with no stored value"):
        read_table(path)


def test_a_named_column_shows_the_header_of_wavelengths(write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((20, 5)), columns=[400, 410.5, 433, 470, "Brix"])
    dataset = load_dataset(write(table.to_csv(index=False)), "brix", regression=True)
    assert dataset.features.shape == (20, 4)


def test_leading_zeros_cost_no_digits(write):
    assert read_table(write("a,b\n0.00000000000000000123,1\n"))["a"].item() == 1.23e-18
