"""Fast interchange: descent by opening, closing or swapping one site (Whitaker 1983; Resende and Werneck 2007).

Opening site j in place of site r saves gain(j) − loss(r) + extra(j, r), and the difference in their fixed costs. With
d1 and d2 a row's costs at its two cheapest open sites:

    gain(j)     = Σ max(d1 − c_ij, 0)              over all rows
    loss(r)     = Σ (d2 − d1)                      over the rows of r
    extra(j, r) = Σ max(d2 − max(c_ij, d1), 0)     over the rows of r

The `State` keeps the losses, and one pass over j's list gives the other two. So the best site to close is either one
with some extra, or else the one of least loss, which is called the weakest.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Floats, Ints, signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.parallel import spread
from facilityclust.solvers.median.flips import begin_trial, enqueue, flip
from facilityclust.solvers.median.instance import Instance
from facilityclust.solvers.median.params import WORK, PerFacility
from facilityclust.solvers.median.site_rules import SiteRules
from facilityclust.solvers.median.state import State

ENDLESS = 1 << 62
WEAK_CHECKED = 3
"""How many of the remembered weak sites are looked at again: their losses have changed since they were ranked."""
FULL_ACCEPTANCE = 0.3
"""A full descent makes every move that saves this share of what the best does, as pricing all sites is dear."""
TRIAL_ACCEPTANCE = 0.999
"""A trial has few sites to price, and makes only the best move, ties included."""
PRICE_WORK = 25
"""The work of pricing a site, apart from the two units for each pair in its list."""
RANK_WORK = 3
"""That of ranking one open site by its loss."""


class InterchangeParams(NamedTuple):
    flips_per_recount: PerFacility = PerFacility(20, 1000)
    """More than a sound descent makes. One that gets there may be chasing rounding errors, and sums afresh."""
    direct_sites: int = 40
    """With up to so many sites for each facility, a core would leave out too few to pay."""
    direct_pairs: int = 300_000
    """Likewise with fewer pairs than this, which are quickly sorted."""
    core_best: PerFacility = PerFacility(2, 10)
    """The sites that save most, which join the core. They are few, as they tend to be neighbours."""
    core_spread: PerFacility = PerFacility(10, 50)
    """Other sites that save something, taken from all over."""


INTERCHANGE = InterchangeParams()


def descend_state(state: State, most_flips: int = ENDLESS) -> None:
    """Move until no opening, closing or swap of one site helps."""
    now = state.now[0]
    stint = INTERCHANGE.flips_per_recount.of(int(now["open"]))
    while True:
        before = now["total"]
        _descend_everywhere(state, min(most_flips, stint))
        if most_flips <= stint or now["flips"] + 2 <= stint:
            return
        # A huge cost that passes through the running sums leaves errors that look like savings, for ever.
        state.reset(state.sites)
        if now["total"] >= before:
            return


def descend_over(instance: Instance, opened: Ints, most_flips: int = ENDLESS) -> tuple[Ints, int]:
    """A local optimum, and the work that it took. A large instance is searched on a core of the sites that save."""
    lists = instance.lists
    if lists.size <= INTERCHANGE.direct_sites * len(opened) or len(lists.cost) < INTERCHANGE.direct_pairs:
        state, work = _descended(instance, opened, most_flips)
        return state.sites, work
    core = np.sort(opened)
    work = 0
    last_total = np.inf
    while True:
        state, spent = _descended(instance.among(core), np.searchsorted(core, opened), most_flips)
        now = state.now[0]
        opened = core[state.sites]
        work += spent
        if most_flips < ENDLESS and now["flips"]:
            return opened, work
        saving = _savings(state, lists, instance.rules)
        saving[core] = 0
        work += WORK.price_pair * len(lists.cost)
        improving = np.flatnonzero(saving > now["noise"])
        if not len(improving) or now["total"] >= last_total:
            return opened, work
        last_total = now["total"]
        best = improving[np.argsort(-saving[improving])[: INTERCHANGE.core_best.of(len(opened))]]
        stride = 1 + len(improving) // INTERCHANGE.core_spread.of(len(opened))
        core = np.unique(np.concatenate([opened, best, improving[::stride]]))


def _descended(instance: Instance, opened: Ints, most_flips: int) -> tuple[State, int]:
    state = State.of(instance, instance.by_row(), opened)
    descend_state(state, most_flips)
    return state, state.collect_work() + WORK.sort_pair * len(instance.lists.cost)


def _savings(state: State, lists: SparseCosts, rules: SiteRules) -> Floats:
    """The most that opening each site of other lists would save, in a swap or alone."""
    saving = np.empty(lists.size)
    rank_weak(state)

    def fill(part: slice) -> None:
        private = state._replace(extra=state.extra.copy(), touched=state.touched.copy())
        _price_sites(private, lists, rules, part.start, part.stop, saving)

    spread(fill, lists.chunks())
    return saving


@tight_kernel
def _price_sites(state: State, lists: SparseCosts, rules: SiteRules, first: int, last: int, saving: Floats) -> None:
    for site in range(first, last):
        saving[site] = _best_swap(state, lists, site, rules.existing[site])[0] - rules.price[site]


@tight_kernel
def _best_swap(state: State, lists: SparseCosts, site: int, existing: bool) -> tuple[float, int]:
    """The most that opening a site saves, its own fixed cost aside, and which site closes for it, or -1."""
    now = state.now[0]
    none = len(state.slot) - 1
    start, row, cost = lists
    pays = state.pays
    extra = state.extra
    touched = state.touched
    gain = 0.0
    count = 0
    for at in range(start[site], start[site + 1]):
        i = row[at]
        gain += max(pays[i, 0] - cost[at], 0.0)
        relief = pays[i, 1] - max(cost[at], pays[i, 0])
        if relief > 0:
            facility = state.serves[i, 0]
            touched[count] = facility
            count += extra[facility] == 0
            extra[facility] += relief
    may_close_existing = existing or now.existing > now.keep
    leaving, loss = weakest(state, may_close_existing)
    if now.open < now.most and loss > 0:
        leaving = -1
        loss = 0.0
    for at in range(count):
        facility = touched[at]
        net = state.loss[facility] - extra[facility] - state.fixed_cost[facility]
        if net < loss and facility != none and (may_close_existing or not state.existing[facility]):
            leaving = facility
            loss = net
        extra[facility] = 0.0
    return gain - loss, leaving


@tight_kernel
def weakest(state: State, may_close_existing: bool) -> tuple[int, float]:
    """Of the sites last seen to be cheap to close, the cheapest now, and what closing it adds."""
    leaving = -1
    loss = np.inf
    for kind in range(2 if may_close_existing else 1):
        unchecked = WEAK_CHECKED
        for site in state.weak[kind]:
            if state.slot[site] >= 0:
                net = state.loss[site] - state.fixed_cost[site]
                if net < loss:
                    leaving = site
                    loss = net
                unchecked -= 1
                if unchecked == 0:
                    break
    return leaving, loss


@tight_kernel
def rank_weak(state: State) -> None:
    """Fill `State.weak` afresh, by insertion."""
    now = state.now[0]
    none = len(state.slot) - 1
    weak = state.weak
    length = weak.shape[1]
    for at in range(length):
        weak[0, at] = weak[1, at] = none
    for site in state.opened[: now.open]:
        kind = int(state.existing[site])
        net = state.loss[site] - state.fixed_cost[site]
        at = length
        while at:
            ahead = weak[kind, at - 1]
            if ahead != none and not net < state.loss[ahead] - state.fixed_cost[ahead]:
                break
            if at < length:
                weak[kind, at] = ahead
            at -= 1
        if at < length:
            weak[kind, at] = site
    now.work += RANK_WORK * now.open


@tight_kernel
def descend_queued(state: State, most_flips: int, tabu: int, full: bool) -> None:
    """Move among the queued sites, the best first, without opening the `tabu` one.

    A `full` descent ranks the weak sites afresh as it goes. Any other is a trial, and stops if it comes back to where
    it began.
    """
    now = state.now[0]
    queue = state.queue
    saving = state.savings
    start = state.by_site.start
    acceptance = FULL_ACCEPTANCE if full else TRIAL_ACCEPTANCE
    while now.queued and now.flips + 2 <= most_flips and (full or now.change):
        # Price the queue, and keep in it only the sites that have an improving move.
        count = 0
        best = 0.0
        for at in range(now.queued):
            site = queue[at]
            saving[site] = 0.0
            if state.slot[site] < 0 and site != tabu:
                saving[site] = _best_swap(state, state.by_site, site, state.existing[site])[0] - state.fixed_cost[site]
                now.work += PRICE_WORK + 2 * (start[site + 1] - start[site])
            elif state.slot[site] >= 0 and _may_drop(state, site):
                saving[site] = state.fixed_cost[site] - state.loss[site]
            state.is_queued[site] = saving[site] > now.noise
            if state.is_queued[site]:
                queue[count] = site
                best = max(best, saving[site])
                count += 1
        now.queued = count
        # Make the best of those moves. Each is priced again, since those before it have changed the plan.
        for at in range(count):
            site = queue[at]
            if saving[site] < acceptance * best or now.flips + 2 > most_flips:
                continue
            if state.slot[site] >= 0:
                if _may_drop(state, site) and state.fixed_cost[site] - state.loss[site] > now.noise:
                    flip(state, site, True)
                continue
            gain, leaving = _best_swap(state, state.by_site, site, state.existing[site])
            if gain - state.fixed_cost[site] > now.noise:
                weakest_gone = leaving == state.weak[0, 0] or state.slot[state.weak[0, 0]] < 0
                flip(state, site, True)
                if leaving >= 0:
                    flip(state, leaving, True)
                if full and weakest_gone:
                    rank_weak(state)


@tight_kernel
def _may_drop(state: State, site: int) -> bool:
    now = state.now[0]
    return now.open > now.fewest and (now.existing > now.keep or not state.existing[site])


@tight_kernel
def _descend_everywhere(state: State, most_flips: int) -> None:
    now = state.now[0]
    before = -1
    begin_trial(state)
    while now.flips > before:
        before = now.flips
        rank_weak(state)
        for site in range(len(state.queue)):
            enqueue(state, site)
        descend_queued(state, most_flips, signed(-1), True)
