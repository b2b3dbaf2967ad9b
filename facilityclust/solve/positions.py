"""Positions worth offering to the general solver, where facilities stand anywhere under rules.

It chooses among finitely many places, and the demand's own are not enough: a facility between two rows covers both,
a promise may be made to other places, and a back-up may have to stand beside the first. So the tuned solvers place
facilities anywhere for each promise alone, and for the level without its rules, and all their positions are offered.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.cost.checked import Cost
from facilityclust.cost.derived import AsSite
from facilityclust.cost.restricted import unrestricted
from facilityclust.model.facilities import Facilities
from facilityclust.model.join import with_copies
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.network.limits import most_facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.rules.match import Match
from facilityclust.rules.values import kinds_of
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.solve.backhaul.positions import relay_positions
from facilityclust.solve.classical import classical
from facilityclust.solve.decide import decide


class SeedParams(NamedTuple):
    effort: float = 0.4
    """For all those searches together, as a share of the run's."""
    kinds: int = 30
    """Under `match`, each kind of row gets a search of its own, if there are no more than this."""


SEEDS = SeedParams()


class _Question(NamedTuple):
    subproblem: Subproblem
    copies: int = 1


def with_good_positions(subproblem: Subproblem, budget: Budget, rng: np.random.Generator) -> Subproblem:
    """For the first level, once it is settled."""
    level = subproblem.level
    if not (level.sites_move or (level.has_free_positions and level.promises)):
        return subproblem
    doing("Finding positions to start from")
    questions = list(_questions(subproblem))
    found = []
    for asked, copies in questions:
        facilities = decide(asked, None, budget.side(SEEDS.effort / len(questions)), rng).result.facilities
        found.append((asked.points, facilities.take(np.flatnonzero(facilities.site < 0).repeat(copies))))
    if level.backhaul:
        wanted = found[0][1].beside(*(facilities for _, facilities in found[1:]))
        found.append((subproblem.points, relay_positions(subproblem, wanted)))
    positions = found[0][1].beside(*(facilities for _, facilities in found[1:]))
    if not len(positions):
        return subproblem
    if level.anywhere:
        return replace(subproblem, positions=positions)
    like = np.concatenate([_like(subproblem, points, own) for points, own in found if len(own)])
    return _with_sites_at(subproblem, positions.places, like)


def _questions(subproblem: Subproblem) -> Iterator[_Question]:
    level = subproblem.level
    plain = classical([subproblem])[0].level if level.in_chain else level
    plain = replace(plain.on_named_sites().without_loads(), rules=(), promises=(), sizes=(), unpaid=False, refine=True)
    plain = replace(plain, backhaul=None)
    fewest = replace(plain, k_min=1, k_max=None, objective="total", fixed_cost=0.0, site_costs=None)

    def asked(own: Level, cost: Cost, points: Places, copies: int = 1) -> Iterator[_Question]:
        for sized in _costs_by_size(subproblem, cost):
            question = Subproblem(own, sized, points, subproblem.periods)
            k = most_facilities(question, own.k_min)
            yield _Question(
                replace(question, level=replace(own, k_min=k)) if own.k_is_open else question.with_k(k), copies
            )

    if level.sites_move:
        cost = unrestricted(subproblem.cost)
        yield from asked(plain, cost, subproblem.points)
        parts = _by_kind(level, subproblem.points)
        for points in parts if level.limit is not None and len(parts) > 1 else ():
            yield from asked(fewest if level.share_needed else plain, cost, points)
    for rule in (KeepPromise.of(promise, subproblem) for promise in level.promises):
        alone = replace(fewest, limit=rule.promise.limit, target=rule.promise.target)
        counted = rule.points.take(rule.points.weight > 0)
        for points in _by_kind(level, counted) if rule.assigned else [counted]:
            yield from asked(alone, rule.cost, points, rule.promise.times)


def _costs_by_size(subproblem: Subproblem, cost: Cost) -> list[Cost]:
    """A model may read a size's columns, which a bare position lacks."""
    level = subproblem.level
    if not level.sites_move or cost.norm is not None:
        return [cost]
    first = range(level.existing, level.existing + _entries_per_site(level))
    sites = subproblem.given.places
    return [Cost(AsSite(cost, sites.take(slice(site, site + 1))), sites.earth) for site in first]


def _entries_per_site(level: Level) -> int:
    """A site is listed once for each size."""
    return max(len(level.sizes), 1)


def _matched(level: Level) -> list[str]:
    return [column for rule in level.rules if isinstance(rule, Match) for column in rule.columns]


def _by_kind(level: Level, points: Places) -> list[Places]:
    kind = kinds_of(points, _matched(level))
    kinds = np.unique(kind[points.weight > 0])
    return [points.take(kind == each) for each in kinds] if 1 < len(kinds) <= SEEDS.kinds else [points]


def _like(subproblem: Subproblem, points: Places, facilities: Facilities) -> Ints:
    """For each facility, the first size of a starting position with the values of the nearest of its points."""
    level = subproblem.level
    site = level.new_sites[:: _entries_per_site(level)]
    columns = _matched(level)
    if not columns or points.records is not subproblem.points.records:
        return np.full(len(facilities), site[0])
    row = Cost.in_space(points.earth).nearest(points, facilities.places).site[0]
    offered = subproblem.given.places.take(site)
    return site[Match(columns=columns).allows(offered, points.take(row)).argmax(axis=0)]


def _with_sites_at(subproblem: Subproblem, places: Places, like: Ints) -> Subproblem:
    """Each of the places becomes a site in every size, with the figures and columns of the one that it is `like`."""
    level = subproblem.level
    assert level.sites is not None
    sizes = _entries_per_site(level)
    copied = (like[:, None] + np.arange(sizes)).ravel()
    sites = with_copies(level.sites, copied, places, np.arange(len(places)).repeat(sizes))
    source = np.append(np.arange(len(level.sites)), copied)
    widened = replace(level.on_sites(source), sites=sites)
    # Plants with direct lanes stay last.
    order = np.argsort(level.is_direct(source), kind="stable")
    widened = widened.on_sites(order) if len(level.direct_sites) else widened
    return replace(subproblem, level=widened, origin=subproblem.scenario_sites(source[order]))
