"""Settle a covering with HiGHS, on the one formulation, once dominated sites and rows are taken out.

A site is dominated if another covers all its rows. Where every row must be covered, a row is dominated if it has all
the sites of another.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.constraints.cardinality import Cardinality
from facilityclust.constraints.existing import KeepExisting
from facilityclust.constraints.within_limit import WithinLimit
from facilityclust.formulation.data import DiscreteLevel, Pairs, Points
from facilityclust.formulation.highs import solve_mip
from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.service_level import ServiceLevel
from facilityclust.objectives.coverage import Coverage
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import resized
from facilityclust.solvers.covering.relaxation import CoverRelaxation

COVERED = 0.0
"""The cost of every pair in the formulation, and its limit."""


class ProofParams(NamedTuple):
    most_cells: int = 8_000_000
    """Of the dense table of rows × sites in which dominance is looked for."""
    block: int = 2500
    """The most rows, or sites, that are compared with each other: the time grows with the square."""
    passes: int = 4
    """Dropping rows makes more sites dominated, and the reverse, but each pass finds fewer."""
    cell_work: float = 20
    comparison_work: float = 0.03
    """What a pass costs for each cell, and for each comparison of one, which a matrix product does."""
    free_pairs: int = 4000
    most_pairs: int = 200_000
    work_for_a_pair: float = 3e4
    """HiGHS gets this many pairs, and one more for each so much work that is left, up to the most."""
    root_pair_work: float = 1.5e4
    """Cuts at the root are dear on a covering, and HiGHS's own count of work misses them."""
    first_rows: int = 100
    first_rows_each: int = 8
    """The rows that a set cover is first posed on, and more for each facility: a few hard rows often refute it."""
    added_rows: int = 20
    added_share: float = 0.25
    """How many uncovered rows join after each answer, and what share of those posed besides."""


PROOF = ProofParams()


class _Table(NamedTuple):
    sites: Ints
    covers: Bools
    """Rows × those sites."""


def cover_all(covering: Covering, hardness: Floats, budget: Budget) -> tuple[Ints | None, bool]:
    """A plan that covers every row that can be, if one is found; and whether it is proved that there is none.

    It asks only for the hardest rows at first, and adds those that the answer leaves uncovered.
    """
    coverable = np.flatnonzero(covering.coverable > 0)
    ranked = coverable[np.argsort(-hardness[coverable], kind="stable")]
    rows = ranked[: PROOF.first_rows + PROOF.first_rows_each * covering.rules.most]
    while True:
        table = _reduced(covering, rows, np.arange(covering.by_site.size), budget, every_row=True)
        if table is None:
            return None, False
        model = _formulation(covering, table, Points(np.ones(len(table.covers))))
        WithinLimit(ServiceLevel(COVERED)).add_to(model.first)
        opened, bound = _solved(covering, model, [Term(0, model.first.open)], budget)
        if opened is None:
            return None, bound == np.inf
        uncovered = ranked[covering.counts(opened)[ranked] == 0]
        if not len(uncovered):
            return opened, False
        if budget.over:
            return None, False
        rows = np.append(rows, uncovered[: PROOF.added_rows + int(PROOF.added_share * len(rows))])


def cover_most(relaxation: CoverRelaxation, opened: Ints, budget: Budget) -> tuple[Ints | None, float]:
    """HiGHS's plan, if it finds one, and its bound on the uncovered weight, which is zero if the covering is too large.

    With periods it looks only among the plans that meet the target.
    """
    covering = relaxation.covering
    target = covering.target
    cutoff = covering.uncovered(opened)
    if target.has_periods:
        cutoff = min(cutoff, float(np.nextafter(target.spare, np.inf)))
    rows = np.flatnonzero(covering.coverable > 0)
    hopeful = np.union1d(np.flatnonzero(relaxation.bounds_with_site() <= cutoff), opened)
    table = _reduced(covering, rows, hopeful, budget, every_row=False)
    if table is None:
        return None, 0.0
    table, points = _merged(table, covering.weight[rows], target.period[rows], len(target.scale))
    model = _formulation(covering, table, points)
    if target.has_periods:
        spare = target.spare_by_period - covering.uncoverable_by_period
        WithinLimit(ServiceLevel(COVERED, target.spare, spare)).add_to(model.first)
    found, bound = _solved(covering, model, Coverage(COVERED).expression(model), budget)
    return found, min(float(covering.weight.sum()) + bound, cutoff)


