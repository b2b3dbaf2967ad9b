"""A plan that the search changes in place, with a journal by which a step is taken back."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Ints, signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.draws import Stream
from facilityclust.solvers.connected_cover.coverage import RowCover, all_met, count_facility, empty_coverage
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, RELAY, Roles
from facilityclust.solvers.connected_cover.network import (
    NO_SITE,
    BuiltSites,
    assign_role,
    count_cut_off,
    empty_network,
    may_become,
    price_as,
)
from facilityclust.solvers.connected_cover.paths import empty_labels
from facilityclust.solvers.connected_cover.presolve import Presolved
from facilityclust.solvers.connected_cover.records import Records, records
from facilityclust.solvers.connected_cover.serving import Serving, empty_serving, reassign

CHANGES_PER_SITE = 3
"""In one step a site may become a relay, close, and be built again."""


class WorkingPlan(NamedTuple):
    network: BuiltSites
    coverage: RowCover
    serving: Serving
    journal: Records
    """Each change of this step: the `site`, and the `role` that it had."""
    labels: Records
    draws: Stream
    best: Roles
    progress: Records
    """One record: the `changes` in the journal, the `best_price`, the `steps` since penalties were revised, and the
    revisions since the plan was last feasible (`unmet_for`)."""


def plan_from(reduced: Presolved, roles: Roles, draws: Stream) -> WorkingPlan:
    """With as much of `roles` as keeps every rule but the cover."""
    n = len(roles)
    progress = records(1, "changes steps unmet_for", "best_price")
    progress.best_price = np.inf
    plan = WorkingPlan(
        network=empty_network(reduced),
        coverage=empty_coverage(reduced),
        serving=empty_serving(reduced.serving, n),
        journal=records(CHANGES_PER_SITE * (n + 1), "site role"),
        labels=empty_labels(n),
        draws=draws,
        best=np.zeros(n, np.int8),
        progress=progress,
    )
    _load(plan, roles.astype(np.int8))
    return plan


def minimal(reduced: Presolved, roles: Roles) -> Roles | None:
    """A plan in which no site gains by closing or by a cheaper role; None if what `roles` leaves is not feasible."""
    plan = plan_from(reduced, roles, np.zeros(1, np.uint64))
    if not all_met(plan.coverage.requirements):
        return None
    sites = plan.network.sites[:-1]
    price = np.where(sites.role == FACILITY, sites.facility_price, sites.relay_price)
    built = np.flatnonzero((sites.role != CLOSED) & (sites.locked == 0))
    dearest_first = built[np.argsort(-price[built], kind="stable")]
    while _trim(plan, dearest_first):
        pass
    return sites.role.astype(np.int8)


@tight_kernel
def _load(plan: WorkingPlan, roles: Roles) -> None:
    """Build the sites that may be built, and close those that are then cut off."""
    network = plan.network
    totals = network.totals[0]
    for index in range(len(roles)):
        role = signed(roles[index])
        if role != CLOSED and may_become(network.sites, totals, index, role):
            set_role(plan, index, role)
    count_cut_off(network, _any_built(network))
    for slot in range(totals.built - 1, -1, -1):
        index = signed(network.built[slot])
        if network.sites[index].seen != totals.search:
            set_role(plan, index, CLOSED)


@tight_kernel
def _trim(plan: WorkingPlan, order: Ints) -> bool:
    """Close each of these sites if the plan can spare it, or else try a cheaper role. Returns whether any changed."""
    network = plan.network
    changed = False
    for index in order:
        site = network.sites[index]
        for role in (CLOSED, RELAY, FACILITY):
            if site.role == CLOSED:
                break
            is_cheaper = price_as(site, role) < price_as(site, site.role)
            if role != CLOSED and not (is_cheaper and may_become(network.sites, network.totals[0], index, role)):
                continue
            before = site.role
            affordable = plan.serving.totals[0].paid + price_as(site, before) - price_as(site, role)
            set_role(plan, index, role)
            gains = plan.serving.totals[0].paid <= affordable
            if gains and all_met(plan.coverage.requirements) and count_cut_off(network, _any_built(network)) == 0:
                changed = True
            else:
                set_role(plan, index, before)
    return changed


@tight_kernel
def _any_built(network: BuiltSites) -> int:
    return signed(network.built[0]) if network.totals[0].built else NO_SITE


@tight_kernel
def set_role(plan: WorkingPlan, site: int, role: int) -> None:
    """The role must differ from the one that the site has."""
    before = plan.network.sites[site].role
    assign_role(plan.network, site, role)
    if role == FACILITY or before == FACILITY:
        plan.network.totals[0].work += count_facility(plan.coverage, site, 1 if role == FACILITY else -1)
        if len(plan.serving.blocks):
            reassign(plan.serving, plan.network, site)


@tight_kernel
def change(plan: WorkingPlan, site: int, role: int) -> None:
    """Set a role, and note it in the journal."""
    progress = plan.progress[0]
    entry = plan.journal[progress.changes]
    entry.site = site
    entry.role = plan.network.sites[site].role
    progress.changes += 1
    set_role(plan, site, role)


@tight_kernel
def take_back(plan: WorkingPlan, kept: int) -> None:
    """Undo all but the first so many changes in the journal."""
    progress = plan.progress[0]
    while progress.changes > kept:
        progress.changes -= 1
        entry = plan.journal[progress.changes]
        set_role(plan, entry.site, entry.role)
