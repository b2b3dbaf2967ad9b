"""The lowest total on given sites, however many the pairs: with too many, the demand is aggregated first."""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.score import Score
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.limits import memory_share
from facilityclust.network.subproblem import Subproblem, question_of
from facilityclust.runtime import watch
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.siting.relocate import locate_allocate
from facilityclust.solvers.aggregation import improve_aggregated
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.discrete import descend, search
from facilityclust.solvers.median.params import PerFacility
from facilityclust.solvers.solver import Counts

LISTED_PAIRS = 60_000_000
"""The most pairs that the lists of one search hold, which take 720 MB. Past it the demand is aggregated."""
PLUGIN_PAIRS = 1_000_000_000
"""Likewise, the most costs that a plugin is asked for to build those lists."""


class SiteParams(NamedTuple):
    bound_share: float = 0.3
    """Of the budget, for a search that is run only for its bound."""
    warm_up_descents: int = 2
    """Before the full search, which finishes the job more cheaply."""
    most_descents: int = 50
    """On aggregated demand, where the last small gains are lost in the error."""
    listed_facilities: float = 3.5
    """A point lists about as many sites as lie around this many facilities."""
    crowding: int = 3
    """Sites and points usually share their facility up to this many times as often as they would if evenly spread."""
    most_rows: PerFacility = PerFacility(20, at_least=150_000)
    """More rows are aggregated however few the sites, since each slows every step and moves the plan very little."""
    aggregated_saving: int = 8
    """An aggregated search takes one in so many of the affordable pairs, which leaves it time to search."""
    rows_per_site: int = 5
    """How those are shared out where the sites are thinned too. The polish wins back what thinning loses."""
    most_aggregated_rows: int = 50_000
    """Well below `most_rows`, for the same reason as `aggregated_saving`."""
    least_sites: PerFacility = PerFacility(3)
    """Fewer would leave a facility no choice."""
    least_rows: PerFacility = PerFacility(4)
    """Fewer would not show where in its cluster a facility belongs."""
    aggregated_share: float = 0.8
    """Of the budget. The rest is left for the polish."""
    polish_rows: PerFacility = PerFacility(20, at_least=100_000)
    """Locate-allocate needs no lists, so it affords finer demand than the search."""
    polish_tolerance: float = 1e-6
    """A smaller share of the total saved is lost in the error of even that demand."""
    earth_allowance: float = 0.999
    """Distances on the Earth are approximate, and keep the triangle inequality only nearly."""


SITES = SiteParams()

_CANDIDATE_SETS: WeakKeyDictionary[Subproblem, tuple[int, CandidateSet]] = WeakKeyDictionary()
"""Each subproblem's last, with the rows asked of it. Every step shares it, since it keeps a plugin's costs."""


def solve_median(
    subproblem: Subproblem,
    start: Facilities,
    ks: Counts,
    service: ServiceLevel | None,
    budget: Budget,
    rng: np.random.Generator,
    *,
    thorough: bool,
) -> tuple[Facilities, float | None]:
    """Facilities no worse than `start`, and a bound. Unless `thorough` they are only the descent from there."""
    candidates, complete = candidate_set_for(subproblem, start, ks, len(start))
    report = partial(_report, subproblem, "Searching" if thorough else "Bounding", complete)

    def searched(among: CandidateSet, opened: Ints, service: ServiceLevel | None, part: Budget) -> tuple[Ints, float]:
        return search(among, opened, service, part if thorough else part.part(SITES.bound_share), rng, report)

    if complete:
        level = subproblem.level
        opened = opened_in(candidates, start)
        if not thorough:
            opened = descend(candidates, opened, service, budget)
        elif subproblem.cost.norm is None or service or level.priced or level.existing:
            # Such a start is rough, and the search needs lists that fit a good plan.
            opened = descend(candidates, opened, service, budget, SITES.warm_up_descents)
        found, bound = searched(candidates, opened, service, budget)
        # A descent alone cannot trade one missed row for another, so under a target the search's plan is taken.
        if thorough or (service and service.spare):
            opened = found
        return candidates.facilities(opened), bound

    bounds: list[float] = []

    def improve(few: Subproblem, facilities: Facilities, service: ServiceLevel | None, part: Budget) -> Facilities:
        among = candidates if few.points is candidates.source else CandidateSet(few, candidates.offered, *ks)
        descents = SITES.warm_up_descents if thorough else SITES.most_descents
        opened = descend(among, opened_in(among, facilities), service, part, descents)
        found, bound = searched(among, opened, service, part)
        bounds.append(bound)
        return among.facilities(found if thorough else opened)

    facilities = improve_aggregated(
        subproblem, candidates.source, start, service, budget.part(SITES.aggregated_share), improve
    )
    facilities = _polished(subproblem, facilities, service)
    if service or len(candidates.sites) < len(subproblem.given):
        return facilities, None
    return facilities, _disaggregated_bound(subproblem, start, bounds[0])


def affordable_pairs(subproblem: Subproblem, k: int, start: Facilities | None = None) -> float:
    """The most sites × points for a search. A point lists the sites of a few facilities, so more k allows more."""
    points = subproblem.points
    sites = subproblem.given.places
    room = LISTED_PAIRS * memory_share()
    share = 1 / max(k, 1)
    if start is not None and len(points) * len(sites) > room and points.located and sites.located:
        # A limit spreads facilities evenly, and so may leave a whole city, with its sites, to one of them.
        same_facility = _shares(subproblem, start, points) @ _shares(subproblem, start, sites)
        share = max(share, float(same_facility) / SITES.crowding)
    pairs = room * max(1, 1 / share / SITES.listed_facilities)
    if subproblem.cost.norm is None:
        return min(pairs, PLUGIN_PAIRS)
    return pairs


