"""What facilities cost whatever their load: to be open, to open and to close.

With a discount d[t] for each stage, and d = 0 after the last:

    Σ_t d[t] × fixed_cost × open[t]
    + Σ_t (d[t] − d[t + 1]) × (opening_cost − closing_cost) × open[t]  +  every closing_cost

A new facility stays open and an existing one stays closed, so the second sum comes to the discount of the change.
"""

from dataclasses import dataclass

import numpy as np

from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.facility_costs import closed_at_once, standing_costs
from facilityclust.model.problem import Level
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective


@dataclass(frozen=True)
class StandingCost(LinearObjective):
    """Of one level."""

    index: int
    level: Level

    def value(self, levels: Levels) -> float:
        own = levels[self.index]
        site = own.facilities.site
        if not self.level.in_chain:
            return float(self.level.fixed_costs(site).sum())
        terms = standing_costs(self.level, site, own.is_open)
        return float(sum(each.sum() for each in terms.values())) + closed_at_once(self.level, site)

    def expression(self, model: Formulation) -> Expression:
        own = model.levels[self.index]
        level = self.level
        figures = level.figures.at(own.sizes.site)
        discount = level.stage_worth
        step = -np.diff(discount, append=0)
        money = np.outer(discount, level.fixed_costs(own.sizes.site))
        money += np.outer(step, figures.opening_cost - figures.closing_cost)
        terms = [Term(0, own.open_as_in[own.stages].ravel(), money.ravel())]
        if level.closing_total:
            terms.append(Term(0, model.program.variables(1, lower=1), level.closing_total))
        return terms
