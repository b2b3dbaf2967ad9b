"""The columns of assignments.csv."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.columns import LazyColumns
from facilityclust.model.places import LOCATED_BY, Places
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.write.lines import by_line, without_facility
from facilityclust.write.tables import in_crs

_OWN = [
    "id",
    "facility",
    "cost",
    "share",
    "cluster",
    "note",
    "covered",
    "period",
    "leaf",
    "weight",
    "load",
    "x",
    "y",
    "name",
    "product",
    "located_by",
    "geometry",
]
"""Every column that assignments can have. One of the demand's never takes such a name, since `evaluate` reads them."""


def assignment_rows(solution: Solution, cost: Cost | None = None) -> Callable[[slice], pa.Table]:
    """A function that gives any stretch of the assignments, so that they need never be held whole.

    The model of the prepared `cost` may add figures of its own.
    """
    tier = solution.tiers[0]
    demand = solution.problem.demand
    places = demand.places
    names = texts(tier.facilities.ids)
    reasons = without_facility(solution)
    notes = texts(reasons)
    periods = texts(demand.periods)
    weight = by_line(tier, places.weight)
    load = by_line(tier, demand.load)
    x, y = in_crs(places, demand.crs)
    labels = row_labels(solution.problem)

    def stretch(lines: slice) -> pa.Table:
        rows = np.arange(lines.start, lines.stop) if tier.row is None else tier.row[lines]
        numbers = rows if places.rows is None else places.rows[rows]
        records = from_numpy(numbers)
        facility = tier.facility[lines]
        note = np.full(len(numbers), -1)
        for code, which in enumerate(reasons.values()):
            first, last = np.searchsorted(which, (lines.start, lines.stop))
            note[which[first:last] - lines.start] = code
        unserved = facility < 0
        share = (~unserved).astype(np.int64)
        if tier.share is not None:
            share = np.where(tier.share[lines] < 1, tier.share[lines], share)
        columns = {
            "id": row_ids(places, numbers),
            "facility": names.take(from_numpy(facility, unserved)),
            "cost": from_numpy(tier.cost[lines], unserved),
            "share": from_numpy(share),
            "cluster": from_numpy(tier.cluster[rows]),
            "note": notes.take(from_numpy(note, note < 0)),
        }
        if tier.covered is not None:
            columns["covered"] = from_numpy(tier.covered[lines])
        if places.period is not None:
            columns["period"] = periods.take(from_numpy(places.period[rows]))
        if tier.leaf is not None:
            columns["leaf"] = from_numpy(tier.leaf[rows])
        unplaced = np.isnan(places.x[rows])
        columns["weight"] = from_numpy(weight[lines])
        columns["load"] = from_numpy(load[lines])
        columns["x"] = from_numpy(x[rows], unplaced)
        columns["y"] = from_numpy(y[rows], unplaced)
        columns |= {name: cells.take(records) for name, cells in labels.items()}
        if cost is not None and type(cost.model).figures is not CostModel.figures:
            served = ~unserved
            pairs = tier.facilities.take(facility[served]), places.take(rows[served])
            for name, figures in cost.figures(*pairs, tier.cost[lines][served]).items():
                values = np.full(len(rows), np.nan)
                values[served] = figures
                taken = name.casefold() in _OWN or name in columns
                columns[f"{cost.model.name}_{name}" if taken else name] = from_numpy(values, ~np.isfinite(values))
        return pa.Table.from_arrays(list(columns.values()), names=list(columns))

    return stretch


def row_ids(places: Places, numbers: Ints) -> pa.Array:
    """Those of the demand's records with these numbers from 0, as text."""
    ids = places.records.ids if places.records else None
    return from_numpy(numbers + 1).cast(pa.string()) if ids is None else ids.take(from_numpy(numbers))


def row_labels(problem: Problem) -> dict[str, pa.Array]:
    """The text that the assignments repeat of each of the demand's records, by the name of its column there."""
    records = problem.demand.places.records
    if records is None:
        return {}
    labels = {}
    if problem.readings and isinstance(records.columns, LazyColumns):
        reading = problem.readings[0]
        columns = {"name": reading.name_column, "product": reading.used.get("product")}
        columns |= {f"demand_{name}" if name.casefold() in _OWN else name: name for name in reading.id_like}
        labels = {name: records.columns.texts(column) for name, column in columns.items() if column}
    if records.located_by is not None:
        labels["located_by"] = texts(LOCATED_BY).take(from_numpy(records.located_by, records.located_by == 0))
    return labels
