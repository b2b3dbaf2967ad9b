"""A pass that gives every row its facility in a plan that was made for the summary."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from facilityclust.cost.checked import Cost
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution, Tier
from facilityclust.read.demand import DemandRead
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.stream.aggregated import AggregatedRows, Partition, code_of, merge_and_reduce
from facilityclust.stream.assigner import RowAssigner
from facilityclust.stream.params import SUMMARY
from facilityclust.stream.source import DemandSource
from facilityclust.stream.spill import Spill, compressed
from facilityclust.write.assignments import assignment_rows
from facilityclust.write.shapes.hulls import hulls_of

_TINY = 1e-300
"""Keeps the logarithm of a cost of 0 finite."""


def assign_all(source: DemandSource, assigner: RowAssigner, objective: str, spill: Spill | None) -> AggregatedRows:
    """The assigned rows, aggregated so that every sum, highest cost and outline is still exact.

    Each row's own line goes to the `spill`.
    """
    size = source.sizes.summary_rows // SUMMARY.assigned_divisor
    coverage_limit = assigner.level.limit if objective == "coverage" else None
    unmerged = partial(_extreme_rows, len(assigner.tier.facilities), coverage_limit)
    keeps_lines = spill is not None

    def assign_part(rows: AggregatedRows, read: DemandRead) -> tuple[AggregatedRows, list[pa.Buffer]]:
        demand = read.demand
        placed = np.flatnonzero(~np.isnan(demand.places.x))
        points = replace(demand.places, period=None)
        if demand.unplaced:
            points = points.take(placed)
        tier = assigner.tier_for(read, points, placed)
        pieces = []
        if keeps_lines:
            problem = Problem(demand, (assigner.level,), readings=assigner.readings)
            part = Solution(problem, (tier,), objective, value=0.0, k_reason="", curve=())
            lines = assignment_rows(part, assigner.cost)(slice(0, len(rows)))
            pieces = compressed((lines, demand.places.x, demand.places.y))
        assigned = _with_assignment(rows, tier, assigner.cost)
        return assigned.aggregated(size // SUMMARY.part_assigned_divisor, unmerged, points), pieces

    def assigned_parts() -> Iterator[AggregatedRows]:
        for rows, pieces in filter(None, source.map_parts("Assigning", assign_part)):
            if spill is not None:
                spill.add(pieces)
            yield rows

    return merge_and_reduce(assigned_parts(), size, unmerged)


def _with_assignment(rows: AggregatedRows, tier: Tier, cost: Cost) -> AggregatedRows:
    """With the tier's figures, and split so that only rows that fare alike can merge."""
    reasons = {code_of(reason): reason for reason in tier.unserved}
    reason_code = np.zeros(len(rows), np.int64)
    for code, reason in reasons.items():
        reason_code[tier.unserved[reason]] = code
    paid = np.nan_to_num(tier.cost)
    rows = replace(rows, reasons=reasons).with_figures(facility=tier.facility, cost=paid, reason=reason_code)
    rows = rows.split_by(tier.facility, reason_code)
    if not (cost.by_distance or cost.norm):
        cost_band = (np.log(paid + _TINY) / SUMMARY.cost_step).astype(np.int64)
        rows = rows.split_by(cost_band)
    if tier.covered is not None:
        rows = rows.split_by(tier.covered)
    return rows


def _extreme_rows(k: int, coverage_limit: float | None, rows: AggregatedRows, partition: Partition) -> Bools:
    """Each facility's costliest row, costliest with weight and costliest covered, and the corners of its area."""
    facility = rows["facility"]
    cost = rows["cost"]
    extreme = np.zeros(len(rows), bool)
    extreme[_costliest_rows(facility, cost, k)] = True
    extreme[_costliest_rows(np.where(rows["weight"] > 0, facility, -1), cost, k)] = True
    if coverage_limit is not None:
        # Under coverage, a row beyond the limit counts toward no facility.
        facility = np.where(cost <= coverage_limit, facility, -1)
        extreme[_costliest_rows(facility, cost, k)] = True
    if partition.points.earth and facility.max() >= 0:
        corners = hulls_of(partition.points.space, facility[partition.placed], k).corners()
        extreme[partition.placed[corners]] = True
    return extreme


def _costliest_rows(facility: Ints, cost: Floats, k: int) -> Ints:
    """One for each facility that has any rows."""
    # The extra, last entry takes the rows whose facility is -1.
    highest = np.full(k + 1, -1.0)
    np.maximum.at(highest, facility, cost)
    at_highest = np.flatnonzero(cost == highest[facility])
    costliest = np.full(k + 1, -1)
    costliest[facility[at_highest]] = at_highest
    costliest = costliest[:k]
    return costliest[costliest >= 0]
