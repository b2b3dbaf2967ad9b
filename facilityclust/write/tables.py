"""The columns of facilities.csv and dendrogram.csv."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from facilityclust.model.backhaul import FACILITY, NO_PATH, RELAY
from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.compiled import kernel
from facilityclust.write.figures import capacities
from facilityclust.write.ledger import loads_of, stages_open
from facilityclust.write.levels import arriving, parents
from facilityclust.write.lines import by_line, carriers
from facilityclust.write.near import NEAR, near_names
from facilityclust.write.periods import peak_loads

Columns = dict[str, NDArray[Any]]

CONVERTED = "converted"
"""The status of an existing facility that serves no more, but goes on as a relay."""
OCCASIONAL = ("capacity", "utilisation", "fixed_cost", "status", "opens", "closes")
"""Columns that only some plans have. A site's own never takes such a name, since `evaluate` would act on it."""


def facility_table(solution: Solution) -> pa.Table:
    """The facilities of every level from the lowest up, and then the relays."""
    levels = [named_columns(solution, index) for index in range(len(solution.tiers))]
    return stacked([*levels, *filter(None, [relay_columns(solution)])])


def relay_columns(solution: Solution) -> Columns | None:
    """For the sites that only relay, if there are any. They are of the first level, and serve nobody."""
    if solution.backhaul is None or not len(relays := solution.backhaul.relays):
        return None
    level = solution.problem.levels[0]
    count = len(relays)
    x, y = in_crs(relays.places, solution.problem.demand.crs)
    columns: Columns = {"id": relays.places.ids, "level": np.ones(count, np.int64), "x": x, "y": y}
    columns |= {"count": np.zeros(count, np.int64), "weight": np.zeros(count), "load": np.zeros(count)}
    columns |= {"role": np.full(count, RELAY, object), "hops": site_hops(solution)[-count:]}
    if level.has_relay_costs or level.has_fixed_costs:
        columns["fixed_cost"] = relays.price
    if level.existing:
        columns["status"] = np.where(relays.site < level.existing, CONVERTED, "new").astype(object)
    like_facilities = facility_columns(solution, extras=False)
    blanks = {name: np.full(count, np.nan) for name in like_facilities.keys() & {"capacity", "fixed_cost"}}
    return with_extras(blanks | columns, relays.places, (*like_facilities, *OCCASIONAL, NEAR))


def site_hops(solution: Solution) -> Floats:
    """For each facility and then each relay, its hops to the fibre: NaN in a mesh, and where it has no path."""
    backhaul = solution.backhaul
    assert backhaul is not None
    return np.where((backhaul.hops < NO_PATH) & (backhaul.fibre is not None), backhaul.hops, np.nan)


def named_columns(solution: Solution, index: int) -> Columns:
    """`facility_columns`, with what each is near if it stands anywhere."""
    near = near_names(solution, index)
    return facility_columns(solution, index, {} if near is None else {NEAR: near})


def stacked(levels: Sequence[Columns]) -> pa.Table:
    """The columns of several levels in one table. A column that a level lacks is blank there."""
    tables = [as_table(columns) for columns in levels]
    text = {
        field.name: field.type for table in tables for field in table.schema if not pa.types.is_primitive(field.type)
    }
    alike = [
        table.cast(pa.schema([(field.name, text.get(field.name, field.type)) for field in table.schema]))
        for table in tables
    ]
    return pa.concat_tables(alike, promote_options="permissive").combine_chunks() if alike[1:] else tables[0]


def facility_columns(
    solution: Solution, index: int = 0, labels: Columns | None = None, *, extras: bool = True
) -> Columns:
    """One entry a facility of a level. Text is in arrays of objects; a blank is None there, and NaN among numbers."""
    tier = solution.tiers[index]
    levels = solution.problem.levels
    demand = solution.problem.demand
    facilities = tier.facilities
    k = len(facilities)
    count = np.zeros(k, np.int64)
    weight, load, total, highest = np.zeros((4, k))
    carried = tier.facility if index else carriers(solution)
    weights = arriving(solution, index, demand.places.weight)
    loads = arriving(solution, index, demand.load)
    _tally(carried, tier.cost, weights, loads, count, weight, load, total, highest)
    # A leg to a hub is paid by its load.
    paid, paying = (np.bincount(carried, loads * tier.cost, k), load) if index else (total, weight)
    hubs = np.array([*(solution.tiers[index + 1].facilities.ids if index + 1 < len(levels) else ()), None], object)
    x, y = in_crs(facilities, demand.crs)
    columns: Columns = {
        "id": facilities.ids,
        "level": np.full(k, index + 1),
        "x": x,
        "y": y,
        "parent": hubs[parents(solution, index)],
        "count": count if tier.share is None else np.bincount(carried + 1, tier.share, k + 1)[1:],
        "weight": weight,
        "load": load,
        "mean_cost": np.divide(paid, paying, out=np.full(k, np.nan), where=paying > 0),
        "max_cost": np.where(count > 0, highest, np.nan),
    }
    if demand.count is not None and not index:
        columns["count"] = np.bincount(carried + 1, demand.count, k + 1)[1:].astype(np.int64)
    if demand.periods and not index:
        columns["count"], columns["weight"] = columns["count"] / demand.period_count, weight / demand.period_count
        columns["load"] = load = peak_loads(solution, carried, loads)
    if tier.lanes is not None:
        columns["load"] = load = loads_of(solution, index).sum(axis=1).max(axis=0)
    if levels[index].supply and solution.tiers[0].plant is not None:
        columns |= {name: columns[name] + direct for name, direct in direct_columns(solution).items()}
    if solution.traffic:
        columns["load"] = solution.traffic.through
    if any(capacities(solution, each) is not None for each in range(len(levels))):
        capacity = capacities(solution, index)
        columns["capacity"] = capacity = np.full(k, np.nan) if capacity is None else capacity
        columns["utilisation"] = np.divide(load, capacity, out=np.full(k, np.nan), where=capacity > 0)
    if any(level.has_fixed_costs or level.has_relay_costs for level in levels):
        columns["fixed_cost"] = levels[index].fixed_costs(tier.site)
    if any(level.existing for level in levels):
        kept = (tier.site >= 0) & (tier.site < levels[index].existing)
        columns["status"] = np.where(kept | levels[index].supply, "kept", "new").astype(object)
        columns["status"][~stages_open(solution, index)[-1]] = "closed"
    if tier.open_in is not None:
        columns |= schedule_columns(solution, index)
    if solution.backhaul:
        columns["role"] = np.full(k, None if index else FACILITY, object)
        columns["hops"] = np.full(k, np.nan) if index else site_hops(solution)[:k]
    if extras:
        columns = with_extras(columns | (labels or {}), facilities, OCCASIONAL)
    return {name: values[: tier.k] for name, values in columns.items()}


