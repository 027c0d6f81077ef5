"""How a genetic algorithm's children inherit orders, bits and choices, which do not blend."""

from typing import NamedTuple, Self

import numpy as np

from swarmkit._core.arrays import Floats, Ints
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.base import Problem
from swarmkit.optimizers.crossovers import cross
from swarmkit.optimizers.moves import (
    FLIP,
    draw,
    is_switch,
    levels_of,
    make,
    moves_of,
    to_genome,
    to_point,
)  # fmt: skip
from swarmkit.optimizers.rng import Rng, below, uniform


class Heredity(NamedTuple):
    """The arguments of `inherit` that describe a problem, and room for four genomes."""

    orders: Ints
    switches: Ints
    levels: Ints
    moves: Ints
    axes: Ints
    genomes: Floats

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None if all variables are numbers."""
        switches = np.flatnonzero(is_switch(problem))
        if not (len(switches) or len(problem.orders)):
            return None
        moves, axes = moves_of(problem)
        moves, genomes = moves[moves[:, 0] <= FLIP], np.empty((4, problem.dim))
        return cls(problem.orders, switches, levels_of(problem), moves, axes, genomes)


@light_kernel
def inherit(
    rng: Rng,
    parents: Floats,
    couples: Ints,
    crossover: int,
    mutation: float,
    children: Floats,
    orders: Ints,
    switches: Ints,
    levels: Ints,
    moves: Ints,
    axes: Ints,
    genomes: Floats,
) -> None:
    """Cross each child's orders, and take each switch from either parent. Its numbers stay.

    It then makes one move with the chance `mutation`, or surely if it has only one parent.
    """
    mother, father, child, marks = genomes[0], genomes[1], genomes[2], genomes[3]
    for row in range(len(children)):
        to_genome(parents[couples[row, 0]], orders, levels, mother)
        to_genome(parents[couples[row, 1]], orders, levels, father)
        for axis in range(len(child)):
            child[axis] = children[row, axis]
        for ends in orders:
            part = slice(ends[0], ends[1])
            cross(rng, crossover, mother[part], father[part], marks, child[part])
        for axis in switches:
            child[axis] = genomes[below(rng, 2), axis]
        if len(moves) and (couples[row, 0] == couples[row, 1] or uniform(rng) < mutation):
            move = moves[below(rng, len(moves))]
            own = axes[move[1] : move[2]]
            make(rng, move[0], draw(rng, move[0], own, levels, child), own, levels, 0.0, child)
        to_point(child, orders, children[row])
