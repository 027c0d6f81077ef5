"""Three constrained design problems, in the forms that Coello (2000) made standard.

Each constraint is divided by its limit, so that violations of different units add up fairly.
"""

import math
from collections.abc import Callable

from swarmkit._core.arrays import Floats
from swarmkit.objective import Objective, Outcome
from swarmkit.space.variables import Int


def welded_beam(seed: int = 0) -> Objective:
    """The cheapest welded beam: weld height and length, bar height and width, in inches."""
    return _objective(_welded_beam, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], 1.724852)


def pressure_vessel(seed: int = 0) -> Objective:
    """The cheapest vessel: shell and head in sixteenths of an inch, then radius and length."""
    return _objective(_pressure_vessel, [Int(1, 99), Int(1, 99), (10, 200), (10, 200)], 6059.714335)


def spring(seed: int = 0) -> Objective:
    """The lightest tension spring: wire diameter, coil diameter and active coils."""
    return _objective(_spring, [(0.05, 2), (0.25, 1.3), (2, 15)], 0.012665233)


def _objective(design: Callable[[Floats], Outcome], space: object, best_known: float) -> Objective:
    return Objective(
        design, space, design.__name__.removeprefix("_"), optimum=best_known, noisy=False
    )


def _welded_beam(x: Floats) -> Outcome:
    weld, length, height, width = x.tolist()
    load, overhang, young, shear_modulus = 6000, 14, 30e6, 12e6
    direct = load / (math.sqrt(2) * weld * length)
    half = (weld + height) / 2
    radius = math.hypot(length / 2, half)
    inertia = 2 * math.sqrt(2) * weld * length * (length**2 / 12 + half**2)
    twist = load * (overhang + length / 2) * radius / inertia
    shear = math.sqrt(direct**2 + direct * twist * length / radius + twist**2)
    bending = 6 * load * overhang / (width * height**2)
    deflection = 4 * load * overhang**3 / (young * height**3 * width)
    buckling = 4.013 * young * height * width**3 / 6 / overhang**2
    buckling *= 1 - height / (2 * overhang) * math.sqrt(young / (4 * shear_modulus))
    bar = 0.04811 * height * width * (overhang + length)
    limits = [
        shear / 13_600 - 1,
        bending / 30_000 - 1,
        weld - width,
        (0.10471 * weld**2 + bar) / 5 - 1,
        0.125 - weld,
        deflection / 0.25 - 1,
        1 - buckling / load,
    ]
    return Outcome(1.10471 * weld**2 * length + bar, limits)


def _pressure_vessel(x: Floats) -> Outcome:
    shell, head, radius, length = x.tolist()
    shell, head = shell / 16, head / 16
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    welding = 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = math.pi * radius**2 * (length + 4 / 3 * radius)
    limits = [0.0193 * radius / shell - 1, 0.00954 * radius / head - 1, 1 - volume / 1_296_000]
    return Outcome(material + welding, limits)


def _spring(x: Floats) -> Outcome:
    wire, coil, turns = x.tolist()
    stress = math.inf  # where the coil is no wider than its wire
    if coil > wire:
        stress = (4 * coil**2 - wire * coil) / (12_566 * wire**3 * (coil - wire))
    limits = [
        1 - coil**3 * turns / (71_785 * wire**4),
        stress + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    ]
    return Outcome((turns + 2) * coil * wire**2, limits)
