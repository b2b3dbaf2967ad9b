"""The facilities as the report names, colours and lists them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from facilityclust.model.problem import SIZE
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.contents import Contents
from facilityclust.write.levels import lines_of_first_tier
from facilityclust.write.maps.palette import facility_colours
from facilityclust.write.near import NEAR
from facilityclust.write.tables import direct_columns
from facilityclust.write.timeline import changes_of
from facilityclust.write.words import counted, label

LONGEST_NAME = 22


class ShownFacilities:
    """The lines of facilities.csv, of every level from the lowest up, and then the relays."""

    def __init__(self, contents: Contents) -> None:
        self._table, self._first = contents.facilities, contents.solution.tiers[0].facilities
        self._solution = contents.solution
        self.x, self.y = contents.positions
        self.first_tier = lines_of_first_tier(contents.solution)
        backhaul = contents.solution.backhaul
        self.relays = np.arange(len(self._table) - (len(backhaul.relays) if backhaul else 0), len(self._table))
        """The lines of the sites that only relay."""
        self.in_chain = contents.solution.problem.levels[0].in_chain
        self.sizes = self.texts(SIZE) if any(level.sizes for level in contents.solution.problem.levels) else []

    def __contains__(self, column: str) -> bool:
        return column in self._table.column_names

    def texts(self, column: str) -> list[Any]:
        """None for each blank, and throughout if there is no such column."""
        return self._table[column].to_pylist() if column in self else [None] * len(self._table)

    def numbers(self, column: str) -> Floats:
        return np.array(self.texts(column), float)

    def served(self, column: str) -> float:
        """The sum of "count" or "weight" over all the rows that are served, directly by a plant too."""
        first = self._solution.tiers[0]
        total = float(self.numbers(column)[: first.k].sum())
        return total if first.plant is None else total + float(direct_columns(self._solution)[column].sum())

    @cached_property
    def _names(self) -> list[Any]:
        return self.texts(next((column for column in self._table.column_names if column.casefold() == "name"), "name"))

    @cached_property
    def labels(self) -> list[str]:
        return list(map(label, self._names, self.texts("id"), self.texts(NEAR)))

    @cached_property
    def by_id(self) -> dict[tuple[int, str], str]:
        """The labels, by level and id."""
        return dict(zip(zip(self.texts("level"), self.texts("id"), strict=True), self.labels, strict=True))

    @cached_property
    def hubs(self) -> list[str]:
        """The label of each one's hub, or empty text."""
        pairs = zip(self.texts("level"), self.texts("parent"), strict=True)
        return [self.by_id.get((level + 1, parent), "") for level, parent in pairs]

    @cached_property
    def changes(self) -> list[str]:
        """Such as "opens 2029", or empty text."""
        return changes_of(self._table)

    @cached_property
    def hops(self) -> Floats:
        """To the fibre. NaN where that is not counted: a site's own column of that name is something else."""
        return self.numbers("hops") if self._solution.backhaul else np.full(len(self._table), np.nan)

    @cached_property
    def ways_to_fibre(self) -> list[str]:
        """Such as "2 hops to the fibre", or empty text."""
        return [f"{counted(hops, 'hop')} to the fibre" if hops >= 0 else "" for hops in self.hops.tolist()]

    def short_names(self, lines: Sequence[int]) -> list[str]:
        """To write on the map: the names if all are short, else the ids."""
        ids = self.texts("id")
        near = self.texts(NEAR)
        names = [str(self._names[at] or near[at] or ids[at]) for at in lines]
        return names if max(map(len, names)) <= LONGEST_NAME else [ids[at] for at in lines]

    def largest(self, level: int, most: int) -> Ints:
        """The lines of a level, from 1, by falling load. Relays are not among them."""
        lines = np.setdiff1d(np.flatnonzero(self.numbers("level") == level), self.relays)
        return lines[np.argsort(-self.numbers("load")[lines], kind="stable")[:most]]

    @cached_property
    def colours(self) -> Ints:
        """For each of the first level, an index into COLOURS."""
        return facility_colours(self._first)
