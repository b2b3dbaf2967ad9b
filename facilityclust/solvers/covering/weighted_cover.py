"""Weighted partial set cover: the sites of least fixed cost that meet the target.

    minimise Σ_j price[j] open[j],  such that no more than the spare weight is uncovered in any period

It is solved as a sequence of budgeted maximal covers: each plan that meets the target sets a lower ceiling on the
prices, under which the tabu search looks for the next.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.score import Score
from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import greedy_add, within_ceiling
from facilityclust.solvers.covering.walk import TabuWalk, tabu_problem
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.median.site_rules import SiteRules

SAVING = 1e-9
"""The share of its price that a plan must save to count as cheaper, which rounding cannot explain."""


class WeightedCoverParams(NamedTuple):
    steps: int = 200
    steps_each: int = 5
    """The tabu steps of a round, and more for each facility. A long run drifts away from the true weights."""
    idle_rounds: float = 300
    """So many with no cheaper plan end the search; or as many as there are sites, since few sites make few plans."""
    spare_slots: float = 0.5
    """Room for this share more facilities than the incumbent has, since many cheap sites may beat a few dear ones."""


WEIGHTED_COVER = WeightedCoverParams()


class _Incumbent(NamedTuple):
    """A plan that meets the target."""

    opened: Ints
    price: float


def cheapest_cover(covering: Covering, rules: SiteRules, start: Ints, budget: Budget, rng: np.random.Generator) -> Ints:
    """Sites that meet the target for no more than `start`, which does. They may be fewer than `rules.fewest`."""
    search = _CeilingSearch(covering, rules, budget, rng)
    existing = np.flatnonzero(rules.existing)
    kept = existing[np.argsort(rules.price[existing], kind="stable")[: rules.keep]]
    greedy = greedy_add(covering, kept, rules.most, covering.target.spare_by_period, rules.price)
    if covering.uncovered(greedy) <= covering.target.spare and rules.price[greedy].sum() < rules.price[start].sum():
        start = greedy
    patience = Patience(min(WEIGHTED_COVER.idle_rounds, covering.by_site.size))
    incumbent = _Incumbent(start, float(rules.price[start].sum()))
    least = rules.price[kept].sum()
    return iterated_search(incumbent, search.step, _score, budget, patience, lambda plan: plan.price <= least).opened


def _score(plan: _Incumbent) -> Score:
    return Score(total=plan.price)


class _CeilingSearch:
    """The search for a plan that meets the target for less than the incumbent."""

    def __init__(self, covering: Covering, rules: SiteRules, budget: Budget, rng: np.random.Generator) -> None:
        self.budget = budget
        self.rng = rng
        self.empty = covering.by_site.size
        """The site that stands for an empty slot."""
        self.covering = _with_empty_site(covering, rules)
        self.walk: TabuWalk | None = None
        self.penalty: Floats = np.ones(len(covering.weight))
        """What a set cover has learnt."""

    def step(self, incumbent: _Incumbent, turn: int) -> _Incumbent:
        covering = self.covering
        spare = covering.target.spare
        ceiling = incumbent.price * (1 - SAVING)
        walk = self.walk or self._walk_from(incumbent.opened, ceiling)
        problem = tabu_problem(covering, spare, self.rng)._replace(ceiling=ceiling, thrift=self.rng.random())
        steps = WEIGHTED_COVER.steps + WEIGHTED_COVER.steps_each * len(incumbent.opened)
        slots = walk.run(problem, self.budget, self.rng, steps)
        self.penalty = walk.penalty
        found = slots[slots != self.empty]
        if covering.uncovered(found) > spare:
            self.walk = walk if covering.is_set_cover(spare) else TabuWalk(walk.opened, covering.weight)
            return incumbent
        self.walk = None
        doing(f"Searching: {len(found):,} facilities meet the limit, at a lower fixed cost")
        return _Incumbent(found, float(covering.rules.price[found].sum()))

    def _walk_from(self, opened: Ints, ceiling: float) -> TabuWalk:
        """A walk from this plan, cut down to the ceiling as far as the existing facilities allow."""
        covering = self.covering
        count = min(len(opened) + int(np.ceil(WEIGHTED_COVER.spare_slots * len(opened))), covering.rules.most)
        opened = within_ceiling(covering, opened, ceiling)
        self.budget.spend(covering.pair_count)
        slots = np.append(opened, np.full(count - len(opened), self.empty))
        return TabuWalk(slots, self.penalty if covering.is_set_cover(covering.target.spare) else covering.weight)


def _with_empty_site(covering: Covering, rules: SiteRules) -> Covering:
    lists = covering.by_site
    by_site = SparseCosts(np.append(lists.start, lists.start[-1]), lists.other, lists.cost)
    rules = rules._replace(price=np.append(rules.price, 0.0), existing=np.append(rules.existing, False))
    return replace(covering, by_site=by_site, rules=rules)
