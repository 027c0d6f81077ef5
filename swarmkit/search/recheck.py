"""Whether a function still gives its stored values, which no reading of its code can tell."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import Any

from swarmkit.search.noise import differ
from swarmkit.search.trials import Reading

Point = tuple[Any, ...]


def still_holds(
    stored: Sequence[tuple[Point, Reading]],
    evaluate: Callable[[Point], Reading],
    noise: float = 0.0,
) -> bool:
    """Evaluate at most twice. `noise` is a deviation that is known apart from `stored`."""
    draws: dict[Point, list[Reading]] = defaultdict(list)
    for point, reading in stored:
        if math.isfinite(reading[0]):
            draws[point].append(reading)
    if not draws:
        return True
    # The point with the most draws shows the noise, and the latest is usually near the best.
    first, last = max(draws, key=lambda point: len(draws[point])), next(reversed(draws))
    costs, again = [reading[0] for reading in draws[first]], evaluate(first)
    is_noisy = noise > 0 or any(differ(cost, costs[0]) for cost in costs)
    if not is_noisy and _agree(again, draws[first][0]):
        return last == first or _agree(evaluate(last), draws[last][0])
    new = [again[0], evaluate(first)[0]]
    if not all(map(math.isfinite, new)) or not (is_noisy or differ(*new)):
        return False
    freedom = len(costs) + 10 * (noise > 0)
    spread = max(noise, stdev(new), stdev(costs) if costs[1:] else 0.0)
    return bool(abs(fmean(new) - fmean(costs)) <= (4 + 60 / freedom**2.5) * spread)


def _agree(new: Reading, old: Reading) -> bool:
    """An old reading may lack the constraints' own values, and hold only their violation."""
    pairs = [(new[0], old[0]), (new[1], old[1])]
    for ours, theirs in zip((*new[2][:2], new[2].goals), (*old[2][:2], old[2].goals), strict=True):
        pairs += zip(ours, theirs, strict=False)
    return not any(differ(a, b) and not (math.isnan(a) and math.isnan(b)) for a, b in pairs)
