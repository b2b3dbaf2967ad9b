"""How many facilities, and how long a list of pairs, a task has room for."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.memory import AT_REST, memory_budget

MOST_FACILITIES = 200_000
MOST_ROUTED = 50_000_000
"""Rows × facilities of a chain, which take about 30 bytes each while it is routed."""
AMPLE = 2_000_000_000
"""Any budget of memory from here up gives the same search."""


def memory_share() -> float:
    """The share of its usual size that a table of the search may take."""
    return min(1, (memory_budget() - AT_REST) / (AMPLE - AT_REST))


def most_facilities(subproblem: Subproblem, wanted: int | None, *, shared: bool = False) -> int:
    """As many as are wanted, or all if None, as far as the sites and the distinct places allow.

    Facilities that are `shared` may serve one place together.
    """
    level = subproblem.level
    most = min(wanted or MOST_FACILITIES, MOST_FACILITIES if level.anywhere else len(subproblem.given), MOST_FACILITIES)
    if shared:
        return most if level.split else min(most, len(subproblem.points) + level.kept)
    return min(most, _distinct(subproblem, most) + level.kept)


def check_k(subproblem: Subproblem) -> None:
    """Raise InputError if the fewest facilities that the level asks for do not fit."""
    level, points = subproblem.level, subproblem.points
    k = level.k_min
    if not level.anywhere and k > (sites := len(subproblem.given) - len(level.direct_sites)):
        raise InputError(f"facilities.k = {k:,} is more than the {sites:,} sites. Lower k, or add sites.")
    if k > (distinct := _distinct(subproblem, k)) + level.kept and not (
        level.loaded and k <= most_facilities(subproblem, k, shared=True)
    ):
        source = points.records.source if points.records else "the demand"
        raise InputError(
            f"facilities.k = {k:,} is more than the {distinct:,} distinct place{'s' * (distinct > 1)} in {source}. "
            f"Set k to {distinct + level.kept:,} or less."
        )
    if k > MOST_FACILITIES:
        raise InputError(f"facilities.k = {k:,} is over the limit of {MOST_FACILITIES:,}. Plan region by region.")
    if level.k_max is not None and level.k_max < level.kept:
        raise InputError(
            f"facilities.k = {level.k_max:,} is fewer than the {level.kept:,} existing facilities that must stay "
            f"open. Raise k, or set facilities.max_closures = {level.existing - level.k_max:,}."
        )


def check_routed(rows: int, facilities: int) -> None:
    """Raise InputError if a chain is too large to route."""
    if rows * facilities > MOST_ROUTED:
        raise InputError(
            f"This scenario has {rows:,} rows and {facilities:,} facilities, or {rows * facilities:,} pairs, and the "
            f"limit in a supply chain is {MOST_ROUTED:,}. Sum up the rows that share a place, or plan region by region."
        )


def _distinct(subproblem: Subproblem, enough: int) -> int:
    """The number of distinct places, or at least `enough` if there are that many."""
    points: Places = subproblem.points
    if not subproblem.cost.model.uses_positions:
        return len(points)
    some = len(np.unique(points.x[: 4 * enough] + 1j * points.y[: 4 * enough]))
    return some if some >= enough else len(np.unique(points.x + 1j * points.y))
