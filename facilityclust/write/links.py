"""The links of a network, as a table and as lines on the globe."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.model.flows import Traffic
from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.model.solution import Lanes, Solution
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
        columns = {"load": arriving(solution, index, solution.problem.demand.load), "cost": tier.cost}
        if tier.lanes is not None:
            columns |= _lane_columns(solution.problem.demand, tier.lanes)
        levels.append(_between(solution, index, tier.facility, linked(solution, index), columns))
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


def _lane_columns(demand: Demand, lanes: Lanes) -> Columns:
    """The one line of a facility that carries nothing has no product and no period."""
    columns: Columns = {"load": lanes.load}
    for name, names, own in (
        ("product", demand.places.products, lanes.product),
        ("period", demand.periods, lanes.period),
    ):
        if names:
            columns[name] = np.array([*names, None], object)[np.where(lanes.load > 0, own, -1)]
    return columns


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


def link_writers(links: Links, earth: bool, names: tuple[str, str] = (LINKS, LINES)) -> dict[str, Writer]:
    """The table; and the lines, if some link has both its ends on the Earth."""
    table, start, end = links
    writers: dict[str, Writer] = {names[0]: table_writer(table)}
    if earth and np.isfinite(start + end).all(axis=1).any():
        writers[names[1]] = lambda file: write_geojson(file, arcs(start, end), table)
    return writers
