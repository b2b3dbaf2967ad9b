"""A chain on finitely many candidates, as the arrays that the kernels take. All money is that of one period.

A node is a candidate of any level, numbered from the first level up. A size is one way to open a node.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.constraints.within_limit import WithinLimit
from facilityclust.model.service_level import ServiceLevel
from facilityclust.model.site_figures import NO_PLANT
from facilityclust.runtime.arrays import Bools, Floats, Ints, hashed_columns, sums_by
from facilityclust.solvers.chain.aggregated import cells_of
from facilityclust.solvers.chain.params import ANNEAL, DUAL
from facilityclust.solvers.mip.discrete import CandidateLevel, DiscreteProblem

CLOSED = -1
"""In a design, which is periods × nodes, and names the size in which each is open."""


class Rows(NamedTuple):
    """In the order of their periods."""

    start: Ints
    """Where each period's begin."""
    product: Ints
    load: Floats
    share: Floats
    """Of its period's weight, and something even for a row that has none."""
    money: Floats
    """Rows × the first level's nodes; infinite for a pair that no plan may use."""
    covered: np.ndarray
    """Promises × rows × those nodes: what the pair adds to the promise, in units of its period's whole load."""
    needed: Floats
    """Periods × promises."""


class Nodes(NamedTuple):
    start: Ints
    """Where each level's begin."""
    lanes: Floats
    """Products × nodes × the nodes above the first level: the money for a unit of load, or infinity."""
    stock_factor: Floats
    stock_power: Floats
    unit_cost: Floats
    """By size, like the next."""
    capacity: Floats
    """Sizes × each product, and then all of them together."""


class Scales(NamedTuple):
    """In money for a unit of load."""

    smoothing: float
    ceiling: float
    unavoidable: float
    """With every candidate open, and no capacity."""


class ChainInstance(NamedTuple):
    rows: Rows
    nodes: Nodes
    scales: Scales


def instance_of(problem: DiscreteProblem, k: int, *, aggregate: bool = False) -> tuple[ChainInstance, Ints]:
    """For plans of about k facilities; and which of its rows each of the demand's is in, or -1 if none reaches it."""
    from scipy.sparse import csr_array

    first = problem.levels[0]
    subproblem = first.subproblem
    points = subproblem.points
    usable = np.where(_optional(problem), first.possible, first.allowed)
    group = _groups(first, usable, k, aggregate)
    served = np.flatnonzero(group >= 0)
    summing = csr_array((np.ones(len(served)), (group[served], served)), shape=(group.max() + 1, len(points)))
    head = np.zeros(summing.shape[0], np.int64)
    head[group[served]] = served

    period, product = np.divmod(subproblem.kind, subproblem.product_count)
    count = subproblem.period_count
    weight = points.weight / subproblem.worth[period]
    money = summing @ (np.where(usable, first.costs, 0) * (subproblem.level.rate * weight)).T
    money[~usable[:, head].T] = np.inf
    whole_load = np.maximum(sums_by(period, points.loads, count), subproblem.load_unit)
    promises = list(_promises(first))
    covered = np.zeros((len(promises), *money.shape), np.float32)
    needed = np.zeros((count, len(promises)))
    for index, (service, near, own) in enumerate(promises):
        whole = sums_by(period, own, count)
        scale = np.divide(whole_load, whole, out=np.zeros(count), where=whole > 0)
        covered[index] = summing @ (near * (own * scale[period])).T
        needed[:, index] = (whole - (service.spare if service.each is None else service.each)) * scale
    share = (weight + weight.mean()) / sums_by(period, weight + weight.mean())[period]
    start = np.searchsorted(period[head], np.arange(count + 1))
    rows = Rows(start, product[head], summing @ points.loads, summing @ share, money, covered, needed)
    nodes = _nodes(problem)
    return ChainInstance(rows, nodes, _scales(problem, rows, nodes, k)), group


def period_loads(instance: ChainInstance) -> Floats:
    """Periods × each product, and then all together."""
    rows, nodes, _ = instance
    periods = len(rows.start) - 1
    products = len(nodes.lanes)
    kind = np.arange(periods).repeat(np.diff(rows.start)) * products + rows.product
    load = sums_by(kind, rows.load, periods * products).reshape(periods, products)
    return np.column_stack([load, load.sum(axis=1)])


def _optional(problem: DiscreteProblem) -> Bools:
    """Rows that no allowed pair serves break a rule wherever they go, so they go where it costs least."""
    return problem.levels[0].allowed.sum(axis=0) == 0


