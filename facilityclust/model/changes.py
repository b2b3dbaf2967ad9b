"""What opened, closed and moved between two sets of facilities."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places


class Change(NamedTuple):
    kind: str
    """opened, closed or moved."""
    before: int | None
    after: int | None
    """Indices into the two sets; None where the facility is not in one."""
    distance: float | None = None


def changes_between(before: Places, after: Places) -> list[Change]:
    """A facility stays if it keeps its position or, with none, its id.

    Of the others, two that are each other's nearest, among all the facilities of both sets, are one that moved.
    """
    waiting = defaultdict(list)
    for index, key in enumerate(_identities(before)):
        waiting[key].append(index)
    new = []
    for index, key in enumerate(_identities(after)):
        if waiting[key]:
            waiting[key].pop()
        else:
            new.append(index)
    gone = {index for indices in waiting.values() for index in indices}
    changes = []
    mapped = len(before) > 0 and before.located and after.located and before.earth == after.earth
    for index in new:
        partner, distance = _nearest(before, after, index) if mapped else (-1, 0.0)
        if partner in gone and _nearest(after, before, partner)[0] == index:
            gone.remove(partner)
            changes.append(Change("moved", partner, index, distance))
        else:
            changes.append(Change("opened", None, index))
    return changes + [Change("closed", index, None) for index in sorted(gone)]


def _identities(places: Places) -> list[object]:
    return [name if np.isnan(x) else (x, y) for name, x, y in zip(places.ids, places.x, places.y, strict=True)]


def _nearest(among: Places, others: Places, index: int) -> tuple[int, float]:
    distances = others.take(np.array([index])).distances(among)[0]
    return int(distances.argmin()), float(distances.min())