def candidate_set_for(
    subproblem: Subproblem, start: Facilities | None, ks: Counts, k: int
) -> tuple[CandidateSet, bool]:
    """The candidate set of the given sites for about k facilities, and whether it has every row and site."""
    pairs = affordable_pairs(subproblem, k, start)
    rows = _affordable_rows(subproblem, k, pairs)
    complete = rows == len(subproblem.points)
    sites = max(int(pairs / SITES.aggregated_saving / rows), SITES.least_sites.of(k))
    if not complete and sites < len(subproblem.given):
        few = _aggregated(subproblem, rows)
        return CandidateSet(few, thinned(few, sites, ks, start), *ks), False
    if subproblem not in _CANDIDATE_SETS or _CANDIDATE_SETS[subproblem][0] != rows:
        _CANDIDATE_SETS[subproblem] = (rows, CandidateSet(_aggregated(subproblem, rows), subproblem.given, *ks))
    return _CANDIDATE_SETS[subproblem][1].for_counts(*ks), complete


def thinned(subproblem: Subproblem, width: int, ks: Counts, start: Facilities | None) -> Facilities:
    """About `width` of the given sites, near the demand, with the existing ones and those of `start`."""
    given = subproblem.given
    points = subproblem.points
    if width >= len(given) or not (given.places.located and points.located):
        return given
    few = summarise(points, width, real=True).points
    nearest = subproblem.cost.in_space(points.earth).nearest(given.places, few).site[0]
    needed = [nearest, np.arange(max(subproblem.level.existing, ks[0]))]
    if start is not None:
        needed.append(start.site)
    return given.take(np.unique(np.concatenate(needed)))


def opened_in(candidates: CandidateSet, facilities: Facilities) -> Ints:
    """Where the given sites among these facilities stand in a candidate set."""
    return np.flatnonzero(np.isin(candidates.offered.site, facilities.site))


def _report(subproblem: Subproblem, activity: str, bound_holds: bool, total: float, bound: float) -> None:
    if isinstance(subproblem.cost.model, Derived):
        return
    text = f"{activity}: total {subproblem.level.rate * total:,.7g}"
    if bound_holds and bound > 0:
        text += f", at most {max(100 * (total / bound - 1), 0):.3g}% above the best possible"
    doing(text)
    if bound_holds:
        report_total(subproblem, total, bound)


def report_total(subproblem: Subproblem, total: float, bound: float = 0.0) -> None:
    """To the caller, where this is the whole problem, and every row is reached so that the total is a true one."""
    level = subproblem.level
    plain = level.objective == "total" and level.limit is None and not (level.loaded or level.needs_general_solver)
    if plain and subproblem.cost.norm is not None:
        value = level.rate * total
        watch.found(
            question_of([subproblem]), Score(total=value), value, min(level.rate * bound, value) if bound > 0 else None
        )


def _shares(subproblem: Subproblem, facilities: Facilities, places: Places) -> Floats:
    """The share of the places that lie nearest to each facility."""
    nearest = subproblem.cost.in_space(subproblem.points.earth).nearest(facilities.places, places).site[0]
    return np.bincount(nearest, minlength=len(facilities)) / len(places)


def _aggregated(subproblem: Subproblem, rows: int) -> Subproblem:
    return subproblem.on(summarise(subproblem.points, rows, real=True).points)


def _affordable_rows(subproblem: Subproblem, k: int, pairs: float) -> int:
    """How many rows the search for about k facilities works on."""
    n = len(subproblem.points)
    m = len(subproblem.given)
    fits = n * m <= pairs and n <= SITES.most_rows.of(k)
    if fits or not subproblem.cost.model.uses_positions:
        return n
    sites = min(m, max((pairs / (SITES.aggregated_saving * SITES.rows_per_site)) ** 0.5, SITES.least_sites.of(k)))
    rows = int(min(pairs / SITES.aggregated_saving / sites, SITES.most_aggregated_rows))
    return min(max(rows, SITES.least_rows.of(k)), n - 1)


def _polished(subproblem: Subproblem, facilities: Facilities, service: ServiceLevel | None) -> Facilities:
    """After locate-allocate among all the sites and on finer demand, if that is better on every row together."""
    finer = _aggregated(subproblem, SITES.polish_rows.of(len(facilities)))
    moved = locate_allocate(finer, facilities, SITES.polish_tolerance)
    return min(moved, facilities, key=partial(subproblem.score, service=service))


def _disaggregated_bound(subproblem: Subproblem, start: Facilities, bound: float) -> float | None:
    """From a bound on the aggregated demand, less how far the weight was moved: the triangle inequality."""
    norm = subproblem.cost.norm
    points = subproblem.points
    if norm is None or norm.squared or (norm.earth and norm.p != 2):
        return None
    k = len(start)
    summary = summarise(points, _affordable_rows(subproblem, k, affordable_pairs(subproblem, k, start)), real=True)
    moved = norm._replace(offset=0.0).paired(summary.points.space, summary.cell[:, None], points.space)[:, 0]
    if points.earth:
        bound *= SITES.earth_allowance
    return max(bound - float((moved * points.weight).sum()), 0.0)
