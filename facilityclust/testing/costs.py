"""The checks of a cost model."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats
from facilityclust.testing.check import Check, require, unchanged
from facilityclust.testing.samples import MOST_POINTS, MOST_SITES, on_samples, some

TOLERANCE = 1e-6
"""Relative, and wide enough for a model that works in single precision."""
MOST_LINKS = 3
"""Explaining a pair may take a search of its own."""

Requirement = Callable[[CostModel, Places, Places], None]


def _costs(model: CostModel, sites: Places, points: Places) -> Floats:
    with np.errstate(all="ignore"):
        costs = np.array(model.matrix(sites, points), dtype=float)
    wanted = len(sites), len(points)
    require(costs.shape == wanted, f"it returned shape {costs.shape} in place of sites × points, {wanted}.")
    return costs


def _same(costs: Floats, others: Floats) -> bool:
    return np.allclose(costs, others, rtol=TOLERANCE, atol=1e-9, equal_nan=True)


def shape(model: CostModel, sites: Places, points: Places) -> None:
    for down, across in (None, None), (1, None), (None, 1), (1, 1):
        _costs(model, sites.take(slice(down)), points.take(slice(across)))


def no_nan_or_negative(model: CostModel, sites: Places, points: Places) -> None:
    costs = _costs(model, sites, points)
    for site, point in np.argwhere(~(costs >= 0))[:1]:
        raise AssertionError(
            f"it returned {costs[site, point]:g} from {sites.describe(site)} to {points.describe(point)}."
        )


def any_blocking(model: CostModel, sites: Places, points: Places) -> None:
    whole = _costs(model, sites, points)
    for down in slice(1), slice(len(sites) // 2, None), slice(None):
        for across in slice(1), slice(len(points) // 3, None), slice(None):
            block = _costs(model, sites.take(down), points.take(across))
            require(_same(block, whole[down, across]), "a pair's cost depends on what else is in the block.")


def any_order(model: CostModel, sites: Places, points: Places) -> None:
    rng = np.random.default_rng(0)
    down, across = rng.permutation(len(sites)), rng.permutation(len(points))
    whole, mixed = _costs(model, sites, points), _costs(model, sites.take(down), points.take(across))
    require(_same(mixed, whole[np.ix_(down, across)]), "a pair's cost depends on the order of the places.")


def several_threads(model: CostModel, sites: Places, points: Places) -> None:
    rng = np.random.default_rng(0)
    blocks = [(sites.take(rng.permutation(len(sites))), points.take(rng.permutation(len(points)))) for _ in range(24)]
    # The threads go first, so that they meet whatever the model builds on first use. Their answers are
    # not copied, so that a buffer which the model uses again shows.
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda block: np.asarray(model.matrix(*block), dtype=float), blocks))
    alone = [_costs(model, *block) for block in blocks]
    require(all(map(_same, together, alone)), "calls at once disturb each other. Keep no state in matrix.")


def inputs_unchanged(model: CostModel, sites: Places, points: Places) -> None:
    with unchanged(sites, "sites"), unchanged(points, "points"):
        _costs(model, sites, points)


def norm_is_true(model: CostModel, sites: Places, points: Places) -> None:
    if (norm := model.norm()) is not None:
        formula = norm.on(points.earth).matrix(sites.space, points.space)
        require(_same(_costs(model, sites, points), formula), f"matrix differs from the declared {norm}.")


def grows_with_distance_is_true(model: CostModel, sites: Places, points: Places) -> None:
    if model.grows_with_distance:
        costs = np.take_along_axis(_costs(model, sites, points), sites.distances(points).argsort(axis=0), 0)
        require(
            (costs[1:] >= costs[:-1] * (1 - TOLERANCE)).all(),
            "a farther site costs less than a nearer one. Remove grows_with_distance.",
        )


def link_adds_up(model: CostModel, sites: Places, points: Places) -> None:
    for index in range(min(len(sites), len(points), MOST_LINKS)):
        site, point = (each.take(slice(index, index + 1)) for each in (sites, points))
        link = model.link(site, point)
        if link is None:
            return
        cost = _costs(model, site, point)[0, 0]
        total = sum(link.terms.values())
        require(
            np.isinf(cost) or bool(np.isclose(total, cost, rtol=TOLERANCE, atol=TOLERANCE)),
            f"the terms of link add up to {total:g}, but the cost from {site.describe(0)} to {point.describe(0)} is "
            f"{cost:g}.",
        )


_REQUIREMENTS = (
    shape,
    no_nan_or_negative,
    any_blocking,
    any_order,
    several_threads,
    inputs_unchanged,
    norm_is_true,
    grows_with_distance_is_true,
    link_adds_up,
)


def _apply(requirement: Requirement, model: CostModel, demand: Places, sites: Places) -> None:
    # A model is prepared once in its life, so each use gets a copy.
    own = copy(model)
    offered = replace(sites, level=demand.level + 1)
    if requirement is inputs_unchanged:
        with unchanged(offered, "sites"), unchanged(demand, "demand"):
            own.prepare(demand, offered)
    else:
        own.prepare(demand, offered)
    requirement(own, some(offered, MOST_SITES), some(demand, MOST_POINTS))


def cost_checks(model: CostModel, points: Places | None, sites: Places | None) -> list[Check]:
    return [
        Check(model, each.__name__, partial(on_samples, partial(_apply, each, model), points, sites))
        for each in _REQUIREMENTS
    ]
