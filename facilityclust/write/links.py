"""The links of a network, as a table and as lines on the globe."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.model.flows import Traffic
from facilityclust.model.places import Places
from facilityclust.model.solution import Solution, Tier
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.write.csv import table_writer
from facilityclust.write.folder import LINES, LINKS, Writer
from facilityclust.write.geojson import write_geojson
from facilityclust.write.ledger import legs_of
from facilityclust.write.levels import arriving, linked
from facilityclust.write.shapes.globe import arcs
from facilityclust.write.tables import Columns, as_table


class Links(NamedTuple):
    """Any table of links, with each one's ends."""

    table: pa.Table
    start: Floats
    """Shape (n, 2): x and y as `Places` have them, so NaN for no position."""
    end: Floats


def links_of(solution: Solution) -> Links | None:
    """From each hub to each facility that it serves; None for a plan with one level and no flows."""
    if solution.traffic:
        return _trunks(solution.traffic, solution.tiers[0].facilities)
    levels = []
    for index, tier in enumerate(solution.tiers[1:], 1):
        line = np.arange(len(tier.facility))
        columns = {"load": arriving(solution, index, solution.problem.demand.load), "cost": tier.cost}
        if tier.lanes is not None:
            line, own = _lane_columns(solution, tier)
            columns = {name: values[line] for name, values in columns.items()} | own
        levels.append(_between(solution, index, tier.facility[line], linked(solution, index)[line], columns))
    return _together(levels)


def routes_of(solution: Solution) -> Links | None:
    """One link for each pair that carries anything: its mean load over the periods, and its mean cost by load."""
    levels = []
    for index in range(1, len(solution.tiers)):
        legs = legs_of(solution, index)
        used = legs.load > 0
        (hub, facility), pair = np.unique([legs.facility[used], legs.below[used]], axis=1, return_inverse=True)
        load = sums_by(pair.ravel(), legs.load[used])
        paid = sums_by(pair.ravel(), (legs.load * legs.cost)[used])
        columns = {"load": load / solution.problem.demand.period_count, "cost": paid / load}
        levels.append(_between(solution, index, hub, facility, columns))
    return _together(levels)


def _between(solution: Solution, index: int, hub: Ints, facility: Ints, figures: Columns) -> Links:
    """From these hubs of a level to these facilities below."""
    hubs = solution.tiers[index].facilities
    below = solution.tiers[index - 1].facilities
    columns = {"level": np.full(len(hub), index + 1), "hub": hubs.ids[hub], "facility": below.ids[facility]}
    start = np.column_stack([hubs.x, hubs.y])[hub]
    end = np.column_stack([below.x, below.y])[facility]
    return Links(as_table(columns | figures), start, end)


def _together(levels: list[Links]) -> Links | None:
    if not levels:
        return None
    tables, starts, ends = zip(*levels, strict=True)
    return Links(pa.concat_tables(tables).combine_chunks(), np.vstack(starts), np.vstack(ends))


def _lane_columns(solution: Solution, tier: Tier) -> tuple[Ints, Columns]:
    """The lines to write, with their loads and kinds. Without a horizon, a load is the mean over the periods."""
    assert tier.lanes is not None and tier.row is not None
    demand = solution.problem.demand
    period, product, load = tier.lanes
    line = np.arange(len(load))
    if tier.open_in is None:
        _, line, lane = np.unique([tier.row, product, tier.facility], axis=1, return_index=True, return_inverse=True)
        load = sums_by(lane.ravel(), load) / demand.period_count
    columns: Columns = {"load": load}
    if demand.places.products:
        columns["product"] = np.array([*demand.places.products, None], object)[np.where(load > 0, product[line], -1)]
    if tier.open_in is not None:
        columns["period"] = np.array([*demand.periods, None], object)[np.where(load > 0, period, -1)]
    return line, columns


def _trunks(traffic: Traffic, hubs: Places) -> Links:
    """The traffic goes from `hub` to `facility`."""
    first, last, at = traffic.first, traffic.last, np.column_stack([hubs.x, hubs.y])
    columns = {
        "level": np.ones(len(first), np.int64),
        "hub": hubs.ids[first],
        "facility": hubs.ids[last],
        "load": traffic.load,
        "cost": traffic.cost,
    }
    return Links(as_table(columns), at[first], at[last])


def link_writers(links: Links, earth: bool) -> dict[str, Writer]:
    """links.csv; and links.geojson, if some link has both its ends on the Earth."""
    table, start, end = links
    writers: dict[str, Writer] = {LINKS: table_writer(table)}
    if earth and np.isfinite(start + end).all(axis=1).any():
        writers[LINES] = lambda file: write_geojson(file, arcs(start, end), table)
    return writers
