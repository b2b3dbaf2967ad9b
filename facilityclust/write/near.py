"""What a facility that may stand anywhere is near: a named row of the demand, or else a town."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.cost.checked import Cost
from facilityclust.model.columns import LazyColumns
from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import from_numpy, to_numpy

NEAR = "near"
_NEAR_KM = 25.0
"""Most places have a town within this."""


def near_names(solution: Solution, index: int, which: Ints | slice = slice(None)) -> NDArray[np.object_] | None:
    """For these facilities of a level. None if it has sites of its own, or is not on the Earth."""
    level = solution.problem.levels[index]
    if not (level.stands_anywhere or level.placed_anywhere):
        return None
    facilities = solution.tiers[index].facilities.take(which)
    if not (facilities.earth and facilities.located):
        return None
    names = np.array(_nearest_named_rows(solution, facilities) or [""] * len(facilities), object)
    if (lacking := names == "").any():
        from facilityclust.atlas.towns import nearest_towns

        names[lacking] = nearest_towns(facilities.x[lacking], facilities.y[lacking])
    return names


def _nearest_named_rows(solution: Solution, facilities: Places) -> list[str] | None:
    """None if no row has a name, or if the rows were streamed, so that the nearest may not be at hand.

    A name is empty where the row is far away, and rows without names are nearer.
    """
    problem = solution.problem
    places = problem.demand.places
    column = problem.readings[0].name_column if problem.readings else None
    if not (column and places.records and isinstance(places.records.columns, LazyColumns)):
        return None
    if problem.demand.count is not None:
        return None
    names = pc.utf8_trim_whitespace(places.records.columns.texts(column))
    has_name = to_numpy(pc.binary_length(names)) > 0
    named = places.take(has_name[places.row_numbers] & ~np.isnan(places.x))
    if not len(named):
        return None
    distance = Cost.in_space(earth=True)
    nearest = distance.nearest(named, facilities)
    found = names.take(from_numpy(named.row_numbers[nearest.site[0]])).to_pylist()
    if len(named) == len(places):
        return found
    any_row_km = distance.nearest(places.take(~np.isnan(places.x)), facilities).cost[0]
    is_near = nearest.cost[0] <= any_row_km + _NEAR_KM
    return [name if near else "" for name, near in zip(found, is_near, strict=True)]