def _formulation(covering: Covering, table: _Table, points: Points) -> Formulation:
    rules = covering.rules
    row, site = np.nonzero(table.covers)
    pairs = Pairs(site, row, np.full(len(row), COVERED))
    model = Formulation(points, [DiscreteLevel(table.sites, pairs, nearest=True)])
    Cardinality(0, rules.most).add_to(model.first)
    KeepExisting(np.flatnonzero(rules.existing), rules.keep).add_to(model.first)
    return model


def _solved(covering: Covering, model: Formulation, objective: Expression, budget: Budget) -> tuple[Ints | None, float]:
    """The plan found, if any, filled up to the covering's size; and the bound on the objective."""
    first = model.first
    values, bound = solve_mip(model.program.minimising(objective), budget)
    budget.spend(PROOF.root_pair_work * len(first.pairs.site))
    if values is None:
        return None, bound
    return resized(covering, first.site[values[first.open].round() > 0]), bound


def _merged(table: _Table, weight: Floats, period: Ints, periods: int) -> tuple[_Table, Points]:
    """One point for all the rows of a period that have the same sites."""
    _, kind = np.unique(np.packbits(table.covers, axis=1), axis=0, return_inverse=True)
    _, first, point = np.unique(kind.ravel() * periods + period, return_index=True, return_inverse=True)
    points = Points(sums_by(point, weight), period=period[first], periods=periods)
    return table._replace(covers=table.covers[first]), points


def _reduced(covering: Covering, rows: Ints, sites: Ints, budget: Budget, *, every_row: bool) -> _Table | None:
    """The table without what is dominated, or None if it is too large for the budget."""
    if len(rows) * len(sites) > PROOF.most_cells or not len(rows) or budget.interrupted.is_set():
        return None
    if covering.times.max() > 1:
        # A back-up may well be a dominated site.
        return None
    rules = covering.rules
    covers = _dense(covering, rows, sites)
    for _ in range(PROOF.passes if every_row else 1):
        compared = min(sum(covers.shape), 2 * PROOF.block)
        budget.spend(covers.size * (PROOF.cell_work + PROOF.comparison_work * compared))
        useful = ~_inside_another(covers.T)
        if rules.keep:
            # An existing facility may be needed whatever it covers.
            useful |= rules.existing[sites]
        sites = sites[useful]
        covers = covers[:, useful]
        if every_row:
            covers = covers[~_inside_another(~covers)]
    affordable = min(PROOF.free_pairs + budget.work_left / PROOF.work_for_a_pair, PROOF.most_pairs)
    return _Table(sites, covers) if np.count_nonzero(covers) <= affordable else None


def _dense(covering: Covering, rows: Ints, sites: Ints) -> Bools:
    lists = covering.by_row.among(rows)
    # One more column takes the sites that are left out.
    column = np.full(covering.by_site.size, len(sites))
    column[sites] = np.arange(len(sites))
    covers = np.zeros((len(rows), len(sites) + 1), bool)
    covers[np.repeat(np.arange(len(rows)), np.diff(lists.start)), column[lists.other]] = True
    return covers[:, :-1]


def _inside_another(sets: Bools) -> Bools:
    """Which sets lie within another of the same block. Of equal sets the first stays."""
    inside = np.zeros(len(sets), bool)
    for start in range(0, len(sets), PROOF.block):
        block = slice(start, start + PROOF.block)
        some = sets[block].astype(np.float32)
        within = some @ some.T == some.sum(axis=1)[:, None]
        earlier = np.tri(len(some), k=-1, dtype=bool)
        inside[block] = (within & (~within.T | earlier)).any(axis=1)
    return inside
