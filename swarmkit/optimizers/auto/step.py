"""The best step on a quadratic model, within a ball and within linear constraints."""

import math

import numpy as np

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import kernel
from swarmkit._core.linalg import cholesky, dot, solve

_SOFT, _HARD = 1e-8, 1e-12  # how far a constraint and a bound give way where they conflict
_TO_FEASIBLE = 0.8  # of the radius, which may go to lowering the violation


@kernel
def best_step(
    slope: Floats, bends: Floats, rows: Floats, room: Floats, soft: int, radius: float
) -> tuple[Floats, Floats]:
    """Minimise slope·u + ½ Σ bends u², with |u| <= radius and rows @ u <= room.

    The first `soft` rows are met only as far as the radius allows (Byrd and Omojokun); the others
    hold at u = 0. Returns u and each row's multiplier.
    """
    n = len(slope)
    u, prices = _solve_rows(np.zeros(n), np.ones(n), rows, room, soft)
    share = min(1.0, _TO_FEASIBLE * radius / max(math.sqrt(dot(u, u, n)), 1e-300))
    eased, curvature = room.copy(), np.empty(n)
    for i in range(len(room)):
        eased[i] = max(room[i], share * dot(rows[i], u, n))
    least, steep = 0.0, math.sqrt(dot(slope, slope, n)) / radius
    for j in range(n):
        least, steep = max(least, -bends[j]), max(steep, 1e-4 * abs(bends[j]))
    # The ball's multiplier is `least` + `damping`, which is found between a low and a high one.
    low = damping = 1e-7 * steep + 1e-150
    high = 0.0
    for _ in range(20):
        for j in range(n):
            curvature[j] = bends[j] + least + damping
        u, prices = _solve_rows(slope, curvature, rows, eased, soft)
        length = math.sqrt(dot(u, u, n))
        if length > 1.05 * radius:
            low = damping
        elif length > 0.9 * radius or damping == low:
            break
        else:
            high = damping
        damping = math.sqrt(low * high) if high else max(10 * low, steep)
    return u, prices


@kernel
def _solve_rows(
    slope: Floats, curvature: Floats, rows: Floats, room: Floats, soft: int
) -> tuple[Floats, Floats]:
    """Without the ball. In coordinates that make the model round, it is a nearest-point problem."""
    count, n = rows.shape
    units, gaps, lengths = np.empty((count, n)), np.empty(count), np.empty(count)
    u, stretch = np.empty(n), np.empty(n)
    for j in range(n):
        u[j], stretch[j] = -slope[j] / curvature[j], 1 / math.sqrt(curvature[j])
    for i in range(count):
        for j in range(n):
            units[i, j] = rows[i, j] * stretch[j]
        lengths[i] = max(math.sqrt(dot(units[i], units[i], n)), 1e-150)
        gaps[i] = (dot(rows[i], u, n) - room[i]) / lengths[i] if lengths[i] > 1e-150 else -1.0
        for j in range(n):
            units[i, j] /= lengths[i]
    prices = _multipliers(units, gaps, soft)
    for i in range(count):
        for j in range(n if prices[i] else 0):
            u[j] -= prices[i] * units[i, j] * stretch[j]
        prices[i] /= lengths[i]
    return u, prices


@kernel
def _multipliers(units: Floats, gaps: Floats, soft: int) -> Floats:
    """Lawson and Hanson's active sets, for the least shift z with units @ z >= gaps."""
    count, n = units.shape
    prices, shift = np.zeros(count), np.zeros(n)
    active, size = np.empty(count, np.int64), 0
    for _ in range(3 * count):
        worst, most = -1, 1e-13 * math.sqrt(dot(shift, shift, n))
        for i in range(count):
            gap = gaps[i] - dot(units[i], shift, n)
            if gap > most and prices[i] == 0:
                worst = i
                most = gap
        if worst < 0:
            break
        active[size], size = worst, size + 1
        size = _settle(units, gaps, soft, active, size, prices)
        if prices[worst] == 0:
            break
        for j in range(n):
            shift[j] = 0.0
            for i in active[:size]:
                shift[j] += prices[i] * units[i, j]
    return prices


@kernel
def _settle(
    units: Floats, gaps: Floats, soft: int, active: np.ndarray, size: int, prices: Floats
) -> int:
    """Move the active rows' multipliers to their best values, dropping any that reach 0."""
    while size:
        gram, ridge, right = np.empty((size, size)), np.empty(size), np.empty(size)
        for a in range(size):
            ridge[a], right[a] = _SOFT if active[a] < soft else _HARD, gaps[active[a]]
            for b in range(a + 1):
                gram[a, b] = dot(units[active[a]], units[active[b]], units.shape[1])
        cholesky(gram, ridge)
        wanted, share, blocker = solve(gram, right), 1.0, -1
        for a in range(size):
            price = prices[active[a]]
            if wanted[a] <= 0 and price <= share * (price - wanted[a]):
                share, blocker = price / max(price - wanted[a], 1e-300), a
        for a in range(size):
            prices[active[a]] += share * (wanted[a] - prices[active[a]])
        if blocker < 0:
            break
        size -= 1
        prices[active[blocker]], active[blocker] = 0.0, active[size]
    return size
