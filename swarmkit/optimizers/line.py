"""The search along one line, by parabolas. A gradient costs so much that a few trials pay."""

import math

_MOST_TRIALS = 12
_NEAR_ENOUGH = 0.15


def next_length(line: dict[float, float], slope: float) -> float:
    """The length to try next, given three costs or more and the slope at 0; 0 for no more."""
    if len(line) > _MOST_TRIALS:
        return 0.0
    lengths = sorted(line)
    best = min(lengths, key=line.__getitem__)
    place = lengths.index(best)
    if place == 0:
        far = lengths[1]
        bend = line[far] - line[0.0] - slope * far
        guess = -slope * far * far / (2 * bend) if bend > 0 else math.inf
        return min(far / 2, max(far / 50, guess))
    a, b, c = lengths[min(place - 1, len(line) - 3) :][:3]
    left, right = (line[b] - line[a]) / (b - a), (line[c] - line[b]) / (c - b)
    bend = (right - left) / (c - a)
    guess = (a + b - left / bend) / 2 if bend > 0 else math.inf
    if best < lengths[-1] and (len(line) > 3 or not guess < lengths[place + 1]):
        return 0.0
    guess = min(guess, 5 * best)
    is_new = guess > 0 and abs(guess - best) > _NEAR_ENOUGH * best and guess not in line
    return guess if is_new else 0.0
