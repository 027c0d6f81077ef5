"""The experiment of Lü, Fang, Zhao and Zhang: LFOA, FOA, GA and PSO tune an RVM's width."""

from dataclasses import dataclass
from pathlib import Path
from timeit import repeat as timings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from swarmkit import registry
from swarmkit._core.outputs import Outputs
from swarmkit.paper import claims
from swarmkit.report import study_plots as plots
from swarmkit.rvm.estimators import RVC
from swarmkit.study.compare import compare
from swarmkit.study.publish import Exhibits, write_report
from swarmkit.study.results import RUN, Study
from swarmkit.tables import bundled

DATA = ("ionosphere", "wine", "segment", "vehicle")
REPEATS = 5
SONAR_WIDTHS = [float(f"{width:.3g}") for width in np.geomspace(0.1, 500, 15)]
_SONAR_PANELS = {
    "relevance vectors": ["vectors"],
    "training time (ms)": ["milliseconds"],
    "accuracy": ["training accuracy", "held-out accuracy"],
}


@dataclass(frozen=True, eq=False)
class Paper:
    """The tables that the paper draws from its study."""

    accuracy: pd.DataFrame
    sonar: pd.DataFrame
    claims: pd.DataFrame
    verdict: str


def run_paper(out: Path, **options: Any) -> Paper:
    """Run the experiment with any `options` of `compare`, and write its report in `out`."""
    objectives = {name: f"rvm:{name}" for name in DATA}
    Outputs(out).reserve("report.html", "summary.csv")
    options = {"repeats": REPEATS} | options
    study = compare(objectives, out=out, reference="lfoa", report=False, **options)
    if len(study.finished) < len(study.runs):
        raise ValueError("some runs failed, so the paper's tables would be incomplete")
    with Outputs(out) as outputs:
        return _publish(study, Exhibits(outputs))


def _publish(study: Study, exhibits: Exhibits) -> Paper:
    runs = _measures(study)
    accuracy = exhibits.table("accuracy", _accuracy_table(runs))
    sonar = exhibits.table("sonar", sonar_study(runs["instance_seed"].unique().tolist()))
    duels = exhibits.table("duels", claims.duels(runs))
    findings = exhibits.table("claims", claims.findings(study, accuracy, duels, sonar))
    verdict = claims.against_the_others(duels, "fitness")
    write_report(
        study,
        exhibits.outputs,
        template="paper.html",
        title="LFOA, FOA, GA and PSO tune a Relevance Vector Machine",
        verdict=verdict,
        accuracy=accuracy,
        claims=findings,
        duels=duels,
        data=exhibits.table("data", _data_table(study)),
        sonar=sonar,
        sonar_figure=exhibits.figure("sonar", plots.panels(sonar, "width", _SONAR_PANELS)),
    )
    return Paper(accuracy, sonar, findings, verdict)


def sonar_study(seeds: list[int]) -> pd.DataFrame:
    """A fit on all rows for each width, beside the mean held-out accuracy on the seeds' splits."""
    features, labels = bundled.load("sonar")
    features = scale(features)
    splits: list[Any] = [registry.objective("rvm", "sonar", seed=seed) for seed in seeds]

    def row(width: float) -> dict[str, float]:
        model = RVC(width=width).fit(features, labels)
        seconds = timings(lambda: RVC(width=width).fit(features, labels), number=1, repeat=3)
        return {
            "width": width,
            "vectors": len(model.relevance_vectors_),
            "milliseconds": 1000 * min(seconds),
            "training accuracy": model.score(features, labels),
            "held-out accuracy": float(np.mean([split.holdout([width]) for split in splits])),
        }

    return pd.DataFrame(map(row, SONAR_WIDTHS))


def _measures(study: Study) -> pd.DataFrame:
    """The runs, with the evaluations that each took to the fitness that all on its split reach."""
    runs = pd.concat(map(study.choices, DATA)).rename(columns={"value": "width"})
    runs["common"] = runs.groupby(["objective", "repeat"])["best"].transform("max")
    steps = runs[[*RUN, "common"]].merge(pd.DataFrame(study.history), on=RUN)
    reached = steps[steps["best"] <= steps["common"] + 1e-12].groupby(RUN)["evaluation"].min()
    return runs.join(reached, on=RUN).assign(fitness=1 - runs["best"])


def _accuracy_table(runs: pd.DataFrame) -> pd.DataFrame:
    groups = runs.rename(columns={"objective": "data"}).groupby(["data", "optimizer"], sort=False)
    columns = {
        "mean fitness": groups["fitness"].mean(),
        "median evaluations": groups["evaluation"].median(),
        "mean accuracy": groups["holdout"].mean(),
        "highest accuracy": groups["holdout"].max(),
        "width at highest": groups["holdout"].idxmax().map(runs["width"]),
        "variance": groups["holdout"].var(),
        "median width": groups["width"].median(),
    }
    return pd.DataFrame(columns).reset_index()


def _data_table(study: Study) -> pd.DataFrame:
    return pd.DataFrame([{"data": name, **facts} for name, facts in study.facts.items()])
