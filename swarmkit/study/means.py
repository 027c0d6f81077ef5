"""A study that is known only by the means that a paper printed."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import pandas as pd

from swarmkit.study.results import RUN, Study
from swarmkit.study.statistics import Comparison
from swarmkit.study.verdict import verdict


@dataclass(frozen=True, eq=False, repr=False)
class Means(Study):
    """A study with only a mean for each objective and optimizer, and perhaps a `std`."""

    reference_rule: ClassVar[str] = "by the means alone, with no test"

    @cached_property
    def verdict(self) -> str:
        """What the objectives show together. Without the runs, none can be tested alone."""
        return verdict(self.across or next(iter(self.within.values())), "objectives")

    def tests(self) -> pd.DataFrame:
        """No rows."""
        return super().tests()[:0]

    def _measured(self, runs: pd.DataFrame) -> pd.DataFrame:
        table = runs[[*RUN[:2], "best", "std"]].rename(columns={"best": "mean"})
        return table.dropna(axis=1, how="all").reset_index(drop=True)

    def _against(self, comparison: Comparison, reference: str) -> dict[str, str]:
        own = comparison.ranks.get(reference)
        return {
            label: "tie" if rank == own else "win" if own < rank else "loss"
            for label, rank in comparison.ranks.items()
            if own and label != reference
        }
