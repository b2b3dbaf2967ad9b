"""What a cost model adds to the plan folder: files of its own, service areas, and a backdrop for the map."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.backdrop import Backdrop
from facilityclust.model.calibration import Calibration
from facilityclust.model.cost_map import CostMap
from facilityclust.model.service import Service
from facilityclust.model.solution import Solution
from facilityclust.runtime.errors import InputError
from facilityclust.write.folder import free_for_model
from facilityclust.write.lines import carriers
from facilityclust.write.shapes.areas import fitted_areas
from facilityclust.write.shapes.globe import Shapes

T = TypeVar("T")


def model_outputs(model: CostModel, earth: bool) -> dict[str, Callable[[Service], bytes]]:
    """The model's `outputs`, once their names are known to be harmless."""
    with Cost(model, earth).blamed(" to list its outputs"):
        outputs = dict(model.outputs())
    for name in outputs:
        if not free_for_model(name):
            raise InputError(
                f"The cost model '{model.name}' names an output {name!r}. Give a name such as 'coverage.tif': "
                "lower-case letters, digits, - and _, with an extension, and not one of the plan's own files."
            )
    return outputs


class ByModel:
    """The model's files and areas for one plan. All are made from the same `Service`, so they can share work."""

    def __init__(self, model: CostModel, solution: Solution) -> None:
        self._model, self._solution = model, solution
        self.cost = Cost(model, solution.problem.demand.places.earth)

    @cached_property
    def _service(self) -> Service:
        problem, tier = self._solution.problem, self._solution.tiers[0]
        points = problem.demand.places if tier.row is None else problem.demand.places.take(tier.row)
        facility = carriers(self._solution)
        if not points.located:
            placed = ~np.isnan(points.x)
            points, facility = points.take(placed), facility[placed]
        calibration = self.cost.calibration or Calibration()
        return Service(tier.facilities, points, facility, problem.levels[0].limit, calibration)

    def files(self) -> dict[str, bytes]:
        """The contents of each of its files, by name."""
        contents = {}
        for name, make in model_outputs(self._model, self._solution.problem.demand.places.earth).items():
            with self.cost.blamed(f" to make {name}"):
                contents[name] = bytes(memoryview(make(self._service)))
        return contents

    def backdrop(self, draw: Callable[[Backdrop], T]) -> T | None:
        """What `draw` makes of its backdrop, if it has one."""
        with self.cost.blamed(" to draw its backdrop"):
            backdrop = self._model.backdrop()
            return None if backdrop is None else draw(backdrop)

    def cost_map(self, draw: Callable[[CostMap], T]) -> T | None:
        """What `draw` makes of its cost over the ground, if it has that."""
        if type(self._model).cost_map is CostModel.cost_map:
            return None
        with self.cost.blamed(" to map its cost"):
            cost_map = self._model.cost_map(self._service)
            return None if cost_map is None else draw(cost_map)

    def areas(self) -> Shapes | None:
        """Its service areas, made to agree with the assignment; None if it leaves them to the core."""
        if type(self._model).areas is CostModel.areas:
            return None
        with self.cost.blamed(" to draw the service areas"):
            drawn, count = self._model.areas(self._service), len(self._service.facilities)
            if drawn is None:
                return None
            if len(drawn) != count:
                raise ValueError(f"it returned {len(drawn)} shapes for {count} facilities")
            return fitted_areas(np.fromiter(drawn, object, count), self._service)
