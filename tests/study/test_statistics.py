import numpy as np
import pandas as pd
import pytest
from scipy import stats

import swarmkit as sk
from swarmkit.study import signed_ranks, statistics
from swarmkit.study.statistics import Comparison, Pair


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def p_of(first, second):
    return statistics.within(pd.DataFrame({"a": first, "b": second})).pairs[0].p


@pytest.mark.parametrize("n", [2, 5, 8, 14, 17])
@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("seed", range(3))
def test_p_is_the_share_of_all_signs_that_are_as_extreme(n, digits, seed):
    first, second = (2 * normal(2, n, seed=seed) + [[0], [1]]).round(digits)
    gaps = (second - first)[first != second]
    ranks = stats.rankdata(abs(gaps))
    signs = 1 - 2 * (np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1)
    expected = np.mean(abs(signs @ ranks) >= abs(np.sign(gaps) @ ranks))
    assert p_of(first, second) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("n", "method"), [(60, "exact"), (200, "exact"), (1001, "approx")])
def test_p_of_many_repeats_is_scipys(n, method):
    first, second = normal(2, n) + np.array([[0], [0.1]])
    assert p_of(first, second) == pytest.approx(stats.wilcoxon(first, second, method=method).pvalue)


def test_four_wins_among_many_ties_decide_nothing():
    assert p_of(np.zeros(30), np.append(np.zeros(26), [1, 2, 3, 4])) == 0.125


@pytest.mark.parametrize("seed", range(5))
def test_fractions_and_percentages_give_one_p(seed):
    first, second = np.random.default_rng(seed).integers(85, 95, (2, 10))
    assert p_of(first / 100, second / 100) == p_of(first, second)


def test_effect_is_the_rank_biserial_correlation():
    # The ranks are 1, 2, 3 and 4, and only the second is against: (8 - 2) / 10.
    assert signed_ranks.wilcoxon(np.array([0.1, -0.5, 2, 30, 0]))[0] == pytest.approx(0.6)


def test_holm_on_a_worked_case():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.6, 0.7]).tolist() == [1, 1]


def test_friedman_and_ranks_are_scipys(runs_of):
    values = normal(8, 4, 3) + np.arange(4)[:, None] / 2
    values[0, 2] = values[0, 3]
    runs = runs_of({f"f{i}": dict(zip("abcd", row, strict=True)) for i, row in enumerate(values)})
    across, means = sk.Study(runs).across, values.mean(axis=2)
    assert across.friedman == pytest.approx(stats.friedmanchisquare(*means.T).pvalue)
    ranks = stats.rankdata(means, axis=1).mean(axis=0)
    assert [across.ranks[label] for label in "abcd"] == pytest.approx(ranks)
    pair = values[:, :2]
    gaps = (means[:, 1] - means[:, 0]) / np.ptp(pair, axis=(1, 2))
    assert across.pairs[0].p == pytest.approx(stats.wilcoxon(gaps).pvalue)


def test_corrected_t_is_the_paired_t_with_a_larger_variance():
    gaps = normal(10) + 1
    plain = stats.ttest_1samp(gaps, 0)
    assert statistics.corrected_t(gaps, 0)[1] == pytest.approx(plain.pvalue)
    t = plain.statistic / np.sqrt(1 + 10 * 3 / 7)
    assert statistics.corrected_t(gaps, 3 / 7)[1] == pytest.approx(2 * stats.t.sf(t, 9))
    assert statistics.corrected_t(np.full(3, 0.02), 3 / 7)[1] == 0.25


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [(1, 1, 1), (0.1 + 0.2, 0.3, 0.3), (np.inf,) * 3])
def test_ties_give_a_p_of_one(runs_of, values):
    tied = {label: [value] * 20 for label, value in zip("abc", values, strict=True)}
    study = sk.Study(runs_of({"f": tied, "g": tied}))
    assert {*study.tests()["p"], *study.across.table()["p"], study.across.friedman} == {1}
    assert study.verdict.startswith("All optimizers share the same mean rank")


def test_another_optimizer_or_other_units_change_no_unadjusted_p(runs_of):
    values = normal(12, 3, 6) * [[1], [1], [1000]]

    def p_values(labels, units):
        scaled = values * units[:, None, None] + units[:, None, None]
        tables = {f"f{i}": dict(zip(labels, row, strict=False)) for i, row in enumerate(scaled)}
        study = sk.Study(runs_of(tables))
        return [comparison.pairs[0].p for comparison in [study.across, *study.within.values()]]

    assert p_values("ab", np.ones(12)) == p_values("abc", np.ones(12))
    assert p_values("ab", np.ones(12)) == p_values("ab", 10.0 ** np.arange(12))


