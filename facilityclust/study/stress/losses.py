"""The loss of one facility: what goes with it, and the plan that is left."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.backhaul import NO_PATH
from facilityclust.model.solution import Solution
from facilityclust.study.evaluation.relays import with_given_relays
from facilityclust.study.stress.given import GivenPlan
from facilityclust.write.words import level_name


class Loss(NamedTuple):
    name: str
    id: str
    level: int
    """0 for the lowest."""
    sites: Mapping[int, int]
    """By level: the site that is lost, and those that are the same building."""
    notes: tuple[str, ...]


def losses_of(given: GivenPlan) -> Iterator[Loss]:
    """One for each given facility. An id that a lower level has too is followed by its level's name."""
    by_id = [_sites_by_id(given, index) for index in range(len(given.facilities))]
    for index, level in enumerate(given.problem.levels):
        for name, site in by_id[index].items():
            repeats = any(name in lower for lower in by_id[:index])
            label = f"{name} ({level_name(index + 1, level.name)})" if repeats else name
            hosted = _hosted(given, by_id, index, name)
            direct = _direct_lanes(given, site) if level.supply else {}
            notes = ("The hub that stands on it is lost too.",) if hosted else ()
            yield Loss(f"lose {label}", name, index, {index: site, **hosted, **direct}, notes)


def without(given: GivenPlan, loss: Loss) -> GivenPlan:
    """A lost facility was not closed by choice, so it pays no closing cost."""
    levels = list(given.problem.levels)
    facilities = list(given.facilities)
    for index, site in loss.sites.items():
        level = levels[index]
        sites = facilities[index]
        assert sites is not None
        if level.backhaul and (relays := level.backhaul.given) and site in relays.site:
            levels[index] = with_given_relays(level, relays.site[relays.site != site])
            continue
        waived = float(level.figures.at(np.array([site])).closing_cost[0])
        levels[index] = replace(level, closing_total=level.closing_total - waived)
        facilities[index] = sites[sites != site]
    return replace(given, problem=replace(given.problem, levels=tuple(levels)), facilities=facilities)


def with_its_relays(given: GivenPlan, whole: Solution) -> GivenPlan:
    """So that no loss is mended by relays that were never built."""
    first, *above = given.problem.levels
    if whole.backhaul is None or given.facilities[0] is None:
        return given
    levels = with_given_relays(first, whole.backhaul.relays.site), *above
    return replace(given, problem=replace(given.problem, levels=levels))


def cut_off(given: GivenPlan, solution: Solution) -> list[Loss]:
    """The loss of each site that has no path left, however long."""
    if solution.backhaul is None:
        return []
    sites = np.append(solution.tiers[0].site, solution.backhaul.relays.site)[solution.backhaul.hops == NO_PATH]
    return [loss for loss in losses_of(given) if not loss.level and loss.sites[0] in sites]


def _sites_by_id(given: GivenPlan, index: int) -> dict[str, int]:
    """A level's own facilities and relays. It has none to lose if the plan left it to the search."""
    level = given.problem.levels[index]
    sites = given.facilities[index]
    if sites is None or level.sites is None:
        return {}
    own = sites[~level.is_direct(sites)]
    if level.backhaul and level.backhaul.given:
        own = np.append(own, level.backhaul.given.site)
    return dict(zip(level.sites.take(own).ids, own.tolist(), strict=True))


def _hosted(given: GivenPlan, by_id: list[dict[str, int]], index: int, name: str) -> dict[int, int]:
    """The hubs that stand on this facility, under `sites = "below"`."""
    hosted = {}
    for above in range(index + 1, len(by_id)):
        if not given.job.problem.levels[above].below or name not in by_id[above]:
            break
        hosted[above] = by_id[above][name]
    return hosted


def _direct_lanes(given: GivenPlan, plant: int) -> dict[int, int]:
    """The site of the first level that stands for this plant, if it serves rows itself."""
    first = given.problem.levels[0]
    own = first.direct_sites[first.figures.plant[first.direct_sites] == plant]
    return {0: int(own[0])} if len(own) and given.facilities[0] is not None else {}
