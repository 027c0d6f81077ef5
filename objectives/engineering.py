"""Constrained designs: three in Coello's (2000) forms, and two that have two goals.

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


def truss(seed: int = 0) -> Objective:
    """Two bars' volume against their stress (Deb 2001): each one's area, and the height."""
    space, names = [(1e-5, 0.01), (1e-5, 0.01), (1, 3)], ("volume", "stress")
    return Objective(_truss, space, "truss", goals=2, goal_names=names, noisy=False)


def disc_brake(seed: int = 0) -> Objective:
    """Mass against stopping time (Osyczka and Kundu 1995): two radii, a force, the surfaces."""
    space, names = [(55, 80), (75, 110), (1000, 3000), Int(2, 20)], ("mass", "stopping time")
    return Objective(_disc_brake, space, "disc_brake", goals=2, goal_names=names, noisy=False)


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


def _truss(x: Floats) -> Outcome:
    left, right, height = x.tolist()
    long, short = math.hypot(4, height), math.hypot(1, height)
    stress = max(20 * long / left, 80 * short / right) / height
    return Outcome((left * long + right * short, stress), [stress / 1e5 - 1])


def _disc_brake(x: Floats) -> Outcome:
    inner, outer, force, surfaces = x.tolist()
    gap = 1 - (outer - inner) / 20
    if outer <= inner:
        return Outcome(math.nan, [gap, 0, 0, 0, 0])
    squares, cubes = outer**2 - inner**2, outer**3 - inner**3
    limits = [
        gap,
        2.5 * (surfaces + 1) / 30 - 1,
        force / (3.14 * squares) / 0.4 - 1,
        2.22e-3 * force * cubes / squares**2 - 1,
        1 - 2.66e-2 * force * surfaces * cubes / squares / 900,
    ]
    mass, time = 4.9e-5 * squares * (surfaces - 1), 9.82e6 * squares / (force * surfaces * cubes)
    return Outcome((mass, time), limits)
