"""The cheapest relays that link a site to the network within the hop limit.

The search goes out from the site in layers of one hop, as Bellman and Ford's does, and labels a site again only at a
lower price. Built sites are free. It drops a label that costs as much as the best path so far, or is too far from the
fibre for the hops that are left, so it seldom sees more than the site's neighbours.
"""

from facilityclust.runtime.arrays import signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.draws import Stream, below
from facilityclust.solvers.connected_cover.instance import CLOSED
from facilityclust.solvers.connected_cover.network import VISIT_WORK, BuiltSites, can_attach, cheaper_role, price_as
from facilityclust.solvers.connected_cover.records import Records, records

NO_LABEL = -1
LABELS_PER_SITE = 4
"""When only one for each site is left, no site is labelled again. A path is then still found, if not the cheapest."""


def empty_labels(sites: int) -> Records:
    """Each is a path from the first label's site: its last `site`, the label `before`, its `hops` and its `price`."""
    return records(LABELS_PER_SITE * (sites + 1), "site before hops", "price")


@tight_kernel
def cheapest_path(network: BuiltSites, labels: Records, draws: Stream, source: int, barred: int, bound: float) -> int:
    """The last label of a path cheaper than `bound` to a site that the last `reach` found, or NO_LABEL.

    The path avoids the site `barred`. Ties fall at random.
    """
    sites = network.sites
    totals = network.totals[0]
    totals.path_search += 1
    sites[source].labelled = totals.path_search
    sites[source].path_price = 0.0
    _write(labels[0], source, NO_LABEL, 0, 0.0)
    count = 1
    done = 0
    best = NO_LABEL
    while done < count:
        label = labels[done]
        done += 1
        if label.price >= bound:
            continue
        site = sites[label.site]
        may_build = label.price + totals.least_price < bound
        neighbours = network.hop_site if may_build else network.linked
        degree = site.hop_end - site.hop_start if may_build else site.links
        totals.work += VISIT_WORK * (1 + degree)
        offset = below(draws, degree)
        for turn in range(offset, offset + degree):
            index = signed(neighbours[site.hop_start + (turn if turn < degree else turn - degree)])
            other = sites[index]
            if label.hops + 1 + other.least_depth > totals.max_hops or index == barred:
                continue
            price = label.price
            if other.role == CLOSED:
                price += price_as(other, cheaper_role(other, totals))
            if price >= bound:
                continue
            if other.labelled == totals.path_search and (
                price >= other.path_price or count + len(sites) >= len(labels)
            ):
                continue
            if other.role == CLOSED and _place_is_taken(sites, labels, done - 1, other.place):
                continue
            other.labelled = totals.path_search
            other.path_price = price
            _write(labels[count], index, done - 1, label.hops + 1, price)
            if can_attach(sites, network.linked, totals, index, label.hops + 1):
                best = count
                bound = price
            count += 1
    return best


@tight_kernel
def _write(label: Records, site: int, before: int, hops: int, price: float) -> None:
    label.site = site
    label.before = before
    label.hops = hops
    label.price = price


@tight_kernel
def _place_is_taken(sites: Records, labels: Records, last: int, place: int) -> bool:
    """By a built site, or by one on the path."""
    if sites[place].sizes_built:
        return True
    if sites[place].next_size == place:
        return False
    while last != NO_LABEL and sites[labels[last].site].place != place:
        last = labels[last].before
    return last != NO_LABEL
