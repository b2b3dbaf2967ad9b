"""Simulated annealing on the price, the serving costs and the penalty for what is uncovered. Every step ends linked.

A step closes a site, at times with some neighbours, and the relays that only those needed. It then tries candidates in
their place, each with the cheapest relays that link it and whatever was cut off. So one step adds, drops, moves or
resizes a mast together with its chain, or exchanges a path as in local search for Steiner trees. The rise that the step
may make is drawn first, so most candidates are refused on their price and cover alone, and the rest bounds each path.
"""

import numpy as np

from facilityclust.runtime.arrays import signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.draws import Stream, below, exponential
from facilityclust.solvers.connected_cover.coverage import (
    SCANNED_ROW_WORK,
    RowCover,
    all_met,
    is_met,
    penalty,
    penalty_with,
    revise_penalties,
)
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, RELAY
from facilityclust.solvers.connected_cover.network import (
    NO_SITE,
    BuiltSites,
    borders_unreached,
    can_attach,
    cheaper_role,
    count_cut_off,
    may_become,
    price_as,
    reach,
)
from facilityclust.solvers.connected_cover.params import ConnectedMoveParams
from facilityclust.solvers.connected_cover.paths import NO_LABEL, cheapest_path
from facilityclust.solvers.connected_cover.plan import WorkingPlan, change, take_back
from facilityclust.solvers.connected_cover.presolve import ROUNDING
from facilityclust.solvers.connected_cover.records import Records
from facilityclust.solvers.connected_cover.serving import cheap_site, saving

STEP_WORK = 200.0
CANDIDATE_WORK = 40.0
"""What the budget is charged, besides the rows and hops that are read."""
CHANCE_STEPS = 1 << 16
"""How finely a chance is drawn."""
ROW_DRAWS = 4
"""The most draws for an uncovered row whose requirement is unmet."""


@tight_kernel
def anneal(plan: WorkingPlan, params: ConnectedMoveParams, temperature: float, work: float, lower_bound: float) -> None:
    """Take steps for about this much work, and keep the cheapest feasible plan in `plan.best`."""
    totals = plan.network.totals[0]
    progress = plan.progress[0]
    end = totals.work + work
    while totals.work < end and progress.best_price > lower_bound:
        urgent = progress.best_price == np.inf or progress.unmet_for > params.patience
        _step(plan, params, temperature, urgent)
        if all_met(plan.coverage.requirements):
            progress.unmet_for = 0
            if totals.price + plan.serving.totals[0].paid < progress.best_price * (1 - ROUNDING):
                _keep_as_best(plan)
        progress.steps += 1
        if progress.steps >= totals.built + params.sweep_steps:
            progress.steps = 0
            progress.unmet_for += 1
            rise = params.urgent_rise if urgent else params.rise
            row_rise = params.urgent_rise if urgent else params.row_rise
            totals.work += revise_penalties(plan.coverage, rise, params.fall, row_rise, params.row_fall)


@tight_kernel
def _keep_as_best(plan: WorkingPlan) -> None:
    network = plan.network
    totals = network.totals[0]
    for index in range(len(plan.best)):
        plan.best[index] = CLOSED
    totals.price = 0.0
    for slot in range(totals.built):
        site = network.sites[network.built[slot]]
        plan.best[network.built[slot]] = site.role
        totals.price += price_as(site, site.role)
    plan.progress[0].best_price = totals.price + plan.serving.totals[0].paid


@tight_kernel
def _energy(plan: WorkingPlan) -> float:
    return plan.network.totals[0].price + plan.serving.totals[0].paid + penalty(plan.coverage.requirements)


