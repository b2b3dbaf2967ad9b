"""Rows allotted to a fixed set of facilities within their loads: in shares, or whole."""

from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats, Ints, sums_by
from facilityclust.search.loads import Loads
from facilityclust.search.pairs import Lists, joined
from facilityclust.search.transport import transport


class Allotment(NamedTuple):
    """One line for each part of a row, in the order of the rows. Facility k, one past the last, leaves it out."""

    row: Ints
    facility: Ints
    share: Floats
    cost: Floats
    """Of the whole row there."""
    toll: Floats
    """The price of a unit of load at each facility."""
    misfit: float
    """The load by which facilities are out of their bounds."""
    work: float

    @property
    def total(self) -> float:
        return float((self.share * self.cost).sum())


def options_of(lists: Lists, beyond: Floats) -> Lists:
    """For each row, the facilities whose lists hold it, and last that of being left out for `beyond`."""
    out = Lists(np.array([0, len(beyond)]), np.arange(len(beyond), dtype=np.uint32), beyond)
    return joined([lists, out], len(lists.cost) + len(beyond)).transposed(len(beyond))


def in_shares(options: Lists, loads: Loads, toll: Floats, floors: Floats | None = None) -> Allotment:
    """The cheapest allotment where rows may be split. `toll` is a first guess."""
    floors = np.full(len(toll), loads.floor) if floors is None else floors
    bounds = np.append(np.minimum(floors, loads.room), 0), np.append(loads.room, np.inf)
    share, price, short, work = transport(options, loads.load, *bounds, np.append(toll, 0))
    used = np.flatnonzero(share)
    row = np.searchsorted(options.start, used, "right") - 1
    short += np.maximum(floors - loads.room, 0).sum()
    return Allotment(
        row, options.other[used].astype(np.int64), share[used], options.cost[used], price[:-1], short, work
    )


def rounded(loads: Loads, shared: Allotment) -> Allotment:
    """Each row whole, where most of it is. What then does not fit shows in `misfit`."""
    line = _main_lines(shared)
    facility, k = shared.facility[line], len(loads.room)
    misfit = float(abs(loads.misfit(sums_by(facility, loads.load, k + 1)[:k])).sum())
    return Allotment(
        shared.row[line], facility, np.ones(len(line)), shared.cost[line], shared.toll, misfit, shared.work
    )


def _main_lines(shared: Allotment) -> Ints:
    return np.lexsort((-shared.share, shared.row))[np.diff(shared.row, prepend=-1) != 0]


def whole(options: Lists, loads: Loads, shared: Allotment) -> Allotment:
    """Round an allotment in shares so that it still fits, if that is easy.

    A split row goes where most of it is. Large ones are pinned there; where small ones then overfill a facility,
    it is offered that much less room, and the rest are shared out again.
    """
    k, load, work = len(loads.room), loads.load, shared.work
    room, floors, pinned = loads.room.copy(), np.full(k, loads.floor), np.zeros(k + 1)
    owner, best = np.repeat(np.arange(len(load)), np.diff(options.start)), None
    spare = min(np.minimum(room, load.sum()).sum() - load.sum(), load.sum() - k * loads.floor) / k
    large = max(min(spare / 4, 0.004 * load.sum() / k), 0)
    for turn in range(60):
        found = rounded(loads, shared)
        facility, misfit = found.facility, loads.misfit(sums_by(found.facility, load, k + 1)[:k])
        best = found if best is None or (found.misfit, found.total) < (best.misfit, best.total) else best
        split = np.flatnonzero(shared.share[_main_lines(shared)] < 1 - 1e-9)
        # Where many rows are split, sharing out again says little of how they pack.
        if not len(split) or len(split) > 20 + len(load) / 15 or (not found.misfit and (facility[split] < k).all()):
            break
        split = split[np.argsort(-load[split], kind="stable")]
        heavy = split[load[split] > large * (turn < 20)]
        if not len(heavy):
            heavy = split[facility[split] == k]
            room, floors = room - np.maximum(misfit, 0), floors - np.minimum(misfit, 0)
        keep = np.ones(len(owner), bool)
        for i in heavy[: max(1 + len(heavy) // 2, len(heavy) - 3 * (40 - turn) * k // 100)]:
            pairs = np.arange(options.start[i], options.start[i + 1])
            own = options.other[pairs]
            fits = pinned[own] + load[i] <= np.append(loads.room, np.inf)[own]
            priced = options.cost[pairs] + load[i] * np.append(shared.toll, 0)[own]
            chosen = np.lexsort((priced, own != facility[i], own == k, ~fits))[0]
            keep[pairs], pinned[own[chosen]] = own == own[chosen], pinned[own[chosen]] + load[i]
        owner = owner[keep]
        options = Lists(np.searchsorted(owner, np.arange(len(load) + 1)), options.other[keep], options.cost[keep])
        room = np.maximum(room, np.minimum(pinned[:k], loads.room))
        shared = in_shares(options, loads._replace(room=room), shared.toll, floors)
        work += shared.work + 60 * len(owner)
    assert best is not None
    return best._replace(work=work)
