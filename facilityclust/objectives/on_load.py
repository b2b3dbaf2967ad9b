"""What facilities pay on their load: `unit_cost`, and `stock`.

Stock is concave, so each size of a site chooses one of a few straight pieces, which lie under the curve:

    Σ_p chosen[s, p] = open_as[s],   held[s, p] ≤ end[s, p] × chosen[s, p],   Σ_s Σ_p held[s, p] = the site's load

The program's optimum is then a true bound. A facility that stays open pays the tangent at its present load instead,
which needs no choice, and lies above the curve, so that a gain in the program is a gain in the plan.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.facility_costs import load_costs
from facilityclust.model.problem import Level
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective
from facilityclust.runtime.arrays import Floats, Ints

PIECE_ENDS = np.array([0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1])
"""As shares of the most load. A piece that doubles the load lies at most 1.5% under a square root."""


class _Pieces(NamedTuple):
    size: Ints
    end: Floats
    intercept: Floats
    slope: Floats


@dataclass(frozen=True)
class LoadCost(LinearObjective):
    """Of one level."""

    index: int
    level: Level

    def value(self, levels: Levels) -> float:
        own = levels[self.index]
        terms = load_costs(self.level, own.facilities.site, own.loads)
        return float((own.subproblem.worth @ sum(terms.values())).sum())

    def expression(self, model: Formulation) -> Expression:
        own = model.levels[self.index]
        terms: Expression = []
        for period, worth in enumerate(model.first.points.period_worth):
            terms += [term.times(worth) for term in self._in_period(own, period)]
        return terms

    def _in_period(self, model: LevelModel, period: int) -> Iterator[Term]:
        program = model.program
        pieces = self._pieces(model, period)
        candidate = model.sizes.candidate[pieces.size]
        slope = model.load_unit * (pieces.slope + self.level.figures.at(model.sizes.site[pieces.size]).unit_cost)
        load = model.loads[period]
        is_open = model.open_as_in[period]
        if len(candidate) == len(model.open):
            yield Term(0, is_open, pieces.intercept)
            yield Term(0, load.column, load.factor * slope[np.asarray(load.row)])
            return
        end = pieces.end / model.load_unit
        chosen = program.variables(len(end), integer=True)
        held = program.variables(len(end), end)
        program.require(
            len(is_open), Term(pieces.size, chosen), Term(np.arange(len(is_open)), is_open, -1), lower=0, upper=0
        )
        program.at_most(held, chosen, end)
        program.require(len(model.open), load, Term(candidate, held, -1), lower=0, upper=0)
        yield Term(0, chosen, pieces.intercept)
        yield Term(0, held, slope)

    def _pieces(self, model: LevelModel, period: int) -> _Pieces:
        """At least one for each size, in their order."""
        candidate, site = model.sizes
        each = np.arange(len(site))
        most = model.most_load[candidate] * model.load_unit
        if not model.program.elastic:
            most = np.minimum(most, self.level.capacities(site))
        stock = self.level.stock
        if stock is None:
            return _Pieces(each, most, np.zeros(len(each)), np.zeros(len(each)))
        now = np.zeros(len(site)) if model.data.loads is None else model.data.loads[period, candidate]
        # With an end at the present load, the program has the incumbent at its true cost.
        ends = np.sort(np.column_stack([np.outer(most, PIECE_ENDS), np.minimum(now, most)]), axis=1)
        width = np.diff(ends)
        slope = np.divide(np.diff(stock.cost(ends)), width, out=np.zeros(width.shape), where=width > 0)
        intercept = stock.cost(ends[:, 1:]) - slope * ends[:, 1:]
        free = self.level.is_direct(site) | (most == 0)
        tangent = np.broadcast_to(model.data.forced, len(model.open))[candidate] & (now > 0) & ~free
        slope[free] = intercept[free] = 0
        slope[tangent, -1] = stock.slope(now[tangent])
        intercept[tangent, -1] = stock.cost(now[tangent]) - slope[tangent, -1] * now[tangent]
        used = width > 0
        used[free | tangent] = False
        used[free | tangent, -1] = True
        return _Pieces(np.nonzero(used)[0], ends[:, 1:][used], intercept[used], slope[used])
