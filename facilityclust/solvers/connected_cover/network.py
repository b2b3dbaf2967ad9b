"""The built sites, the hops among them, and which of them are linked."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, RELAY
from facilityclust.solvers.connected_cover.presolve import Presolved
from facilityclust.solvers.connected_cover.records import Indices, Records, indices, records

NO_SITE = -1
HOP_WORK = 2.0
VISIT_WORK = 10.0
"""What the budget is charged for a hop that is read, and for a site that a search visits."""


class BuiltSites(NamedTuple):
    sites: Records
    """The last is the fibre, which is always built.

    - `hop_start`, `hop_end`: its part of `hop_site`. `links` counts its built neighbours.
    - `place`: the first site of its group, whose `sizes_built` counts for all. `next_size` leads round the group.
    - `slot`: where it stands in `built`.
    - `seen`: the last search that reached it, which left `depth` and `parent`.
    - `used`: the last search that reached a facility through it.
    - `labelled`, `path_price`: the last search for a path that reached it, and at what price.
    """
    hop_site: Indices
    linked: Indices
    """Each site's built neighbours, from its `hop_start`."""
    built: Indices
    queue: Indices
    """The sites that the last search reached, in order."""
    totals: Records
    """One record: the counts of `built` sites and `facilities`, their `price`, and the `work` done; the number of the
    last `search` and the sites that it `reached`; the last `path_search`; the `least_price` of any site; the limits."""


def empty_network(reduced: Presolved) -> BuiltSites:
    instance = reduced.instance
    n = len(instance.locked)
    sites = records(
        n + 1,
        "hop_start links seen depth parent role hop_end slot used locked "
        "place sizes_built next_size least_depth labelled",
        "facility_price relay_price path_price",
    )
    sites.hop_start = reduced.hops.indptr[:-1]
    sites.hop_end = reduced.hops.indptr[1:]
    sites.least_depth = reduced.least_depth
    sites.locked = np.append(instance.locked, True)
    sites.facility_price[:n] = reduced.facility_price
    sites.relay_price[:n] = reduced.relay_price
    _, first, group = np.unique(instance.group, return_index=True, return_inverse=True)
    sites.place = np.append(first[group], n)
    order = np.argsort(group, kind="stable")
    following = np.roll(order, -1)
    sites.next_size[order] = np.where(group[following] == group[order], following, first[group[order]])

    hop_site = indices(reduced.hops.indices)
    linked = np.empty_like(hop_site)
    gates = hop_site[sites.hop_start[n] :]
    sites.role[n] = RELAY
    sites.links[gates] = 1
    linked[sites.hop_start[gates]] = n

    totals = records(
        1, "built facilities search reached path_search mesh max_hops most_facilities", "price work least_price"
    )
    totals.mesh = instance.mesh
    totals.max_hops = n if instance.mesh else min(instance.max_hops, n)
    totals.most_facilities = min(instance.most_facilities, n)
    totals.least_price = np.minimum(reduced.facility_price, reduced.relay_price)[~instance.locked].min(initial=np.inf)
    return BuiltSites(sites, hop_site, linked, np.zeros(n, np.uint32), np.zeros(n + 1, np.uint32), totals)


@tight_kernel
def price_as(site: Records, role: int) -> float:
    if role == CLOSED:
        return 0.0
    return site.facility_price if role == FACILITY else site.relay_price


@tight_kernel
def cheaper_role(site: Records, totals: Records) -> int:
    """For a site that is wanted for its hops. At the same price it may as well cover its rows."""
    if site.facility_price <= site.relay_price and totals.facilities < totals.most_facilities:
        return FACILITY
    return RELAY


@tight_kernel
def may_become(sites: Records, totals: Records, index: int, role: int) -> bool:
    """Whether the site can be built in this role, which it does not have yet."""
    site = sites[index]
    if site.role == role or index == len(sites) - 1 or price_as(site, role) == np.inf:
        return False
    if role == FACILITY and totals.facilities >= totals.most_facilities:
        return False
    return site.role != CLOSED or sites[site.place].sizes_built == 0


@tight_kernel
def assign_role(network: BuiltSites, index: int, role: int) -> None:
    sites = network.sites
    linked = network.linked
    totals = network.totals[0]
    site = sites[index]
    before = site.role
    site.role = role
    totals.price += price_as(site, role) - price_as(site, before)
    totals.facilities += signed(role == FACILITY) - signed(before == FACILITY)
    if before == CLOSED:
        sites[site.place].sizes_built += 1
        site.slot = totals.built
        network.built[site.slot] = index
        totals.built += 1
        for at in range(site.hop_start, site.hop_end):
            other = sites[network.hop_site[at]]
            linked[other.hop_start + other.links] = index
            other.links += 1
    elif role == CLOSED:
        sites[site.place].sizes_built -= 1
        totals.built -= 1
        last = network.built[totals.built]
        network.built[site.slot] = last
        sites[last].slot = site.slot
        for at in range(site.hop_start, site.hop_end):
            other = sites[network.hop_site[at]]
            other.links -= 1
            found = other.hop_start + other.links
            moved = linked[found]
            while linked[found] != index:
                found -= 1
            linked[found] = moved
    totals.work += VISIT_WORK + 2 * HOP_WORK * (site.hop_end - site.hop_start)


@tight_kernel
def reach(network: BuiltSites, root: int, enough: int) -> None:
    """Breadth-first search through built sites, to the hop limit or until it has `enough`. The root may be closed."""
    sites = network.sites
    queue = network.queue
    totals = network.totals[0]
    totals.search += 1
    search = totals.search
    sites[root].seen = search
    sites[root].depth = 0
    queue[0] = root
    reached = 1
    done = 0
    hops = 0
    while done < reached < enough:
        index = queue[done]
        site = sites[index]
        if site.depth >= totals.max_hops:
            break
        done += 1
        hops += site.links
        for at in range(site.hop_start, site.hop_start + site.links):
            other = sites[network.linked[at]]
            if other.seen != search:
                other.seen = search
                other.depth = site.depth + 1
                other.parent = index
                queue[reached] = network.linked[at]
                reached += 1
    totals.reached = reached
    totals.work += VISIT_WORK * reached + HOP_WORK * hops


@tight_kernel
def count_cut_off(network: BuiltSites, anchor: int) -> int:
    """The built sites that the fibre does not reach or, in a mesh, the built site `anchor`."""
    totals = network.totals[0]
    if totals.built == 0 and totals.mesh:
        return 0
    reach(network, anchor if totals.mesh else len(network.sites) - 1, len(network.sites))
    return totals.built - totals.reached + (0 if totals.mesh else 1)


@tight_kernel
def can_attach(sites: Records, linked: Indices, totals: Records, index: int, hops_beyond: int) -> bool:
    """Whether a site that the last search reached can feed this one, with so many hops to spare."""
    site = sites[index]
    for at in range(site.hop_start, site.hop_start + site.links):
        other = sites[linked[at]]
        if other.seen == totals.search and other.depth + hops_beyond < totals.max_hops:
            return True
    return False


@tight_kernel
def borders_unreached(sites: Records, linked: Indices, totals: Records, index: int) -> bool:
    """Whether the last search missed a built neighbour of the site."""
    site = sites[index]
    missed = False
    for at in range(site.hop_start, site.hop_start + site.links):
        missed |= sites[linked[at]].seen != totals.search
    return missed
