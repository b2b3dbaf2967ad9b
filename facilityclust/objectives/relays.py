"""What the sites that only relay add to a plan: to its money, and to its number of sites."""

from dataclasses import dataclass

from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.problem import Level
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective


@dataclass(frozen=True)
class RelayCost(LinearObjective):
    level: Level

    def value(self, levels: Levels) -> float:
        return float(levels[0].relays.price.sum())

    def expression(self, model: Formulation) -> Expression:
        sites = model.first.data.relay_sites
        return [] if sites is None else [Term(0, model.first.relay, self.level.relay_prices(sites))]


@dataclass(frozen=True)
class RelayCount(LinearObjective):
    with_facilities: bool = False
    whole = True

    def value(self, levels: Levels) -> int:
        return len(levels[0].relays) + self.with_facilities * levels[0].k

    def expression(self, model: Formulation) -> Expression:
        return [Term(0, model.first.relay), Term(0, model.first.open, float(self.with_facilities))]
