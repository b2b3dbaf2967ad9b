"""`capacity_<product>`: load[j, p] ≤ capacity[j, p] × open[j], in every period. At 0 a site does not handle it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.problem import LOAD_TOLERANCE
from facilityclust.model.site_figures import SiteFigures
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution


@dataclass(frozen=True, eq=False)
class ProductCapacity(Constraint):
    figures: SiteFigures

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        subproblem = solution.subproblem
        points = subproblem.points
        assert points.product is not None
        row, _, share, _ = solution.assignment
        capacities = self.figures.at(solution.facilities.site).product_capacity
        for product, name in enumerate(points.products):
            capacity = capacities[:, product]
            loads = solution.product_loads[:, product]
            over = np.where(loads > capacity * (1 + LOAD_TOLERANCE), loads - capacity, 0)
            own = (points.product[row] == product) & (solution.carrier >= 0)
            # A row with no load needs a site that handles its product too.
            barred = own & (capacity[solution.carrier] == 0) & (points.loads[row] == 0) & (solution.index == 0)
            at_fault = np.union1d(np.flatnonzero(over.any(axis=0)), solution.carrier[barred])
            if not len(at_fault):
                continue
            period, worst = np.unravel_index(over[:, at_fault].argmax(), (len(over), len(at_fault)))
            yield Violation(
                f"capacity_{name}",
                solution.index,
                over.sum() / subproblem.load_unit + share[barred].sum(),
                solution.facilities.places.take(at_fault),
                np.unique(row[own & np.isin(solution.carrier, at_fault)]),
                capacity[at_fault[worst]],
                loads[period, at_fault[worst]],
                subproblem.period_name(int(period)),
                product=name,
            )

    def add_to(self, model: LevelModel) -> None:
        candidate, site = model.sizes
        capacity = self.figures.at(site).product_capacity / model.load_unit
        products = capacity.shape[1]
        periods = len(model.open_in)
        # Each size's cells, in the order of `kind_load`'s rows.
        shape = len(site), periods, products
        cell = candidate[:, None] * periods * products + np.arange(periods * products)
        room = np.minimum(capacity[:, None], model.most_by_kind[candidate].reshape(shape))
        is_open = np.broadcast_to(model.open_as_in.T[:, :, None], shape)
        held = Term(cell.ravel(), is_open.ravel(), -room.ravel())
        model.program.require(len(model.open) * periods * products, model.kind_load, held, upper=0, soft=True)
        if isinstance(model, FirstLevel) and not model.load.all():
            self._bar_unloaded(model, capacity > 0)

    def _bar_unloaded(self, model: FirstLevel, handles: np.ndarray) -> None:
        assert model.points.product is not None
        site, point, _ = model.pairs
        unloaded = model.load[point] == 0
        products = handles.shape[1]
        served = Term(site[unloaded] * products + model.points.product[point[unloaded]], model.serve[unloaded])
        size, product = np.nonzero(handles)
        allowed = Term(model.sizes.candidate[size] * products + product, model.open_as[size], -model.point_count)
        model.program.require(len(model.open) * products, served, allowed, upper=0, soft=True)
