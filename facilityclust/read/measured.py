"""A table of measured costs, each from a site to a position or to a row of the demand."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.read.demand import read_places
from facilityclust.read.formats.expected import expected_names
from facilityclust.read.formats.opening import open_table
from facilityclust.read.geometry.crs import crs_named, same_world
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.table import LARGEST, Table
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.progress import tell
from facilityclust.runtime.validation import validate
from facilityclust.scenario.schema import Source, Text

if TYPE_CHECKING:
    from pandas import DataFrame

SECTION = "measured"


class _Keys(Source):
    """The reading keys, and the names of the table's own columns."""

    site: Text = "site"
    cost: Text = "cost"
    demand: Text | None = None


@dataclass(frozen=True, eq=False)
class Measurements:
    """One entry for each usable row of the table."""

    table: Table
    rows: Ints
    site: Ints
    """An index into the level's sites."""
    points: Places
    cost: Floats
    of_demand: bool
    """Whether the points are rows of the scenario's demand, and not places of the table's own."""

    def tell_left_out(self, which: Bools, reason: str) -> None:
        if which.any():
            first = self.table.locate(int(self.rows[which][0]))
            tell(f"{self.table.source}: {which.sum():,} left out of the fit, as {reason}. The first is on {first}.")

    def without(self, which: Bools, reason: str) -> "Measurements":
        """The others, with a notice that gives the reason."""
        self.tell_left_out(which, reason)
        kept = ~which
        return replace(
            self, rows=self.rows[kept], site=self.site[kept], points=self.points.take(kept), cost=self.cost[kept]
        )


def read_measurements(
    origin: "Path | DataFrame", reading: Mapping[str, Any], demand: Demand, sites: Places, needs_positions: bool
) -> Measurements:
    """`reading` holds the keys of the file, such as crs."""
    name = str(origin) if isinstance(origin, Path) else "the measured frame"
    keys = validate(_Keys, {**reading, "file": name}, name, SECTION)
    table = open_table(origin, keys, SECTION, [keys.site, keys.cost, keys.demand or "demand", *expected_names(keys)])
    cost = _costs(table, _cost_column(table, keys.cost))
    site = _index_among(sites, table, table.find(keys.site, "site"), "the scenario's sites and existing facilities")
    crs = crs_named(demand.crs, "demand.crs")
    of_demand = keys.demand is not None or not needs_positions
    if not of_demand:
        positions = read_positions(table, keys, fallback=crs, optional=bool(table.matches("demand")))
        of_demand = bool(table.matches("demand") and np.isnan(positions.x).all())
    if of_demand:
        column = table.find(keys.demand or "demand", "demand")
        points = demand.places.take(_index_among(demand.places, table, column, "the rows of the demand"))
        if needs_positions:
            _refuse_moving(table, column, points, demand.places)
    else:
        same_world(table.source, SECTION, positions.crs, crs)
        points = replace(read_places(table, positions, crs, None, None), level=0)
    measured = Measurements(table, np.arange(table.length), site, points, cost, of_demand)
    measured = measured.without(np.isnan(measured.cost), "the cost is blank")
    if needs_positions:
        measured = measured.without(np.isnan(measured.points.x), "there is no position")
    return measured


def _cost_column(table: Table, name: str) -> str:
    """The column of this name, which may have a unit after it, as in `Cost (min)`."""
    with_unit = [each for each in table.names if re.fullmatch(rf"(?i){re.escape(name)} ?[(\[].+[)\]]", each)]
    if len(with_unit) == 1 and not table.matches(name):
        return with_unit[0]
    return table.find(name, "cost")


def _costs(table: Table, column: str) -> Floats:
    costs = table.numbers(column)
    if (wrong := (costs < 0) | (costs > LARGEST)).any():
        raise table.fault(
            wrong,
            column,
            f"but a measured cost must be from 0 to {LARGEST:g}, in the model's unit. Give a signal as its loss in "
            "dB: the power and the gains, less the dBm received.",
        )
    return costs


def _refuse_moving(table: Table, column: str, points: Places, demand: Places) -> None:
    """An id that stands at several positions, as a phone's pings do, does not say where a cost was measured."""
    positions = defaultdict[str, set[tuple[float, float]]](set)
    for name, x, y in zip(demand.ids, demand.x, demand.y, strict=True):
        if not np.isnan(x):
            positions[name].add((x, y))
    moving = np.array([len(positions[name]) > 1 for name in points.ids])
    if moving.any():
        raise table.fault(moving, column, "which the demand has at several positions. Give the position in its place.")


def _as_typed(name: str) -> str:
    """An id without what differs between a logbook and a list of sites: case, outer spaces, how accents are stored."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _index_among(places: Places, table: Table, column: str, what: str) -> Ints:
    """For each row of the table, which of the places its id names."""
    names, codes = table.codes(column)
    index = {name: at for at, name in enumerate(places.ids)}
    if not index.keys() >= set(names):
        alike = defaultdict(list)
        for name, at in index.items():
            alike[_as_typed(name)].append(at)
        index |= {name: own[0] for name in names if len(own := alike[_as_typed(name)]) == 1}
    found = np.array([index.get(name, -1) for name in names])[codes]
    if (found < 0).any():
        example = places.describe(0)
        raise table.fault(found < 0, column, f"which is no id among {what}, such as {example}. Correct or remove it.")
    return found
