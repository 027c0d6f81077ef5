"""Finding the columns of a training table again in another table."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmkit.tables.cells import listed, match_name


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
        places = {name: place for place, name in enumerate(names)}
        spare = places.keys() - self.columns  # a name from training stands for no other
        found = {name: name if name in places else match_name(name, spare) for name in wanted}
        missing = [name for name, match in found.items() if match is None]
        if has_header and not missing:
            return [places[str(match)] for match in found.values()]
        if has_header and self.has_header:
            raise ValueError(
                f"these columns of the training table are missing: {listed(missing, 30)}. "
                f"The columns here are {listed(names)}"
            )
        unlabelled = [name for name in self.columns if name != self.target or name in found]
        for order in (self.columns, unlabelled, [name for name in self.columns if name in found]):
            if len(order) == len(names):
                places = {name: place for place, name in enumerate(order)}
                return [places[name] for name in wanted]
        raise ValueError(
            f"columns without names are matched by their order, but there are {len(names)} here, "
            f"and {len(self.columns)} in the training table, with its target"
        )
