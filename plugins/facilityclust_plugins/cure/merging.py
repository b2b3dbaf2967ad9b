"""CURE's loop: merge the two clusters whose representatives come closest, and scatter anew."""

import numpy as np

from facilityclust import kernel
from facilityclust_plugins.cure.index import Index, nearest_other, refit


@kernel
def merge_down(
    index: Index,
    scattered: np.ndarray,
    centroid: np.ndarray,
    mass: np.ndarray,
    places: np.ndarray,
    count: int,
    most: int,
    alpha: float,
) -> None:
    """Merge in place until `count` clusters are left. One that is gone has no places.

    A cluster looks for its neighbour when it is formed, and again only if it heads the queue after that
    neighbour has changed. The order is still exact: of any pair, the one that looked last saw the other.
    """
    n, owner = len(mass), index.owner
    # The slots of a cluster form a chain. The queue is a knockout: entry i is the winner of 2i and 2i + 1.
    head, following = np.empty(n, np.int64), np.empty(len(owner), np.int64)
    queue, gap = np.empty(2 * n, np.int64), np.empty(n)
    neighbour, places_seen = np.empty(n, np.int64), np.empty(n, np.int64)
    stack, slots, apart = (
        np.empty(len(index.box), np.int64),
        np.empty(len(owner), np.int64),
        np.empty(len(owner)),
    )
    for a in range(n):
        head[a], queue[n + a], gap[a], neighbour[a], places_seen[a] = -1, a, -1.0, a, -1
    for entry in range(n - 1, 0, -1):
        queue[entry] = queue[2 * entry]
    for slot in range(len(owner)):
        following[slot], head[owner[slot]] = head[owner[slot]], slot
    left = n
    while left > count:
        a = queue[1]
        b = neighbour[a]
        if places[b] == places_seen[a]:
            left -= 1
            mass[a] += mass[b]
            places[a], places[b], gap[b] = places[a] + places[b], 0, np.inf
            _requeue(queue, gap, b)
            for axis in range(3):
                centroid[a, axis] += mass[b] / mass[a] * (centroid[b, axis] - centroid[a, axis])
            held = 0
            for slot in (head[a], head[b]):
                while slot >= 0:
                    slots[held], owner[slot] = slot, -1
                    held, slot = held + 1, following[slot]
            head[a] = -1
            for slot in slots[: _scatter(scattered, slots[:held], centroid[a], most, apart)]:
                owner[slot], following[slot], head[a] = a, head[a], slot
                for axis in range(3):
                    start = scattered[slot, axis]
                    index.points[slot, axis] = start + alpha * (centroid[a, axis] - start)
            for slot in slots[:held]:
                refit(index, index.leaf[slot])
        least, found, slot = np.inf, a, head[a]
        while slot >= 0:
            least, found = nearest_other(index, slot, least, found, stack)
            slot = following[slot]
        gap[a], neighbour[a], places_seen[a] = least, found, places[found]
        _requeue(queue, gap, a)


@kernel
def _requeue(queue: np.ndarray, gap: np.ndarray, cluster: int) -> None:
    entry = (len(gap) + cluster) // 2
    while entry:
        a, b = queue[2 * entry], queue[2 * entry + 1]
        queue[entry] = a if gap[a] <= gap[b] else b
        entry //= 2


@kernel
def _scatter(points: np.ndarray, slots: np.ndarray, centroid: np.ndarray, most: int, apart: np.ndarray) -> int:
    """Bring the best scattered slots to the front, and count them.

    The first is the farthest from the centroid, and each next the farthest from those chosen.
    """
    if len(slots) <= most:
        return len(slots)
    x, y, z = centroid[0], centroid[1], centroid[2]
    for chosen in range(most):
        best = chosen
        for i in range(chosen, len(slots)):
            slot = slots[i]
            gap = (points[slot, 0] - x) ** 2 + (points[slot, 1] - y) ** 2 + (points[slot, 2] - z) ** 2
            apart[i] = gap if chosen < 2 else min(apart[i], gap)
            if apart[i] > apart[best]:
                best = i
        slot = slots[best]
        slots[best], slots[chosen], apart[best] = slots[chosen], slot, apart[chosen]
        x, y, z = points[slot, 0], points[slot, 1], points[slot, 2]
    return most
