"""Straight-line distance."""

import math
from typing import Annotated, Literal

from pydantic import Field

from facilityclust.cost.model import CostModel
from facilityclust.geometry.norms import Norm
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError

_POWERS = {"euclidean": 2.0, "squared": 2.0, "manhattan": 1.0, "chebyshev": math.inf}


class Distance(CostModel):
    """Straight-line distance: km on Earth, within 0.1% of the geodesic; else the input's unit."""

    name = "distance"
    unit = "km"
    needs_rate = True
    follows_units = True

    metric: Annotated[
        Literal["euclidean", "squared", "manhattan", "chebyshev", "minkowski"],
        Field(description="How a trip's east and north parts add up."),
    ] = "euclidean"
    p: Annotated[float | None, Field(ge=1, description="The power of the minkowski metric.")] = None

    def matrix(self, sites: Places, points: Places) -> Floats:
        return self.norm().on(sites.earth).matrix(sites.space, points.space)

    def norm(self) -> Norm:
        section = self.options_section
        if self.metric == "minkowski" and self.p is None:
            raise InputError(f'{section}.metric = "minkowski" needs its power. Add {section}.p, such as 1.5.')
        if self.metric != "minkowski" and self.p is not None:
            raise InputError(f'{section}.p = {self.p:g} needs {section}.metric = "minkowski". Set that, or remove p.')
        return Norm(self.p or _POWERS[self.metric], squared=self.metric == "squared")

    def unit_on(self, earth: bool) -> str:
        # A plane has no unit of its own, so the scenario's only names it.
        return ("km" if earth else self._scenario_distance or "units") + ("²" if self.metric == "squared" else "")
