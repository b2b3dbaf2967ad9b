"""Positions that can be read and used, and yet look wrong. Every command names them, and none changes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from facilityclust.model.places import LOCATED_BY, Places
from facilityclust.model.problem import Problem
from facilityclust.runtime.arrays import Ints
from facilityclust.study.doubts.bulk import Extents
from facilityclust.study.doubts.centre import on_a_centre
from facilityclust.study.doubts.misplaced import FAR, misplaced
from facilityclust.study.doubts.whole_file import all_far, slip_at_sea, zones_off
from facilityclust.write.words import counted

MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Misplaced:
    """Some rows or sites of one file."""

    kind: str
    """What one of them is called, such as "row" or "hubs[0] site"."""
    reason: str
    places: Places

    def sentence(self) -> str:
        first = self.places.take(slice(MOST_NAMED))
        named = "; ".join(f"{first.describe(at)} at {first.x[at]:.7g}, {first.y[at]:.7g}" for at in range(len(first)))
        if len(self.places) > len(first):
            named += f" and {len(self.places) - len(first):,} more"
        return (
            f"Misplaced? {counted(len(self.places), self.kind)}, {self.reason}: {named}. "
            "The plan takes each position as it stands, so correct any that is wrong."
        )


@dataclass(frozen=True, eq=False)
class Doubts:
    misplaced: list[Misplaced] = field(default_factory=list)
    at_sea: str | None = None
    """The slip that seems to have put the whole demand at sea."""

    def sentences(self) -> Iterator[str]:
        if self.at_sea:
            yield (
                f"Misplaced? The rows lie at sea, and {self.at_sea}: undoing that puts them on land. "
                "Unless they are offshore or on small islands, check demand.x and demand.y, and the file."
            )
        for each in self.misplaced:
            yield each.sentence()


def doubts_of(problem: Problem) -> Doubts:
    demand = problem.demand.places
    stated = _with_stated_positions(demand)
    centred = on_a_centre(stated)
    found = [Misplaced("row", reason, stated.take(rows)) for reason, rows in centred.items()]
    at_sea = slip_at_sea(demand) if stated is demand else None
    extents = Extents.of(demand)
    if extents is None:
        return Doubts(found, at_sea)
    # Rows on a centre may be far from the others too, but one cause is enough.
    others = stated.take(np.delete(np.arange(len(stated)), *centred.values())) if centred else stated
    found += [Misplaced("row", reason, others.take(rows)) for reason, rows in misplaced(others, extents).items()]
    for kind, listed in _files_of_sites(problem):
        sites = _with_stated_positions(listed)
        reasons = _misplaced_sites(sites, extents, serves_rows=sites.level == 1) if len(sites) else {}
        found += [Misplaced(kind, reason, sites.take(rows)) for reason, rows in reasons.items()]
    return Doubts(found, at_sea)


def _with_stated_positions(places: Places) -> Places:
    """The position of a postcode or a town has no slip in it."""
    if places.records is None or places.records.located_by is None:
        return places
    return places.take(places.records.located_by[places.row_numbers] == LOCATED_BY.index("position"))


def _files_of_sites(problem: Problem) -> Iterator[tuple[str, Places]]:
    """Each level's existing facilities and its other sites, which may differ in their CRS."""
    for index, level in enumerate(problem.levels):
        if level.sites is None or level.sites.records is problem.demand.places.records:
            continue
        prefix = f"hubs[{index - 1}] " if index else ""
        yield f"{prefix}existing site", level.sites.take(slice(level.existing))
        yield f"{prefix}site", level.sites.take(slice(level.existing, None))


def _misplaced_sites(sites: Places, extents: Extents, serves_rows: bool) -> dict[str, Ints]:
    """A fault of the whole file explains its rows too. Hubs are few and need not lie among the demand."""
    every = np.flatnonzero(~np.isnan(sites.x))
    if serves_rows and (zones := zones_off(sites, extents.bulk)):
        side = "east" if zones > 0 else "west"
        return {f"{counted(abs(zones), 'UTM zone')} {side} of the demand, so the file's crs looks wrong": every}
    found = misplaced(sites, extents)
    if found.keys() <= {FAR} and all_far(sites, extents.bulk):
        return {"all far from the demand, so the file's crs may be wrong": every}
    return found
