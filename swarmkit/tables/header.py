"""Which of a file's first rows holds the column names, and where the data start."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from statistics import mode

import numpy as np

from swarmkit.tables.cells import Notation, plain, vote

Row = list[str]


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and the number of rows above its data."""

    names: tuple[str, ...]
    is_present: bool
    skipped: int
    notes: tuple[str, ...]


class Head:
    """The first rows of a file that are not empty, by their numbers."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        body = list(rows.values())[len(rows) // 2 :][-12:]  # well below any title
        self.length = mode(map(len, reversed(body)))
        self.width = max(_span(row) for row in rows.values() if len(row) == self.length)
        self.filled = max(sum(map(bool, row)) for row in body)
        self.vote = cache(vote)
        columns = enumerate(zip_longest(*body, fillvalue=""))
        self.numeric = [place for place, cells in columns if sum(map(self.vote, cells)) > 0]

    def header(self, stated: int | None, expected: Collection[str]) -> Header:
        """Read the header from the stated row (0 for none), or find it."""
        number = self._find_header(expected) if stated is None else stated
        if not number:
            start = next(n for n in self.rows if self._is_wide(n) or self._is_data(n))
            note = "There is no header row, so the columns are named by their numbers."
            notes = [note, *self._skipped_above(start)]
            return Header(_distinct([""] * self.width), False, start - 1, tuple(notes))
        if number not in self.rows:
            raise ValueError(f"--header-row {number}: that row is empty or past the end")
        names, notes = self._align(number)
        if stated is None and self._is_data(number) and self._is_scale(number):
            notes.append(f"Row {number} counts up, so it was read as names; --header-row 0 if not.")
        numbers, words = self._count(number + 1)
        if words > 1 and not numbers and not self._has_labels(number + 1):
            number += 1
            notes.append(f"Row {number} was skipped: it holds words, such as units, not numbers.")
        return Header(_distinct(names), True, number, tuple(notes))

    def _align(self, number: int) -> tuple[Row, list[str]]:
        """A header's names, one for each column, and the notes on them."""
        names, notes = self.rows[number], self._skipped_above(number)
        if names[0] == "#" and len(names) == self.length + 1:  # as numpy.savetxt writes it
            names = names[1:]
        elif 1 < len(names) == self.width - 1:  # as R writes it
            names = ["", *names]
            notes.append("The header is one name short: the first column is taken to have none.")
        elif len(names) < self.width:
            raise ValueError(
                f"row {number} names {len(names)} columns, but the rows have {self.width} cells: "
                "state the --separator or the --header-row, or put decimal commas in quotes"
            )
        return names[: max(self.width, _span(names))], notes

    def _find_header(self, expected: Collection[str]) -> int:
        wide = [number for number in self.rows if self._is_wide(number)]
        if not self.numeric:
            return 0 if self._recurs(wide[0]) else wide[0]
        # One number among the words, or labels that come again, already show a row of data.
        first = next((n for n in wide if self._count(n)[0] or self._has_labels(n)), wide[-1])
        above = [number for number in wide if number < first]
        is_named = any(self._name_count(number) == self.width for number in above)
        if not is_named and (self._is_scale(first) or self._holds_any(first, expected)):
            return first
        if above and (is_named or self._is_data(first) or self._has_labels(first)):
            return max(reversed(above), key=self._name_count)  # titles stand above the names
        numbers, words = self._count(first)
        if words > numbers and not self._has_labels(first) and (words > 2 * numbers or not numbers):
            return first
        if words:
            raise ValueError(
                f"row {first} has words where the other rows have numbers, but is like them "
                f"elsewhere: state --header-row {first} if it names the columns, or else "
                "--header-row 0"
            )
        return 0

    def _holds_any(self, number: int, names: Collection[str]) -> bool:
        """Whether a row has a cell that the user gave as a column's name."""
        wanted = {plain(name) for name in names if not name.isdecimal()}
        is_there = not wanted.isdisjoint(map(plain, self.rows[number]))
        return is_there and not self._has_labels(number)

    def _has_labels(self, number: int) -> bool:
        """Whether most of a row's words in the columns of text come again, as names do not."""
        places = set(range(self.width)).difference(self.numeric)
        return bool(places) and self._recurs(number, places)

    def _votes(self, number: int) -> dict[int, int]:
        row = self.rows.get(number, [])
        return {place: self.vote(row[place]) for place in self.numeric if place < len(row)}

    def _count(self, number: int) -> tuple[int, int]:
        """How many numbers and words a row has in the columns of numbers."""
        votes = Counter(self._votes(number).values())
        return votes[1], votes[-1]

    def _is_data(self, number: int) -> bool:
        numbers, words = self._count(number)
        return numbers > words

    def _is_wide(self, number: int) -> bool:
        return sum(map(bool, self.rows[number])) > self.filled / 2

    def _recurs(self, number: int, places: Collection[int] | None = None) -> bool:
        """Whether most of a row's words come again in their columns."""
        own = self.rows.get(number, [])
        others = [row for other, row in self.rows.items() if other != number]
        words = [(p, cell) for p, cell in enumerate(own) if vote(cell) < 0 and p in (places or [p])]
        again = sum(
            any(row[place : place + 1] == [cell] for row in others) for place, cell in words
        )
        return again > len(words) / 2

    def _name_count(self, number: int) -> int:
        """How many columns a row could name. Units and groups' names repeat, or leave gaps."""
        return min(self.width, len({cell for cell in self.rows[number] if cell[:1].isalnum()}))

    def _is_scale(self, number: int) -> bool:
        """Whether a row alone counts up evenly, as names like 0, 1, 2 or wavelengths do."""
        counting = [other for other in list(self.rows)[-2:] if self._counts_up(other)]
        return self._counts_up(number) and not counting and not self._recurs(number)

    def _counts_up(self, number: int) -> bool:
        cells = [self.rows[number][place] for place, v in self._votes(number).items() if v > 0]
        steps = np.diff([Notation().parse(cell.replace(",", ".")) or 0.0 for cell in cells])
        # A few measurements may do so by chance.
        is_telling = len(cells) > 5 or cells[:3] == ["0", "1", "2"] or self._count(number)[1] > 0
        return is_telling and len(steps) > 1 and bool(0 < steps.max() <= 1.05 * steps.min())

    def _skipped_above(self, number: int) -> list[str]:
        return [f"The text above row {number} was skipped."] * (min(self.rows) < number)


def _span(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def _distinct(names: Row) -> tuple[str, ...]:
    """Give blank and repeated names the number of their column."""
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = " ".join(name.removeprefix("# ").split()) or f"column {number}"
        while name in distinct:
            name += f" (column {number})"
        distinct[name] = None
    return tuple(distinct)