def schedule_columns(solution: Solution, index: int) -> Columns:
    """Under a horizon: the first period in which each new facility is open, and each that closes is closed."""
    tier = solution.tiers[index]
    level = solution.problem.levels[index]
    assert tier.open_in is not None
    names = np.array([*solution.problem.demand.periods, None], object)
    today = level.figures.at(tier.site).stands_today | level.supply
    return {
        "opens": names[np.where(today, -1, tier.open_in.argmax(axis=1))],
        "closes": names[np.where(tier.open_in[:, -1], -1, tier.open_in.argmin(axis=1))],
    }


def direct_columns(solution: Solution) -> Columns:
    """For each plant, the count and the weight of the rows on its direct lanes; their means over any periods."""
    weight = solution.problem.demand.places.weight
    return {"count": _served_directly(solution, np.ones(len(weight))), "weight": _served_directly(solution, weight)}


def _served_directly(solution: Solution, amounts: Floats) -> Floats:
    first = solution.tiers[0]
    assert first.plant is not None
    sums = sums_by(carriers(solution) + 1, by_line(first, amounts), len(first.facilities) + 1)
    return sums_by(first.plant, sums[1 + first.k :], solution.tiers[-1].k) / solution.problem.demand.period_count


def with_extras(columns: Columns, sites: Places, reserved: Collection[str] = ()) -> Columns:
    """Followed by the sites' own columns, apart from those read into one of these. None takes a `reserved` name."""
    own = (*columns, *reserved)
    read = {"capacity", "fixed_cost"} & set(columns)
    extras = [name for name in (sites.records.extras if sites.records else ()) if name.casefold() not in read]
    columns = dict(columns)
    for name in extras:
        columns[free_name(name, own, [*own, *columns, *extras])] = sites[name]
    return columns


def merge_rows(linkage: Floats) -> Callable[[slice], pa.Table]:
    """A function that gives any stretch of a linkage matrix, with its nodes and counts as whole numbers."""

    def stretch(rows: slice) -> pa.Table:
        left, right, leaves = linkage[rows, [0, 1, 3]].T.astype(np.int64)
        return as_table({"left": left, "right": right, "height": linkage[rows, 2], "leaves": leaves})

    return stretch


def as_table(columns: Columns) -> pa.Table:
    """The same columns in Arrow, with every blank as a null."""
    arrays = [
        from_numpy(values, np.isnan(values))
        if values.dtype.kind in "biuf"
        else texts(None if value is None else str(value) for value in values)
        for values in columns.values()
    ]
    return pa.Table.from_arrays(arrays, names=list(columns))


def in_crs(places: Places, crs: str) -> tuple[Floats, Floats]:
    """The positions in the demand's CRS, exactly as written where they were written in it."""
    if places.records and places.records.native:
        x, y = places.records.native
        x, y = x[places.row_numbers], y[places.row_numbers]
        if (other := np.isnan(x) & ~np.isnan(places.x)).any():
            x[other], y[other] = in_crs(Places.at(places.x[other], places.y[other], earth=places.earth), crs)
        return x, y
    if not places.earth or crs == "EPSG:4326":
        return places.x, places.y
    from pyproj import Transformer

    # Lists, because pyproj takes an array of one for a scalar.
    moved = Transformer.from_crs(4326, crs, always_xy=True).transform(places.x.tolist(), places.y.tolist())
    x, y = np.where(np.isnan(places.x), np.nan, moved)
    return x, y


def free_name(name: str, own: Collection[str], taken: Collection[str]) -> str:
    """A site's column under a name that is not one of ours, even to a GIS, which ignores case."""
    if name.casefold() in own:
        while name.casefold() in map(str.casefold, taken):
            name = f"site_{name}"
    return name


@kernel
def _tally(
    facility: Ints,
    cost: Floats,
    weight: Floats,
    load: Floats,
    counts: Ints,
    weights: Floats,
    loads: Floats,
    totals: Floats,
    highest: Floats,
) -> None:
    for i in range(len(facility)):
        j = facility[i]
        if j >= 0:
            counts[j] += 1
            weights[j] += weight[i]
            loads[j] += load[i]
            totals[j] += weight[i] * cost[i]
            if cost[i] > highest[j]:
                highest[j] = cost[i]
