"""Finding the columns of a training table again in another table."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmkit.data.cells import listed, match_name


@dataclass(frozen=True)
class Schema:
    """All columns of a training table in order, whether it named them, and the target's name."""

    columns: tuple[str, ...]
    has_header: bool
    target: str

    def locate(self, wanted: Sequence[str], names: Sequence[str], has_header: bool) -> list[int]:
        """Where each wanted column stands among `names`.

        Columns are matched by name or, if either table has no header, by their order.
        """
        # A column that has the exact name of one in training stands for no other.
        spare = [name for name in names if name not in self.columns]
        found = [name if name in names else match_name(name, spare) for name in wanted]
        missing = [name for name, match in zip(wanted, found, strict=True) if match is None]
        if has_header and not missing:
            return [names.index(match) for match in found]
        if has_header and self.has_header:
            raise ValueError(
                f"these columns of the training table are missing: {listed(missing, 30)}. "
                f"The columns here are {listed(names)}"
            )
        unlabelled = [name for name in self.columns if name != self.target or name in wanted]
        for order in (self.columns, unlabelled, [name for name in self.columns if name in wanted]):
            if len(order) == len(names):
                return [order.index(name) for name in wanted]
        raise ValueError(
            f"columns without names are matched by their order, but there are {len(names)} here, "
            f"and {len(self.columns)} in the training table, with its target"
        )
