"""Constrained problems over floats, integers and choices, whose least cost is 0."""

import numpy as np

import swarmkit as sk


def mixed(seed, floats, integers, choices):
    """(function, space): each choice shifts the best floats, and two constraints hold at 0."""
    random = np.random.default_rng(seed)
    size = floats + integers
    best = np.r_[random.uniform(-4, 4, floats), random.integers(-8, 9, integers)]
    rotation = np.linalg.qr(random.normal(size=(size, size)))[0] * np.logspace(0, 0.7, size)
    prices = [random.permutation(5) for _ in range(choices)]
    shifts = random.normal(0, 0.3, (choices, size))
    normals = random.normal(size=(2, size))
    space = {f"x{i}": sk.Float(-5, 5) for i in range(floats)}
    space |= {f"x{i}": sk.Int(-10, 10) for i in range(floats, size)}
    space |= {f"c{i}": sk.Choice(range(5)) for i in range(choices)}

    def function(point):
        paid = np.array([price[point[f"c{i}"]] for i, price in enumerate(prices)])
        offset = np.array([point[f"x{i}"] for i in range(size)]) - best
        z = (offset - paid @ shifts) @ rotation
        ripple = seed % 2 * np.sum(1 - np.cos(3 * z))
        return sk.Outcome(z @ z / 10 + ripple + paid.sum(), normals @ offset)

    return function, space


SHAPES = [(2, 2, 1), (4, 3, 3), (8, 4, 2), (2, 6, 4)]
