"""What the formulation is told of the demand and of each level."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facilityclust.model.kinds import kind_of, period_worth
from facilityclust.model.site_figures import NO_PLANT
from facilityclust.runtime.arrays import Bools, Floats, Ints

NOISE = 1e-7
"""HiGHS's tolerance. A smaller value stands for zero."""


class Pairs(NamedTuple):
    """The sites that may serve each point or, above the first level, each site below."""

    site: Ints
    point: Ints
    cost: Floats
    """For a unit of weight or, above the first level, of load."""


class OfferedSizes(NamedTuple):
    """What the candidates may open as, in their order."""

    candidate: Ints
    site: Ints
    """Which of the level's sites has the size's figures."""

    def among(self, candidates: Ints) -> "OfferedSizes":
        """For these ascending candidates, numbered afresh."""
        own = np.isin(self.candidate, candidates)
        return OfferedSizes(np.searchsorted(candidates, self.candidate[own]), self.site[own])


@dataclass(frozen=True, eq=False)
class Points:
    """The demand."""

    weight: Floats
    load: Floats | None = None
    """None where it is the weight."""
    period: Ints | None = None
    periods: int = 1
    optional: Bools | bool = False
    """Which points may be left without a facility."""
    rows: int | None = None
    """How many rows they stand for, if not one each."""
    first_rows: Ints | None = None
    """And then the first of each."""
    product: Ints | None = None
    products: int = 1
    discount: Floats | None = None
    """Of each period, under a horizon."""

    @property
    def staged(self) -> bool:
        """Whether facilities may open and close between the periods."""
        return self.discount is not None

    @property
    def period_worth(self) -> Floats:
        """What the money of each period counts for."""
        return period_worth(self.discount, self.periods)

    @property
    def kinds(self) -> int:
        return self.periods * self.products

    @property
    def kind(self) -> Ints:
        return kind_of(len(self.weight), self.period, self.product, self.products)

    @property
    def stand_for(self) -> Ints:
        """For each point, a row that no constraint tells apart from its others."""
        return np.arange(len(self.weight)) if self.first_rows is None else self.first_rows

    def unit(self, amounts: Floats) -> float:
        """What loads or weights are counted in, so that a typical row has one."""
        return float(amounts.sum()) / (self.rows or len(amounts)) or 1.0


@dataclass(frozen=True, eq=False)
class DiscreteLevel:
    site: Ints
    """Which of the level's sites each candidate is, or -1 for a free position. Constraints find its figures by this."""
    pairs: Pairs
    single_source: bool = False
    """Whether `serve` must be whole. It need not be where nothing makes a split pay."""
    whole: Bools | bool = False
    """The pairs that must be whole all the same."""
    forced: Bools | bool = False
    """The candidates that must be open."""
    usable: Bools | bool = True
    """The pairs that may serve."""
    capacity: Floats | float = np.inf
    """The most that a candidate could carry, if that is known. It only makes M smaller; `Capacity` is the rule."""
    nearest: bool = False
    """Whether every point simply takes its cheapest open site, so that being within a limit depends on `open` alone."""
    host: Ints | None = None
    """For hubs that stand on facilities: the candidate below that each stands on."""
    among: Ints | None = None
    """Which of the candidates that the constraints are `on` each is, if not all of them."""
    sizes: OfferedSizes | None = None
    """None where each candidate has only the figures of its `site`."""
    relay_sites: Ints | None = None
    """The level's sites that may open as relays, in ascending order. None where no relay is being chosen."""
    only_bounds: bool = False
    """Whether only the linear relaxation is solved, so that rows which would hardly raise it may be left out."""
    in_chain: bool = False
    stands_today: Bools | bool = False
    plant: Ints | int = NO_PLANT
    timing: Bools | None = None
    """Under a horizon, periods × candidates: when the forced ones are open, if that is settled too."""
    loads: Floats | None = None
    """Periods × candidates: those of a plan in hand, near which a cost that is not linear is stated most closely."""

    @property
    def candidate(self) -> Ints:
        return np.arange(len(self.site)) if self.among is None else self.among