@tight_kernel
def _step(plan: WorkingPlan, params: ConnectedMoveParams, temperature: float, urgent: bool) -> None:
    network = plan.network
    coverage = plan.coverage
    draws = plan.draws
    sites = network.sites
    totals = network.totals[0]
    progress = plan.progress[0]
    progress.changes = 0
    totals.work += STEP_WORK
    serving = plan.serving.totals[0]
    serving.orphans = 0
    ceiling = _energy(plan) + temperature * exponential(draws)
    uncovered_before = coverage.totals[0].uncovered
    any_hops = totals.max_hops == len(network.built)
    nearby = any_hops and not urgent and below(draws, totals.built) >= params.whole_step_sites

    closed = NO_SITE
    if totals.built and not _happens(draws, params.add_chance):
        closed = signed(network.built[below(draws, totals.built)])
        if sites[closed].locked:
            return
        _ruin(plan, params, closed)
    elif urgent:
        ceiling = np.inf
    elif totals.built and _happens(draws, params.free_adds / (totals.built + params.sweep_steps)):
        ceiling += totals.price / totals.built

    anchor = NO_SITE
    cut_off = 0
    if not nearby:
        anchor = signed(network.built[below(draws, totals.built)]) if totals.built else NO_SITE
        cut_off = count_cut_off(network, anchor)
        _close_idle_relays(plan)
    ruined = progress.changes
    if ruined and _energy(plan) <= ceiling:
        if _is_bypassed(plan, NO_SITE, params.nearby_sites) if nearby else cut_off == 0:
            return
        if not nearby and _happens(draws, params.reroute_chance):
            if _link_all(plan, anchor, NO_SITE, closed, ceiling):
                return
            take_back(plan, ruined)
            count_cut_off(network, anchor)

    failures = 0
    for _ in range(params.candidates):
        totals.work += CANDIDATE_WORK
        if closed != NO_SITE and sites[closed].next_size != closed and _happens(draws, params.resize_chance):
            index = _another_size(sites, draws, closed)
            role = FACILITY if plan.journal[0].role == FACILITY else cheaper_role(sites[index], totals)
        elif serving.rows and _happens(draws, params.serving_chance):
            index = _serving_site(plan, params)
            role = FACILITY
        elif coverage.totals[0].uncovered == 0 or _happens(draws, params.hop_chance):
            index = _a_hop_away(network, draws, plan.journal[below(draws, ruined)].site if ruined else NO_SITE)
            role = cheaper_role(sites[index], totals)
        else:
            index = _covering_site(coverage, draws, 0 if _happens(draws, params.far_chance) else uncovered_before)
            role = FACILITY
        if not may_become(sites, totals, index, role):
            continue
        is_spare = role == RELAY and (ruined == 0 if nearby else cut_off == 0)
        if is_spare and params.spare_relay_chance < 1 and not _happens(draws, params.spare_relay_chance):
            continue
        if ruined == 1 and index == closed and role == plan.journal[0].role:
            continue
        site = sites[index]
        price = totals.price + price_as(site, role) - price_as(site, site.role)
        if nearby:
            if site.links == 0:
                continue
        elif _needs_relays(network, index, cut_off):
            price += 0.0 if totals.least_price == np.inf else totals.least_price
        if price > ceiling:
            continue
        price += serving.paid
        if serving.rows and role == FACILITY:
            price -= saving(plan.serving, totals, index)
        if role == FACILITY:
            rows = coverage.cover_row[coverage.cover_start[index] : coverage.cover_start[index + 1]]
            totals.work += SCANNED_ROW_WORK * len(rows)
            price += penalty_with(coverage.requirements, coverage.worth, rows)
        else:
            price += penalty(coverage.requirements)
        if price > ceiling or (nearby and not _is_bypassed(plan, index, params.nearby_sites)):
            continue
        change(plan, index, role)
        if nearby or _link_all(plan, index if anchor == NO_SITE else anchor, index, closed, ceiling):
            return
        failures += 1
        if failures >= params.failed_links:
            break
        take_back(plan, ruined)
        count_cut_off(network, anchor)
    take_back(plan, 0)


@tight_kernel
def _happens(draws: Stream, chance: float) -> bool:
    return below(draws, CHANCE_STEPS) < chance * CHANCE_STEPS


@tight_kernel
def _ruin(plan: WorkingPlan, params: ConnectedMoveParams, first: int) -> None:
    """Close or demote a site, perhaps close some neighbours, and close each relay that is left as a dead end."""
    sites = plan.network.sites
    linked = plan.network.linked
    totals = plan.network.totals[0]
    progress = plan.progress[0]
    site = sites[first]
    relay_helps = site.relay_price < site.facility_price or totals.facilities >= totals.most_facilities
    may_demote = site.role == FACILITY and site.relay_price < np.inf and relay_helps
    change(plan, first, RELAY if may_demote and _happens(plan.draws, params.demote_chance) else CLOSED)
    while _happens(plan.draws, params.widen_chance):
        site = sites[plan.journal[below(plan.draws, progress.changes)].site]
        if site.links:
            index = signed(linked[site.hop_start + below(plan.draws, site.links)])
            if not sites[index].locked:
                change(plan, index, CLOSED)
    done = 0
    while done < progress.changes:
        site = sites[plan.journal[done].site]
        done += 1
        # Backwards, since a closure moves the last of the list into its place.
        for at in range(site.hop_start + site.links - 1, site.hop_start - 1, -1):
            other = sites[linked[at]]
            if other.role == RELAY and other.links <= 1 and not other.locked:
                change(plan, signed(linked[at]), CLOSED)


