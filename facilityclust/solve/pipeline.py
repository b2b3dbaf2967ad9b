"""Cluster, site, refine, assign."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facilityclust.arrays import Floats, Ints
from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError
from facilityclust.model.places import Places
from facilityclust.model.problem import Level, Problem
from facilityclust.model.solution import Solution, Tier
from facilityclust.progress import doing
from facilityclust.solve.anywhere import site_anywhere
from facilityclust.solve.assign import assign, reasons
from facilityclust.solve.choose.groups import HIGHEST, Choice, choose_k
from facilityclust.solve.cluster import Auto, cluster, discover, filled
from facilityclust.solve.method import Clustering, Method
from facilityclust.solve.on_sites import site_on
from facilityclust.solve.refine import refine_anywhere, refine_on

MOST_FACILITIES = 200_000


@dataclass(frozen=True)
class Stage:
    """The plugins that solve one level. No method means the core's own search."""

    model: CostModel
    method: Method | None = None


def warm_up() -> None:
    """Load numba's runtime and the first kernels, which a caller can overlap with reading files."""
    Places.at([0.0], [0.0], earth=True).tree  # noqa: B018


def check(problem: Problem, stages: Sequence[Stage]) -> None:
    """Raise what `solve` would raise before its search."""
    _prepared(problem.levels[0], stages[0], _placed(problem)[1])


def solve(problem: Problem, stages: Sequence[Stage]) -> Solution:
    """The plan for a problem, with a stage for each of its levels."""
    (level,), (stage,) = problem.levels, stages
    rows, points = _placed(problem)
    cost, method = _prepared(level, stage, points), stage.method or Auto()
    choice, clustering = _clustered(level, method, cost, points, np.random.default_rng(problem.seed))
    labels = filled(clustering.labels, choice.k, points)
    facilities = _facilities(level, cost, points, labels, choice.k)
    doing(f"Assigning {len(points):,} rows")
    facility, paid = assign(cost, facilities, points, None if level.refine else labels)
    missed = np.flatnonzero(facility < 0)
    value = _total(paid, points)
    paid[missed] = np.nan
    size = len(problem.demand.places)
    unreached = {
        why: lost if rows is None else rows[lost] for why, lost in reasons(cost, points, missed).items()
    }
    tier = Tier(
        facilities=facilities,
        facility=_for_all(facility, rows, size, -1),
        cost=_for_all(paid, rows, size, np.nan),
        cluster=_for_all(clustering.labels, rows, size, -1),
        unit=cost.unit,
        method=method.name,
        nearest=level.refine and cost.by_distance,
        unserved={**problem.demand.unplaced, **unreached},
    )
    if dendrogram := clustering.dendrogram:
        leaf = np.arange(len(points)) if dendrogram.leaf is None else dendrogram.leaf
        tier = replace(tier, linkage=dendrogram.linkage, leaf=_for_all(leaf, rows, size, -1))

    def unrefined() -> float:
        if not level.refine:
            return value
        sited = _facilities(replace(level, refine=False), cost, points, labels, choice.k)
        return _total(assign(cost, sited, points, labels)[1], points)

    curve, remarks = choice.curve_with(value), [clustering.remark] if clustering.remark else []
    if dict(curve)[choice.k] != value:
        remarks.append(
            f"The curve is that of the core's quick plans, which cost less than those of {method.name}."
        )
    return Solution(problem, (tier,), "total", value, choice.reason, curve, unrefined, remarks=tuple(remarks))


def _total(paid: Floats, points: Places) -> float:
    return float((np.where(np.isfinite(paid), paid, 0) * points.weight).sum())


def _clustered(
    level: Level, method: Method, cost: Cost, points: Places, rng: np.random.Generator
) -> tuple[Choice, Clustering]:
    """The number of facilities, and as many clusters."""
    choice = Choice(level.k_min, "k was given.", {})
    if level.k_min != level.k_max:
        most = min(level.k_max or MOST_FACILITIES, MOST_FACILITIES, len(level.sites or points))
        if level.choose == "auto" and (found := discover(method, points, cost, rng)):
            k = int(found.labels.max()) + 1
            reason = f"The method {method.name} found {k:,} clusters by its own options"
            if level.k_min <= k <= most:
                return Choice(k, f"{reason}.", {}), found
            choice = Choice(min(max(k, level.k_min), most), f"{reason}; this is the nearest k allowed.", {})
        else:
            enough = 2 * (level.k_max or max(HIGHEST, level.k_min)) + 5
            most = min(len(level.sites or points), _distinct(points, enough), MOST_FACILITIES)
            choice = choose_k(level, cost, points, most, rng)
    if choice.start is not None and isinstance(method, Auto):
        return choice, Clustering(cost.nearest(choice.start, points).site[0])
    doing(f"Clustering {len(points):,} places with {method.name}")
    return choice, cluster(method, points, choice.k, cost, rng)


def _placed(problem: Problem) -> tuple[Ints | None, Places]:
    """The rows that have a position, or None for all, and those places."""
    places = problem.demand.places
    if not problem.demand.unplaced:
        return None, places
    rows = np.flatnonzero(~np.isnan(places.x))
    return rows, places.take(rows)


def _for_all(values: NDArray, rows: Ints | None, size: int, missing: float) -> NDArray:
    if rows is None:
        return values
    whole = np.full(size, missing, values.dtype)
    whole[rows] = values
    return whole


def _prepared(level: Level, stage: Stage, points: Places) -> Cost:
    """The level's cost, once k is known to fit and the model to answer."""
    k, sites = level.k_min, level.sites
    if sites is not None and k > len(sites):
        raise InputError(
            f"facilities.k = {k:,} is more than the {len(sites):,} sites. Lower k, or add sites."
        )
    if k > (distinct := _distinct(points, k)):
        source = points.records.source if points.records else "the demand"
        raise InputError(
            f"facilities.k = {k:,} is more than the {distinct:,} distinct places in {source}. "
            f"Set k to {distinct:,} or less."
        )
    if k > MOST_FACILITIES:
        raise InputError(
            f"facilities.k = {k:,} is over the limit of {MOST_FACILITIES:,}. Plan region by region."
        )
    cost = Cost(stage.model, points.earth)
    with cost.blamed():
        stage.model.prepare(points, sites)
    sample = points.take(slice(3))
    bare = Places.at(sample.x[:2], sample.y[:2], earth=points.earth, level=points.level + 1)
    cost.matrix(bare if sites is None else sites.take(slice(2)), sample)
    return cost


def _distinct(points: Places, enough: int) -> int:
    """The number of distinct positions, or at least `enough` if there are that many."""
    some = len(np.unique(points.x[: 4 * enough] + 1j * points.y[: 4 * enough]))
    return some if some >= enough else len(np.unique(points.x + 1j * points.y))


def _facilities(level: Level, cost: Cost, points: Places, labels: Ints, k: int) -> Places:
    doing(f"Siting {k:,} facilities")
    if level.sites is None:
        facilities = site_anywhere(cost, points, labels, k, rough=level.refine and len(points) > 25_000)
        if level.refine:
            doing("Refining the plan")
            facilities = refine_anywhere(cost, points, facilities)
        return replace(facilities, rows=None)
    opened = site_on(cost, level.sites, points, labels, k)
    if level.refine:
        doing("Refining the plan")
        opened = np.sort(refine_on(cost, points, level.sites, opened))
    return level.sites.take(opened)
