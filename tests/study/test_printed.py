"""Tables as papers print them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmkit.study.imported import read_study

EXPECTED = [["F1", "A", 68.4, 7.1], ["F1", "B", 1.2e-3, 4e-4]]
EXPECTED += [["F2", "A", -3.0, 0.0], ["F2", "B", 1500.0, 20.0]]


def read(text, **options):
    Path("paper.csv").write_text(text, "utf-8")
    return read_study(Path("paper.csv"), maximize=False, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Problem,A,B\nF1,68.4(7.1),1.2e-3 ± 4e-4\nF2,-3 (0),1500±20\n",
        ",A,B\nF1,**68.4**(7.1)+,1.20E\u221203 (4.00E\u221204) ≈\n"
        "F2,\u22123+/-0,1.5\u00d710³ ± 20†\n",
        "Set;A;B\nF1;68,4 (7,1);1,2e-3 ± 4e-4\nF2;-3,0 (0,0);1500,0 ± 20,0\n",
        "F\tA\tB\nF1\t$68.4 \\pm 7.1$\t1.2e-3 (±4e-4)\nF2\t-3 (0) (-)\t1500 (20) (+)\n",
        "F,Metric,A,B\nF1,Best,1,0\n,Mean,68.4,1.2e-3\n,Std,7.1,4e-4\nF2,Std,0,20\n,Mean,-3,1500\n",
        "Function,A mean,A std,B (Ave),B (SD)\nF1,68.4,7.1,1.2e-3,4e-4\nF2,-3,0,1500,20\n",
        "Function,A,A_std,B,Std\nF1,68.4,7.1,1.2e-3,4e-4\nF2,-3,0,1500,20\n",
        "F,A,,B,\n,Ave.,S.D.,Ave.,S.D.\nF1,68.4,7.1,1.2e-3,4e-4\nF2,-3,0,1500,20\n",
        "F,A,B\nF1 Mean,68.4,1.2e-3\nF1 Std,7.1,4e-4\nF2 Mean,-3,1500\nF2 Std,0,20\n",
        "F,A,B\nF1,68.4,1.2e-3\n,(7.1),(4e-4)\nF2,-3,1500\n,(0),(20)\n",
        "F,,A,B\n,Std,7.1,4e-4\nF1,Mean,68.4,1.2e-3\n,Std,0,20\nF2,Mean,-3,1500\n",
        "Function,Algorithm,Best,Mean,Std\nF1,A,0,68.4,7.1\n,B,1,1.2e-3,4e-4\n"
        "F2,A,9,-3,0\n,B,0,1500,20\n",
    ],
)
def test_each_way_to_print_gives_the_same_table(text):
    assert read(text).summary().iloc[:, :4].to_numpy().tolist() == EXPECTED


@pytest.mark.parametrize("corner", ["", "Algorithm"])
def test_a_table_may_have_a_row_for_each_algorithm(corner):
    study = read(f"{corner},F1,F2\nA,1.5,10.5\nB,2.5,5.5\nC,3.5,30.5\n")
    assert study.across.ranks == {"A": 1.5, "B": 1.5, "C": 3}
    named = read("Method,iris,wine\nA,1.5,10.5\nB,2.5,5.5\n", columns={"objective": "columns"})
    assert [*named.within] == ["iris", "wine"]


@pytest.mark.parametrize("footer", ["Better", "#Best", "Std", "Xyz", "CPU time"])
@pytest.mark.parametrize("column", ["p-value", "Rank", "BKS", "h"])
def test_footers_and_the_authors_tests_are_no_results(footer, column):
    rows = "".join(f"F{n},{n}.5,{n}.7,0.01\n" for n in range(7))
    with pytest.warns(UserWarning, match=f"'{column}', '{footer}'"):
        study = read(f"Function,A,B,{column}\n{rows}{footer},7,0,0\n")
    assert (study.optimizers, study.across.n) == (["A", "B"], 7)


def test_a_row_can_be_dropped_and_ranks_are_no_deviations():
    study = read("Data,A,B\niris,1.5 (1),2.5 (2)\nwine,4 (2),3 (1)\nodd,1,2\n", drop=["odd"])
    assert study.summary().columns.tolist() == ["objective", "optimizer", "mean", "rank"]
    assert [*study.within] == ["iris", "wine"]


def test_rows_and_columns_that_are_no_results_are_named_and_left_out():
    text = "Data,Dim,A,B,Note\niris,4,1,2,easy\nwine,13,1,3,\nAverage rank,,1,2,\nw/t/l,,-,2/0/0,\n"
    with pytest.warns(UserWarning, match="'Dim', 'Note', 'Average rank', 'w/t/l'"):
        study = read(text)
    assert (study.optimizers, [*study.within]) == (["A", "B"], ["iris", "wine"])


def test_an_empty_cell_is_no_failure():
    study = read("Problem,A,B\nF1,1(0),-\nF2,1(0),2(0)\nF3,1(0),N/A\n")
    assert (study.across.left_out, study.warnings()) == (("F1", "F3"), [])


def test_a_row_for_each_run_gives_the_tests_too():
    study = read("run,A,B\n" + "".join(f"{run},{run},{2 * run + 1}\n" for run in range(8)))
    assert study.tests()[["n", "better"]].to_numpy().tolist() == [[8, "A"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Problem,A,B\nF1,1(0),2(0)\nF2,1(0),2 to 3\n", "'2 to 3' in row 3 of column 'B'"),
        ("Problem,A,B\nF1,1(0),2(0)\nF1,1(1),3(0)\nF2,1,1\n", "row 3 has the same objective"),
        ("model,accuracy,loss\nA,1,2\nB,2,3\n", "--column objective=NAME"),
        ("F,A,B\nF1,1(0),2(0)\nF2,12 3,2\n", "'12 3' in row 3"),
        ("F,A,B\nF1,1.5(-3),2.5(-4)\nF2,1(0),2(1)\n", "in row 2 of column 'A' is no number"),
        ("Data,A,B\niris,0.9,0.8\nwine,97.0%,0.98\n", "row 3 has a % in some cells only"),
        ("Function,A,B\nF1,-,-\nF2,N/A,--\n", "no cell holds a result"),
    ],
)
def test_doubtful_tables_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_report_ranks_by_means_and_no_unit_decides(command):
    means = np.column_stack([np.full(10, 2.0), [1.9, *range(3, 12)]]) * 10.0 ** -np.c_[0:40:4]
    rows = [f"F{n},{a:.3g} ± 0,{b:.3g} ± 0\n" for n, (a, b) in enumerate(means)]
    Path("paper.csv").write_text("Function,A,B\n" + "".join(rows), "utf-8")
    printed = command("report", "paper.csv", "--minimize", "--reference", "A")
    assert "A has the best mean rank and is better than B (10 objectives" in printed
    assert pd.read_csv("report/tables/tests_across.csv")["p"].item() == 4 / 2**10
    assert "by the means alone" in Path("report/tables/reference.tex").read_text("utf-8")
    assert "<strong>1.9 ± 0</strong>" in Path("report/report.html").read_text("utf-8")
    command("report", "report/tables/means.csv", "--minimize", "--out", "again")
    assert Path("again/summary.csv").read_bytes() == Path("report/summary.csv").read_bytes()
