"""How often each row is covered, and the penalty on what the requirements lack.

A requirement pays its `rate` for each unit of `mass` that is uncovered beyond what it can `spare`. Where a share is
needed, the mass is the true weight and the rate adapts. Where every row is needed, each row's own mass adapts, as in
row-weighting local search for set cover, and is paid for each facility that the row lacks.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.solvers.connected_cover.presolve import EVERY_ROW, Presolved, positive_prices
from facilityclust.solvers.connected_cover.records import Indices, Records, indices, records

SCANNED_ROW_WORK = 1.0
FLIPPED_ROW_WORK = 5.0
"""What the budget is charged."""
SPARE_RATE = 0.6
"""What can be spared pays this share of the rate, so that a feasible plan builds up the surplus that frees a site."""
PENALTY_RANGE = 1e6
"""Penalties stay within this factor of the prices, so that they can come back from a long rise or fall."""


class RowCover(NamedTuple):
    rows: Records
    """`lack`: the facilities that it still needs, negative if it has more. `slot`: where it stands in `uncovered`.
    `site_start`, `site_end`: its part of `row_site`."""
    requirements: Records
    """`end`: its last row, plus one. `uncovered` counts its rows that are, and `missing` is their mass."""
    worth: Floats
    """For each row, the mass that one more facility would cover."""
    uncovered: Indices
    """The rows that lack a facility, the latest last."""
    cover_start: Ints
    cover_row: Indices
    row_site: Indices
    totals: Records
    """One record: how many rows are `uncovered`, and the `least_penalty` and `most_penalty`."""


def empty_coverage(reduced: Presolved) -> RowCover:
    """A row that must be covered starts worth a site. Other rows just pay for a site of the mean price and cover.

    A site is also worth its part of the serving costs, taking the root of the sites for the number of facilities.
    """
    count = len(reduced.weight)
    prices = positive_prices(np.concatenate([reduced.facility_price, reduced.relay_price]))
    prices = prices + reduced.instance.serving_scale / np.sqrt(len(reduced.facility_price))
    sites_per_row = np.diff(reduced.by_row.indptr)
    row_penalty = prices.mean() * len(reduced.facility_price) / max(sites_per_row.sum(), len(reduced.facility_price), 1)

    rows = records(count, "lack requirement slot site_start site_end", "mass")
    rows.lack = reduced.times
    rows.requirement = reduced.requirement
    rows.slot = np.arange(count)
    rows.site_start = reduced.by_row.indptr[:-1]
    rows.site_end = reduced.by_row.indptr[1:]
    requirements = records(len(reduced.spare), "end uncovered", "missing spare rate")
    members = np.bincount(reduced.requirement, minlength=len(reduced.spare))
    requirements.uncovered = members
    requirements.end = np.cumsum(members)
    # Masses have a mean of one in each requirement, so that all penalties are in one unit.
    mean_weight = np.ones(len(members))
    mean_weight[1:] = sums_by(reduced.requirement, reduced.weight, len(members))[1:] / members[1:]
    mass = reduced.weight / mean_weight[reduced.requirement]
    rows.mass = np.where(reduced.requirement == EVERY_ROW, prices.mean(), mass)
    requirements.spare = reduced.spare / mean_weight
    requirements.rate = row_penalty
    requirements.rate[EVERY_ROW] = 1

    totals = records(1, "uncovered", "least_penalty most_penalty")
    totals.uncovered = count
    totals.least_penalty = min(row_penalty, prices.min()) / PENALTY_RANGE
    totals.most_penalty = prices.max() * PENALTY_RANGE
    coverage = RowCover(
        rows=rows,
        requirements=requirements,
        worth=np.zeros(count),
        uncovered=np.arange(count, dtype=np.uint32),
        cover_start=reduced.by_site.indptr.astype(np.int64),
        cover_row=indices(reduced.by_site.indices),
        row_site=indices(reduced.by_row.indices),
        totals=totals,
    )
    revise_penalties(coverage, 1.0, 1.0, 1.0, 1.0)
    return coverage


@tight_kernel
def _owed(row: Records, lack: int) -> float:
    """The mass that the row leaves uncovered when it lacks so many facilities."""
    return row.mass * max(lack if row.requirement == EVERY_ROW else min(lack, 1), 0)


@tight_kernel
def count_facility(coverage: RowCover, site: int, change: int) -> float:
    """Count a facility in (1) or out (-1). Returns the work."""
    rows = coverage.rows
    totals = coverage.totals[0]
    first = coverage.cover_start[site]
    end = coverage.cover_start[site + 1]
    for at in range(first, end):
        index = coverage.cover_row[at]
        row = rows[index]
        before = row.lack
        row.lack -= change
        if max(before, row.lack) <= 0:
            continue
        requirement = coverage.requirements[row.requirement]
        owed = _owed(row, row.lack)
        requirement.missing += owed - _owed(row, before)
        coverage.worth[index] = owed - _owed(row, row.lack - 1)
        if before == 0:
            row.slot = totals.uncovered
            coverage.uncovered[row.slot] = index
            totals.uncovered += 1
            requirement.uncovered += 1
        elif row.lack == 0:
            totals.uncovered -= 1
            requirement.uncovered -= 1
            last = coverage.uncovered[totals.uncovered]
            coverage.uncovered[row.slot] = last
            rows[last].slot = row.slot
    return FLIPPED_ROW_WORK * (end - first)


@tight_kernel
def is_met(requirement: Records) -> bool:
    # The count decides where nothing can be spared, since the sum carries rounding.
    return requirement.uncovered == 0 or (requirement.spare > 0 and requirement.missing <= requirement.spare)


@tight_kernel
def all_met(requirements: Records) -> bool:
    met = True
    for index in range(len(requirements)):
        met &= is_met(requirements[index])
    return met


@tight_kernel
def _charge(requirement: Records, missing: float) -> float:
    if requirement.uncovered == 0:
        return 0.0
    return requirement.rate * (missing - (1 - SPARE_RATE) * min(missing, requirement.spare))


@tight_kernel
def penalty(requirements: Records) -> float:
    total = 0.0
    for index in range(len(requirements)):
        requirement = requirements[index]
        total += _charge(requirement, requirement.missing)
    return total


@tight_kernel
def penalty_with(requirements: Records, worth: Floats, rows: Indices) -> float:
    """What the penalty would be with one more facility, which covers these rows. They are in order."""
    total = 0.0
    at = 0
    for index in range(len(requirements)):
        requirement = requirements[index]
        end = requirement.end
        gain = 0.0
        while at < len(rows) and rows[at] < end:
            gain += worth[rows[at]]
            at += 1
        total += _charge(requirement, requirement.missing - gain)
    return total


@tight_kernel
def revise_penalties(coverage: RowCover, rise: float, fall: float, row_rise: float, row_fall: float) -> float:
    """Raise those of what is unmet, and lower the rest. Sums afresh, so rounding cannot build up. Returns the work."""
    requirements = coverage.requirements
    totals = coverage.totals[0]
    every_row_met = is_met(requirements[EVERY_ROW])
    if every_row_met:
        for index in range(requirements[EVERY_ROW].end):
            row = coverage.rows[index]
            row.mass = max(row.mass * row_fall, totals.least_penalty)
    for index in range(len(requirements)):
        requirement = requirements[index]
        if index != EVERY_ROW:
            rate = requirement.rate * (fall if is_met(requirement) else rise)
            requirement.rate = min(max(rate, totals.least_penalty), totals.most_penalty)
        requirement.missing = 0.0
    for at in range(totals.uncovered):
        row = coverage.rows[coverage.uncovered[at]]
        if row.requirement == EVERY_ROW:
            row.mass = min(row.mass * row_rise, totals.most_penalty)
        owed = _owed(row, row.lack)
        requirements[row.requirement].missing += owed
        coverage.worth[coverage.uncovered[at]] = owed - _owed(row, row.lack - 1)
    return FLIPPED_ROW_WORK * totals.uncovered + SCANNED_ROW_WORK * every_row_met * requirements[EVERY_ROW].end
