"""Crossovers of two orders, whose child is an order again.

Each takes the parents' items, writes the child's, and needs room for a mark on each item.
"""

from typing import Literal

from swarmkit._core.arrays import Floats
from swarmkit._core.compiled import light_kernel
from swarmkit.optimizers.rng import Rng, below

Name = Literal["ox", "pmx", "cx"]


@light_kernel
def cross(
    rng: Rng, kind: int, mother: Floats, father: Floats, marks: Floats, child: Floats
) -> None:
    """By the crossover with this place in `Name`."""
    a, b = below(rng, len(child)), below(rng, len(child))
    if kind == 0:
        ordered(mother, father, min(a, b), max(a, b) + 1, marks, child)
    elif kind == 1:
        partly_mapped(mother, father, min(a, b), max(a, b) + 1, marks, child)
    else:
        cycle(mother, father, a, marks, child)


@light_kernel
def ordered(
    mother: Floats, father: Floats, start: int, stop: int, is_taken: Floats, child: Floats
) -> None:
    """OX (Davis 1985): the mother's stretch in its place, and the rest in the father's order."""
    for place in range(len(child)):
        is_taken[int(mother[place])], child[place] = start <= place < stop, mother[place]
    place = 0
    for item in father:
        place = stop if place == start else place
        if not is_taken[int(item)]:
            child[place], place = item, place + 1


@light_kernel
def partly_mapped(
    mother: Floats, father: Floats, start: int, stop: int, places: Floats, child: Floats
) -> None:
    """PMX (Goldberg and Lingle 1985): the father, with the mother's stretch swapped into place."""
    _locate(father, places, child)
    for place in range(start, stop):
        other = int(places[int(mother[place])])
        child[place], child[other] = child[other], child[place]
        places[int(child[other])] = other


@light_kernel
def cycle(mother: Floats, father: Floats, place: int, places: Floats, child: Floats) -> None:
    """CX (Oliver, Smith and Holland 1987): the father, with the mother's cycle through `place`."""
    _locate(father, places, child)
    while child[place] != mother[place]:
        child[place] = mother[place]
        place = int(places[int(mother[place])])


@light_kernel
def _locate(father: Floats, places: Floats, child: Floats) -> None:
    for place in range(len(child)):
        places[int(father[place])], child[place] = place, father[place]
