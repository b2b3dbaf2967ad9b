"""The sites that a plan leaves unused: the columns of runners_up.csv and closed.csv."""

import numpy as np
import pyarrow as pa

from facilityclust.model.solution import RunnersUp, Solution
from facilityclust.write.closures import Closures, closures
from facilityclust.write.tables import CONVERTED, Columns, in_crs, stacked, with_extras


def side_tables(solution: Solution) -> dict[str, pa.Table]:
    """The tables "runners_up" and "closed", each only if it has rows."""
    levels = {
        "runners_up": [runner_up_columns(solution, each) for each in solution.runners_up() if len(each.facility)],
        "closed": [_closed_columns(solution, each) for each in closures(solution)],
    }
    return {name: stacked(columns) for name, columns in levels.items() if columns}


def runner_up_columns(solution: Solution, found: RunnersUp) -> Columns:
    """One entry for each facility of a level and site that could replace it, the best first."""
    x, y = in_crs(found.sites, solution.problem.demand.crs)
    columns: Columns = {
        "level": np.full(len(x), found.index + 1),
        "facility": solution.tiers[found.index].facilities.ids[found.facility],
        "rank": np.arange(len(x)) - np.searchsorted(found.facility, found.facility) + 1,
        "site": found.sites.ids,
        "x": x,
        "y": y,
        "extra": found.extra,
        "value": solution.value + (-found.extra if solution.objective == "coverage" else found.extra),
        "exact": np.full(len(x), found.exact),
        "note": np.array([note or None for note in found.notes], object),
    }
    return with_extras(columns, found.sites)


def _closed_columns(solution: Solution, closed: Closures) -> Columns:
    x, y = in_crs(closed.places, solution.problem.demand.crs)
    columns: Columns = {
        "id": closed.places.ids,
        "level": np.full(len(x), closed.level + 1),
        "x": x,
        "y": y,
        "status": np.where(closed.relays, CONVERTED, "closed").astype(object),
    }
    if closed.periods is not None:
        columns["closes"] = np.array(closed.periods, object)
    return with_extras(columns, closed.places)
