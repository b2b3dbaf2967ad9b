"""The multi-source Weber problem: the lowest total when facilities may stand anywhere.

    minimise  Σ_j f_j + Σ_i w_i min_j cost(p_j, row i)    over the positions p_j, and their number where it is open

Locate-allocate finds only the nearest local optimum, so it alternates with the discrete search, which moves facilities
between regions. The first candidate sites are demand points and the cost model's own. Each later round perturbs the
incumbent several times, relocates each copy, and pools their facilities as the candidates: the discrete search then
takes the best region of each.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.model.score import Score
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import farm
from facilityclust.runtime.progress import doing
from facilityclust.siting.anywhere import is_euclidean
from facilityclust.siting.candidates import candidate_positions
from facilityclust.siting.relocate import locate_allocate
from facilityclust.solvers.aggregation import improve_aggregated
from facilityclust.solvers.iterated import iterated_search
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.discrete import descend, search
from facilityclust.solvers.median.on_sites import SITES, affordable_pairs, report_total
from facilityclust.solvers.median.params import TINY
from facilityclust.solvers.median.weber_params import WEBER
from facilityclust.solvers.solver import Counts


def solve_weber(
    subproblem: Subproblem,
    start: Facilities,
    ks: Counts,
    service: ServiceLevel | None,
    budget: Budget,
    rng: np.random.Generator,
    *,
    thorough: bool,
) -> Facilities:
    """Facilities no worse than `start`. Unless `thorough` they are only the descent from there.

    Large demand is aggregated twice: coarsely for the search, and finely for the locate-allocate around it.
    """
    k = len(start)
    points = subproblem.points
    compiled = _has_compiled_descent(subproblem, service)
    real = subproblem.cost.norm is None or service is not None
    fine = summarise(points, WEBER.fine_rows.of(k), real=real).points
    coarse_rows = WEBER.search_rows(k, len(points)) if thorough and compiled else WEBER.rough_rows.of(k)
    tolerance = WEBER.final_tolerance if fine is points else WEBER.rough_tolerance

    def on_coarse(few: Subproblem, facilities: Facilities, service: ServiceLevel | None, budget: Budget) -> Facilities:
        weber = _WeberSearch(
            few, service, ks, budget, rng, candidate_positions(few, WEBER.demand_sites.of(len(facilities)))
        )
        incumbent = _Plan(facilities, few.score(facilities, service))
        if not thorough:
            return weber.descended(incumbent, WEBER.most_descents).facilities
        return weber.searched(incumbent, aggregated=len(few.points) < len(points)).facilities

    def on_fine(few: Subproblem, facilities: Facilities, service: ServiceLevel | None, budget: Budget) -> Facilities:
        facilities = locate_allocate(few, facilities, WEBER.fine_tolerance, service)
        coarse = summarise(few.points, coarse_rows, real=real).points
        facilities = improve_aggregated(few, coarse, facilities, service, budget, on_coarse)
        return locate_allocate(few, facilities, tolerance, service)

    if service is not None:
        return improve_aggregated(subproblem, fine, start, service, budget, on_fine)
    facilities = on_fine(subproblem.on(fine), start, None, budget)
    if compiled and thorough and fine is not points:
        # On even demand a plan fits the grain of the aggregation, which a descent on a finer one smooths out.
        finer = summarise(points, WEBER.refinement * len(fine), real=False).points
        return locate_allocate(subproblem.on(finer), facilities, WEBER.fine_tolerance)
    return facilities


def _has_compiled_descent(subproblem: Subproblem, service: ServiceLevel | None) -> bool:
    """Whether locate-allocate runs in one kernel, and so is cheap."""
    return is_euclidean(subproblem.cost) and service is None and subproblem.level.land is None


class _Plan(NamedTuple):
    facilities: Facilities
    score: Score


@dataclass(eq=False)
class _WeberSearch:
    subproblem: Subproblem
    service: ServiceLevel | None
    ks: Counts
    budget: Budget
    rng: np.random.Generator
    demand_sites: Facilities
    """Allowed positions on the demand, and the cost model's own."""

    def descended(self, incumbent: _Plan, rounds: int) -> _Plan:
        """Alternate interchange among the demand's sites with locate-allocate, while that gains."""
        for _ in range(rounds):
            before = incumbent.score
            candidates, opened = self._candidates(incumbent, [self.demand_sites])
            found = descend(candidates, opened, self.service, self.budget, WEBER.interchange_rounds)
            incumbent = self._relocated(incumbent, candidates, opened, found)
            too_dear = self.budget.over and self.subproblem.cost.model.rugged
            if too_dear or not incumbent.score.beats(before, WEBER.gain):
                break
        return incumbent

    def searched(self, incumbent: _Plan, *, aggregated: bool) -> _Plan:
        incumbent = self.descended(incumbent, WEBER.warm_up_descents)
        k = len(incumbent.facilities)
        first_budget = self._part(WEBER.first_share, k)
        first_sites = self.demand_sites if aggregated else self._affordable_sites(incumbent, first_budget)
        incumbent = self._recombined(incumbent, [first_sites], first_budget)
        pool: list[Facilities] = []

        def step(plan: _Plan, _: int) -> _Plan:
            perturb = partial(_perturbed, self.subproblem, plan.facilities, self.demand_sites, self.ks, self.service)
            copies = farm(perturb, self.rng.spawn(WEBER.copies))
            self.budget.spend(WEBER.copies * self._relocation_work())
            # The last round's copies stay for one more.
            pool[:] = [_free(each) for each in copies] + pool[: WEBER.copies]
            return self._recombined(plan, pool, self._part(WEBER.round_share, len(plan.facilities)))

        patience = WEBER.aggregated_patience(k, len(self.subproblem.points)) if aggregated else WEBER.patience(k)
        return iterated_search(
            incumbent, step, lambda plan: plan.score, self.budget, patience, lambda plan: plan.score.total <= 0
        )

    def _part(self, share: float, k: int) -> Budget:
        """For one discrete search: a share of what is left, or less where the facilities are few."""
        budget = self.budget
        if not budget.timed:
            work = share * WEBER.useful_work(k) * budget.effort
            share = min(share, work / max(budget.left, 1))
        return budget.part(share)

    def _affordable_sites(self, incumbent: _Plan, budget: Budget) -> Facilities:
        """As many of the demand's positions as a search can list.

        On even demand, rival plans differ by less than they lose on coarse sites, and so never beat the incumbent.
        """
        if not _has_compiled_descent(self.subproblem, self.service):
            return self.demand_sites
        points = self.subproblem.points
        sizes = np.bincount(self.subproblem.cost.nearest(incumbent.facilities.places, points).site[0])
        # A crowded cluster has as many pairs as if the facilities were fewer.
        k = int(len(points) ** 2 / (sizes**2).sum())
        listed_pairs = budget.work_left / WEBER.listed_pair_work
        pairs = min(listed_pairs * k / SITES.listed_facilities, affordable_pairs(self.subproblem, k))
        count = int(pairs / len(points))
        if min(count, len(points)) <= len(self.demand_sites):
            return self.demand_sites
        return candidate_positions(self.subproblem, count)

    def _recombined(self, incumbent: _Plan, pool: list[Facilities], budget: Budget) -> _Plan:
        """The full discrete search on a pool of sites, and then locate-allocate."""
        candidates, opened = self._candidates(incumbent, pool)
        found, _ = search(candidates, opened, self.service, budget, self.rng, lambda *_: None)
        return self._relocated(incumbent, candidates, opened, found)

    def _candidates(self, incumbent: _Plan, pool: list[Facilities]) -> tuple[CandidateSet, Ints]:
        """The given sites, the incumbent's and the pool's; and which of them the incumbent opens."""
        given = self.subproblem.given
        site = incumbent.facilities.site
        free = _free(incumbent.facilities)
        candidates = CandidateSet(self.subproblem, given.beside(free, *pool), *self.ks)
        opened = np.append(site[site >= 0], len(given) + np.arange(len(free)))
        return candidates, candidates.position[opened]

    def _relocated(self, incumbent: _Plan, candidates: CandidateSet, opened: Ints, found: Ints) -> _Plan:
        """The sites `found`, after locate-allocate, if that beats the incumbent, whose sites are `opened`."""
        if np.array_equal(np.sort(found), np.sort(opened)):
            return incumbent
        subproblem = self.subproblem
        facilities = locate_allocate(subproblem, candidates.facilities(found), WEBER.search_tolerance, self.service)
        self.budget.spend(self._relocation_work())
        score = subproblem.score(facilities, self.service)
        if not score < incumbent.score:
            return incumbent
        if not isinstance(subproblem.cost.model, Derived):
            doing(f"Searching: total about {subproblem.level.rate * score.total:,.6g}")
            report_total(subproblem, score.total)
        return _Plan(facilities, score)

    def _relocation_work(self) -> float:
        """What one locate-allocate pays the budget."""
        rows = len(self.subproblem.points)
        if _has_compiled_descent(self.subproblem, self.service):
            return WEBER.compiled_row_work * rows + WEBER.compiled_call_work
        work = WEBER.general_row_work * rows + WEBER.general_call_work
        if self.subproblem.cost.model.rugged:
            return WEBER.rugged_factor * work
        return work


