"""`swarmkit paper`."""

from pathlib import Path
from typing import Annotated

from swarmkit.cli import options


def paper(
    out: options.Out = Path("paper"),
    repeats: Annotated[int | None, options.option("N", "Splits of each data set.", "5")] = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run the LFOA-RVM paper's whole experiment, and test its claims. The same command resumes."""
    from swarmkit.cli.study_output import conclude, resumable
    from swarmkit.cli.terminal import console, print_table
    from swarmkit.paper.experiment import run_paper

    sizes = options.given(repeats=repeats, budget=budget, seed=seed)
    with resumable():
        result = run_paper(out, workers=workers, scheduler=scheduler, progress=True, **sizes)
    print_table(result.accuracy.filter(regex="^(?!median)"), "Fitness and test accuracy")
    print_table(result.sonar, "The width on Sonar")
    for claim, finding in result.claims.itertuples(index=False):
        console().print(f"\n{claim}", style="bold")
        console().print(finding)
    conclude(result.verdict, out)
