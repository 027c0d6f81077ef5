"""The few matrix routines that the RVM and CMA-ES spend their time in.

They are our own because the matrices are small or thin, where a BLAS call took two to four times
as long, and because they then give the same digits on any number of threads.
"""

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import fast_kernel, inline_kernel, kernel

LANES = 8  # rows are padded with zeros to a multiple of this, so that loops have no scalar tail
_STRETCH = 512  # this much of a few dozen rows stays in the cache


@kernel
def padded(length: int) -> int:
    """The next multiple of `LANES`."""
    return (length + LANES - 1) // LANES * LANES


@fast_kernel
def dot(a: Floats, b: Floats, length: int) -> float:
    """The inner product of the first `length` entries."""
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@fast_kernel
def accumulate(total: Floats, a: Floats, rows: Ints, weights: Floats) -> None:
    """total += weights @ a[rows], four rows at a time."""
    whole = len(rows) - len(rows) % 4
    for j in range(0, whole, 4):
        a0, a1, a2, a3 = a[rows[j]], a[rows[j + 1]], a[rows[j + 2]], a[rows[j + 3]]
        w0, w1, w2, w3 = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        for i in range(len(total)):
            total[i] += w0 * a0[i] + w1 * a1[i] + w2 * a2[i] + w3 * a3[i]
    for j in range(whole, len(rows)):
        a0, w0 = a[rows[j]], weights[j]
        for i in range(len(total)):
            total[i] += w0 * a0[i]


@inline_kernel
def _add_four(out: Floats, i: int, j: int, s0: float, s1: float, s2: float, s3: float) -> None:
    out[i, j] += s0
    out[i, j + 1] += s1
    out[i, j + 2] += s2
    out[i, j + 3] += s3


@fast_kernel
def products(a: Floats, rows: Ints, b: Floats, lower: bool) -> Floats:
    """a[rows] @ b.T, or with `lower` just its lower triangle, in a padded array.

    Sixteen sums at a time stay in registers. Rows past the end repeat the last one.
    """
    last_a, last_b = len(rows) - 1, len(b) - 1
    out = np.zeros((padded(len(rows)), padded(len(b))))
    for start in range(0, b.shape[1], _STRETCH):
        stop = min(start + _STRETCH, b.shape[1])
        for i in range(0, len(rows), 4):
            a0 = a[rows[i], start:stop]
            a1 = a[rows[min(i + 1, last_a)], start:stop]
            a2 = a[rows[min(i + 2, last_a)], start:stop]
            a3 = a[rows[min(i + 3, last_a)], start:stop]
            for j in range(0, min(i + 1, len(b)) if lower else len(b), 4):
                b0, b1 = b[j, start:stop], b[min(j + 1, last_b), start:stop]
                b2, b3 = b[min(j + 2, last_b), start:stop], b[min(j + 3, last_b), start:stop]
                p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = 0.0
                r0 = r1 = r2 = r3 = s0 = s1 = s2 = s3 = 0.0
                for k in range(stop - start):
                    w, x, y, z = b0[k], b1[k], b2[k], b3[k]
                    p0, p1, p2, p3 = p0 + a0[k] * w, p1 + a0[k] * x, p2 + a0[k] * y, p3 + a0[k] * z
                    q0, q1, q2, q3 = q0 + a1[k] * w, q1 + a1[k] * x, q2 + a1[k] * y, q3 + a1[k] * z
                    r0, r1, r2, r3 = r0 + a2[k] * w, r1 + a2[k] * x, r2 + a2[k] * y, r3 + a2[k] * z
                    s0, s1, s2, s3 = s0 + a3[k] * w, s1 + a3[k] * x, s2 + a3[k] * y, s3 + a3[k] * z
                _add_four(out, i, j, p0, p1, p2, p3)
                _add_four(out, i + 1, j, q0, q1, q2, q3)
                _add_four(out, i + 2, j, r0, r1, r2, r3)
                _add_four(out, i + 3, j, s0, s1, s2, s3)
    return out


@fast_kernel
def cholesky(matrix: Floats, diagonal: Floats) -> float:
    """Factor matrix + diag(diagonal) as L L' in the lower triangle; return the log determinant.

    The diagonal is left holding 1 / L[j, j]. A pivot that rounding has eaten is raised to the
    level of that rounding, as a slightly tighter prior on its column would raise it.
    """
    log_determinant = 0.0
    for j in range(len(diagonal)):
        whole = matrix[j, j] + diagonal[j]
        pivot = max(whole - dot(matrix[j], matrix[j], j), 1e-14 * whole)
        scale = matrix[j, j] = 1 / np.sqrt(pivot)
        log_determinant += np.log(pivot)
        last = len(diagonal) - 1
        for a in range(j + 1, last + 1, 4):  # four rows at a time; past the end, the last again
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            p, q, r, s = matrix[a, j], matrix[b, j], matrix[c, j], matrix[d, j]
            a0, b0, c0, d0, pivots = matrix[a], matrix[b], matrix[c], matrix[d], matrix[j]
            for k in range(j):
                x = pivots[k]
                p, q, r, s = p - a0[k] * x, q - b0[k] * x, r - c0[k] * x, s - d0[k] * x
            a0[j], b0[j], c0[j], d0[j] = p * scale, q * scale, r * scale, s * scale
    return log_determinant


@fast_kernel
def solve(factor: Floats, right: Floats) -> Floats:
    """Solve L L' x = right, given what `cholesky` left."""
    x = np.empty(len(right))
    for j in range(len(x)):
        x[j] = (right[j] - dot(factor[j], x, j)) * factor[j, j]
    for j in range(len(x) - 1, -1, -1):
        entry = x[j] = x[j] * factor[j, j]
        for i in range(j):
            x[i] -= entry * factor[j, i]
    return x


@fast_kernel
def invert(factor: Floats, size: int) -> Floats:
    """The inverse of L, given what `cholesky` left, with padded rows."""
    inverse = np.zeros((size, padded(size)))
    for j in range(size):
        inverse[j, j] = factor[j, j]
        for k in range(j):
            scale = factor[j, k] * factor[j, j]
            for i in range(padded(k + 1)):
                inverse[j, i] -= scale * inverse[k, i]
    return inverse


@fast_kernel
def largest(values: Floats, count: int) -> Ints:
    """The places of the largest positive values, at most `count`, largest first."""
    places, found = np.empty(count + 1, np.int64), 0
    for j in range(len(values)):
        if values[j] > 0:
            slot = found
            while slot > 0 and values[places[slot - 1]] < values[j]:
                places[slot] = places[slot - 1]
                slot -= 1
            places[slot], found = j, min(found + 1, count)
    return places[:found]
