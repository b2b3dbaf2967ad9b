"""Share rows among open facilities of limited room, at least cost: the transportation problem.

It is solved by successive shortest paths between facilities, whose potentials are the prices of room. Prices
from a similar problem leave only a few paths to find.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats, Ints, signed
from facilityclust.compiled import kernel
from facilityclust.search.pairs import Lists


class Shares(NamedTuple):
    share: Floats
    """For each pair of the lists, the part of its row that it serves."""
    price: Floats
    """For a unit of load at each facility: above zero where it is full, below where it must be filled."""
    short: float
    """The load that could not be placed, or that facilities lack of their least."""
    work: int


def transport(options: Lists, load: Floats, least: Floats, most: Floats, price: Floats) -> Shares:
    """`options` lists each row's facilities, with the cost of serving the whole row. `price` is a first guess."""
    owner = np.repeat(np.arange(len(load)), np.diff(options.start))
    unit = np.where(load > 0, load, 1.0)[owner]
    price = np.append(np.clip(price, np.where(least > 0, -np.inf, 0), np.where(np.isinf(most), 0, np.inf)), 0.0)
    flow, slots = np.zeros(len(owner)), np.append(0, np.bincount(options.other, minlength=len(most)).cumsum())
    short, work = _route(options._replace(cost=options.cost / unit), owner, load, least, most, slots, price, flow)
    return Shares(flow / unit, price[:-1] - price[-1], short, work + 25 * len(owner) + 40_000)


@kernel
def _route(
    options: Lists, owner: Ints, load: Floats, least: Floats, most: Floats, slots: Ints, price: Floats, flow: Floats
) -> tuple[float, int]:
    """Node k is the sink, which takes between `least` and `most` from each facility."""
    start, facility, cost = options
    k, work = len(most), 0
    # used[slots[f]:ends[f]] are the pairs that carry load to f, and place[pair] is where a pair stands there.
    used, place, ends = np.empty(len(flow), np.int64), np.empty(len(flow), np.int64), slots[:-1].copy()
    excess, taken, tiny = np.zeros(k + 1), np.empty(k), 0.0
    for i in range(len(load)):
        best, lowest = -1, np.inf
        for pair in range(start[i], start[i + 1]):
            own = cost[pair] + price[facility[pair]] * (load[i] > 0)
            if own < lowest:
                best, lowest = pair, own
        flow[best] = load[i] if load[i] > 0 else 1.0
        if load[i] > 0:
            f = facility[best]
            used[ends[f]], place[best] = best, ends[f]
            ends[f] += 1
            excess[f] += load[i]
            tiny += 1e-14 * load[i]
    for f in range(k):
        taken[f] = most[f] if price[f] > 0 else least[f] if price[f] < 0 else min(max(excess[f], least[f]), most[f])
        excess[f] -= taken[f]
        excess[k] -= excess[f]
    far, state = np.empty(k + 1), np.zeros(k + 1, np.int64)  # 0 unseen, 1 on the frontier, 2 settled
    before, leaves, enters = np.empty(k + 1, np.int64), np.empty(k + 1, np.int64), np.empty(k + 1, np.int64)
    seen = np.empty(k + 1, np.int64)  # the settled nodes, then the frontier
    far[:] = np.inf
    for source in range(k + 1):
        while excess[source] > tiny:
            seen[0], far[source], state[source], settled, count, end = source, 0.0, 1, 0, 1, -1
            while settled < count:
                near = settled
                for at in range(settled + 1, count):
                    near = at if far[seen[at]] < far[seen[near]] else near
                node = seen[near]
                seen[near], seen[settled], state[node] = seen[settled], node, 2
                settled += 1
                work += count - settled + 20
                if excess[node] < -tiny:
                    end = node
                    break
                base = far[node] - price[node]
                for other in range(0 if node == k else k, k + 1 - (node == k)):
                    free = taken[other] - least[other] if node == k else most[node] - taken[node]
                    if free > tiny and state[other] < 2 and base + price[other] < far[other]:
                        far[other], before[other], leaves[other] = max(base + price[other], far[node]), node, -1
                        if not state[other]:
                            seen[count], state[other] = other, 1
                            count += 1
                for at in range(slots[node], ends[node] if node < k else 0):
                    own_pair = used[at]
                    i, here = owner[own_pair], base - cost[own_pair]
                    work += 4 + start[i + 1] - start[i]
                    for pair in range(start[i], start[i + 1]):
                        other = signed(facility[pair])
                        if here + cost[pair] + price[other] < far[other] and state[other] < 2:
                            far[other] = max(here + cost[pair] + price[other], far[node])
                            before[other], leaves[other], enters[other] = node, own_pair, pair
                            if not state[other]:
                                seen[count], state[other] = other, 1
                                count += 1
            reached = far[seen[settled - 1]]
            for at in range(count):
                price[seen[at]] += max(reached - far[seen[at]], 0.0)
                far[seen[at]], state[seen[at]] = np.inf, 0
            if end < 0:
                break
            amount, node = min(excess[source], -excess[end]), end
            while node != source:
                if leaves[node] >= 0:
                    amount = min(amount, flow[leaves[node]])
                else:
                    amount = min(
                        amount, most[before[node]] - taken[before[node]] if node == k else taken[node] - least[node]
                    )
                node = before[node]
            excess[source] -= amount
            excess[end] += amount
            node = end
            while node != source:
                former, out, into = before[node], leaves[node], enters[node]
                if out < 0:
                    taken[former if node == k else node] += amount if node == k else -amount
                else:
                    moved = flow[out] if flow[out] - amount <= 1e-12 * load[owner[out]] else amount
                    if flow[into] == 0:
                        used[ends[node]], place[into] = into, ends[node]
                        ends[node] += 1
                    flow[into] += moved
                    flow[out] -= moved
                    if flow[out] == 0:
                        ends[former] -= 1
                        used[place[out]], place[used[ends[former]]] = used[ends[former]], place[out]
                node = former
    short = 0.0
    for node in range(k + 1):
        short += excess[node] if excess[node] > 100 * tiny else 0.0
    return short, work