def test_an_algorithm_differs_from_itself_no_more_often_than_the_level_allows():
    objectives = {f"copy {i}": "rastrigin:2" for i in range(200)}
    study = sk.compare(objectives, {"a": "pso", "b": "pso"}, repeats=10, budget=60, workers=1)
    alarms = (study.tests()["better"] != "").sum()
    assert stats.binom.ppf(0.005, 200, 0.05) <= alarms <= stats.binom.ppf(0.995, 200, 0.05)
    assert not study.across.wins


def test_too_few_repeats_are_said_in_words(runs_of):
    def verdict(repeats):
        values = {label: np.arange(repeats) + 100 * i for i, label in enumerate("abcde")}
        return sk.Study(runs_of({"f": values})).verdict

    assert "5 repeats are too few to conclude" in verdict(5)
    assert "attainable is 0.625" in verdict(5)
    assert "takes 9 repeats" in verdict(8)
    assert verdict(9).startswith("a has the best mean rank and is better than b, c, d and e (9")


def test_groups_are_the_stretches_without_a_difference():
    apart = [Pair(a, b, 20, 1.0, 0.0, 0.0) for a, b in ["ac", "ad", "ae", "be", "ce", "de"]]
    ranks = {label: float(rank) for rank, label in enumerate("abcde")}
    assert Comparison(ranks, apart).groups() == [["a", "b"], ["b", "c", "d"]]
    assert Comparison(ranks, apart, friedman=0.2).groups() == [list("abcde")]


@pytest.mark.parametrize("maximize", [False, True])
def test_reference_table(runs_of, maximize):
    base = np.arange(10.0)
    values = {"f": {"a": base + 1, "ours": base, "b": base}, "g": {"a": base - 2, "ours": base}}
    table = sk.Study(runs_of(values), maximize=maximize, reference="ours").reference_table()
    assert list(table.columns) == ["objective", "measure", "ours", "a", "b"]
    ends = [10, 1] if maximize else [1, 10]
    assert table["a"][:4].tolist() == pytest.approx([ends[0], 5.5, base.std(ddof=1), ends[1]])
    assert table["a"][[4, 9]].tolist() == (["loss", "win"] if maximize else ["win", "loss"])
    assert table["a"][-3:].tolist() == [1, 0, 1]
    assert table["b"][-3:].tolist() == [0, 1, 0]


def test_a_run_that_failed_or_found_no_valid_point_ranks_last(runs_of):
    study = sk.Study(runs_of({"f": {"a": [1, 1, np.nan], "b": [np.inf, 2, 0]}}))
    assert study.within["f"].ranks == pytest.approx({"a": 4 / 3, "b": 5 / 3})
    assert study.summary()[["runs", "failed"]].to_numpy().tolist() == [[2, 1], [3, 0]]
    assert len(study.warnings()) == 2


def test_an_optimizer_that_mostly_fails_does_not_win_on_the_rest(runs_of):
    values = {"flaky": [0.0] * 7 + [np.nan] * 23, "steady": [*range(1, 30), np.nan]}
    study = sk.Study(runs_of({f"f{i}": values for i in range(8)}))
    assert study.within["f0"].wins == study.across.wins == {("steady", "flaky")}


def results(study):
    table = study.reference_table()
    return table[table["measure"] == "result"].iloc[0, 3:].tolist()


def test_the_reference_table_tells_too_few_repeats_from_a_tie(runs_of):
    values = {"ours": [7e-28] * 5, "far": 7934 + np.arange(5), "same": [7e-28] * 5}
    study = sk.Study(runs_of({"f": values}), reference="ours")
    assert results(study) == ["too few repeats", "tie"]


def test_the_reference_table_corrects_over_its_own_pairs(runs_of):
    base = np.arange(8.0)
    values = {"ours": base} | {label: base + i for i, label in enumerate("abcde", 1)}
    study = sk.Study(runs_of({"f": values}), reference="ours")
    assert not study.within["f"].wins
    assert results(study) == ["win"] * 5


def test_errors_under_1e_8_tie_where_the_optimum_is_known(runs_of):
    runs = runs_of({"f": {"ours": 6e-28 * np.arange(1, 11), "zero": [0] * 10}})
    assert results(sk.Study(runs, reference="ours")) == ["loss"]
    assert results(sk.Study(runs.assign(optimum=0.0), reference="ours")) == ["tie"]


def test_a_verdict_counts_only_the_objectives_that_it_used(runs_of):
    values = {f"f{i}": {"a": [1, 2], "b": [3, 4 + i], "c": [5, 20]} for i in range(15)}
    del values["f3"]["c"]
    verdict = sk.Study(runs_of(values)).verdict
    assert "(14 objectives" in verdict
    assert "no runs there: f3." in verdict