def _free(facilities: Facilities) -> Facilities:
    """Those that stand on no given site."""
    return facilities.take(np.flatnonzero(facilities.site < 0))


def _perturbed(
    subproblem: Subproblem,
    facilities: Facilities,
    demand_sites: Facilities,
    ks: Counts,
    service: ServiceLevel | None,
    rng: np.random.Generator,
) -> Facilities:
    """Move some free facilities to random sites, drawn by weight, and locate-allocate. An open k may change by one."""
    fewest, most = ks
    free = np.flatnonzero(facilities.site < 0)
    most_moved = 2 + len(free) // WEBER.moved_one_in
    removed = min(len(free), int(rng.integers(1, most_moved + 1)))
    staying = np.setdiff1d(np.arange(len(facilities)), rng.choice(free, removed, replace=False))
    added = removed
    if fewest < most:
        added = int(np.clip(removed + rng.integers(-1, 2), max(fewest - len(staying), 0), most - len(staying)))
    weight = demand_sites.places.weight
    odds = weight + WEBER.least_odds * weight.mean() + TINY
    drawn = rng.choice(len(demand_sites), added, p=odds / odds.sum())
    start = facilities.take(staying).beside(demand_sites.take(drawn))
    return locate_allocate(subproblem, start, WEBER.rough_tolerance, service)
