"""Problems that are like real ones: constrained designs and curve fits."""

import os
import re
from pathlib import Path

import numpy as np
from numpy import arctan, cos, exp, pi, sin

import swarmkit as sk

CEC2006 = [*range(1, 20), 21, 23, 24]  # 20 and 22 have no known solution


def cec2006(number):
    """(function, bounds, optimum). One call gives the cost and all constraints."""
    import pygmo

    inner = pygmo.cec2006(number)
    problem = pygmo.problem(inner)
    exact = 1 + problem.get_nec()

    def function(x):
        values = problem.fitness(x)
        return sk.Outcome(values[0], values[exact:], values[1:exact])

    bounds = np.transpose(problem.get_bounds())
    return function, bounds, problem.fitness(inner.best_known())[0]


def _exponentials(b, x):
    return b[0] * exp(-b[1] * x) + b[2] * exp(-b[3] * x) + b[4] * exp(-b[5] * x)


def _peaks(b, x):
    peaks = (b[i] * exp(-((x - b[i + 1]) ** 2) / b[i + 2] ** 2) for i in (2, 5))
    return b[0] * exp(-b[1] * x) + sum(peaks)


def _rational(b, x):
    top = (len(b) + 1) // 2
    return np.polyval(b[top - 1 :: -1], x) / np.polyval([*b[: top - 1 : -1], 1], x)


def _cycles(b, x):
    waves = (12, b[1], b[2]), b[3:6], b[6:9]
    return b[0] + sum(c * cos(2 * pi * x / t) + s * sin(2 * pi * x / t) for t, c, s in waves)


NIST = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "Chwirut1": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss2": _peaks,
    "Hahn1": _rational,
    "Lanczos1": _exponentials,
    "Lanczos3": _exponentials,
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Roszman1": lambda b, x: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
}

# Models of the kinds in NIST's other sets, on generated data:
# the model, its parameters, the larger start of each, the range of x, the rows and the noise.
GENERATED = {
    "saturation": (NIST["Misra1a"], [214, 0.55], [100, 1], (1, 10), 6, 17),
    "sigmoid": (
        lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
        *([700, 5.3, 0.76, 1.28], [700, 10, 1, 1.3], (1, 15), 15, 28),
    ),
    "enzyme": (
        lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
        *([0.19, 0.19, 0.12, 0.14], [25, 39, 41.5, 39], (0.06, 4), 30, 0.002),
    ),
    "two decays": (
        lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
        *([0.375, 1.94, -1.46, 0.0129, 0.0221], [50, 150, -100, 1, 2], (0, 320), 33, 0.0014),
    ),
    "quadratic ratio": (
        _rational,
        *(
            [1.67, -0.139, 0.0026, -0.0017, 2.2e-5],
            [2, -0.15, 0.003, -0.0015, 2e-5],
            (10, 370),
            151,
            0.16,
        ),
    ),
    "cubic ratio": (
        _rational,
        *(
            [1288, 1491, 583, 75, 0.97, 0.4, 0.05],
            [1300, 1500, 500, 75, 1, 0.4, 0.05],
            (-3, 2.2),
            37,
            14,
        ),
    ),
    "three cycles": (
        _cycles,
        [10.5, 3.1, 0.53, 44.3, -1.6, 0.53, 26.9, 0.21, 1.5],
        *([11, 3, 0.5, 44, -1.5, 0.5, 26, 0.3, 1.5], (1, 168), 168, 2.2),
    ),
}


def fits():
    """The names of the curve fits that are at hand."""
    folder = Path(os.environ.get("SWARMKIT_TEST_DATA", "."), "nist")
    return [name for name in NIST if (folder / f"{name}.dat").exists()] + [*GENERATED]


def curve_fit(name):
    """(residuals, bounds, the least sum of squares).

    A parameter's box runs from 0 to ten times its larger start, and holds twice its true value.
    """
    if name in GENERATED:
        model, best, start, ends, rows, noise = GENERATED[name]
        x = np.linspace(*ends, rows)
        y = model(np.array(best), x) + np.random.default_rng(0).normal(0, noise, rows)
        least = None
    else:
        text = Path(os.environ["SWARMKIT_TEST_DATA"], "nist", f"{name}.dat").read_text()
        table = np.array(re.findall(r"b\d+ *= *(\S+) +(\S+) +(\S+)", text), float)
        model, best, start = NIST[name], table[:, 2], table[:, :2]
        start = np.take_along_axis(start, abs(start).argmax(axis=1)[:, None], 1)[:, 0]
        y, x = np.loadtxt(text.rsplit("Data:", 1)[1].splitlines()[1:]).T
        least = float(re.search(r"Residual Sum of Squares: +(\S+)", text)[1])

    def residuals(b):
        with np.errstate(all="ignore"):
            return model(np.asarray(b), x) - y

    if least is None:
        from scipy.optimize import least_squares

        found = least_squares(residuals, best, x_scale="jac", xtol=1e-14, ftol=1e-14)
        best, least = found.x, 2 * found.cost
    ends = np.array([np.zeros(len(best)), 10 * np.array(start), 2 * np.array(best)])
    return residuals, np.transpose([ends.min(axis=0), ends.max(axis=0)]), least
