import pandas as pd

from swarmkit.paper import claims


def test_findings_follow_the_runs_whichever_way_they_point():
    # LFOA is fitter than FOA, level with GA and PSO, less fit than random search, and the slowest.
    leads = {"lfoa": 0, "foa": -0.1, "ga": 0, "pso": 0, "random": 0.1}
    rows = [
        ("wine", label, repeat, 0.5 + lead, 90 if label == "lfoa" else 10, 0.9 - lead)
        for label, lead in leads.items()
        for repeat in range(10)
    ]
    columns = ["objective", "optimizer", "repeat", "fitness", "evaluation", "holdout"]
    duels = claims.duels(pd.DataFrame(rows, columns=columns))
    assert claims.against_the_others(duels, "fitness") == (
        "In fitness over 10 splits, LFOA is ahead of FOA; it is behind random search; "
        "it cannot be told apart from GA and PSO."
    )
    assert "LFOA is behind FOA, GA, PSO and random" in claims.against_the_others(duels, "speed")
    accuracy = duels[duels["measure"] == "accuracy"]
    assert accuracy["ahead"].tolist() == [0, 0, 0, 10]
    assert accuracy["adjusted p"].isna().all()
