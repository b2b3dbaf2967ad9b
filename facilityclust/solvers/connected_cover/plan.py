"""A plan that the search changes in place, with a journal by which a step is taken back."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.draws import Stream
from facilityclust.solvers.connected_cover.coverage import Coverage, all_met, count_facility, empty_coverage
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, RELAY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.network import (
    NO_SITE,
    Network,
    assign_role,
    count_cut_off,
    empty_network,
    may_become,
)
from facilityclust.solvers.connected_cover.paths import empty_labels
from facilityclust.solvers.connected_cover.presolve import Presolved
from facilityclust.solvers.connected_cover.records import Records, records

CHANGES_PER_SITE = 3
"""In one step a site may become a relay, close, and be built again."""


class Plan(NamedTuple):
    network: Network
    coverage: Coverage
    journal: Records
    """Each change of this step: the `site`, and the `role` that it had."""
    labels: Records
    draws: Stream
    best: Roles
    progress: Records
    """One record: the `changes` in the journal, the `best_price`, the `steps` since penalties were revised, and the
    revisions since the plan was last feasible (`unmet_for`)."""


def plan_from(instance: ConnectedCover, reduced: Presolved, roles: Roles | None, draws: Stream) -> Plan:
    """With as much of `roles` as keeps every rule but the cover."""
    n = len(instance.locked)
    progress = records(1, "changes steps unmet_for", "best_price")
    progress.best_price = np.inf
    plan = Plan(
        network=empty_network(instance, reduced),
        coverage=empty_coverage(reduced),
        journal=records(CHANGES_PER_SITE * (n + 1), "site role"),
        labels=empty_labels(n),
        draws=draws,
        best=np.zeros(n, np.int8),
        progress=progress,
    )
    if roles is None:
        return plan
    sites = plan.network.sites
    totals = plan.network.totals[0]
    for site in np.flatnonzero(roles):
        if may_become(sites, totals, site, int(roles[site])):
            set_role(plan, site, int(roles[site]))
    if count_cut_off(plan.network, _any_built(plan)):
        for site in np.flatnonzero((sites.seen != totals.search)[:n] & (sites.role != CLOSED)[:n]):
            set_role(plan, site, CLOSED)
    return plan


def roles_of(plan: Plan) -> Roles:
    return plan.network.sites.role[:-1].astype(np.int8)


def is_feasible(plan: Plan) -> bool:
    return all_met(plan.coverage.requirements) and not count_cut_off(plan.network, _any_built(plan))


def make_minimal(plan: Plan) -> None:
    """Close each site that a feasible plan can do without, the dearest first, and then give others a cheaper role."""
    sites = plan.network.sites
    totals = plan.network.totals[0]
    changed = True
    while changed:
        changed = False
        price = np.where(sites.role == FACILITY, sites.facility_price, sites.relay_price)
        built = np.flatnonzero((sites.role != CLOSED) & (sites.locked == 0))
        for site in built[np.argsort(-price[built], kind="stable")]:
            changed |= _keep_if_feasible(plan, site, CLOSED)
        dearer = price > np.minimum(sites.facility_price, sites.relay_price)
        for site in np.flatnonzero(dearer & (sites.role != CLOSED)):
            role = RELAY if sites.role[site] == FACILITY else FACILITY
            if may_become(sites, totals, site, role):
                changed |= _keep_if_feasible(plan, site, role)


def _keep_if_feasible(plan: Plan, site: int, role: int) -> bool:
    before = int(plan.network.sites.role[site])
    set_role(plan, site, role)
    if is_feasible(plan):
        return True
    set_role(plan, site, before)
    return False


def _any_built(plan: Plan) -> int:
    return int(plan.network.built[0]) if len(plan.network.built) else NO_SITE


@tight_kernel
def set_role(plan: Plan, site: int, role: int) -> None:
    """The role must differ from the one that the site has."""
    before = plan.network.sites[site].role
    assign_role(plan.network, site, role)
    if role == FACILITY or before == FACILITY:
        plan.network.totals[0].work += count_facility(plan.coverage, site, 1 if role == FACILITY else -1)


@tight_kernel
def change(plan: Plan, site: int, role: int) -> None:
    """Set a role, and note it in the journal."""
    progress = plan.progress[0]
    entry = plan.journal[progress.changes]
    entry.site = site
    entry.role = plan.network.sites[site].role
    progress.changes += 1
    set_role(plan, site, role)


@tight_kernel
def take_back(plan: Plan, kept: int) -> None:
    """Undo all but the first so many changes in the journal."""
    progress = plan.progress[0]
    while progress.changes > kept:
        progress.changes -= 1
        entry = plan.journal[progress.changes]
        set_role(plan, entry.site, entry.role)
