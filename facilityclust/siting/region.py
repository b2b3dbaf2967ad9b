"""The feasible region under a cost model that confines facilities, as to a network of roads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facilityclust.model.land import Land
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.siting.anywhere import repositioned

FALLBACK_ROWS = 50_000
"""How many rows are tried as fallback positions. More give a nearer fallback, and take longer to snap."""


def with_model_region(subproblem: Subproblem) -> Subproblem:
    """The subproblem, with its feasible region narrowed to what the prepared model's `snap` allows."""
    level = subproblem.level
    if not level.stands_anywhere or not subproblem.cost.model.snaps:
        return subproblem
    region = _ModelRegion(subproblem, level.land if isinstance(level.land, Land) else None)
    _tell_of_stranded_facilities(subproblem, region)
    sites = level.sites
    if sites is not None and level.sites_move:
        new = level.new_sites
        sites = repositioned(sites, new, *region.snapped(sites.x[new], sites.y[new]))
    return replace(subproblem, level=replace(level, land=region, sites=sites))


@dataclass(frozen=True, eq=False)
class _ModelRegion:
    """The model's positions that are also on the land, if there is any."""

    subproblem: Subproblem
    land: Land | None

    def contains(self, x: Floats, y: Floats) -> Bools:
        found = self.nearest(x, y)
        inside = ((found.x == x.ravel()) & (found.y == y.ravel())).reshape(x.shape)
        if self.land:
            inside &= self.land.contains(x, y)
        return inside

    def snapped(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        shape = x.shape
        if not self.land:
            found = self.nearest(x, y)
            return found.x.reshape(shape).copy(), found.y.reshape(shape).copy()
        found = self.nearest(*self.land.snapped(x, y))
        x = found.x.copy()
        y = found.y.copy()
        outside = np.flatnonzero(~self.land.contains(x, y))
        if len(outside):
            fallbacks, tree = self._fallbacks
            _, nearest = tree.query(found.space[outside])
            x[outside] = fallbacks.x[nearest]
            y[outside] = fallbacks.y[nearest]
        return x.reshape(shape), y.reshape(shape)

    def nearest(self, x: Floats, y: Floats) -> Places:
        """The model's nearest positions, whatever the land."""
        cost = self.subproblem.cost
        points = self.subproblem.points
        with cost.blamed(" in snap"):
            found = cost.model.snap(Places.at(x.ravel(), y.ravel(), earth=points.earth, level=points.level + 1))
        if not (isinstance(found, Places) and len(found) == x.size and np.isfinite(found.x + found.y).all()):
            raise InputError(
                f"The cost model '{cost.model.name}' did not return a position from snap for each that it was given. "
                "Return Places.at(x, y, earth=places.earth)."
            )
        return found

    @cached_property
    def _fallbacks(self) -> tuple[Places, Any]:
        """Positions that both allow, for trials that the model moves off the land; and a tree of them."""
        from scipy.spatial import KDTree

        assert self.land is not None
        points = self.subproblem.points
        x, y = self.land.scattered()
        found = self.nearest(np.append(x, points.x[:FALLBACK_ROWS]), np.append(y, points.y[:FALLBACK_ROWS]))
        found = found.take(self.land.contains(found.x, found.y))
        if not len(found):
            raise InputError(
                f"{self.land.source} holds no position where the cost model '{self.subproblem.cost.model.name}' lets a "
                "facility stand. Widen facilities.within, or give facilities.sites."
            )
        return found, KDTree(found.space)


def _tell_of_stranded_facilities(subproblem: Subproblem, region: _ModelRegion) -> None:
    """Give notice of each existing facility that reaches no row."""
    sites = subproblem.level.named_sites
    if sites is None:
        return
    cost = subproblem.cost
    existing = subproblem.given.places.take(slice(len(sites)))
    unit = " km" if existing.earth else ""
    to_first_row = cost.matrix(existing, subproblem.points.take(slice(1)))
    for index in np.flatnonzero(np.isinf(to_first_row)).tolist():
        facility = existing.take(slice(index, index + 1))
        if np.isinf(cost.matrix(facility, subproblem.points)).all():
            gap = facility.distances(region.nearest(facility.x, facility.y))[0, 0]
            tell(
                f"The existing facility {sites.describe(index)} reaches no row. It is {gap:,.3g}{unit} "
                f"from where the cost model '{cost.model.name}' lets one stand."
            )