def _groups(first: CandidateLevel, usable: Bools, k: int, aggregate: bool) -> Ints:
    """Rows are merged only with near ones of their kind, which have the same sites in reach."""
    subproblem = first.subproblem
    points = subproblem.points
    cell = np.arange(len(points))
    wanted = max(ANNEAL.rows, ANNEAL.rows_each * k * subproblem.product_count)
    keys = [subproblem.kind, cell]
    if aggregate and len(points) > wanted * subproblem.period_count:
        cell = cells_of(points, wanted // subproblem.product_count)
        keys = [subproblem.kind, cell, hashed_columns(usable)]
    reached = usable.any(axis=0)
    order = np.flatnonzero(reached)[np.lexsort([each[reached] for each in keys[::-1]])]
    is_new = np.any([np.diff(each[order], prepend=-1) != 0 for each in keys], axis=0)
    group = np.full(len(points), -1)
    group[order] = is_new.cumsum() - 1
    return group


def _promises(first: CandidateLevel) -> Iterator[tuple[ServiceLevel, Bools, Floats]]:
    """Those that a row's own facility keeps, with the near pairs and the weights. One to every row only bars pairs."""
    for rule in first.constraints:
        if isinstance(rule, WithinLimit) and rule.service.spare:
            yield rule.service, first.costs <= rule.service.limit, first.weight
        elif isinstance(rule, KeepPromise) and rule.assigned and rule.service.spare:
            assert rule.serving is not None
            yield rule.service, rule.serving, rule.points.weight


def _nodes(problem: DiscreteProblem) -> Nodes:
    levels = problem.levels
    start = np.cumsum([0, *(len(each.sites) for each in levels)])
    products = levels[0].subproblem.product_count
    lanes = np.full((products, start[-1], start[-1] - start[1]), np.inf)
    for index, own in enumerate(levels[1:], 1):
        level = own.subproblem.level
        assert own.lanes is not None
        money = np.where(own.lanes <= (np.inf if level.limit is None else level.limit), level.rate * own.lanes, np.inf)
        below = slice(start[index - 1], start[index])
        hubs = slice(start[index] - start[1], start[index + 1] - start[1])
        lanes[:, below, hubs] = money.T
    plants = [each.subproblem.level.figures.at(each.sites.site).plant for each in levels]
    for node in np.flatnonzero(plants[0] != NO_PLANT):
        lanes[:, node] = np.inf
        lanes[:, node, start[-2] - start[1] + np.flatnonzero(plants[-1] == plants[0][node])] = 0

    factors, powers, unit_costs, capacities = [], [], [], []
    for own in levels:
        level = own.subproblem.level
        factor, power = level.stock or (0.0, 1.0)
        factors.append(factor * ~level.is_direct(own.sites.site))
        powers.append(np.full(len(own.sites), power))
        site = own.every_size.site
        figures = level.figures.at(site).for_products(products)
        unit_costs.append(figures.unit_cost)
        capacities.append(np.column_stack([figures.product_capacity, level.capacities(site)]))
    return Nodes(start, lanes, *map(np.concatenate, (factors, powers, unit_costs, capacities)))


def _scales(problem: DiscreteProblem, rows: Rows, nodes: Nodes, k: int) -> Scales:
    """From a rough cost of one unit: a neighbouring facility's leg, a mean lane, and its part of k mean facilities."""
    periods = len(rows.start) - 1
    load = float(rows.load.sum()) or 1.0
    sites = rows.money.shape[1]
    rank = min(sites - 1, (DUAL.neighbours - 1) * -(-sites // k))
    ranked = np.partition(rows.money, [0, rank], axis=1)
    spread = ranked[:, rank] - ranked[:, 0]
    unit = float(np.where(np.isfinite(spread), ranked[:, rank], ranked[:, 0]).sum()) / load
    for index, own in enumerate(problem.levels):
        level = own.subproblem.level
        site = own.every_size.site
        figures = level.figures.at(site)
        standing = float((level.fixed_costs(site) + figures.opening_cost).mean())
        stock = float(level.stock.cost(np.array(load / periods / k))) if level.stock else 0.0
        unit += float(figures.unit_cost.mean()) + (standing + stock) * min(k, len(own.sites)) * periods / load
        lanes = nodes.lanes[:, nodes.start[index] : nodes.start[index + 1]]
        unit += float(lanes.sum(where=np.isfinite(lanes))) / max(int(np.isfinite(lanes).sum()), 1)
    unit = unit or 1.0
    unavoidable = float(ranked[:, 0].sum()) / load
    for index in range(len(problem.levels) - 1):
        cheapest = nodes.lanes[:, nodes.start[index] : nodes.start[index + 1]].min(axis=(1, 2))
        unavoidable += float(np.nan_to_num(cheapest, posinf=0)[rows.product] @ rows.load) / load
    avoidable = max(unit - unavoidable, DUAL.unit_share * unit)
    saving = float(spread.sum(where=np.isfinite(spread))) / load
    return Scales(max(DUAL.spread_share * saving, DUAL.unit_share * avoidable), DUAL.ceiling * unit, unavoidable)
