"""Pictures of fronts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from swarmkit._core.arrays import Floats

_MOST_LINES = 300


def draw_front(
    axes: Axes,
    fronts: Sequence[tuple[Floats, Mapping[str, Any]]],
    names: Sequence[str] | None = None,
) -> list[Any]:
    """Draw each front with its look, and return a line of each for a legend."""
    every = np.concatenate([goals for goals, _ in fronts])
    count = every.shape[1]
    if names and len(names) != count:
        raise ValueError(f"there are {count} goals, but {len(names)} names")
    names = names or [f"goal {goal}" for goal in range(count)]
    if count == 2:
        axes.set(xlabel=names[0], ylabel=names[1])
        dots: Any = {"marker": "o", "ms": 3, "mew": 0}
        return [
            axes.plot(*goals.T, **dots | {**look, "linestyle": ""})[0] for goals, look in fronts
        ]
    low, high = (every.min(axis=0), every.max(axis=0)) if len(every) else np.zeros((2, count))
    lines = []
    for goals, look in fronts:
        shares = (goals[:: len(goals) // _MOST_LINES + 1] - low) / np.where(
            high > low, high - low, 1
        )
        broken = np.column_stack([shares, np.full(len(shares), np.nan)]).ravel()
        places = np.tile(np.arange(count + 1), len(shares))
        lines += axes.plot(places, broken, lw=0.6, alpha=0.5, color=look.get("color"))
    for goal in range(count):
        axes.axvline(goal, color="0.3", lw=0.8)
        axes.text(goal, 1.02, f"{high[goal]:.3g}", ha="center", va="bottom")
    axes.set_xticks(range(count), [f"{low[i]:.3g}\n{name}" for i, name in enumerate(names)])
    axes.set(yticks=[], ylim=(0, 1))
    axes.spines[:].set_visible(False)
    return lines
