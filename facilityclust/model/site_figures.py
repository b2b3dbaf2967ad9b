"""What each of a level's sites pays and holds, beside its fixed cost and its capacity."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Bools, Floats, Ints

NO_PLANT = -1


class Stock(NamedTuple):
    """The money for the stock of a facility: factor × load^power. At a power of ½ that is the square-root law."""

    factor: float
    power: float

    def cost(self, load: Floats) -> Floats:
        return self.factor * load**self.power

    def slope(self, load: Floats) -> Floats:
        """The money for one more unit, at loads above zero."""
        return self.power * self.cost(load) / load


class SiteFigures(NamedTuple):
    """An entry for each given site, and a last one for a facility on none of them."""

    unit_cost: Floats
    opening_cost: Floats
    """Zero for a facility that stands today."""
    closing_cost: Floats
    """Zero for any other."""
    stands_today: Bools
    product_capacity: Floats
    """Sites × products, infinite for no bound. It has no columns if no product is bounded anywhere."""
    plant: Ints
    """Which plant it is. A plant with direct lanes is also a site of the first level, which no rule counts."""

    @classmethod
    def none(cls, count: int = 0) -> "SiteFigures":
        size = count + 1
        unit_cost, opening_cost, closing_cost = np.zeros((3, size))
        return cls(
            unit_cost, opening_cost, closing_cost, np.zeros(size, bool), np.empty((size, 0)), np.full(size, NO_PLANT)
        )

    def at(self, site: Ints) -> "SiteFigures":
        """Those of facilities on these sites, where -1 is no given site."""
        listed = np.where(site < len(self.plant) - 1, site, -1)
        return SiteFigures._make(each[listed] for each in self)

    def on_sites(self, site: Ints) -> "SiteFigures":
        """For a level that has only these of the given sites."""
        return self.at(np.append(site, -1))

    def followed_by(self, count: int, others: "SiteFigures") -> "SiteFigures":
        """Those of the first so many sites, and then the others."""
        products = max(self.product_capacity.shape[1], others.product_capacity.shape[1])
        parts = (each.for_products(products) for each in (self.at(np.arange(count)), others))
        return SiteFigures._make(map(np.concatenate, zip(*parts, strict=True)))

    def for_products(self, count: int) -> "SiteFigures":
        """With a column for each, even if none is bounded."""
        if self.product_capacity.shape[1]:
            return self
        return self._replace(product_capacity=np.full((len(self.plant), count), np.inf))

    @property
    def has_costs(self) -> bool:
        return bool(self.unit_cost.any() or self.opening_cost.any() or self.closing_cost.any())

    @property
    def bounds_products(self) -> bool:
        return bool(np.isfinite(self.product_capacity).any())
