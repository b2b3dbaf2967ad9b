"""Candidate positions for a search on sites, where facilities may stand anywhere."""

from dataclasses import replace

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError


def candidate_positions(subproblem: Subproblem, count: int, model_count: int | None = None) -> Facilities:
    """Feasible positions worth trying: about `count` of the demand's, and `model_count` or as many of the model's.

    Each weighs what the demand around it does.
    """
    points = subproblem.points
    rows = summarise(points, count, real=True).points
    x = rows.x
    y = rows.y
    weight = rows.weight
    proposed = _proposed_by_model(subproblem)
    if proposed is not None:
        proposed = summarise(proposed, model_count or count, real=True).points
        x = np.append(x, proposed.x)
        y = np.append(y, proposed.y)
        weight = np.append(weight, np.full(len(proposed), weight.mean()))
    return Facilities.free(feasible_at(subproblem, x, y).weighted(weight))


def feasible_at(subproblem: Subproblem, x: Floats, y: Floats) -> Places:
    """The nearest positions where a facility may stand."""
    points = subproblem.points
    if subproblem.level.land:
        x, y = subproblem.level.land.snapped(x, y)
    return Places.at(x, y, earth=points.earth, level=points.level + 1)


def with_sites(subproblem: Subproblem, sites: Facilities) -> Subproblem:
    """The same problem on given sites: the existing facilities, and after them free positions."""
    level = subproblem.level
    on_sites = replace(level, sites=sites.places, site_costs=level.fixed_costs(sites.site), anywhere=False, land=None)
    return replace(subproblem, level=on_sites)


def _proposed_by_model(subproblem: Subproblem) -> Places | None:
    cost = subproblem.cost
    with cost.blamed(" in candidates"):
        proposed = cost.model.candidates(subproblem.points)
    if proposed is None:
        return None
    if not (isinstance(proposed, Places) and np.isfinite([proposed.x, proposed.y]).all()):
        raise InputError(
            f"The cost model '{cost.model.name}' returned candidates that are not Places with a "
            "position each. Return Places.at(x, y, earth=demand.earth), or None."
        )
    return Places.at(proposed.x, proposed.y, earth=subproblem.points.earth)
