"""Which two places a pair of names means, and the cost that holds between them."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.restricted import unrestricted
from facilityclust.model.places import Places
from facilityclust.model.problem import Level, Problem
from facilityclust.model.rule import Rule
from facilityclust.network.hops import HopCost
from facilityclust.network.subproblem import demand_subproblem
from facilityclust.read.geometry.crs import PLANAR, Crs, crs_named, to_lonlat
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.solve.prepare import LevelPlugins, hub_subproblems, prepared_hops

ROW, SITE, FIBRE, HUB, PLANT = "row", "site", "fibre", "hub", "plant"
_POSITION = re.compile(r"\s*([-+]?\d+\.?\d*)\s*,\s*([-+]?\d+\.?\d*)\s*")


class AskedEnd(NamedTuple):
    name: str
    """An id, or for a facility that may stand anywhere x,y. Its noun may come first, as in site:7."""
    size: str | None = None


class Measure(NamedTuple):
    """A prepared cost, with what else binds a pair under it."""

    cost: Cost
    limit: float | None
    rules: tuple[Rule, ...] = ()
    both_ways: bool = False


@dataclass(frozen=True, eq=False)
class PlaceSet:
    """The places that one end of a pair may be."""

    noun: str
    places: Places | None
    number: int
    """The `level` that the cost knows them by."""
    level: Level | None = None

    def find(self, name: str, crs: Crs) -> Places | None:
        """All of that name: a site has an entry for each size, and a row for each period and product."""
        spellings = (name, name.removeprefix(f"{self.noun}:"))
        for spelling in spellings:
            if self.places is not None and (named := self.places.ids == spelling).any():
                return replace(self.places.take(named), level=self.number)
        position = _POSITION.fullmatch(spellings[-1])
        if not (position and self.level and self.level.stands_anywhere):
            return None
        x = np.array([float(position[1])])
        y = np.array([float(position[2])])
        if crs != PLANAR:
            x, y, outside = to_lonlat(x, y, crs)
            if outside.any():
                raise InputError(f"The position {excerpt(name)} is out of range in {crs.name}. Give it as x,y.")
        level = self.level
        if not (level.sizes and level.sites):
            return Places.at(x, y, earth=crs != PLANAR, level=self.number)
        # The first position that a search would start from has the columns of each size.
        sized = level.sites.take(level.new_sites[: len(level.sizes)])
        return replace(sized, x=x.repeat(len(sized)), y=y.repeat(len(sized)), level=self.number)


class PairEnd(NamedTuple):
    asked: AskedEnd
    among: PlaceSet
    places: Places


class FoundPair(NamedTuple):
    site: PairEnd
    other: PairEnd
    measure: Measure


class _Relation(NamedTuple):
    sites: PlaceSet
    others: PlaceSet
    measure: Callable[[], Measure]


def find_pair(problem: Problem, stages: tuple[LevelPlugins, ...], site: AskedEnd, other: AskedEnd) -> FoundPair:
    """The first relation that has both. Failing that, the first that has them the other way round."""
    crs = crs_named(problem.demand.crs, "demand.crs")
    relations = _Relations(problem, stages)
    for first, second in (site, other), (other, site):
        for sites, others, measure in relations:
            start = sites.find(first.name, crs)
            end = start and others.find(second.name, crs)
            if start and end:
                return FoundPair(PairEnd(first, sites, start), PairEnd(second, others, end), measure())
    every = [each for relation in relations for each in (relation.sites, relation.others)]
    raise _no_pair(every, site.name, other.name, crs)


def _no_pair(every: list[PlaceSet], site: str, other: str, crs: Crs) -> InputError:
    anywhere = ""
    if any(each.level and each.level.stands_anywhere for each in every):
        anywhere = " Facilities may stand anywhere, so name their plan with --plan, or give a position as site:x,y."
    nouns = []
    for name, likely in (site, [each for each in every if each.noun != ROW]), (other, every):
        holder = next((each for each in every if each.find(name, crs)), None)
        if holder is None:
            kinds = " or ".join(dict.fromkeys(each.noun for each in likely))
            ids = dict.fromkeys(own for each in likely if each.places for own in each.places.ids)
            hint = f" {suggest(name, ids)}" if ids else ""
            return InputError(f"No {kinds} has the id '{excerpt(name)}'.{hint}{anywhere}")
        nouns.append(holder.noun)
    return InputError(
        f"The scenario has no cost between the {nouns[0]} '{excerpt(site)}' and the {nouns[1]} '{excerpt(other)}'. "
        f"Name a site, and then a row or another site.{anywhere}"
    )


class _Relations:
    """Every kind of pair that has a cost, in the order in which names are tried. A model is prepared on demand."""

    def __init__(self, problem: Problem, stages: tuple[LevelPlugins, ...]) -> None:
        self._problem = problem
        self._stages = stages
        self._unprepared = copy(stages[0].model)
        self._first = demand_subproblem(problem, stages[0].model)[1]
        self._to_rows = cache(self._prepare_first)

    def __iter__(self) -> Iterator[_Relation]:
        problem = self._problem
        first = problem.levels[0]
        sites = PlaceSet(SITE, first.named_sites, 1, first)
        yield _Relation(sites, PlaceSet(ROW, problem.demand.places, 0), self._to_rows)
        if first.backhaul:
            hops = self._hops
            ends = replace(sites, places=sites.places and hops.ends(sites.places))
            measure = Measure(hops.cost, hops.limit if hops.limit < np.inf else None, both_ways=True)
            if hops.fibre:
                yield _Relation(ends, PlaceSet(FIBRE, hops.fibre, hops.fibre.level), lambda: measure)
            yield _Relation(ends, ends, lambda: measure)
        below = sites
        for index, level in enumerate(problem.levels[1:], 1):
            own = below if level.below else PlaceSet(HUB, level.named_sites, index, level)
            hubs = replace(own, noun=PLANT if level.supply else HUB, number=index + 1)
            yield _Relation(hubs, below, partial(self._from_hubs, index))
            below = hubs
        if not first.backhaul:
            yield _Relation(replace(sites, number=2), sites, self._between_sites)

    def _prepare_first(self) -> Measure:
        first = self._first
        self._stages[0].prepare(first.cost, first.points, first.level)
        return Measure(first.cost, first.level.limit, first.level.rules)

    @cached_property
    def _hops(self) -> HopCost:
        self._to_rows()
        return prepared_hops(self._problem, self._stages)

    def _from_hubs(self, index: int) -> Measure:
        self._to_rows()
        subproblem = hub_subproblems(self._problem, self._stages, self._first)[index - 1]
        return Measure(unrestricted(subproblem.cost), subproblem.level.limit, subproblem.level.rules)

    def _between_sites(self) -> Measure:
        """As if there were hubs on the same sites, under the same cost."""
        self._to_rows()
        level = self._first.level
        below = self._first.points if level.stands_anywhere or level.sites is None else level.sites
        cost = Cost(self._unprepared, below.earth)
        sites = None if level.stands_anywhere else replace(below, level=2)
        try:
            with cost.blamed():
                cost.model.note_below(self._stages[0].model)
                cost.model.prepare(replace(below, level=1), sites)
        except InputError as error:
            if cost.model.uses_positions:
                raise
            raise InputError(
                f"The cost model '{cost.model.name}' has no costs from site to site. Name a row as the other end."
            ) from error
        return Measure(cost, None)
