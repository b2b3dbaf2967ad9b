"""Sizes that would take hours, or more memory than a machine has, refused before any work.

These are documented limits, not tuning: docs/limits.md lists each.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

from facilityclust.constraints import takes_nearest
from facilityclust.model.problem import Level, Problem, section_at
from facilityclust.network.limits import check_routed
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.errors import InputError
from facilityclust.solvers.mip.params import SIZES

MOST_SITES = 20_000_000
"""Of the first level."""
MOST_WITHOUT_TREE = 20_000
"""Facilities, where each row is priced at every one of them and no tree finds its nearest."""
MOST_RUGGED = 5_000
"""Likewise under a rugged model, whose pairs cost about a hundred times a formula's."""
MOST_SEARCHED = 20_000_000_000
"""Rows in memory × facilities, which a search prices many times."""
MOST_SEARCHED_RUGGED = 2_000_000_000
MOST_ASSIGNED = 1_000_000_000_000
"""Streamed rows × facilities, which are priced once."""
MOST_ASSIGNED_RUGGED = 100_000_000_000
MOST_UNSUMMARISED = 20_000_000_000
"""Rows × sites, where there are no positions to aggregate by."""
MOST_EXISTING = 100_000_000
"""Existing facilities × all facilities. Matching the two takes up to 120 bytes for each pair."""
MOST_LOADS = 50_000_000
"""Periods × facilities."""
MOST_LEGS = 500_000_000
"""Between the sites of two levels."""
MOST_KINDS = 10_000
"""Periods × products of a chain, each of which has its own prices at every site."""
MOST_LANES = 200_000_000
"""Those × the pairs of sites between two of its levels."""

_BY_REGION = "Lower k, or plan region by region."
_SUM_UP = "Sum up the rows that share a place, with a column of weights, or plan region by region."


class _Count(NamedTuple):
    number: int
    noun: str


def check_size(problem: Problem, subproblem: Subproblem) -> None:
    """Raise InputError if the problem, of which this is the first level, is over a limit."""
    level = subproblem.level
    model = subproblem.cost.model
    rows = _Count(len(subproblem.points), "rows")
    sites = _Count(0 if level.sites is None else len(level.sites), "sites")
    facilities = _Count(_fewest_facilities(subproblem), "facilities")
    existing = _Count(level.existing, "existing facilities")
    periods = _Count(len(subproblem.periods), "periods")

    _require([sites], MOST_SITES, "for one level", "Keep one site in each neighbourhood.")
    if not model.uses_positions:
        cure = "Give fewer sites, or plan region by region."
        _require([rows, sites], MOST_UNSUMMARISED, f"under the cost model '{model.name}'", cure)
    _require([existing, facilities], MOST_EXISTING, "with existing ones", _BY_REGION)
    _require([periods, facilities], MOST_LOADS, "with periods", "Use longer periods, or lower k.")
    _check_priced_pairs(problem, subproblem, rows, facilities)
    for index, (below, above) in enumerate(pairwise(problem.levels)):
        ends = [_leg_ends(above, f"of {section_at(index + 1, above.supply)}"), _leg_ends(below, "below")]
        _require(ends, MOST_LEGS, "between two levels", "Give either level fewer sites, or let it stand anywhere.")
    if level.in_chain:
        _check_chain(problem, subproblem, facilities)


def _check_chain(problem: Problem, subproblem: Subproblem, facilities: _Count) -> None:
    kinds = [_Count(subproblem.period_count, "periods"), _Count(subproblem.product_count, "products")]
    cure = "Use longer periods, or group the products into families."
    _require(kinds, MOST_KINDS, "in a supply chain", cure)
    if len(problem.levels) > 1 or not takes_nearest([subproblem]):
        check_routed(len(subproblem.points), facilities.number)
    for below, above in pairwise(problem.levels):
        ends = [_leg_ends(above, "above"), _leg_ends(below, "below")]
        searched = [_Count(min(each.number, SIZES.candidates), each.noun) for each in ends]
        _require([*kinds, *searched], MOST_LANES, "between two levels of a supply chain", cure)


def _check_priced_pairs(problem: Problem, subproblem: Subproblem, rows: _Count, facilities: _Count) -> None:
    """The limits that hold where each row is priced at every facility."""
    cost = subproblem.cost
    all_rows = _Count(problem.demand.rows, "rows")
    under_model = f"under the cost model '{cost.model.name}'"
    if cost.model.rugged:
        _require([facilities], MOST_RUGGED, under_model, _BY_REGION)
        _require([rows, facilities], MOST_SEARCHED_RUGGED, under_model, _SUM_UP)
        _require([all_rows, facilities], MOST_ASSIGNED_RUGGED, under_model, _SUM_UP)
        return
    has_tree = cost.norm is not None or cost.by_distance
    if not has_tree:
        where = under_model
    elif subproblem.level.loaded:
        where = "with a capacity or a least load"
    elif len(problem.levels) > 1:
        where = "under hubs"
    else:
        return
    _require([facilities], MOST_WITHOUT_TREE, where, _BY_REGION)
    _require([rows, facilities], MOST_SEARCHED, where, _SUM_UP)
    if not has_tree:
        _require([all_rows, facilities], MOST_ASSIGNED, where, _SUM_UP)


def _fewest_facilities(subproblem: Subproblem) -> int:
    """The facilities that every plan has, be they asked for or needed for the load."""
    level = subproblem.level
    if level.loaded and level.k_max is None and level.limit is None and not subproblem.periods:
        return max(level.k_min, level.fewest_to_hold(float(subproblem.points.loads.sum())) or 0)
    return max(level.k_min, level.kept)


def _leg_ends(level: Level, which: str) -> _Count:
    """Where the level's legs may end."""
    if level.stands_anywhere or level.sites is None:
        return _Count(max(level.k_min, level.kept), f"facilities {which}")
    return _Count(len(level.sites), f"sites {which}")


def _require(counts: Sequence[_Count], most: int, where: str, cure: str) -> None:
    """Hold one count, or the pairs of two, to a limit."""
    size = prod(count.number for count in counts)
    if size <= most:
        return
    sizes = " and ".join(f"{count.number:,} {count.noun}" for count in counts)
    if len(counts) > 1:
        sizes += f", or {size:,} {'pairs' if len(counts) == 2 else 'lanes'}"
    raise InputError(f"This scenario has {sizes}, and the limit {where} is {most:,}. {cure}")