@tight_kernel
def _close_idle_relays(plan: WorkingPlan) -> None:
    """Those through which the last search reached no facility."""
    network = plan.network
    totals = network.totals[0]
    if totals.facilities == totals.built:
        return
    for at in range(totals.reached - 1, 0, -1):
        site = network.sites[network.queue[at]]
        if site.role == FACILITY or site.used == totals.search:
            network.sites[site.parent].used = totals.search
        elif plan.progress[0].changes:
            change(plan, signed(network.queue[at]), CLOSED)


@tight_kernel
def _is_bypassed(plan: WorkingPlan, entering: int, enough: int) -> bool:
    """Whether a short search joins all the neighbours of the changed sites, through `entering` if there is one.

    With no hop limit the network is then still linked. It may be so by a longer way round, which this does not see.
    """
    network = plan.network
    changes = plan.progress[0].changes
    root = entering
    for at in range(changes):
        site = network.sites[plan.journal[at].site]
        if root == NO_SITE and site.links:
            root = signed(network.linked[site.hop_start])
    if root == NO_SITE or changes == 0:
        return changes == 0
    reach(network, root, enough)
    for at in range(changes):
        if borders_unreached(network.sites, network.linked, network.totals[0], plan.journal[at].site):
            return False
    return True


@tight_kernel
def _needs_relays(network: BuiltSites, index: int, cut_off: int) -> bool:
    """Whether the site alone plainly cannot link itself and the sites that are cut off."""
    totals = network.totals[0]
    if totals.mesh and totals.built == 0:
        return False
    if network.sites[index].role != CLOSED:
        return cut_off > 0
    if not can_attach(network.sites, network.linked, totals, index, min(cut_off, 1)):
        return True
    return cut_off > 0 and not borders_unreached(network.sites, network.linked, totals, index)


@tight_kernel
def _link_all(plan: WorkingPlan, anchor: int, first: int, barred: int, ceiling: float) -> bool:
    """Build a path for each site that is cut off, from `first` if there is one. False if that passes the ceiling."""
    network = plan.network
    sites = network.sites
    totals = network.totals[0]
    while count_cut_off(network, anchor):
        source = first
        slot = below(plan.draws, totals.built)
        while source == NO_SITE or sites[source].seen == totals.search:
            slot = slot + 1 if slot + 1 < totals.built else 0
            source = signed(network.built[slot])
        allowance = ceiling - _energy(plan)
        if allowance <= totals.least_price:
            return False
        last = cheapest_path(network, plan.labels, plan.draws, source, barred, allowance)
        if last == NO_LABEL:
            return False
        while last != NO_LABEL:
            index = plan.labels[last].site
            last = plan.labels[last].before
            if sites[index].role == CLOSED:
                role = cheaper_role(sites[index], totals)
                if not may_become(sites, totals, index, role):
                    return False
                change(plan, index, role)
    return True


@tight_kernel
def _another_size(sites: Records, draws: Stream, index: int) -> int:
    """Each of the group's other sites is as likely."""
    chosen = other = sites[index].next_size
    count = 0
    while other != index:
        count += 1
        if below(draws, count) == 0:
            chosen = other
        other = sites[other].next_size
    return chosen


@tight_kernel
def _a_hop_away(network: BuiltSites, draws: Stream, changed: int) -> int:
    """A site next to a built neighbour of the changed site or, failing that, next to any built site; else any site."""
    sites = network.sites
    totals = network.totals[0]
    if changed != NO_SITE and sites[changed].links:
        site = sites[network.linked[sites[changed].hop_start + below(draws, sites[changed].links)]]
    elif totals.built:
        site = sites[network.built[below(draws, totals.built)]]
    else:
        return below(draws, len(sites))
    if site.hop_start == site.hop_end:
        return below(draws, len(sites))
    return signed(network.hop_site[site.hop_start + below(draws, site.hop_end - site.hop_start)])


@tight_kernel
def _serving_site(plan: WorkingPlan, params: ConnectedMoveParams) -> int:
    network = plan.network
    totals = network.totals[0]
    if totals.built > totals.facilities and _happens(plan.draws, params.promote_chance):
        return signed(network.built[below(plan.draws, totals.built)])
    ranks = params.least_near + int(params.near_share * len(network.built) / (totals.facilities + 1))
    return cheap_site(plan.serving, plan.draws, ranks, _happens(plan.draws, params.far_chance))


@tight_kernel
def _covering_site(coverage: RowCover, draws: Stream, skipped: int) -> int:
    """A site that covers an uncovered row: one after the first `skipped`, if there are more."""
    count = coverage.totals[0].uncovered
    first = skipped if skipped < count else 0
    for _ in range(ROW_DRAWS):
        row = coverage.rows[coverage.uncovered[first + below(draws, count - first)]]
        if not is_met(coverage.requirements[row.requirement]):
            break
    return signed(coverage.row_site[row.site_start + below(draws, row.site_end - row.site_start)])
