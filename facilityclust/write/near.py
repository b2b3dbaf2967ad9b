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


def near_names(solution: Solution, index: int, which: Ints | slice = slice(None)) -> NDArray[np.object_] | None:
    """For these facilities of a level. None if it has sites of its own, or is not on the Earth."""
    if not _stands_anywhere(solution, index):
        return None
    facilities = solution.tiers[index].facilities.take(which)
    if not (facilities.earth and facilities.located):
        return None
    names = _nearest_named_rows(solution, facilities)
    if names is None:
        from facilityclust.atlas.towns import nearest_towns

        names = nearest_towns(facilities.x, facilities.y)
    return np.array(names, object)


def _stands_anywhere(solution: Solution, index: int) -> bool:
    level = solution.problem.levels[index]
    return level.stands_anywhere or level.placed_anywhere


def _nearest_named_rows(solution: Solution, facilities: Places) -> list[str] | None:
    """None if no row has a name, or if the rows were streamed, so that the nearest may not be at hand."""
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
    nearest = Cost.in_space(earth=True).nearest(named, facilities).site[0]
    return names.take(from_numpy(named.row_numbers[nearest])).to_pylist()
