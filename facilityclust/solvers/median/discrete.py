"""The lowest total on a `CandidateSet`, by its true costs.

An `Instance` holds only the pairs near the plan that it was built around. So these steps build one, search it, judge
the result by the true costs, and build another if the plan has moved too far.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from facilityclust.model.service_level import ServiceLevel
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.interchange import ENDLESS, descend_over
from facilityclust.solvers.median.params import LISTS, ROUNDING, TINY, WORK
from facilityclust.solvers.median.search import Report, Search

_HUGE = 1e300
"""The odds of a point that no open site reaches, which is drawn before any other."""


class DiscreteParams(NamedTuple):
    """Margins are those of `CandidateSet.reach`."""

    seeding_batch: int = 3
    """Seeding adds one site for so many open ones at a time: fewer passes over the points, for slightly stale odds."""
    cautious_flips: int = 4
    """If a whole descent misleads, the next makes one flip for so many facilities, and the last a single swap."""
    few_facilities: int = 10
    """A rival to a plan of so few facilities moves many rows far, which short lists overprice."""
    few_facilities_margin: float = 2.0
    """So such a plan gets nearly complete lists,"""
    few_facilities_pairs: int = 1_000_000
    """provided that there are at most so many pairs in all, which cost little to list."""
    probe_stages: int = 8
    """Of dual ascent on the usual lists: enough to show whether they are too short."""
    share_at_ceiling: float = 0.002
    """They are if this share of the multipliers press against their ends, as better plans may lie beyond."""
    second_margin: float = 1.2
    """The lists are then built again with this margin,"""
    second_margin_pairs: int = 20_000_000
    """unless they hold more pairs than this already, and longer ones would not fit in memory."""


DISCRETE = DiscreteParams()


def seeded_to(candidates: CandidateSet, opened: Ints, k: int, rng: np.random.Generator) -> Ints:
    """k sites that keep the rules: as many of these as fit, then the cheapest sites of ill-served points.

    As in k-means++, a point is drawn with odds in proportion to what it could save.
    """
    m = len(candidates.sites)
    is_open = np.zeros(m)
    is_open[opened] = 1
    count = min(max(int(is_open.sum()), candidates.rules.keep), k)
    opened = candidates.rules._replace(fewest=count, most=count).best(is_open)
    while len(opened) < min(k, m):
        wanted = candidates.cheapest.site[0][_drawn_points(candidates, opened, rng)]
        wanted = np.append(wanted[wanted >= 0], rng.permutation(m))
        wanted = wanted[~np.isin(wanted, opened)]
        _, first_mentions = np.unique(wanted, return_index=True)
        batch = min(k - len(opened), 1 + len(opened) // DISCRETE.seeding_batch)
        opened = np.append(opened, wanted[np.sort(first_mentions)[:batch]])
    return opened


def _drawn_points(candidates: CandidateSet, opened: Ints, rng: np.random.Generator) -> Ints:
    """All points in a random order, in which those with most to save tend to come first."""
    least = candidates.cheapest.cost[0]
    if len(opened):
        with np.errstate(invalid="ignore"):
            saving = (candidates.ranking(opened, 1).cost[0] - least) * (candidates.points.weight + TINY)
        odds = np.nan_to_num(saving, nan=0, posinf=_HUGE * len(opened))
    else:
        odds = np.isfinite(least).astype(float)
    return np.argsort(-odds / rng.exponential(size=len(odds)))


def descend(
    candidates: CandidateSet, opened: Ints, service: ServiceLevel | None, budget: Budget, rounds: int = ENDLESS
) -> Ints:
    """The open sites once no opening, closing or swap of one helps. It pays the budget, but is not held to it."""
    score = candidates.score(opened, service)
    for _ in range(rounds):
        if budget.interrupted.is_set():
            break
        instance = candidates.instance(opened, service)
        listing = WORK.descent_pair * len(instance.lists.cost) + WORK.descent_row * len(candidates.points)
        budget.spend(listing + WORK.step)
        # Lists fit the plan that they were built around: one move is priced exactly, many only nearly.
        for most_flips in (ENDLESS, 2 + len(opened) // DISCRETE.cautious_flips, 2):
            found, work = descend_over(instance, opened, most_flips)
            budget.spend(work)
            if np.array_equal(found, np.sort(opened)):
                return opened
            found_score = candidates.score(found, service)
            if found_score < score:
                break
        else:
            return opened
        opened = found
        score = found_score
    return opened


def search(
    candidates: CandidateSet,
    opened: Ints,
    service: ServiceLevel | None,
    budget: Budget,
    rng: np.random.Generator,
    report: Report,
) -> tuple[Ints, float]:
    """A plan no worse than `opened`, and a total that no plan serving as many rows can beat."""
    true_score = partial(candidates.score, service=service)

    def probed(around: Ints, margin: float) -> Search:
        instance = candidates.instance(around, service, margin)
        budget.spend(WORK.list_pair * len(instance.lists.cost))
        begun = Search(instance, around, budget, rng, report)
        begun.climb(DISCRETE.probe_stages)
        return begun

    if len(opened) <= DISCRETE.few_facilities and candidates.pairs <= DISCRETE.few_facilities_pairs:
        run = probed(opened, DISCRETE.few_facilities_margin)
    else:
        run = probed(opened, LISTS.margin)
        if _needs_longer_lists(run):
            run = probed(min(run.incumbent, opened, key=true_score), DISCRETE.second_margin)
    run.climb()
    run.improve()

    found = run.incumbent
    is_unserved = candidates.ranking(found, 1).site[0] < 0
    charges = run.unpenalised.least[is_unserved].sum()
    bound = max(run.bound - charges, 0.0)
    listed_total = run.unpenalised.score(found).total
    if abs(listed_total - charges - true_score(found).total) > ROUNDING * listed_total:
        # The plan uses pairs that were not listed, so it may not be a local optimum. The old lists make room for new.
        del run
        found = descend(candidates, found, service, budget)
    return min(found, opened, key=true_score), bound


def _needs_longer_lists(run: Search) -> bool:
    if run.proved or run.budget.over or len(run.instance.lists.cost) > DISCRETE.second_margin_pairs:
        return False
    return run.dual.share_at_ceiling >= DISCRETE.share_at_ceiling
