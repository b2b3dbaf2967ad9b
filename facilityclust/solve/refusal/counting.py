"""Loads that cannot fit wherever the facilities stand, and rows that the rules send two ways, refused at once."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cost.restricted import has_site
from facilityclust.model.listing import some_of
from facilityclust.model.problem import LOAD_TOLERANCE, fewest_holding, section_of
from facilityclust.network.limits import MOST_FACILITIES
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.scoring.wording import offered
from facilityclust.solve.classical import classical
from facilityclust.solve.decide import decide
from facilityclust.solve.params import REFUSAL
from facilityclust.solve.refusal.products import product_shortage
from facilityclust.solve.room import Room


def check_room(subproblems: Sequence[Subproblem], *, given: bool = False) -> None:
    """Raise InfeasibleError if counting shows that there is no plan. `given` facilities may break a least load."""
    if not any(subproblem.level.loaded for subproblem in subproblems):
        return
    first, *hubs = subproblems
    if given:
        first = replace(first, level=replace(first.level, min_load=0.0))
    room = Room.of(first)
    _check_least_load(room)
    if first.level.objective == "coverage":
        return
    if _shortage(room, hubs, given) is not None and (shortage := _shortage(_reached_by_a_plan(room), hubs, given)):
        raise _refusal(shortage, "capacity")


def check_pair_rules(subproblem: Subproblem) -> None:
    """Raise InfeasibleError for rows that each rule on pairs leaves a site, and all of them together none."""
    rules = [rule for rule in subproblem.level.rules if rule.bars_pairs]
    if len(rules) < 2:
        return
    sites = subproblem.given.places
    torn = subproblem.points.take(~has_site(rules, sites, subproblem.points))
    for rule in rules:
        torn = torn.take(has_site([rule], sites, torn)) if len(torn) else torn
    if len(torn):
        once_each = np.unique(torn.ids, return_index=True)[1]
        raise InfeasibleError(
            f"No plan exists. {' and '.join(rule.label for rule in rules)} together leave no site that may serve "
            f"{some_of(torn, once_each)}. Correct those rows, or remove one of the rules.",
            rules=frozenset(rule.name for rule in rules),
            proved=True,
        )


def _refusal(reason: str, rule: str) -> InfeasibleError:
    return InfeasibleError(f"No plan exists. {reason}", rules=frozenset({rule}), proved=True)


def _reached_by_a_plan(room: Room) -> Room:
    """Where no k sites reach every row, only the rows of the plan that serves most need room."""
    subproblem = room.subproblem
    if len(subproblem.level.direct_sites):
        return room
    if subproblem.cost.norm is not None or subproblem.level.anywhere or room.most >= len(subproblem.given):
        return room
    own = classical([subproblem])[0].level if subproblem.level.in_chain else subproblem.level
    plain = replace(own.without_loads(), objective="total", limit=None, target=None, refine=True, promises=())
    relaxed = replace(subproblem, level=replace(plain, k_min=room.most, k_max=room.most))
    budget = Budget.for_effort(REFUSAL.effort)
    assignment = decide(relaxed, None, budget, np.random.default_rng(0)).assignment(relaxed)
    return Room(subproblem, assignment.facility >= 0)


def _when(room: Room, period: int) -> str:
    periods = room.subproblem.periods
    return f" in the period '{periods[period]}'" if periods else ""


def _check_least_load(room: Room) -> None:
    level = room.subproblem.level
    if room.filled is None:
        return
    k = room.asked
    if k > room.filled:
        load = room.most_totals.min()
        cure = f"Lower min_load to {'under ' if load else ''}{offered(load / k, up=False)}"
        holds = level.rooms(room.filled).sum() >= room.totals.max() * (1 - LOAD_TOLERANCE)
        if room.filled >= max(level.kept, 1) and (holds or level.objective == "coverage"):
            cure += f", or set k to {room.filled}"
        raise _refusal(
            f"The load is {load:,.7g}{_when(room, int(room.most_totals.argmin()))}, but {k:,} "
            f"{'facility' if k == 1 else 'facilities'} with facilities.min_load = {level.min_load:,.7g} "
            f"{'needs' if k == 1 else 'need'} {k * level.min_load:,.7g}. {cure}.",
            "min_load",
        )
    smallest = level.rooms(k).min()
    if smallest < level.min_load * (1 - LOAD_TOLERANCE):
        raise _refusal(
            f"With k = {k:,}, a facility with a capacity of {smallest:,.7g} or less must open, which is under "
            f"facilities.min_load = {level.min_load:,.7g}. Lower min_load to {offered(smallest, up=False)}, or raise "
            "that capacity.",
            "min_load",
        )


def _shortage(room: Room, hubs: Sequence[Subproblem], given: bool) -> str | None:
    """Why the load does not fit, with the cure."""
    shortages = [product_shortage([room.subproblem, *hubs], room.reached)]
    if len(room.subproblem.level.direct_sites):
        shortages.append(_too_little_above(room, hubs[-1]))
    else:
        shortages += [_row_too_large(room), _too_little(room, given), *(_too_little_above(room, each) for each in hubs)]
    return next(filter(None, shortages), None)


def _row_too_large(room: Room) -> str | None:
    points = room.subproblem.points
    loads = np.where(room.reached, points.loads, 0)
    largest = room.capacities.max()
    over = np.count_nonzero(loads > largest * (1 + LOAD_TOLERANCE))
    if room.subproblem.level.split or not over:
        return None
    others = f"; {over - 1:,} more rows are over it too" if over > 1 else ""
    return (
        f"The row {points.describe(int(loads.argmax()))} has a load of {loads.max():,.7g}, but the largest capacity is "
        f"{largest:,.7g}{others}. Raise the capacity to {offered(loads.max(), up=True)}, "
        "or set facilities.split = true."
    )


def _too_little(room: Room, given: bool) -> str | None:
    load = room.totals.max()
    capacity = room.capacities.sum()
    if capacity >= load * (1 - LOAD_TOLERANCE):
        return None
    k = len(room.capacities)
    which = f"{k:,} {'facility' if k == 1 else 'facilities'}"
    if given:
        which = "the given facilities"
    elif room.capacities.min() < room.capacities.max():
        which = f"the largest {which}"
    return (
        f"The load is {load:,.7g}{_when(room, int(room.totals.argmax()))}, but the capacity of {which} is "
        f"{capacity:,.7g} in all, which is {load - capacity:,.7g} short. {_cures(room, k, given)}"
    )


def _too_little_above(room: Room, hubs: Subproblem) -> str | None:
    level = replace(hubs.level, anywhere=hubs.level.anywhere or hubs.level.below)
    load = room.totals.max()
    if load <= level.most_room() * (1 + LOAD_TOLERANCE):
        return None
    if level.supply:
        made = level.most_room()
        return (
            f"The load is {load:,.7g}{_when(room, int(room.totals.argmax()))}, but the plants make {made:,.7g} in all. "
            f"Raise their capacity by {offered(load - made, up=True)} in all, or add a plant."
        )
    section = section_of(hubs.points)
    k = len(level.rooms(level.k_max or len(hubs.given)))
    return (
        f"The load is {load:,.7g}, but the capacity of {k:,} {'hub' if k == 1 else 'hubs'} of {section} is "
        f"{level.most_room():,.7g} in all. Allow more hubs, "
        f"or raise {section}.capacity to {offered(load / k, up=True)} or more."
    )


def _cures(room: Room, k: int, given: bool) -> str:
    """A k and a capacity at which a trial packing of the busiest period fits."""
    level = room.subproblem.level
    points = room.subproblem.points
    busiest = room.reached if points.period is None else room.reached & (points.period == room.totals.argmax())
    loads = points.loads[busiest]
    largest = np.empty(0) if level.split else np.sort(loads)[::-1][: REFUSAL.packed_rows]
    unpacked = largest[-1] if 0 < len(largest) < len(loads) else 0.0
    capacity = max(loads.sum() / k + unpacked, -_room_left(np.zeros(k), largest).min())
    cure = f"each capacity to {offered(capacity, up=True)}."
    if given:
        return f"Add a facility, or raise {cure}"
    if level.min_load:
        return f"Raise {cure}"
    rooms = level.rooms(min(MOST_FACILITIES, len(loads) + int(loads.sum() / level.capacity) + k))
    more = fewest_holding(rooms, loads.sum())
    while more <= len(rooms) and _room_left(rooms[:more], largest).min() < -LOAD_TOLERANCE * rooms[0]:
        more = int(more * REFUSAL.count_growth) + 1
    if more <= len(rooms):
        return f"Set k to {more}, or raise {cure}"
    return f"Raise {cure}" if level.anywhere else f"Add sites, or raise {cure}"


def _room_left(rooms: Floats, loads: Floats) -> Floats:
    """After each load in turn goes to the facility with the most."""
    heap = sorted((-rooms).tolist())
    for load in loads.tolist():
        heapq.heapreplace(heap, heap[0] + load)
    return -np.array(heap)
